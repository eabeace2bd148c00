package io.crossdock.core.engine.journal;

import static io.crossdock.core.sim.SimulatedNode.message;
import static io.crossdock.core.sim.SimulatedNode.numbers;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiskFaultsTest {
    private static final String Q = "queue://q";
    private static final String KIB = "x".repeat(1_024);
    private final SimulatedNode node = new SimulatedNode();

    private String segmentWith(String text) {
        return node.disk.paths().stream()
                .filter(path -> path.endsWith(".segment") && indexOf(path, text) >= 0)
                .findFirst()
                .orElseThrow();
    }

    private int indexOf(String path, String text) {
        return new String(node.disk.bytes(path), java.nio.charset.StandardCharsets.ISO_8859_1).indexOf(text);
    }

    private void damage(String path, String text) {
        byte[] bytes = node.disk.bytes(path);
        bytes[indexOf(path, text)] ^= 1;
        node.disk.put(path, bytes);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNewestFileThatEndsInZerosOrIsCutShortKeepsWhatWasSynced(boolean zeros) {
        node.publish(Q, "synced");
        node.publish(Q, "torn");
        String path = segmentWith("torn");
        byte[] cut = Arrays.copyOf(node.disk.bytes(path), indexOf(path, "torn"));
        node.disk.put(path, zeros ? Arrays.copyOf(cut, cut.length + 4_096) : cut);
        node.kill();
        assertThat(node.disk.paths()).anyMatch(name -> name.endsWith("torn-tail"));
        node.publish(Q, "later");
        node.losePower();
        assertThat(node.bodiesIn("q")).containsExactly("synced", "later");
    }

    @Test
    void damageBelowASyncIsReportedByFileAndOffsetAndNothingIsTouched() {
        node.publish(Q, "damaged");
        node.publish(Q, "after");
        String path = segmentWith("damaged");
        damage(path, "damaged");
        byte[] before = node.disk.bytes(path);
        assertThatThrownBy(node::kill)
                .hasCauseInstanceOf(Corruption.class)
                .hasMessageContaining(path + " is damaged at offset 0");
        assertThat(node.disk.bytes(path)).isEqualTo(before);
    }

    @Test
    void aDamagedMessageBehindTheCheckpointIsPassedOverAndKept() {
        node.publish(Q, "damaged", "sound");
        node.stop();
        damage(segmentWith("damaged"), "damaged");
        node.kill();
        assertThat(node.consumer("q", 5).received()).containsExactly("sound");
        assertThat(node.status("q").messages()).isEqualTo(2);
    }

    @Test
    void aDamagedCheckpointIsReported() {
        node.publish(Q, "a");
        node.stop();
        damage("definitions/checkpoint", "ORDINARY");
        assertThatThrownBy(node::kill).hasMessageContaining("definitions/checkpoint is damaged");
    }

    @Test
    void aFailedSyncAcknowledgesNothingAndStopsTheShard() {
        node.publish(Q, "a");
        Worker worker = node.consumer("q", 0);
        node.disk.syncsUntilFailure = 1;
        assertThatThrownBy(() -> node.publish(Q, "b")).hasFieldOrPropertyWithValue("reason", Reason.UNAVAILABLE);
        assertThatThrownBy(() -> node.publish(Q, "c")).hasFieldOrPropertyWithValue("reason", Reason.UNAVAILABLE);
        assertThat(worker.ended.reason()).isEqualTo(Reason.UNAVAILABLE);
        assertThat(node.isWorking()).isFalse();
    }

    @Test
    void restartedOnAFullDiskItHoldsPublishersLetsConsumersDrainAndResumes() {
        IntStream.range(0, 500).forEach(i -> node.publish(Q, KIB));
        // A power cut may lose the unsynced reserve and so free its space, which is why the disk fills after it.
        node.losePower();
        node.disk.capacityBytes = node.disk.usedBytes();
        node.kill();
        Future<Outcome.Accepted> waiting = node.publishing(message(Q, "waits"));
        node.advance(ofSeconds(2));
        assertThat(waiting.isComplete()).isFalse();
        assertThat(node.session.isBlocked()).isTrue();

        Worker worker = new Worker(node).always(Settlement.ACCEPT);
        node.session.queues().consume("q", ConsumerOptions.DEFAULT, worker).onSuccess(consumer -> {
            worker.consumer = consumer;
            consumer.grant(50);
        });
        node.advance(ofSeconds(5));
        assertThat(waiting.succeeded()).isTrue();
        assertThat(worker.received()).hasSize(501).endsWith("waits");
    }

    @Test
    void aQueueAtItsShareHoldsOnlyItsOwnProducers() {
        node.setup.queueShareBytes = 2_000;
        node.restart();
        node.publish(Q, KIB, KIB);
        Future<Outcome.Accepted> waiting = node.publishing(message(Q, "waits"));
        node.session = node.newSession();
        node.publish("queue://other", "goes");
        node.session.refuseWhenBlocked();
        assertThatThrownBy(() -> node.publish(Q, "refused")).hasFieldOrPropertyWithValue("reason", Reason.BUSY);
        assertThat(waiting.isComplete()).isFalse();
        node.consumer("q", 1).settle(KIB, Settlement.ACCEPT);
        assertThat(waiting.succeeded()).isTrue();
    }

    @Test
    void oneUnsettledMessagePinsNothingWhileAMillionPass() {
        node.publish(Q, "stuck");
        node.consumer("q", 1);
        Worker worker = node.consumer("q", 1_000).always(Settlement.ACCEPT);
        long mostBytes = 0;
        for (int round = 0; round < 1_000; round++) {
            node.publish(Q, numbers(1_000));
            assertThat(worker.messages).hasSize(1_000);
            worker.messages.clear();
            worker.deliveries.clear();
            mostBytes = Math.max(mostBytes, node.disk.usedBytes());
        }
        assertThat(mostBytes).isLessThan(1 << 20);
        node.losePower();
        assertThat(node.bodiesIn("q")).startsWith("stuck");
    }

    @Test
    void sparseSurvivorsOfStoredPagesAreCopiedForward() {
        for (int i = 0; i < 20_000; i++) {
            node.publishing(message(Q, i + " " + "x".repeat(100))
                    .expiresAtMillis(i % 1_000 == 0 ? 0 : node.nowMillis() + 1_000));
        }
        node.advance(ofSeconds(20));
        assertThat(node.disk.usedBytes()).isLessThan(1 << 20);
        node.losePower();
        assertThat(node.consumer("q", 100).received()).hasSize(20);
    }

    @Test
    void largeMessagesThatExpireGiveTheirSpaceBack() {
        node.define(QueueSpec.named("q").with(QueueSettings.MESSAGE_TTL, ofSeconds(1)));
        IntStream.range(0, 10).forEach(i -> node.publish(Q, KIB.repeat(1_024)));
        assertThat(node.disk.usedBytes()).isGreaterThan(10 << 20);
        node.advance(ofSeconds(12));
        assertThat(node.disk.usedBytes()).isLessThan(1 << 19);
    }

    @Test
    void aRecordBehindALargeOneInItsBatchOutlivesIt() {
        Transaction transaction = node.session.begin();
        transaction.publish(message(Q, KIB.repeat(300)).build());
        transaction.publish(message(Q, "small").build());
        node.await(transaction.commit());
        node.consumer("q", 1).deliveries.get(0).settle(Settlement.ACCEPT);
        node.advance(ofSeconds(12));
        node.losePower();
        assertThat(node.bodiesIn("q")).containsExactly("small");
        assertThat(node.disk.usedBytes()).isLessThan(200 << 10);
    }

    @Test
    void aBodyIsWrittenOnceForEachShardHoweverManyQueuesGetIt() {
        IntStream.range(0, 20)
                .forEach(i -> node.define(
                        QueueSpec.named("q" + i).withSubscriptions(List.of(Subscription.of(TopicFilter.parse("t"))))));
        long before = node.disk.usedBytes();
        node.publish("topic://t", KIB.repeat(100));
        assertThat(node.disk.usedBytes() - before).isBetween(200L << 10, 210L << 10);
        assertThat(node.bodiesIn("q19")).hasSize(1);
    }
}
