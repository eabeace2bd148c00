package io.crossdock.core.broker.publish;

import static io.crossdock.core.sim.SimulatedNode.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each log stores its own copy of a message, and all of those must not be in memory at once. */
class ManyLogsTest {
    private static final List<String> LOGS =
            IntStream.range(0, 20).mapToObj(i -> "log" + i).toList();
    private static final String LARGE = "x".repeat(600_000);
    private static final List<Subscription> TOPIC = List.of(Subscription.of(TopicFilter.parse("t")));
    private SimulatedNode node;

    @BeforeEach
    void subscribeAllToOneTopic() {
        SimulatedNode.Setup setup = new SimulatedNode.Setup();
        setup.regionBits = 24;
        setup.settings = Settings.NONE.with(BrokerSettings.TRANSACTION_SIZE, 4L << 20);
        node = new SimulatedNode(1, setup);
        LOGS.forEach(name -> node.define(
                LogSpec.named(name).with(LogSettings.CAPTURE_LOGS, true).withSubscriptions(TOPIC)));
        node.define(QueueSpec.named("queue").withSubscriptions(TOPIC));
    }

    @Test
    void aLargeMessageReachesThemInRoundsAndIsNotOvertaken() {
        node.publishing(message("topic://t", LARGE));
        Future<Outcome.Accepted> last = node.publishing(message("topic://t", "later"));
        long peakBytes = 0;
        for (int step = 0; step < 1_000_000 && !last.isComplete(); step++) {
            if (!node.scheduler.step()) {
                node.scheduler.advance(1);
            }
            peakBytes = Math.max(peakBytes, node.memory.input.usedBytes());
        }
        assertThat(node.await(last).routed()).isTrue();
        assertThat(peakBytes).isBetween((long) LARGE.length(), 4L << 20);
        assertThat(node.memory.input.usedBytes()).isZero();
        assertThat(node.bodiesIn("queue")).map(String::length).containsExactly(LARGE.length(), 5);
        assertThat(LOGS)
                .allSatisfy(log -> assertThat(
                                node.follower(log + ";from=earliest", 5).received())
                        .map(String::length)
                        .containsExactly(LARGE.length(), 5));
    }

    @Test
    void aHomeTopicIsCapturedInPartsAndWaitsAtARecordWhoseCopiesWouldNotFit() {
        node.define(LogSpec.named("t"));
        List<Integer> sizes = List.of(50_000, 50_001, 50_002, 50_003, 50_004, 50_005);
        sizes.forEach(size -> node.publishing(message("log://t", "x".repeat(size))));
        node.publish("log://t", LARGE);
        node.advance(Duration.ofSeconds(1));
        assertThat(node.follower("log19;from=earliest", 10).received())
                .map(String::length)
                .isEqualTo(sizes);

        node.setup.settings = Settings.NONE;
        node.restart();
        node.advance(Duration.ofSeconds(1));
        assertThat(node.follower("log19;from=earliest", 10).received())
                .map(String::length)
                .hasSize(7)
                .endsWith(LARGE.length());
    }

    @Test
    void aDeadLetterWhoseCopiesWouldNotFitWaitsInItsQueue() {
        node.await(node.session.exchanges().define(ExchangeSpec.of("dead", ExchangeSpec.Matching.ALL)));
        LOGS.forEach(
                log -> node.await(node.session.exchanges().bind(ExchangeBinding.of("dead", new Address.Log(log), ""))));
        node.define(QueueSpec.named("q").with(QueueSettings.DEAD_LETTER_EXCHANGE, "dead"));
        node.publish("queue://q", "small", LARGE);
        node.consumer("q", 2).deliveries.forEach(delivery -> delivery.settle(Settlement.reject("no")));
        node.advance(Duration.ofSeconds(1));
        assertThat(node.follower("log19;from=earliest", 10).received())
                .map(String::length)
                .containsExactly(5);
        assertThat(node.status("q").messages()).isOne();
    }

    @Test
    void aTransactionWhoseCopiesWouldNotFitIsRefusedWhole() {
        Transaction transaction = node.session.begin();
        transaction.publish(message("topic://t", LARGE).build());
        assertThatThrownBy(() -> node.await(transaction.commit()))
                .hasFieldOrPropertyWithValue("reason", Reason.TOO_LARGE)
                .hasMessageContainingAll("copies for further logs", "limits.transactionSize");
        assertThat(node.bodiesIn("queue")).isEmpty();
    }
}
