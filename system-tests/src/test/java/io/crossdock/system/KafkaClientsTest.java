package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.amqp.AmqpClient;
import io.vertx.amqp.AmqpClientOptions;
import io.vertx.amqp.AmqpConnection;
import io.vertx.amqp.AmqpMessage;
import io.vertx.core.Vertx;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kafka's clients in other languages and versions, on their default settings. */
class KafkaClientsTest {
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1";

    private static final List<String> STORY =
            List.of("retention 60000", "read a b", "committed 1", "groups g", "topics 0");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private String servers() {
        return "127.0.0.1:" + broker.port("kafka");
    }

    private static String script(String file) {
        return Path.of("src/test/resources/clients", file).toAbsolutePath().toString();
    }

    /** The build copies these libraries, since one class path holds only one version of a client. */
    private static String classPath(String folder) {
        return Path.of("target", folder).toAbsolutePath() + File.separator + "*";
    }

    @ParameterizedTest
    @CsvSource({
        "python3-confluent-kafka, confluent_kafka, confluent_client.py",
        "python3-kafka, kafka, kafka_python_client.py"
    })
    void pythonClientsProduceConsumeAndAdminister(String debianPackage, String module, String file) {
        broker.assumePythonModule(module, debianPackage);
        broker.start();

        assertThat(broker.outside(Program.PYTHON, script(file), servers())
                        .result()
                        .lines())
                .isEqualTo(STORY);
    }

    @Test
    void kafkajsProducesConsumesAndAdministers() {
        Program.assumeInstalled("kafkajs", Files.isDirectory(Path.of("node_modules", "kafkajs")));
        broker.start();

        assertThat(broker.outside("node", script("kafkajs_client.js"), servers())
                        .result()
                        .lines())
                .isEqualTo(STORY);
    }

    @Test
    void javaClient3ProducesConsumesAndAdministers() {
        broker.start();

        Program client =
                broker.launch(JAVA, QUICK_JVM, "-cp", classPath("kafka-3"), script("JavaClient.java"), servers());

        assertThat(client.result().lines()).isEqualTo(STORY);
    }

    @Test
    void kafkasClientCompatibilityTestPasses() {
        broker.start();
        List<String> args = new ArrayList<>(List.of(QUICK_JVM, "-cp", classPath("kafka-tools")));
        args.addAll(List.of("org.apache.kafka.tools.ClientCompatibilityTest", "--bootstrap-server", servers()));
        args.addAll(List.of("--topic=t", "--num-cluster-nodes=1", "--describe-acls-supported=true"));
        args.addAll(List.of("--offsets-for-times-supported=true", "--cluster-id-supported=true"));
        args.addAll(List.of("--create-topics-supported=true", "--describe-configs-supported=true"));
        args.addAll(List.of("--idempotent-producer-supported=true", "--expect-record-too-large-exception=false"));

        assertThat(broker.launch(JAVA, args.toArray(String[]::new)).result()).contains("SUCCESS");
    }

    private Program kcat(String options) {
        return broker.outside("kcat", ("-b " + servers() + " " + options).split(" ", -1));
    }

    private void produce(String options, String lines) throws IOException {
        Program producer = kcat("-P " + options);
        try (OutputStream in = producer.in()) {
            in.write(lines.getBytes(UTF_8));
        }
        producer.result();
    }

    @Test
    void kcatReadsAnEmptyPartitionAndThenEveryCodec() throws Exception {
        broker.start();
        broker.rest("PUT", "/v1/logs/t", "{}");
        assertThat(kcat("-C -t t -e").result()).isEmpty();
        List<String> codecs = List.of("none", "gzip", "snappy", "lz4", "zstd");

        for (String codec : codecs) {
            produce("-t t -z " + codec, codec.repeat(1_000) + "\n");
        }

        assertThat(kcat("-G g -X auto.offset.reset=earliest -e t").result().lines())
                .isEqualTo(codecs.stream().map(codec -> codec.repeat(1_000)).toList());
        assertThat(kcat("-G g -X auto.offset.reset=earliest -e t").result()).isEmpty();
        assertThat(kcat("-L").result()).contains("topic \"t\" with 1 partitions");
    }

    @Test
    void kcatAndTheJavaClientShareAGroup() throws Exception {
        broker.start();
        broker.rest("PUT", "/v1/logs/t", "{\"partitions\": 2}");
        Map<String, Object> config = Map.of("bootstrap.servers", servers(), "group.id", "g");
        try (var java = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            java.subscribe(List.of("t"));
            Program other = kcat("-G g t");

            Program.awaitUntil(() -> {
                java.poll(Duration.ofMillis(50));
                return java.assignment().size() == 1
                        && other.err()
                                .contains("assigned: t ["
                                        + (1
                                                - java.assignment()
                                                        .iterator()
                                                        .next()
                                                        .partition()) + "]\n");
            });

            assertThat(java.assignment()).hasSize(1);
        }
    }

    @Test
    void aKeyCrossesBetweenAmqpAndKcatAndKeepsItsPartition() throws Exception {
        broker.start();
        broker.rest("PUT", "/v1/logs/t", "{\"partitions\": 16}");
        Vertx vertx = Vertx.vertx();
        try {
            AmqpConnection amqp = AmqpClient.create(
                            vertx, new AmqpClientOptions().setHost("127.0.0.1").setPort(broker.port("amqp")))
                    .connect()
                    .await();
            AmqpMessage message =
                    AmqpMessage.create().groupId("order-7").withBody("amqp").build();
            amqp.createSender("log://t")
                    .compose(sender -> sender.sendWithAck(message))
                    .await();
            produce("-t t -K : -X partitioner=murmur2_random", "order-7:kcat\n");

            List<String> received = new CopyOnWriteArrayList<>();
            amqp.createReceiver("log://t;from=earliest")
                    .onSuccess(receiver -> receiver.handler(got -> received.add(got.groupId())));
            Program.awaitUntil(() -> received.size() == 2);
            assertThat(received).containsOnly("order-7");
        } finally {
            vertx.close().await();
        }

        // Offsets 0 and 1 mean one partition.
        assertThat(kcat("-C -t t -e -f %o,%k,%s;").result()).isEqualTo("0,order-7,amqp;1,order-7,kcat;");
    }
}
