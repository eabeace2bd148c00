<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="org.apache.kafka" level="OFF"/>
  <logger name="org.apache.ratis" level="OFF"/>
  <root level="WARN">
    <appender-ref ref="out"/>
  </root>
</configuration>
