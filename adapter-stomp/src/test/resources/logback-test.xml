<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d{HH:mm:ss.SSS} %level %logger{0} %msg%n</pattern></encoder>
  </appender>
  <logger name="org.apache.ratis" level="OFF"/>
  <root level="WARN"><appender-ref ref="console"/></root>
</configuration>
