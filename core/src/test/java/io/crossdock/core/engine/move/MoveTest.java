package io.crossdock.core.engine.move;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.ShardAdmin;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MoveTest {
    private SimulatedNode node = new SimulatedNode();

    private ShardAdmin admin() {
        return AdminSession.of(node.session).shards();
    }

    private ShardAdmin.Progress progress() {
        return node.await(admin().progress());
    }

    private void awaitMoves() {
        for (int i = 0; !progress().done(); i++) {
            assertThat(i).as(progress().toString()).isLessThan(1_000);
            node.advance(Duration.ofMillis(20));
        }
    }

    private void moveAway(String queue) {
        int target = 1 - node.session.queues().shardOf(queue);
        node.await(admin().moveQueue(queue, target));
        awaitMoves();
        assertThat(node.session.queues().shardOf(queue)).isEqualTo(target);
    }

    @Test
    void aQueueKeepsItsIdsCountsConsumersAndTheirDeliveries() {
        node.define(QueueSpec.named("q").with(QueueSettings.RETRY_DELAY, Duration.ZERO));
        node.publish("queue://q", "a", "b", "c", "d");
        Worker worker = node.consumer("q", 3);
        worker.settle("a", Settlement.ACCEPT);
        worker.settle("b", Settlement.FAIL);

        moveAway("q");

        assertThat(worker.ended).isNull();
        assertThat(node.status("q").inFlight()).isOne();
        node.await(worker.delivery("c").settleAndConfirm(Settlement.ACCEPT));
        node.publish("queue://q", "e");
        assertThat(worker.grant(5).received()).containsExactly("a", "b", "c", "b", "d", "e");
        assertThat(worker.deliveries).map(Delivery::sequence).containsExactly(0L, 1L, 2L, 1L, 3L, 4L);
        assertThat(worker.delivery("b").failures()).isOne();
        assertThat(worker.delivery("d").redelivered()).isFalse();
    }

    @Test
    void aLongBacklogWithHolesMovesThereAndBack() {
        node.publish("queue://q", SimulatedNode.numbers(5_000));
        Worker worker = node.consumer("q", 0);
        worker.grant(1_500).deliveries.stream()
                .filter(each -> each.sequence() % 3 != 0)
                .forEach(each -> each.settle(Settlement.ACCEPT));
        List<String> expected = IntStream.range(0, 5_000)
                .filter(i -> i >= 1_500 || i % 3 == 0)
                .mapToObj(String::valueOf)
                .toList();

        moveAway("q");
        assertThat(node.status("q").inFlight()).isEqualTo(500);
        moveAway("q");
        node.losePower();

        assertThat(node.bodiesIn("q")).isEqualTo(expected);
    }

    @Test
    void delaysLastValuesRecentIdsAndTimedLeasesGoWithTheirQueues() {
        node.define(QueueSpec.named("q")
                .with(QueueSettings.LAST_VALUE, true)
                .with(QueueSettings.DUPLICATE_WINDOW, Duration.ofHours(1)));
        node.publish(SimulatedNode.message("queue://q", "leased").duplicateId("once"));
        node.publish(SimulatedNode.message("queue://q", "late").deliverAtMillis(node.nowMillis() + 60_000));
        node.publish(SimulatedNode.message("queue://q", "old").key(new byte[1]));
        Worker poller = node.consumer("q", ConsumerOptions.DEFAULT.withLeaseMillis(30_000), 1);
        poller.close(Settlement.FAIL);

        moveAway("q");

        node.await(node.session.queues().settle("q", poller.delivery("leased").receipt(), Settlement.ACCEPT));
        assertThat(node.publish(SimulatedNode.message("queue://q", "again").duplicateId("once"))
                        .duplicate())
                .isTrue();
        node.publish(SimulatedNode.message("queue://q", "new").key(new byte[1]));
        Worker worker = node.consumer("q", 5);
        assertThat(worker.received()).containsExactly("new");
        node.advance(Duration.ofMinutes(1));
        assertThat(worker.received()).containsExactly("new", "late");
    }

    @Test
    void aPreparedBranchKeepsItsQueueInPlaceUntilItIsResolved() {
        node.define(QueueSpec.named("q"));
        int shard = node.session.queues().shardOf("q");
        Transaction transaction = node.session.begin();
        transaction.publish(SimulatedNode.message("queue://q", "x").build());
        node.await(transaction.prepare("branch"));
        Worker worker = node.consumer("q", 1);

        node.await(admin().moveQueue("q", 1 - shard));
        node.advance(Duration.ofSeconds(2));
        assertThat(progress().problem()).contains("prepared transaction");
        assertThat(node.session.queues().shardOf("q")).isEqualTo(shard);
        node.await(node.session.resolve("branch", true));
        awaitMoves();

        assertThat(node.session.queues().shardOf("q")).isEqualTo(1 - shard);
        assertThat(worker.received()).containsExactly("x");
    }

    @Test
    void aSendDoesNotOvertakeATransactionThatAMoveHasSpreadOverTwoShards() {
        for (String name : List.of("in", "out")) {
            node.define(QueueSpec.named(name));
            node.await(admin().moveQueue(name, 0));
            awaitMoves();
        }
        node.publish("queue://in", "request");
        Worker worker = node.consumer("in", 1);
        moveAway("in");

        Transaction transaction = node.session.begin();
        transaction.settle(worker.delivery("request"), Settlement.ACCEPT);
        transaction.publish(SimulatedNode.message("queue://out", "first").build());
        node.await(Future.all(transaction.commit(), node.publishing(SimulatedNode.message("queue://out", "second"))));

        assertThat(node.bodiesIn("out")).containsExactly("first", "second");
    }

    @Test
    void wrongWishesAreRefused() {
        node.define(QueueSpec.named("q"));

        assertThatThrownBy(() -> node.await(admin().setShards(1))).hasMessageContaining("can only be added");
        assertThatThrownBy(() -> node.await(admin().moveQueue("q", 2))).hasMessageContaining("no shard 2");
        assertThatThrownBy(() -> node.await(admin().moveQueue("none", 0))).hasMessageContaining("no queue");
    }

    private static final int NAMES = 12;

    private void defineFleet() {
        for (int i = 0; i < NAMES; i++) {
            List<Subscription> news = List.of(Subscription.of(TopicFilter.parse("news")));
            node.define(QueueSpec.named("q" + i).withSubscriptions(news));
            node.define(QueueSpec.named("$s" + i)
                    .withKind(QueueSpec.Kind.SUBSCRIPTION)
                    .withScope(QueueSpec.Scope.SESSION)
                    .withSubscriptions(news));
        }
    }

    private static Stream<String> fleet() {
        return IntStream.range(0, NAMES).boxed().flatMap(i -> Stream.of("q" + i, "$s" + i));
    }

    /** Sends a number to every queue, as a transaction now and then, and stores it as a retained message and as state. */
    private Future<?> send(int number) {
        Message.Builder news = SimulatedNode.message("topic://news", String.valueOf(number));
        Transaction transaction = node.session.begin();
        transaction.publish(SimulatedNode.message("topic://kept/" + number % NAMES, String.valueOf(number))
                .retain(true)
                .build());
        transaction.change(StateChange.put(
                "$s" + number % NAMES, "last", String.valueOf(number).getBytes(UTF_8)));
        if (number % 3 == 0) {
            transaction.publish(news.build());
            return transaction.commit();
        }
        return Future.all(node.publishing(news), transaction.commit());
    }

    private List<String> retained() {
        return node
                .await(AdminSession.of(node.session).insight().retained(TopicFilter.parse("kept/#"), "", 1_000))
                .stream()
                .map(SimulatedNode::body)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void shardsAreAddedUnderLoadAndEveryConsumerGetsEachMessageOnceInOrder(long seed) {
        node = new SimulatedNode(seed, new SimulatedNode.Setup());
        defineFleet();
        List<Worker> workers = fleet().map(
                        name -> node.consumer(name, 0).always(Settlement.ACCEPT).grant(2))
                .toList();
        List<Future<?>> sent = new ArrayList<>();

        admin().setShards(5);
        while (sent.size() < 10 * NAMES || node.catalog().broker().layout().rebalancing()) {
            sent.add(send(sent.size()));
            node.runSome(node.random.nextInt(600));
        }
        awaitMoves();

        node.await(Future.all(sent));
        List<String> numbers = List.of(SimulatedNode.numbers(sent.size()));
        List<String> last = numbers.subList(numbers.size() - NAMES, numbers.size());
        workers.forEach(worker -> assertThat(worker.received()).isEqualTo(numbers));
        assertThat(progress().slots()).containsExactly(205, 205, 205, 205, 204);
        assertThat(fleet().map(node.session.queues()::shardOf).distinct()).hasSize(5);
        node.restart();
        assertThat(retained()).containsExactlyInAnyOrderElementsOf(last);
        assertThat(node.await(node.session.state().readAll()).values())
                .map(group -> new String(group.get("last"), UTF_8))
                .containsExactlyInAnyOrderElementsOf(last);
        fleet().forEach(name -> assertThat(node.bodiesIn(name)).isEmpty());
    }

    @Test
    void aPowerCutInEveryPhaseLosesAndDoublesNothing() {
        defineFleet();
        IntStream.range(0, NAMES).forEach(number -> node.await(send(number)));
        Set<Move.Phase> cutIn = EnumSet.noneOf(Move.Phase.class);

        node.await(admin().setShards(6));
        for (int cuts = 0; node.catalog().broker().layout().rebalancing(); cuts++) {
            assertThat(cuts).isLessThan(1_000);
            node.runSome(node.random.nextInt(500));
            Optional.ofNullable(node.catalog().broker().layout().move()).ifPresent(move -> cutIn.add(move.phase()));
            node.losePower();
        }

        assertThat(cutIn)
                .contains(
                        Move.Phase.COPYING,
                        Move.Phase.HOLDING,
                        Move.Phase.SEALED,
                        Move.Phase.FLIPPED,
                        Move.Phase.CLEARING);
        List<String> numbers = List.of(SimulatedNode.numbers(NAMES));
        fleet().forEach(name -> assertThat(node.bodiesIn(name)).as(name).isEqualTo(numbers));
        assertThat(retained()).containsExactlyInAnyOrderElementsOf(numbers);
        assertThat(node.await(node.session.state().readAll())).hasSize(NAMES);
        assertThat(node.await(AdminSession.of(node.session).insight().overview())
                        .queued()
                        .ready())
                .isEqualTo(2L * NAMES * NAMES);
    }

    @Test
    void aQueueTakesItsFiguresAlong() {
        node.define(QueueSpec.named("q")
                .with(QueueSettings.MAX_MESSAGES, 1L)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST));
        node.publish("queue://q", "a", "b");
        node.advance(Duration.ofSeconds(30));

        moveAway("q");

        assertThat(node.status("q").dropped()).isOne();
        assertThat(node.status("q").oldestAgeMillis()).isBetween(30_000L, 45_000L);
    }
}
