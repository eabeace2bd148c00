<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.crossdock</groupId>
    <artifactId>crossdock-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>crossdock-junit</artifactId>
  <name>Crossdock JUnit extension</name>

  <dependencies>
    <dependency>
      <groupId>io.crossdock</groupId>
      <artifactId>crossdock-distribution</artifactId>
      <version>${project.version}</version>
      <!-- Only the command line needs these, and the project under test has a logger of its own. -->
      <exclusions>
        <exclusion>
          <groupId>ch.qos.logback</groupId>
          <artifactId>logback-classic</artifactId>
        </exclusion>
        <exclusion>
          <groupId>info.picocli</groupId>
          <artifactId>picocli</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- On unless -Dquick is given. This module is the one that sees every type that the manual shows. -->
    <profile>
      <id>released-api</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
            <version>0.27.0</version>
            <executions>
              <execution>
                <phase>verify</phase>
                <goals>
                  <goal>cmp</goal>
                </goals>
              </execution>
            </executions>
            <configuration>
              <oldVersions>
                <file implementation="japicmp.maven.ConfigurationFile">
                  <path>${project.basedir}/src/test/released/api.jar</path>
                </file>
              </oldVersions>
              <newVersions>
                <file implementation="japicmp.maven.ConfigurationFile">
                  <path>${project.basedir}/../core/target/crossdock-core-${project.version}.jar</path>
                </file>
                <file implementation="japicmp.maven.ConfigurationFile">
                  <path>${project.basedir}/../distribution/target/crossdock.jar</path>
                </file>
                <file implementation="japicmp.maven.ConfigurationFile">
                  <path>${project.basedir}/target/${project.build.finalName}.jar</path>
                </file>
              </newVersions>
              <parameter>
                <onlyBinaryIncompatible>true</onlyBinaryIncompatible>
                <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
                <ignoreMissingClasses>true</ignoreMissingClasses>
                <overrideCompatibilityChangeParameters>
                  <!-- Callers and implementations both still link when a method gains a body. -->
                  <overrideCompatibilityChangeParameter>
                    <compatibilityChange>METHOD_ABSTRACT_NOW_DEFAULT</compatibilityChange>
                    <binaryCompatible>true</binaryCompatible>
                    <sourceCompatible>true</sourceCompatible>
                    <semanticVersionLevel>MINOR</semanticVersionLevel>
                  </overrideCompatibilityChangeParameter>
                </overrideCompatibilityChangeParameters>
                <!-- Each of these has its upgrade step in CHANGELOG.md. -->
                <excludes>
                  <exclude>io.crossdock.api.Adapter#codecs()</exclude>
                  <exclude>io.crossdock.api.AdapterHost#backUp(io.crossdock.api.Session,io.vertx.core.streams.WriteStream)</exclude>
                  <exclude>io.crossdock.api.AdapterHost#counters()</exclude>
                  <exclude>io.crossdock.api.AdapterHost#guardsMetrics()</exclude>
                  <exclude>io.crossdock.api.AdapterHost#isReady()</exclude>
                  <exclude>io.crossdock.api.AdapterHost#metrics()</exclude>
                  <exclude>io.crossdock.api.AdapterHost#sections()</exclude>
                  <exclude>io.crossdock.api.AdapterHost#serveGroups(io.crossdock.api.PartitionGroups)</exclude>
                  <exclude>io.crossdock.api.Cluster#steward()</exclude>
                  <exclude>io.crossdock.api.Connector#open(io.crossdock.api.AdapterHost,io.crossdock.api.Connector$Target,io.crossdock.api.Connector$Events)</exclude>
                  <exclude>io.crossdock.api.Connector$Events#received(io.crossdock.api.Message,java.lang.String,java.lang.Runnable)</exclude>
                  <exclude>io.crossdock.api.Logs#partitions()</exclude>
                  <exclude>io.crossdock.api.Message#via()</exclude>
                  <exclude>io.crossdock.api.Message$Builder#via(io.crossdock.api.Address$Space)</exclude>
                  <exclude>io.crossdock.api.Session#claim(java.lang.String,boolean,java.lang.Runnable)</exclude>
                  <exclude>io.crossdock.api.Session#claimant(java.lang.String)</exclude>
                  <exclude>io.crossdock.api.Session#clusterStatus()</exclude>
                  <exclude>io.crossdock.api.Session#groups()</exclude>
                  <exclude>io.crossdock.api.Session#insight()</exclude>
                  <exclude>io.crossdock.api.Session#resources()</exclude>
                  <exclude>io.crossdock.api.Session#setNodeWish(int,io.crossdock.api.Nodes$Wish)</exclude>
                  <exclude>io.crossdock.api.Session#spaces()</exclude>
                  <exclude>io.crossdock.api.Session#users()</exclude>
                </excludes>
              </parameter>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
