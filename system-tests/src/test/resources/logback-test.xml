<configuration>
  <!-- The broker logs in its own process. Here there is only ArchUnit, which is talkative. -->
  <root level="OFF"/>
</configuration>
