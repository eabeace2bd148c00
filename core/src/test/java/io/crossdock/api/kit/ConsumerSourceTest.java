package io.crossdock.api.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConsumerSourceTest {
    private final SimulatedNode node = new SimulatedNode();
    private final Worker worker = new Worker(node);

    private CreditWindow open(ConsumerSource source, int credit) {
        CreditWindow window = new CreditWindow(node.session, worker);
        node.await(window.open(source));
        window.allow(credit);
        return window;
    }

    private List<Subscription> topics(boolean shared, String... filters) {
        return JmsSubscription.topics(
                node.session, Stream.of(filters).map(TopicFilter::parse).toList(), null, false, shared);
    }

    private ConsumerSource subscription(boolean durable, boolean shared) {
        return ConsumerSource.subscription(new JmsSubscription(node.session, "s", false, durable), topics(shared, "t"));
    }

    @Test
    void overlappingTopicsDeliverOnceAndTheirQueueGoesWithTheConsumer() {
        CreditWindow window = open(ConsumerSource.topics(topics(false, "t/#", "t/a")), 10);
        node.publish("topic://t/a", "a");
        assertThat(worker.received()).containsExactly("a");

        node.await(window.close(Settlement.RELEASE));
        assertThat(node.session.queues().list()).isEmpty();
    }

    @Test
    void anExchangeDeliversWhatHasTheKey() {
        node.await(node.session.exchanges().declare(ExchangeSpec.of("x", ExchangeSpec.Matching.EXACT)));
        open(ConsumerSource.exchange(new Address.Exchange("x", "k"), null), 10);
        node.publish("space://x/other", "a");
        node.publish("space://x/k", "b");

        assertThat(worker.received()).containsExactly("b");
    }

    @Test
    void aSourceThatFailedHalfWayIsCleanedUpByTheClose() {
        CreditWindow window = new CreditWindow(node.session, worker);
        assertThatThrownBy(() -> node.await(window.open(ConsumerSource.exchange(Address.Exchange.named("none"), null))))
                .hasFieldOrPropertyWithValue("reason", Reason.NOT_FOUND);

        node.await(window.close(Settlement.RELEASE));
        assertThat(node.session.queues().list()).isEmpty();
    }

    @Test
    void aDurableSubscriptionLastsUntilItIsUnsubscribed() {
        node.await(open(subscription(true, false), 0).close(Settlement.RELEASE));
        node.publish("topic://t", "a");
        CreditWindow again = open(subscription(true, false), 1);
        assertThat(worker.received()).containsExactly("a");

        node.await(again.close(Settlement.RELEASE, true));
        assertThat(node.session.queues().list()).isEmpty();
    }

    @Test
    void aSharedSubscriptionGoesWithItsLastConsumer() {
        CreditWindow first = open(subscription(false, true), 1);
        CreditWindow second = open(subscription(false, true), 1);

        node.await(first.close(Settlement.RELEASE));
        assertThat(node.session.queues().list()).hasSize(1);
        node.await(second.close(Settlement.RELEASE));
        assertThat(node.session.queues().list()).isEmpty();
    }

    @Test
    void mergedQueuesShareOneCreditAndIncludeLaterMatches() {
        node.publish("queue://a", "1", "2");
        CreditWindow window = open(
                ConsumerSource.queues(List.of("a"), List.of(name -> name.startsWith("b")), ConsumerOptions.DEFAULT), 0);
        node.publish("queue://b1", "3", "4");
        node.settle();
        window.allow(2);
        assertThat(worker.received()).hasSize(2);

        window.allow(2);
        assertThat(worker.received()).containsExactlyInAnyOrder("1", "2", "3", "4");
    }

    @Test
    void closingMergedQueuesAfterOneIsDeletedClosesTheOthers() {
        CreditWindow window = open(ConsumerSource.queues(List.of("a", "b"), List.of(), ConsumerOptions.DEFAULT), 1);
        node.await(node.session.queues().delete("a"));
        node.settle();
        assertThat(worker.ended).isNotNull();

        node.await(window.close(Settlement.RELEASE));
        assertThat(node.status("b").consumers()).isZero();
    }
}
