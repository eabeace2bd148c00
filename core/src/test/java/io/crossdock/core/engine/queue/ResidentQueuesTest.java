package io.crossdock.core.engine.queue;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.core.engine.catalog.ShardInterests;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.LocalHandle;
import io.crossdock.core.engine.shard.ResidentCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ResidentQueuesTest {
    private static final Duration UNTIL_IDLE = Duration.ofSeconds(20);

    private SimulatedNode node = new SimulatedNode();

    private static QueueSpec resident(String name, String... filters) {
        return QueueSpec.named(name)
                .withKind(QueueSpec.Kind.SUBSCRIPTION)
                .withScope(QueueSpec.Scope.SESSION)
                .withSubscriptions(Stream.of(filters)
                        .map(filter -> Subscription.of(TopicFilter.parse(filter)))
                        .toList());
    }

    private void fleet(int devices) {
        node.await(Calls.all(IntStream.range(0, devices)
                .mapToObj(i -> node.session.queues().declare(resident("$d/" + i, "all", "device/" + i + "/commands")))
                .toList()));
    }

    private List<TopicFilter> told() {
        return node.catalog().interests().stream()
                .flatMap(shard -> shard.wanted().stream())
                .map(ShardInterests.Wanted::filter)
                .toList();
    }

    private Outcome.Accepted publish(String topic, String body) {
        Future<Outcome.Accepted> sent = node.publishing(SimulatedNode.message("topic://" + topic, body));
        node.advance(Duration.ofMillis(50));
        return node.await(sent);
    }

    @Test
    void aFleetIsNoChangeOfTheCatalogOnceItsFiltersAreCovered() {
        fleet(200);
        long version = node.catalog().broker().version();

        fleet(1_000);

        // A shard tells the routers when a crowd has grown fourfold, which each of the two can do twice here.
        assertThat(node.catalog().broker().version()).isLessThanOrEqualTo(version + 4);
        assertThat(node.catalog().queues()).isEmpty();
        assertThat(told()).map(TopicFilter::toString).containsOnly("all", "device/+/commands");
        assertThat(publish("device/700/commands", "a").routed()).isTrue();
        assertThat(publish("device/unknown/commands", "b").routed()).isFalse();
        assertThat(node.bodiesIn("$d/700")).containsExactly("a");
        assertThat(node.bodiesIn("$d/701")).isEmpty();
    }

    @Test
    void broadcastsAndSingleMessagesKeepTheirOrderThroughRestarts() {
        fleet(5_000);
        for (int round = 0; round < 3; round++) {
            node.publishing(SimulatedNode.message("topic://all", "all " + round));
            publish("device/4999/commands", "own " + round);
            if (round == 1) {
                node.restart();
            }
        }
        node.losePower();

        assertThat(node.bodiesIn("$d/4999")).containsExactly("all 0", "own 0", "all 1", "own 1", "all 2", "own 2");
        assertThat(node.bodiesIn("$d/0")).containsExactly("all 0", "all 1", "all 2");
        assertThat(node.await(AdminSession.of(node.session).insight().overview())
                        .queued()
                        .ready())
                .isEqualTo(15_003);
    }

    @Test
    void anIdleQueueHasNoLeaderAndGoesOnWithItsIdsAndCounts() {
        node.define(resident("$a", "t"));
        long idleBytes = node.memory.definitions.usedBytes();
        node.publish("topic://t", "1", "2");
        Worker first = node.consumer("$a", 2);
        first.settle("1", Settlement.ACCEPT);
        first.close(Settlement.FAIL);
        assertThat(node.memory.definitions.usedBytes()).isGreaterThan(idleBytes);

        node.advance(UNTIL_IDLE);
        node.publish("topic://t", "3");

        assertThat(node.memory.definitions.usedBytes()).isEqualTo(idleBytes);
        node.restart();
        Worker second = node.consumer("$a", 5);
        assertThat(second.received()).containsExactly("2", "3");
        assertThat(second.deliveries).map(Delivery::sequence).containsExactly(1L, 2L);
        assertThat(second.deliveries).map(Delivery::failures).containsExactly(1, 0);
    }

    @Test
    void everyKindOfFilterDeliversOnceAndOnlyWhatItMatches() {
        node.define(resident("$many", "a/b", "a/#", "a/+", "+/b", "#", "a/>"));
        node.define(resident("$prefix", "a/#"));
        node.define(resident("$leading", "+/b"));

        List.of("a", "a/b", "ab/b", "$x/b").forEach(topic -> publish(topic, topic));

        assertThat(node.bodiesIn("$many")).containsExactly("a", "a/b", "ab/b");
        assertThat(node.bodiesIn("$prefix")).containsExactly("a", "a/b");
        assertThat(node.bodiesIn("$leading")).containsExactly("a/b", "ab/b");
    }

    @Test
    void theRoutersForgetAFilterThatNobodyNeeds() {
        node.define(resident("$a", "kept", "dropped"));
        node.define(resident("$b", "gone"));

        node.await(node.session.queues().unsubscribe("$a", "dropped"));
        node.await(node.session.queues().delete("$b"));
        node.advance(Duration.ofSeconds(3));

        assertThat(told()).map(TopicFilter::toString).containsExactly("kept");
    }

    @Test
    void anIdleQueueKeepsItsLimitsAndItsMessagesExpire() {
        node.define(resident("$limited", "t")
                .with(QueueSettings.MAX_MESSAGES, 2L)
                .with(QueueSettings.MAX_AT_MOST_ONCE, 10L)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST));
        node.define(resident("$brief", "t").with(QueueSettings.MESSAGE_TTL, Duration.ofSeconds(30)));
        node.advance(UNTIL_IDLE);

        node.publish(SimulatedNode.message("topic://t", "kept").qos(1));
        node.publish(SimulatedNode.message("topic://t", "expendable").qos(0));
        node.publish(SimulatedNode.message("topic://t", "last").qos(1));
        node.advance(Duration.ofMinutes(1));

        assertThat(node.bodiesIn("$limited")).containsExactly("kept", "last");
        assertThat(node.status("$brief").expired()).isEqualTo(3);
    }

    @Test
    void aPreparedBranchReachesItAfterARestart() {
        node.define(resident("$a", "t"));
        Transaction transaction = node.session.begin();
        transaction.publish(SimulatedNode.message("topic://t", "x").build());
        node.await(transaction.prepare("branch"));

        node.restart();
        assertThat(node.bodiesIn("$a")).isEmpty();
        node.await(node.session.resolve("branch", true));

        assertThat(node.bodiesIn("$a")).containsExactly("x");
    }

    @Test
    void aFullQueueHoldsBackOnlyItsOwnPublishersUntilItIsSetAside() {
        SimulatedNode.Setup setup = new SimulatedNode.Setup();
        setup.queueShareBytes = 1_000;
        node = new SimulatedNode(1, setup);
        fleet(100);
        node.await(node.session.queues().configure("$d/7", Settings.NONE.with(QueueSettings.SET_ASIDE, true)));
        publish("device/7/commands", "x".repeat(2_000));

        assertThat(publish("device/8/commands", "free").routed()).isTrue();
        Future<?> held = node.publishing(SimulatedNode.message("topic://device/7/commands", "held"));
        node.advance(Duration.ofSeconds(1));
        assertThat(held.isComplete()).isFalse();
        node.advance(Duration.ofSeconds(10));

        assertThat(held.succeeded()).isTrue();
        node.losePower();
        assertThat(node.await(node.session.queues().lookUp("$d/7"))).isEmpty();
        assertThat(node.bodiesIn(node.session.queues().list().get(0).name())).containsExactly("x".repeat(2_000));
    }

    @Test
    void aSearchPagesThroughTheCatalogAndEveryShardInOrder() {
        fleet(30);
        node.define(QueueSpec.named("orders-2"));

        assertThat(node.await(node.session.queues().search("", "2", 3))).containsExactly("$d/12", "$d/2", "$d/20");
        assertThat(node.await(node.session.queues().search("$d/28", "2", 3))).containsExactly("$d/29", "orders-2");
    }

    @Test
    void aSessionBeginsWithItsStateOrNotAtAll() {
        Function<String, Boolean> begin = name -> node.await(node.session
                .queues()
                .beginSession(
                        QueueSpec.named(name)
                                .withKind(QueueSpec.Kind.SUBSCRIPTION)
                                .withScope(QueueSpec.Scope.SESSION),
                        List.of(StateChange.put(name, "new", new byte[1]))));
        node.await(node.session.state().write(List.of(StateChange.put("$old", "will", new byte[1]))));

        assertThat(begin.apply("$new")).isTrue();
        assertThat(begin.apply("$new")).isFalse();
        assertThat(begin.apply("$old")).isFalse();

        node.losePower();
        assertThat(node.await(node.session.queues().lookUp("$new"))).isPresent();
        assertThat(node.await(node.session.state().read("$new"))).containsOnlyKeys("new");
        assertThat(node.await(node.session.queues().lookUp("$old"))).isEmpty();
        assertThat(node.await(node.session.state().read("$old"))).containsOnlyKeys("will");
    }

    @Test
    void itsDeadLettersAreRedrivenToItAndThoseOfOneThatHasEndedStay() {
        for (String name : List.of("$ended", "$kept")) {
            node.define(resident(name, name.substring(1)).with(QueueSettings.MAX_DELIVERIES, 1));
            publish(name.substring(1), "for " + name);
            node.await(node.consumer(name, 0)
                    .always(Settlement.FAIL)
                    .grant(1)
                    .consumer
                    .cancel());
        }
        node.await(node.session.queues().delete("$ended"));
        assertThat(node.bodiesIn("dead-letters")).hasSize(2);

        assertThat(node.await(node.session.queues().redrive("dead-letters", 100)))
                .isOne();

        assertThat(node.bodiesIn("$kept")).containsExactly("for $kept");
        assertThat(node.bodiesIn("dead-letters")).containsExactly("for $ended");
        assertThat(node.await(node.session.queues().purge("$kept"))).isOne();
    }

    @Test
    void aCrowdIsGatheredBetweenOtherWorkAndEachQueueGetsTheBroadcastOnce() {
        List<String> crowd = IntStream.range(0, 100_000)
                .mapToObj(i -> "$d/" + i)
                .filter(name -> node.session.queues().shardOf(name) == 0)
                .limit(4_502)
                .toList();
        node.await(Calls.map(
                crowd.subList(1, crowd.size()), name -> node.session.queues().declare(resident(name, "all", "all/#"))));
        node.advance(UNTIL_IDLE);
        Message first = SimulatedNode.message("topic://all", "first").build();
        ShardHandle shard = new LocalHandle(node.host(0));
        Future<Void> gathered =
                shard.ask(node.session.loop(), new ResidentCommand.Gather(0, first, node.session.client()));
        node.advance(Duration.ofMillis(50));
        node.await(gathered);

        node.define(resident(crowd.get(0), "all"));
        Worker woken = node.consumer(crowd.get(1), 10);
        node.await(node.session.queues().delete(crowd.get(2)));
        node.await(node.session.queues().unsubscribe(crowd.get(3), "all"));
        node.await(node.session.queues().unsubscribe(crowd.get(3), "all/#"));
        Op match = new Op.Match(first, 0, node.session.client(), null, 0, Op.Match.ALL_SLOTS);
        Future<?> stored = shard.ask(node.session.loop(), new StoreCommand.Publish(List.of(match)));
        Future<?> second = node.publishing(SimulatedNode.message("topic://all", "second"));
        Future<?> third = node.publishing(SimulatedNode.message("topic://all", "third"));
        node.advance(Duration.ofMillis(100));
        node.await(Future.all(stored, second, third));

        assertThat(woken.received()).containsExactly("first", "second", "third");
        assertThat(node.bodiesIn(crowd.get(3)))
                .as("one that left after it was gathered")
                .containsExactly("first");
        for (int device : List.of(0, 4, 4_501)) {
            assertThat(node.bodiesIn(crowd.get(device))).containsExactly("first", "second", "third");
        }
    }

    @Test
    void aPackedQueueKeepsItsCounts() {
        node.await(node.session
                .queues()
                .declare(resident("$d/1", "a")
                        .with(QueueSettings.MAX_MESSAGES, 1L)
                        .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST)));
        publish("a", "dropped");
        publish("a", "kept");
        node.advance(UNTIL_IDLE);
        node.restart();
        node.advance(UNTIL_IDLE);

        assertThat(node.status("$d/1").dropped()).isOne();
        assertThat(node.bodiesIn("$d/1")).containsExactly("kept");
    }
}
