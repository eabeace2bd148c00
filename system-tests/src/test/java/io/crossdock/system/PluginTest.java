package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The example plug-in in the packaged broker, under the stock clients of Redis and MQTT. */
class PluginTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private Path plugin(String name) throws IOException {
        return Files.createDirectories(broker.folder().resolve("plugins")).resolve(name);
    }

    /** Built here, since as a dependency it would be on the class path of this module's embedded brokers. */
    private void buildExample(Path jar) throws IOException {
        Path example = Path.of("../examples/redis-plugin/src/main");
        String classes = broker.folder().resolve("classes").toString();
        try (Stream<Path> files = Files.walk(example.resolve("java"))) {
            run(
                    "javac",
                    Stream.concat(
                                    Stream.of(
                                            "-proc:none", "-d", classes, "-cp", System.getProperty("java.class.path")),
                                    files.map(Path::toString).filter(file -> file.endsWith(".java")))
                            .toArray(String[]::new));
        }
        run(
                "jar",
                "-cf",
                jar.toString(),
                "-C",
                classes,
                ".",
                "-C",
                example.resolve("resources").toString(),
                ".");
    }

    private static void run(String tool, String... args) {
        assertThat(java.util.spi.ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, args))
                .isZero();
    }

    private Program redis(String... command) {
        return broker.outside(
                "redis-cli",
                Stream.concat(
                                Stream.of("-h", "127.0.0.1", "-p", String.valueOf(broker.port("redis"))),
                                Stream.of(command))
                        .toArray(String[]::new));
    }

    private Program mqtt(String program, String... args) {
        return broker.outside(
                program,
                Stream.concat(Stream.of("-h", "127.0.0.1", "-p", String.valueOf(broker.port("mqtt"))), Stream.of(args))
                        .toArray(String[]::new));
    }

    @Test
    void theExampleAddsAProtocolAndItsSettings() throws Exception {
        buildExample(plugin("redis.jar"));
        broker.start("--set=redis.separator=.");
        Program byRedis = redis("SUBSCRIBE", "plant.1.alarm");
        byRedis.awaitOutput("subscribe");
        broker.rest("PUT", "/v1/queues/orders", "{\"topics\": [\"shop/+/order\"]}");

        mqtt("mosquitto_pub", "-t", "plant/1/alarm", "-m", "too hot").result();
        assertThat(redis("PUBLISH", "shop.eu.order", "7 crates").result()).isEqualTo("1\n");

        byRedis.awaitOutput("message\nplant.1.alarm\ntoo hot");
        assertThat(mqtt("mosquitto_sub", "-t", "$queue/orders", "-C", "1").result())
                .isEqualTo("7 crates\n");
        assertThat(redis("GET", "key").result()).contains("unknown command 'GET'");
    }

    @Test
    void aPluginThatCannotLoadIsNamed() throws Exception {
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(plugin("broken.jar")))) {
            jar.putNextEntry(new JarEntry("META-INF/services/io.crossdock.api.Adapter"));
            jar.write("io.crossdock.mqtt.MqttAdapter".getBytes(UTF_8));
        }
        Program seesOnlyTheApi = broker.serve();
        assertThat(seesOnlyTheApi.exitCode()).isNotZero();
        assertThat(seesOnlyTheApi.err())
                .contains("plug-in", "broken.jar", "MqttAdapter not found")
                .doesNotContain("\tat ");

        Files.writeString(plugin("broken.jar"), "not a jar");
        Program damaged = broker.serve();
        assertThat(damaged.exitCode()).isNotZero();
        assertThat(damaged.err()).contains("plug-in", "broken.jar", "zip").doesNotContain("\tat ");
    }
}
