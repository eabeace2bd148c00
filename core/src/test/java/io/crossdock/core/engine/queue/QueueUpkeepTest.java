package io.crossdock.core.engine.queue;

import static io.crossdock.core.sim.SimulatedNode.message;
import static io.crossdock.core.sim.SimulatedNode.numbers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Delivery;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueueUpkeepTest {
    private static final String Q = "queue://q";
    private static final QueueSpec QUEUE = QueueSpec.named("q");
    private final SimulatedNode node = new SimulatedNode();

    @Test
    void byDefaultAFailingMessageEndsAsADeadLetterThatCanBeMovedBack() {
        node.publish(Q, "poison");
        Worker worker = node.consumer("q", 0).always(Settlement.FAIL).grant(1);
        long failedAt = node.nowMillis();
        assertThat(worker.received()).hasSize(10);
        node.losePower();
        assertThat(node.messagesIn("dead-letters").get(0).content().properties())
                .containsExactly(
                        new Property("deadLetterReason", "delivery-limit"),
                        new Property("deadLetterDetail", "10 deliveries failed"),
                        new Property("deadLetterQueue", "q"),
                        new Property("deadLetterTime", failedAt));

        node.publish("queue://dead-letters", "sent here by name");
        assertThat(node.await(node.session.queues().redrive("dead-letters", 100)))
                .isOne();
        assertThat(node.bodiesIn("dead-letters")).containsExactly("sent here by name");
        assertThat(node.consumer("q", 1).delivery("poison").failures()).isZero();
    }

    @Test
    void aDeadLetterThatItsConsumerCannotTakeStaysAndLetsTheOthersPass() {
        node.publish("queue://dead-letters", "odd", "next");
        Worker worker = node.consumer("dead-letters", 1);
        worker.settle("odd", Settlement.undeliverable("it cannot be converted"));
        worker.grant(5);
        assertThat(worker.received()).containsExactly("odd", "next");
        node.advance(ofSeconds(61));
        assertThat(worker.received()).containsExactly("odd", "next", "odd");
    }

    @Test
    void deadLettersKeepTheirOrderWhileTheirQueueIsCreated() {
        String[] bodies = SimulatedNode.numbers(30);
        for (long seed = 0; seed < 20; seed++) {
            SimulatedNode fresh = new SimulatedNode(seed, new SimulatedNode.Setup());
            fresh.publish(Q + seed, bodies);
            Worker worker = fresh.consumer("q" + seed, bodies.length);
            for (Delivery delivery : List.copyOf(worker.deliveries)) {
                delivery.settle(Settlement.reject("no"));
                fresh.runSome(1 + (int) seed % 3);
            }
            fresh.settle();
            assertThat(fresh.bodiesIn("dead-letters")).as("seed %d", seed).containsExactly(bodies);
        }
    }

    @Test
    void aDeadLetterWaitsWhileItsQueueIsFull() {
        node.define(QueueSpec.named("dead-letters").with(QueueSettings.MAX_MESSAGES, 1L));
        node.publish(Q, "a", "b");
        node.consumer("q", 0).always(Settlement.reject("no")).grant(5);
        assertThat(node.status("q").messages()).isOne();
        node.await(node.session.queues().purge("dead-letters"));
        node.advance(ofSeconds(1));
        assertThat(node.bodiesIn("dead-letters")).containsExactly("b");
    }

    @Test
    void aSettlementIsConfirmedOnlyOnceItsDeadLetterHasMoved() {
        node.define(QueueSpec.named("dead-letters"));
        node.define(QUEUE.with(QueueSettings.MAX_DELIVERIES, 1)
                .with(QueueSettings.MAX_MESSAGES, 1L)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DEAD_LETTER));
        Worker worker = node.consumer("q", 3);
        Stream.of("rejected", "exhausted", "overflowing", "waiting").forEach(body -> node.publish(Q, body));
        assertThat(deadLettersOnConfirming(worker.delivery("rejected"), Settlement.reject("no")))
                .isEqualTo(1);
        assertThat(deadLettersOnConfirming(worker.delivery("exhausted"), Settlement.FAIL))
                .isEqualTo(2);
        assertThat(deadLettersOnConfirming(worker.delivery("overflowing"), Settlement.REQUEUE))
                .isEqualTo(3);
    }

    private long deadLettersOnConfirming(Delivery delivery, Settlement settlement) {
        return node.await(delivery.settleAndConfirm(settlement)
                        .compose(confirmed -> node.session.queues().describe("dead-letters")))
                .ready();
    }

    @Test
    void messagesExpireWithNoConsumerAlsoAfterARestart() {
        node.define(QUEUE.with(QueueSettings.MESSAGE_TTL, ofSeconds(10)));
        node.publish(Q, numbers(5_000));
        node.publish(message(Q, "sooner").expiresAtMillis(node.nowMillis() + 1_000));
        node.advance(ofSeconds(2));
        assertThat(node.status("q"))
                .extracting(QueueStatus::ready, QueueStatus::expired)
                .containsExactly(5_000L, 1L);
        node.restart();
        node.advance(ofSeconds(9));
        assertThat(node.status("q").messages()).isZero();
    }

    @Test
    void aQueuesTimeToLiveCountsFromWhenAMessageIsDue() {
        node.define(QUEUE.with(QueueSettings.MESSAGE_TTL, ofSeconds(10)));
        node.publish(message(Q, "later").deliverAtMillis(node.nowMillis() + 60_000));
        node.advance(ofSeconds(69));
        assertThat(node.status("q").ready()).isOne();
        node.advance(ofSeconds(2));
        assertThat(node.status("q").expired()).isOne();
    }

    @Test
    void expiredMessagesCanBeDeadLettered() {
        node.define(QUEUE.with(QueueSettings.MESSAGE_TTL, ofSeconds(1)).with(QueueSettings.DEAD_LETTER_EXPIRED, true));
        node.publish(Q, numbers(3_000));
        node.advance(ofSeconds(3));
        assertThat(node.bodiesIn("dead-letters")).containsExactlyInAnyOrder(numbers(3_000));
        assertThat(node.status("q").deadLettered()).isEqualTo(3_000);
    }

    @Test
    void aFullQueueRefusesByNameCountingWhatIsPending() {
        node.define(QUEUE.with(QueueSettings.MAX_MESSAGES, 2L));
        assertThatThrownBy(() -> node.publish(Q, "a", "b", "c"))
                .hasFieldOrPropertyWithValue("reason", Reason.FULL)
                .hasMessageContaining("maxMessages 2");
        assertThat(node.bodiesIn("q")).containsExactly("a", "b");
    }

    @Test
    void aFullQueueCanDropOrDeadLetterItsOldest() {
        node.define(QUEUE.with(QueueSettings.MAX_MESSAGES, 4_000L)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST));
        node.publish(Q, numbers(9_000));
        assertThat(node.bodiesIn("q")).hasSize(4_000).startsWith("5000");
        assertThat(node.status("q").dropped()).isEqualTo(5_000);

        node.define(QueueSpec.named("r")
                .with(QueueSettings.MAX_BYTES, 2_500L)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DEAD_LETTER));
        node.publish("queue://r", "a".repeat(1_000), "b".repeat(1_000), "c".repeat(1_000));
        assertThat(node.bodiesIn("dead-letters")).containsExactly("a".repeat(1_000));
    }

    @Test
    void fullQueuesThatOverflowIntoEachOtherDropOneMessageAndComeToRest() {
        List<String> ring = List.of("a", "b", "c");
        for (int i = 0; i < ring.size(); i++) {
            node.define(QueueSpec.named(ring.get(i))
                    .with(QueueSettings.MAX_MESSAGES, 1L)
                    .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DEAD_LETTER)
                    .with(QueueSettings.DEAD_LETTER_QUEUE, ring.get((i + 1) % ring.size())));
        }
        node.publish("queue://a", "1", "2", "3");
        assertThat(ring).flatMap(node::bodiesIn).containsExactly("3", "2", "1");

        node.publish("queue://a", "4");
        assertThat(ring.stream().mapToLong(name -> node.status(name).dropped()).sum())
                .isOne();
        node.restart();
        assertThat(ring).flatMap(node::bodiesIn).containsExactlyInAnyOrder("2", "3", "4");
    }

    @Test
    void aLastValueQueueKeepsTheNewestOfEachKey() {
        node.define(QUEUE.with(QueueSettings.LAST_VALUE, true));
        node.publish(message(Q, "a1").key(new byte[] {'a'}));
        node.publish(message(Q, "b1").key(new byte[] {'b'}));
        node.restart();
        Worker worker = node.consumer("q", 1);
        node.publish(message(Q, "a2").key(new byte[] {'a'}));
        node.publish(message(Q, "b2").key(new byte[] {'b'}));
        worker.settle("a1", Settlement.FAIL);
        assertThat(worker.grant(5).received()).containsExactly("a1", "a2", "b2");
    }

    @Test
    void repeatsAreDroppedWithinTheWindowAcrossACrash() {
        node.define(QUEUE.with(QueueSettings.DUPLICATE_WINDOW, ofSeconds(60)));
        node.publishing(message(Q, "first").duplicateId("x"));
        assertThat(node.publish(message(Q, "at once").duplicateId("x")).duplicate())
                .isTrue();
        node.advance(ofSeconds(30));
        node.losePower();
        assertThat(node.publish(message(Q, "after a crash").duplicateId("x")).duplicate())
                .isTrue();
        node.advance(ofSeconds(30));
        node.publish(message(Q, "after the window").duplicateId("x"));
        assertThat(node.bodiesIn("q")).containsExactly("first", "after the window");
    }

    @Test
    void longIdsAndKeysAreRememberedInLittleRoomAndStillToldApart() {
        String stem = "x".repeat(20_000);
        assertThat(Intake.shortened(stem)).hasSizeLessThan(200);
        node.define(QUEUE.with(QueueSettings.DUPLICATE_WINDOW, ofSeconds(60)).with(QueueSettings.LAST_VALUE, true));
        node.publish(message(Q, "replaced").duplicateId(stem + 1).key((stem + "a").getBytes(UTF_8)));
        node.publish(message(Q, "other key").duplicateId(stem + 2).key((stem + "b").getBytes(UTF_8)));
        node.restart();
        node.publish(message(Q, "repeat").duplicateId(stem + 1));
        node.publish(message(Q, "same key").duplicateId(stem + 3).key((stem + "a").getBytes(UTF_8)));
        assertThat(node.bodiesIn("q")).containsExactly("other key", "same key");
    }

    @Test
    void pausingHoldsDeliveriesAndPurgingSparesWhatIsInFlight() {
        node.publish(Q, "held");
        Worker worker = node.consumer("q", 10);
        node.await(node.session.queues().configure("q", Settings.NONE.with(QueueSettings.PAUSED, true)));
        node.publish(Q, numbers(4_000));
        assertThat(node.await(node.session.queues().purge("q"))).isEqualTo(4_000);
        node.publish(Q, "kept");
        assertThat(worker.received()).containsExactly("held");
        node.await(node.session.queues().configure("q", Settings.NONE.with(QueueSettings.PAUSED, false)));
        assertThat(worker.received()).containsExactly("held", "kept");
    }

    @Test
    void defaultsApplyByPatternAndTheLongerWins() {
        Queues queues = node.session.queues();
        node.await(queues.defineDefaults(
                "*", Settings.NONE.with(QueueSettings.MAX_MESSAGES, 5L).with(QueueSettings.MAX_DELIVERIES, 3)));
        node.await(queues.defineDefaults("jobs.*", Settings.NONE.with(QueueSettings.MAX_MESSAGES, 1L)));
        node.restart();
        node.publish("queue://jobs.eu", "a");
        assertThat(node.status("jobs.eu").effective().values())
                .isEqualTo(Map.of("maxMessages", "1", "maxDeliveries", "3"));
    }

    @Test
    void anUnusedQueueExpires() {
        node.define(QUEUE.with(QueueSettings.EXPIRES_AFTER, ofSeconds(10)));
        Worker worker = node.consumer("q", 1);
        node.advance(ofSeconds(30));
        worker.close(Settlement.RELEASE);
        node.advance(ofSeconds(9));
        assertThat(node.session.queues().find("q")).isNotNull();
        node.advance(ofSeconds(1));
        assertThat(node.session.queues().find("q")).isNull();
    }

    @Test
    void aTemporaryQueueIsItsSessionsAloneAndGoesWithIt() {
        Session owner = node.newSession();
        node.await(owner.queues().declare(QueueSpec.named("$temp.1").withKind(QueueSpec.Kind.TEMPORARY)));
        node.publish("queue://$temp.1", "reply");
        assertThatThrownBy(() -> node.consumer("$temp.1", 1)).hasFieldOrPropertyWithValue("reason", Reason.CONFLICT);
        node.await(owner.close());
        assertThatThrownBy(() -> node.publish("queue://$temp.1", "late"))
                .hasFieldOrPropertyWithValue("reason", Reason.NOT_FOUND);

        node.define(QueueSpec.named("$temp.2").withKind(QueueSpec.Kind.TEMPORARY));
        node.losePower();
        assertThat(node.session.queues().list()).isEmpty();
    }

    @Test
    void aGeneratedQueueIsItsSessionsAloneAndGoesWithItOrWithTheBrokersRun() {
        QueueSpec spec =
                QueueSpec.named("replies.").withKind(QueueSpec.Kind.TEMPORARY).withScope(QueueSpec.Scope.GENERATED);
        Session owner = node.newSession();
        String name = node.await(owner.queues().generate(spec, new UUID(1, 1)));
        node.publish("queue://" + name, "reply");
        assertThat(node.await(owner.queues().describe(name)).messages()).isEqualTo(1);
        assertThat(node.await(owner.queues().purge(name))).isEqualTo(1);
        assertThatThrownBy(() -> node.consumer(name, 1)).hasFieldOrPropertyWithValue("reason", Reason.CONFLICT);
        node.await(owner.close());
        assertThatThrownBy(() -> node.publish("queue://" + name, "late"))
                .hasFieldOrPropertyWithValue("reason", Reason.NOT_FOUND);
        assertThatThrownBy(() -> node.define(QueueSpec.named(name)))
                .hasFieldOrPropertyWithValue("reason", Reason.INVALID);

        String left = node.await(node.session.queues().generate(spec, new UUID(2, 2)));
        node.publish(Q, "synced after it");
        assertThat(node.await(node.session.queues().search("", "replies.", 2))).containsExactly(left);
        node.losePower();
        assertThat(node.await(node.session.queues().search("", "replies.", 2))).isEmpty();
        assertThat(node.await(node.session.queues().lookUp(left))).isEmpty();
    }

    @Test
    void aDeletedQueueEndsItsConsumersAndComesBackEmpty() {
        node.publish(Q, "a", "b");
        Worker worker = node.consumer("q", 1);
        node.await(node.session.queues().delete("q"));
        assertThat(worker.ended.reason()).isEqualTo(Reason.GONE);
        node.losePower();
        node.publish(Q, "c");
        assertThat(node.bodiesIn("q")).containsExactly("c");
    }

    @Test
    void theOldestAgeAndTheCountsOutlastRestartsAndCheckpoints() {
        node.define(QUEUE.with(QueueSettings.MAX_MESSAGES, 3L)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST));
        node.publish(message(Q, "brief").expiresAtMillis(node.nowMillis() + 10));
        node.advance(ofSeconds(1));
        node.publish(Q, "dropped", "also dropped", "rejected", "old");
        node.advance(ofSeconds(30));
        node.publish(Q, "new");
        Worker worker = node.consumer("q", 1);
        node.await(worker.delivery("rejected").settleAndConfirm(Settlement.reject("no")));
        node.advance(ofSeconds(30));
        for (int round = 0; round < 2; round++) {
            node.restart();
            QueueStatus status = node.status("q");
            assertThat(List.of(status.expired(), status.dropped(), status.deadLettered()))
                    .containsExactly(1L, 2L, 1L);
            assertThat(status.oldestAgeMillis()).isBetween(60_000L, 75_000L);
            // So much traffic takes a checkpoint, after which a start no longer reads the records above.
            node.consumer("other", 10_000).always(Settlement.ACCEPT);
            for (int i = 0; i < 200; i++) {
                node.publish("queue://other", "x".repeat(8_000));
            }
            node.advance(ofSeconds(5));
        }
        node.await(node.consumer("q", 1).delivery("old").settleAndConfirm(Settlement.ACCEPT));
        assertThat(node.status("q").oldestAgeMillis()).isBetween(30_000L, 45_000L);
    }
}
