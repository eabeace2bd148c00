package io.crossdock.core.engine.queue;

import static io.crossdock.core.sim.SimulatedNode.message;
import static io.crossdock.core.sim.SimulatedNode.numbers;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.sim.SimulatedDisk;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a queue is charged for, and what happens at its share of the disk. */
class DiskShareTest {
    private static final String KIB = "x".repeat(1_024);
    private static final String TOPIC = "topic://sensors/a";
    private static final QueueSpec SESSION = subscribed("$session/device")
            .withKind(QueueSpec.Kind.SUBSCRIPTION)
            .with(QueueSettings.SET_ASIDE, true)
            .with(QueueSettings.MAX_AT_MOST_ONCE, 1_000L);

    private final SimulatedNode node = new SimulatedNode();

    private static QueueSpec subscribed(String name) {
        return QueueSpec.named(name).withSubscriptions(List.of(Subscription.of(TopicFilter.parse("sensors/#"))));
    }

    private static String[] copies(int count, String body) {
        return Collections.nCopies(count, body).toArray(String[]::new);
    }

    private void share(long sizeBytes) {
        node.setup.queueShareBytes = sizeBytes;
        node.restart();
    }

    private void subscribeMany(int count) {
        node.await(Calls.all(IntStream.range(0, count)
                .mapToObj(i -> node.session.queues().define(subscribed("other-" + i)))
                .toList()));
    }

    @Test
    void aQueueIsNotChargedForTheTenThousandOthersOfItsTopic() {
        node.setup.regionBits = 24;
        node.disk = new SimulatedDisk();
        node.setup.queueShareBytes = 1 << 20;
        node.kill();
        node.define(subscribed("q")
                .with(QueueSettings.MAX_BYTES, 1L << 20)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST));
        subscribeMany(10_000);
        node.publish(TOPIC, copies(100, "x".repeat(200)));
        assertThat(node.status("q").messages()).isEqualTo(100);
        assertThat(node.status("q").sizeBytes()).isBetween(20_000L, 30_000L);
    }

    @Test
    void theChargeIsTheSameThroughStoredPagesCheckpointsAndCrashes() {
        node.define(subscribed("q"));
        subscribeMany(8);
        node.publish(TOPIC, numbers(4_000));
        long sizeBytes = node.status("q").sizeBytes();
        node.losePower();
        assertThat(node.status("q").sizeBytes()).isEqualTo(sizeBytes);
        node.restart();
        assertThat(node.consumer("q", 0).always(Settlement.ACCEPT).grant(1).received())
                .hasSize(4_000);
        node.await(node.session.queues().purge("q"));
        assertThat(node.status("q").sizeBytes()).isZero();
        node.losePower();
        assertThat(node.status("q").sizeBytes()).isZero();
    }

    @Test
    void deadLettersWaitInTheirOwnQueueWhileTheirsIsAtItsShare() {
        share(2_000);
        node.publish("queue://dead-letters", KIB, KIB);
        node.publish("queue://q", "rejected");
        node.consumer("q", 1).settle("rejected", Settlement.reject("no"));
        node.advance(ofSeconds(3));
        assertThat(node.bodiesIn("dead-letters")).hasSize(2);
        assertThat(node.bodiesIn("q")).containsExactly("rejected");

        node.await(node.session.queues().purge("dead-letters"));
        node.advance(ofSeconds(1));
        assertThat(node.bodiesIn("dead-letters")).containsExactly("rejected");
    }

    @Test
    void anAbandonedSubscriptionIsSetAsideAndItsPublishersGoOn() {
        share(2_000);
        node.await(node.session
                .queues()
                .defineDefaults(
                        "*",
                        Settings.NONE
                                .with(QueueSettings.EXPIRES_AFTER, ofSeconds(30))
                                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST)));
        node.define(SESSION);
        node.publish(TOPIC, KIB, KIB);
        Future<Outcome.Accepted> waiting = node.publishing(message(TOPIC, "waits"));
        node.advance(ofSeconds(4));
        assertThat(waiting.isComplete()).isFalse();
        node.advance(ofSeconds(2));
        assertThat(waiting.succeeded()).isTrue();

        node.losePower();
        node.advance(ofSeconds(60));
        node.restart();
        assertThat(node.session.queues().list())
                .extracting(QueueSpec::name)
                .containsExactly("abandoned.session.device.1");
        assertThat(node.consumer("abandoned.session.device.1", 5).received()).containsExactly(KIB, KIB);
    }

    @Test
    void aSubscriptionWithAConsumerHoldsItsPublishersBackByName() {
        share(2_000);
        node.define(SESSION);
        node.consumer(SESSION.name(), 0);
        node.publish(TOPIC, KIB, KIB);
        node.advance(ofSeconds(60));
        node.session.refuseWhenBlocked();
        assertThatThrownBy(() -> node.publish(TOPIC, "refused")).hasMessageContaining(SESSION.name());
    }

    @Test
    void atMostOnceMessagesGiveWayAtEveryLimit() {
        node.define(SESSION.with(QueueSettings.MAX_MESSAGES, 3L)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST));
        node.publish(TOPIC, "first");
        List.of("a", "b", "c").forEach(body -> node.publish(message(TOPIC, body).qos(0)));
        node.publish(TOPIC, "second");
        assertThat(node.bodiesIn(SESSION.name())).containsExactly("first", "c", "second");

        node.define(SESSION);
        IntStream.range(0, 5_000)
                .forEach(i -> node.publishing(message(TOPIC, "" + i).qos(0)));
        node.settle();
        assertThat(node.bodiesIn(SESSION.name())).hasSize(1_002).startsWith("first", "second", "4000");
        assertThat(node.status(SESSION.name()).dropped()).isEqualTo(4_003);
    }

    @Test
    void atMostOnceMessagesAloneNeverEndASubscription() {
        share(10_000);
        node.define(SESSION);
        node.publish(TOPIC, "kept");
        IntStream.range(0, 50).forEach(i -> node.publish(message(TOPIC, KIB).qos(0)));
        node.advance(ofSeconds(60));
        assertThat(node.bodiesIn(SESSION.name())).hasSize(5).startsWith("kept");
    }
}
