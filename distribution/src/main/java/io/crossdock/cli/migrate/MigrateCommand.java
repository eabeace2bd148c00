package io.crossdock.cli.migrate;

import io.crossdock.cli.migrate.activemq.ActiveMqSource;
import io.crossdock.cli.migrate.kafka.KafkaSource;
import io.crossdock.cli.migrate.kafka.RunningKafka;
import io.crossdock.cli.migrate.mosquitto.MosquittoSource;
import io.crossdock.cli.migrate.plan.Migration;
import io.crossdock.cli.migrate.plan.SourceOptions;
import io.crossdock.cli.migrate.rabbitmq.RabbitSource;
import io.crossdock.cli.shell.Shell;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The one way in from another broker. */
@Command(
        name = "migrate",
        description = "Move in from another broker: show a plan, ask, define, move the messages, and compare.")
public record MigrateCommand(Shell shell) {
    @Command(name = "rabbitmq", description = "From RabbitMQ. --from is its management API, as in http://HOST:15672.")
    int rabbitMq(
            @Parameters(
                            arity = "0..1",
                            paramLabel = "FILE",
                            description = "Its exported definitions. Default: those of --from.")
                    @Nullable
                    Path file,
            @Option(
                            names = "--amqp",
                            paramLabel = "URL",
                            description =
                                    "Where this broker reaches its queues, as in amqp091://HOST:5672. Default: its listener.")
                    @Nullable
                    URI amqp,
            @Mixin SourceOptions source,
            @Mixin Migration migration)
            throws IOException {
        return migration.run(
                shell, plan -> new RabbitSource(plan, source.open(shell, "http", "https")).read(file, amqp));
    }

    @Command(name = "mosquitto", description = "From Mosquitto. --from is its listener, as in mqtt://HOST:1883.")
    int mosquitto(
            @Parameters(paramLabel = "FILE", description = "Its mosquitto.conf.") Path file,
            @Mixin SourceOptions source,
            @Mixin Migration migration)
            throws IOException {
        return migration.run(shell, plan -> new MosquittoSource(plan, source.open(shell, "mqtt", "mqtts")).read(file));
    }

    @Command(
            name = "kafka",
            description =
                    "From Kafka, by mirrors that follow it until they are promoted. --from is a broker, as in kafka://HOST:9092.")
    int kafka(
            @Parameters(
                            arity = "0..*",
                            paramLabel = "FILE",
                            description = "Its server.properties and JAAS file, for super users and PLAIN passwords.")
                    @Nullable
                    List<Path> files,
            @Option(
                            names = "--topics",
                            paramLabel = "REGEX",
                            defaultValue = ".*",
                            description = "Only the topics whose whole name matches.")
                    Pattern topics,
            @Option(
                            names = "--source-mechanism",
                            paramLabel = "NAME",
                            defaultValue = "PLAIN",
                            description = "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.")
                    String mechanism,
            @Option(names = "--promote", description = "Make the logs writable, once nothing uses the topics there.")
                    boolean promote,
            @Mixin SourceOptions source,
            @Mixin Migration migration)
            throws IOException {
        return migration.run(shell, plan -> {
            try (RunningKafka running = new RunningKafka(source.open(shell, "kafka", "kafkas"), mechanism)) {
                new KafkaSource(plan, running).read(files == null ? List.of() : files, topics, promote);
            }
        });
    }

    @Command(
            name = "activemq",
            description = "From ActiveMQ Classic. --from is its listener, as in openwire://HOST:61616.")
    int activeMq(
            @Parameters(
                            arity = "0..1",
                            paramLabel = "FILE",
                            description = "Its activemq.xml, with its other files beside it.")
                    @Nullable
                    Path file,
            @Option(
                            names = "--queue",
                            paramLabel = "NAME",
                            description = "A queue that neither the file nor its advisories tell of.")
                    @Nullable
                    List<String> queues,
            @Mixin SourceOptions source,
            @Mixin Migration migration)
            throws IOException {
        return migration.run(
                shell,
                plan -> new ActiveMqSource(plan, source.open(shell, "openwire", "openwires"))
                        .read(file, queues == null ? List.of() : queues));
    }
}
