package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Message;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.cluster.standby.StandbySites;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.server.Broker;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two single nodes in this process, each of which is the other's standby in turn. */
class StandbyTest {
    @TempDir
    Path folder;

    private final String subnet = Nodes.newSubnet();
    private final Map<Integer, Broker> running = new HashMap<>();

    @BeforeEach
    void makeCertificates() throws IOException {
        io.crossdock.cluster.transport.Certificates.make(folder.resolve("sites"));
    }

    @AfterEach
    void stopAll() {
        running.values().forEach(Broker::close);
    }

    private Settings settings(int site) {
        return Settings.NONE
                .with(BrokerSettings.DATA, folder.resolve("site-" + site).toString())
                .with(BrokerSettings.BIND, subnet + site)
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L)
                .with(BrokerSettings.MIN_FREE_DISK, 0L)
                .with(BrokerSettings.SHARDS, 2)
                .with(BrokerSettings.CHECKPOINT_INTERVAL, Duration.ofMillis(100))
                .with(StandbySettings.CERTIFICATES, folder.resolve("sites").toString())
                .with(StandbySettings.INTERVAL, Duration.ofMillis(50))
                .with(StandbySettings.CATCH_UP_LOG, 1L);
    }

    private Broker launch(int site, Settings settings) {
        stop(site);
        running.put(site, Broker.launch(settings, Declarations.NONE));
        return running.get(site);
    }

    private Broker launch(int site) {
        return launch(site, settings(site));
    }

    private Broker follow(int site, int primary) {
        return launch(site, settings(site).with(StandbySettings.OF, List.of(subnet + primary + ":7805")));
    }

    private void stop(int site) {
        Optional.ofNullable(running.remove(site)).ifPresent(Broker::close);
    }

    private JsonObject status(int site) throws IOException {
        return new JsonObject(new String(StandbySites.status(settings(site), null), UTF_8));
    }

    private void awaitStatus(int site, String text) {
        Program.awaitUntil(() -> status(site).encode().contains(text));
    }

    private void awaitCaughtUp(int site) {
        Instant now = Instant.now();
        Program.awaitUntil(() -> status(site).getInstant("asOf", Instant.EPOCH).isAfter(now)
                && status(site).getString("state").equals("following"));
    }

    private void promote(int site, boolean force) throws IOException {
        StandbySites.promote(settings(site), null, force);
    }

    private void send(int site, String address, String body) {
        running.get(site)
                .call(
                        "shop",
                        session -> session.publish(Message.to(Address.parse(address), Content.text(body))
                                .key(new byte[1])
                                .build()));
    }

    private List<String> queued(int site) {
        return running.get(site).call("shop", session -> session.queues().browse("q", -1, 100, null)).stream()
                .map(each -> new String(each.message().content().body(), UTF_8))
                .toList();
    }

    private List<String> logged(int site) {
        List<String> bodies = new ArrayList<>();
        for (long next = 0, end = 1; next < end; ) {
            LogQuery query = LogQuery.of("table", new LogStart.Offset(next)).withPartition(0);
            LogPage page =
                    running.get(site).call("shop", session -> session.logs().read(query, 100));
            page.records()
                    .forEach(record ->
                            bodies.add(new String(record.message().content().body(), UTF_8)));
            next = page.nextOffset();
            end = page.endOffset();
        }
        return bodies;
    }

    private Broker startWithShop(int site) {
        return launch(site, settings(site).over(new Settings(Map.of("kafka.namespace", "shop"))));
    }

    @Test
    void aPlannedSwitchLosesNothingAndTheOldPrimaryBecomesTheStandby() throws Exception {
        Broker first = startWithShop(1);
        send(1, "queue://q", "settled");
        Broker second = follow(2, 1);
        awaitCaughtUp(2);
        first.call("shop", session -> session.queues().purge("q"));
        first.call(
                "shop",
                session -> session.logs()
                        .define(LogSpec.named("table")
                                .with(LogSettings.COMPACTED, true)
                                .with(LogSettings.SEGMENT_BYTES, 1L)
                                .with(LogSettings.COMPACTION_DIRTY_PERCENT, 0)));
        Stream.of("old", "new", "newest").forEach(value -> send(1, "log://table", value));
        Program.awaitUntil(() -> logged(1).size() == 2);
        send(1, "queue://q", "a");
        assertThat(second.ready()).isNotDone();

        promote(2, false);

        assertThat(queued(2)).containsExactly("a");
        assertThat(logged(2)).containsExactly("new", "newest");
        assertThat(status(1).getString("role")).isEqualTo("superseded");
        assertThatThrownBy(() -> new Socket(subnet + 1, first.port("kafka")).close())
                .isInstanceOf(IOException.class);
        send(2, "queue://q", "b");
        follow(1, 2);
        awaitCaughtUp(1);
        follow(2, 1).awaitReady();
        send(2, "queue://q", "c");
        promote(1, false);
        assertThat(queued(1)).containsExactly("a", "b", "c");
    }

    @Test
    @Tag("load")
    void aStandbyCatchesUpAfterAnyAbsence() throws Exception {
        startWithShop(1)
                .call(
                        "shop",
                        session -> session.logs().define(LogSpec.named("table").with(LogSettings.SEGMENT_BYTES, 1L)));
        send(1, "log://table", "first");
        follow(2, 1);
        awaitCaughtUp(2);
        String large = "x".repeat(1 << 20);
        IntStream.range(0, 40).forEach(i -> send(1, "log://table", large));
        awaitCaughtUp(2);
        stop(2);
        assertThatThrownBy(() -> launch(2)).hasMessageContaining("it is a standby's copy");
        launch(1);
        IntStream.range(0, 60).forEach(i -> send(1, "log://table", large));
        running.get(1).call(session -> AdminSession.of(session).shards().setShards(3));
        launch(1);

        follow(2, 1);
        awaitCaughtUp(2);
        running.get(1).call(session -> AdminSession.of(session).shards().setShards(4));
        send(1, "queue://q", "last");
        promote(2, false);

        assertThat(logged(2)).hasSize(101).startsWith("first").endsWith(large);
        assertThat(queued(2)).containsExactly("last");
    }

    @Test
    @Tag("load")
    void aForcedPromotionFencesTheOldPrimaryAndItsTransactionsAndKeepsWhatWasNotCopied() throws Exception {
        int port = startWithShop(1).port("kafka");
        send(1, "queue://q", "copied");
        Map<String, Object> config =
                Map.of("bootstrap.servers", subnet + "1:" + port + "," + subnet + "2:" + port, "transactional.id", "x");
        Settings standby = settings(2)
                .with(StandbySettings.OF, List.of(subnet + "1:7805"))
                .with(BrokerSettings.FREE_PORTS, false)
                .over(new Settings(Map.of("kafka.namespace", "shop", "kafka.port", "" + port)));
        launch(2, standby);
        var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
        try {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("table", "copied half")).get();
            awaitCaughtUp(2);
            stop(2);
            producer.send(new ProducerRecord<>("table", "lost half")).get();
            send(1, "queue://q", "lost");
            stop(1);
            launch(2, standby);
            awaitStatus(2, "cannot reach");
            promote(2, true);

            assertThatThrownBy(producer::commitTransaction).isInstanceOf(ProducerFencedException.class);
        } finally {
            producer.close(Duration.ZERO);
        }
        send(2, "log://table", "later");
        Program.awaitUntil(() -> logged(2).equals(List.of("later")));
        assertThat(queued(2)).containsExactly("copied");
        launch(1);
        awaitStatus(1, "superseded");
        assertThat(launch(1).ready()).isNotDone();
        follow(1, 2);
        awaitCaughtUp(1);

        try (Stream<Path> files = Files.list(folder.resolve("site-1"))) {
            Path kept = files.filter(path -> path.getFileName().toString().startsWith("superseded-"))
                    .findAny()
                    .orElseThrow();
            Settings rescue = settings(3).with(BrokerSettings.DATA, kept.toString());
            launch(3, rescue);
            promote(3, true);
            launch(3, rescue);
            assertThat(queued(3)).containsExactly("copied", "lost");
        }
    }

    @Test
    @Tag("load")
    void aStandbyFollowsNoOtherBrokerAndAnswersNoOtherCertificate() throws Exception {
        startWithShop(1);
        startWithShop(3);
        follow(2, 4);
        assertThatThrownBy(() -> promote(2, true)).hasMessageContaining("no copy");
        follow(2, 1);
        awaitCaughtUp(2);

        follow(2, 3);
        awaitStatus(2, "another broker");
        assertThatThrownBy(follow(3, 1)::awaitReady).hasMessageContaining("another broker");
        assertThatThrownBy(() -> promote(1, true)).hasMessageContaining("the primary already");

        // This one trusts the site, but the site does not trust it.
        Path strangers = folder.resolve("strangers");
        io.crossdock.cluster.transport.Certificates.make(strangers);
        Files.copy(folder.resolve("sites/ca.pem"), strangers.resolve("ca.pem"), StandardCopyOption.REPLACE_EXISTING);
        assertThatThrownBy(() ->
                        StandbySites.status(settings(1).with(StandbySettings.CERTIFICATES, strangers.toString()), null))
                .hasMessageContaining("cannot reach");
    }
}
