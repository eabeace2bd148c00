package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Packaged brokers whose logs are ten times as long as what they keep locally. */
class ObjectStoreTest {
    private static final int LOCAL_BYTES = 1 << 20;
    private static final int RECORD_BYTES = 10 << 10;
    private static final int RECORDS = 10 * LOCAL_BYTES / RECORD_BYTES;
    private static final TopicPartition LOG = new TopicPartition("long", 0);

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private int sent;

    private String kafka() {
        return "127.0.0.1:" + broker.port("kafka");
    }

    private static void create(String servers) throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
            var configs = Map.of("remote.storage.enable", "true", "local.retention.bytes", String.valueOf(LOCAL_BYTES));
            admin.createTopics(List.of(new NewTopic(LOG.topic(), 1, (short) 1).configs(configs)))
                    .all()
                    .get();
        }
    }

    private static String value(long number) {
        return number + " "
                + Long.toString(number * 31, 36).repeat(RECORD_BYTES).substring(0, RECORD_BYTES);
    }

    private void append(String servers, int count) throws Exception {
        try (var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", servers, "batch.size", 64 << 10),
                new StringSerializer(),
                new StringSerializer())) {
            for (var stored : IntStream.range(sent, sent + count)
                    .mapToObj(number -> producer.send(new ProducerRecord<>(LOG.topic(), value(number))))
                    .toList()) {
                stored.get();
            }
        }
        sent += count;
    }

    private void assertReplays(String servers, int from) {
        try (var consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", servers), new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(LOG));
            consumer.seek(LOG, from);
            AtomicLong next = new AtomicLong(from);
            for (long deadline = System.nanoTime() + Program.PATIENCE.toNanos();
                    next.get() < sent && System.nanoTime() < deadline; ) {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> assertThat(record.value()).isEqualTo(value(next.getAndIncrement())));
            }
            assertThat(next).hasValue(sent);
        }
    }

    private static long localBytes(JsonObject log) {
        return log.getJsonObject("status")
                .getJsonArray("partitions")
                .getJsonObject(0)
                .getLong("localBytes");
    }

    private void awaitEvicted() {
        Program.awaitUntil(() -> localBytes(broker.rest("GET", "/v1/logs/long", "")) < 1.5 * LOCAL_BYTES);
    }

    private void awaitProblem(String text) {
        Program.awaitUntil(
                () -> broker.rest("GET", "/v1/object-store", "").encode().contains(text));
    }

    private static long logFileBytes(Path data) throws IOException {
        try (Stream<Path> files = Files.walk(data)) {
            return files.filter(file -> file.toString().endsWith(".log"))
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }

    @Test
    void aLogInS3OutlastsACutUploadAndReplaysWholeAfterARestart() throws Exception {
        try (S3Server s3 = new S3Server(broker)) {
            broker.setVariable("JAVA_OPTS", Nodes.QUICK_START);
            s3.relay.dropAfter(100_000);
            broker.start();
            create(kafka());
            append(kafka(), RECORDS);
            s3.awaitBucket();
            awaitProblem("cannot write s3://tests/site/shard-");
            assertThat(logFileBytes(broker.data())).isGreaterThan(9L * LOCAL_BYTES);

            s3.relay.dropAfter(Long.MAX_VALUE);
            awaitEvicted();
            broker.kill();
            broker.start();

            assertThat(logFileBytes(broker.data())).isLessThan(2L * LOCAL_BYTES);
            assertReplays(kafka(), 0);
        }
    }

    @Test
    @Tag("load")
    void aStoreThatStallsCutsOrRefusesHoldsUpNoWriterAndNoReaderOfTheTail() throws Exception {
        try (S3Server s3 = new S3Server(broker)) {
            s3.awaitBucket();
            broker.start("--set=objectStore.timeout=1s", "--set=objectStore.cache=4MiB");
            create(kafka());
            append(kafka(), RECORDS);
            awaitEvicted();

            s3.stalled = true;
            CompletableFuture<Integer> cold = CompletableFuture.supplyAsync(
                    () -> broker.crossdock("log", "export", "long").exitCode());
            append(kafka(), RECORDS / 2);
            assertReplays(kafka(), RECORDS);
            awaitProblem("timed out");
            assertThat(cold.get()).isNotZero();
            s3.stalled = false;
            s3.relay.wake();

            String full = "<Error><Code>QuotaExceeded</Code><Message>The bucket is full</Message></Error>";
            s3.relay.answerWith("HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: " + full.length()
                    + "\r\n\r\n" + full);
            awaitProblem("The bucket is full");
            assertThat(broker.crossdock("store", "status").result()).contains("The bucket is full");
            Program.awaitUntil(() -> broker.request("GET", "/metrics", "")
                    .body()
                    .matches("(?s).*crossdock_object_store_failing [1-9].*"));
            s3.relay.dropAfter(50_000);
            s3.relay.answerWith(null);
            assertThat(broker.request("GET", "/v1/logs/long/records?from=300", "")
                            .body())
                    .contains("cannot read s3://tests/site/shard-");

            s3.relay.dropAfter(Long.MAX_VALUE);
            awaitEvicted();
            assertReplays(kafka(), 0);
            assertBackupsCopyOnlyWhatIsNew();
        }
    }

    @Test
    @Tag("load")
    void aFolderServesLogsAndBackupsAndLoadsNoS3Library() throws Exception {
        broker.setVariable(
                "CROSSDOCK_OBJECT_STORE_URL",
                broker.folder().resolve("objects").toUri().toString());
        broker.setVariable("JAVA_OPTS", Nodes.QUICK_START + " -Xlog:class+load:file=classes-%p.txt");
        long pid = broker.start().handle().pid();
        create(kafka());
        append(kafka(), RECORDS);
        awaitEvicted();
        assertReplays(kafka(), 0);
        assertThat(broker.crossdock("sub", "log://long", "--from=earliest", "--count=2")
                        .result())
                .contains(value(1));
        assertBackupsCopyOnlyWhatIsNew();

        assertThat(Files.readString(broker.folder().resolve("classes-" + pid + ".txt")))
                .contains("io.crossdock.core.broker.storage.FolderStore")
                .doesNotContain(" software.amazon.", " io.crossdock.s3.");
    }

    private void assertBackupsCopyOnlyWhatIsNew() throws Exception {
        JsonObject first = broker.rest("POST", "/v1/object-store/backups/first", "");
        append(kafka(), 1);
        JsonObject second = broker.rest("POST", "/v1/object-store/backups/second", "");
        assertThat(second.getLong("copiedBytes")).isLessThan(first.getLong("copiedBytes") / 2);
        broker.crossdock("backup", "create", "--store", "third").result();
        broker.crossdock("backup", "delete", "first", "--yes").result();
        assertThat(broker.crossdock("backup", "list").result().lines()).containsExactly("second", "third");
        broker.crossdock("backup", "restore", "--store", "second", "--data=restored")
                .result();
        broker.kill();

        broker.start("--data=restored");
        assertReplays(kafka(), 0);
        awaitProblem("claimed by another broker");
        broker.crossdock("store", "claim", "--yes").result();
        append(kafka(), RECORDS / 4);
        awaitEvicted();
        assertReplays(kafka(), 0);
    }

    @Test
    @Tag("load")
    void aNewLeaderReplaysItWholeAndARebuiltReplicaCopiesOnlyTheTail() throws Exception {
        try (S3Server s3 = new S3Server(broker);
                NodeProcesses nodes = new NodeProcesses(
                        broker, "storage.shards=1", "cluster.catchUpLog=1MiB", "storage.checkpointInterval=500ms")) {
            s3.awaitBucket();
            nodes.startThree();
            String servers = nodes.host(0) + ":9092," + nodes.host(1) + ":9092," + nodes.host(2) + ":9092";
            create(servers);
            append(servers, RECORDS);
            int leader = nodes.leader(1);
            nodes.kill(leader);
            append(servers, RECORDS);
            Program.awaitUntil(
                    () -> localBytes(nodes.rest((leader + 1) % 3, "GET", "/v1/logs/long", "")) < 1.5 * LOCAL_BYTES);
            assertReplays(servers, 0);

            nodes.wipe(leader);
            nodes.start(leader);
            nodes.awaitHealthy();
            for (int node = 0; node < 3; node++) {
                Path data = nodes.data(node);
                Program.awaitUntil(
                        () -> Files.exists(data.resolve("shard-0/logs")) && logFileBytes(data) < 2L * LOCAL_BYTES);
            }
            nodes.kill(nodes.leader(1));
            assertReplays(servers, 0);
        }
    }
}
