package io.crossdock.cluster.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Lock;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.cluster.controller.Request;
import io.crossdock.core.engine.catalog.Placement;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What particular failures cost, on the simulation's clock. */
class FailureStoriesTest {
    private static final long AT_ONCE_MILLIS = 100;
    private static final long ROUTING_MILLIS = SimulatedProcess.TERMS.routingMillis();
    private static final long GRACE_MILLIS = SimulatedProcess.TERMS.graceMillis();

    @RegisterExtension
    final LoggedErrors errors = new LoggedErrors();

    private ClusterSimulation simulation;
    private SimulatedCluster cluster;

    private void start(int nodes, int replicas) {
        simulation = new ClusterSimulation(1, nodes, replicas, ClusterSimulation.Sabotage.NONE);
        cluster = simulation.cluster;
    }

    private static String nameOn(int shard, String prefix) {
        return IntStream.range(0, 100)
                .mapToObj(number -> prefix + number)
                .filter(name -> new Placement(SimulatedProcess.SHARDS, 0).of(name) == shard)
                .findFirst()
                .orElseThrow();
    }

    private void lead(int shard, int node) {
        cluster.shards.get(shard).electAny(voter -> voter == node);
        cluster.awaitHealthy();
    }

    private SimulatedClient clientOf(int node) {
        return simulation.awaitClient(cluster.process(node));
    }

    /** The request as it stands after that time. */
    private <T> Future<T> after(long millis, Future<T> request) {
        simulation.world.advance(millis);
        return request;
    }

    private static Future<Lock> lock(SimulatedClient client, String name) {
        return client.ask(() -> client.session.lock(name, true, () -> {}));
    }

    private static Future<Outcome.Accepted> send(SimulatedClient client, String queue) {
        return client.ask(() -> client.session.publish(SimulatedClient.message("queue://" + queue, 1)));
    }

    private static Future<Outcome.Accepted> commit(SimulatedClient client, String... queues) {
        return client.ask(() -> {
            Transaction transaction = client.session.begin();
            Stream.of(queues).forEach(queue -> transaction.publish(SimulatedClient.message("queue://" + queue, 2)));
            return transaction.commit();
        });
    }

    private static void assertUnavailable(Future<?> request) {
        assertThat(request.cause())
                .isInstanceOf(Refusal.class)
                .hasFieldOrPropertyWithValue("reason", Reason.UNAVAILABLE);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aDeadNodePausesOnlyItsOwnShardsAndForLessThanItsLease(int victim) {
        start(3, 3);
        int survivor = victim % 3 + 1;
        lead(0, victim);
        lead(1, survivor);
        SimulatedClient client = clientOf(survivor);
        assertThat(after(AT_ONCE_MILLIS, lock(clientOf(victim), nameOn(1, "held")))
                        .succeeded())
                .isTrue();

        cluster.kill(cluster.process(victim));
        List<Future<?>> paused = List.of(
                lock(client, nameOn(0, "id")),
                lock(client, nameOn(1, "held")),
                simulation.counters.raiseByService(client, 0),
                client.ask(() -> client.session.queues().define(QueueSpec.named("new"))));
        assertThat(after(AT_ONCE_MILLIS, lock(client, nameOn(1, "id"))).succeeded())
                .isTrue();
        assertThat(after(AT_ONCE_MILLIS, simulation.counters.raiseByService(client, 1))
                        .succeeded())
                .isTrue();
        assertThat(paused).noneMatch(Future::isComplete);
        simulation.world.advance(ROUTING_MILLIS + AT_ONCE_MILLIS);

        assertThat(paused).allMatch(Future::succeeded);
        simulation.check();
    }

    @Test
    void aShardWithoutAMajorityCostsOnlyWhatLivesOnIt() {
        start(5, 3);
        List<Integer> lost = cluster.shards.get(0).voters().stream()
                .filter(node -> !cluster.shards.get(1).voters().contains(node))
                .toList();
        assertThat(lost).hasSize(2);
        String away = nameOn(0, "queue");
        String served = nameOn(1, "queue");
        int witness = cluster.shards.get(1).voters().iterator().next();
        SimulatedClient client = clientOf(witness);
        assertThat(after(AT_ONCE_MILLIS, commit(client, away, served)).succeeded())
                .isTrue();

        lost.forEach(node -> cluster.kill(cluster.process(node)));
        List<Future<?>> early = List.of(
                send(clientOf(witness), away),
                commit(clientOf(witness), served, away),
                simulation.counters.raiseByService(client, 0));
        simulation.world.advance(3 * GRACE_MILLIS);
        early.forEach(FailureStoriesTest::assertUnavailable);
        assertServesAllBut(client, away, served);

        cluster.restart(cluster.process(witness));
        simulation.world.advanceUntil(
                "the node serves again", () -> cluster.process(witness).serving() != null);
        assertServesAllBut(clientOf(witness), away, served);

        cluster.heal();
        assertThat(after(GRACE_MILLIS, commit(clientOf(witness), away, served)).succeeded())
                .isTrue();
        Inspector inspector = simulation.inspector();
        assertThat(Collections.frequency(inspector.messagesIn(away), 2))
                .isEqualTo(Collections.frequency(inspector.messagesIn(served), 2));
    }

    @Test
    void requestsForASharedGroupThatIsAwayLeaveNoWorkBehindAndItGoesOnAfterwards() {
        start(5, 3);
        String log = nameOn(1, "log");
        String prefix = LogGroups.queueName(log, "");
        String queue = nameOn(0, prefix);
        String group = queue.substring(prefix.length());
        LogQuery query = LogQuery.parse(log + ";from=earliest;group=" + group, 0);
        SimulatedClient client =
                clientOf(cluster.shards.get(1).voters().iterator().next());
        LogGroups groups = AdminSession.of(client.session).groups();
        Inspector setUp = new Inspector(simulation.world, client);
        setUp.await(
                "the log is made",
                session -> session.logs().define(LogSpec.named(log).with(LogSettings.PARTITIONS, 1)));
        setUp.await("the group is made", session -> groups.declare(query));
        cluster.shards.get(0).voters().stream()
                .filter(node -> !cluster.shards.get(1).voters().contains(node))
                .forEach(node -> cluster.kill(cluster.process(node)));
        simulation.world.advance(3 * GRACE_MILLIS);
        assertUnavailable(after(AT_ONCE_MILLIS, client.ask(() -> groups.rewind(log, group, LogStart.EARLIEST))));
        long before = tasksWhileIdle();

        for (int i = 0; i < 500; i++) {
            assertUnavailable(after(AT_ONCE_MILLIS, client.ask(() -> groups.declare(query))));
        }

        assertThat(tasksWhileIdle()).isLessThan(before * 3 / 2);
        setUp.await("a record is stored", session -> session.publish(SimulatedClient.message("log://" + log, 1)));
        cluster.heal();
        simulation.world.advance(GRACE_MILLIS);
        simulation.inspector().awaitDepth(queue, 1);
    }

    private long tasksWhileIdle() {
        long start = simulation.world.taskCount();
        simulation.world.advance(5_000);
        return simulation.world.taskCount() - start;
    }

    private void assertServesAllBut(SimulatedClient client, String away, String served) {
        assertThat(client.incarnation.isWorking()).isTrue();
        assertUnavailable(after(AT_ONCE_MILLIS, send(client, away)));
        assertUnavailable(after(AT_ONCE_MILLIS, commit(client, served, away)));
        assertUnavailable(after(AT_ONCE_MILLIS, lock(client, away)));
        assertThat(after(AT_ONCE_MILLIS, send(client, served)).succeeded()).isTrue();
        assertThat(after(AT_ONCE_MILLIS, lock(client, served)).succeeded()).isTrue();
    }

    @Test
    void oneNodeStaysInChargeUntilItGoesAndHearsOfEveryOtherThatDoes() {
        start(5, 5);
        List<Integer> calls = new ArrayList<>();
        for (SimulatedProcess process : cluster.processes()) {
            process.first()
                    .execute(() -> process.serving().node().services(0).addInCharge("plug-in", () -> {
                        calls.add(process.id);
                        return Future.succeededFuture();
                    }));
        }
        simulation.world.advance(AT_ONCE_MILLIS);
        assertThat(calls).hasSize(1);
        int first = calls.get(0);
        IntStream.range(0, SimulatedProcess.SHARDS).forEach(shard -> lead(shard, first % 5 + 1));
        cluster.kill(cluster.process(first % 5 + 1));
        simulation.world.advance(GRACE_MILLIS);
        assertThat(calls).containsExactly(first, first);

        cluster.kill(cluster.process(first));
        simulation.world.advance(GRACE_MILLIS);
        assertThat(Set.copyOf(calls.subList(2, calls.size()))).hasSize(1).doesNotContain(first);
    }

    @Test
    void fiveReplicasSurviveAnyTwoNodes() {
        for (int one = 1; one <= 5; one++) {
            for (int other = one + 1; other <= 5; other++) {
                start(5, 5);
                List<Integer> lost = List.of(one, other);
                SimulatedClient client = clientOf(IntStream.rangeClosed(1, 5)
                        .filter(node -> !lost.contains(node))
                        .min()
                        .orElseThrow());
                lost.forEach(node -> cluster.losePower(cluster.process(node)));
                assertThat(after(3 * GRACE_MILLIS, commit(client, nameOn(0, "q"), nameOn(1, "q"), nameOn(2, "q")))
                                .succeeded())
                        .as("without %s", lost)
                        .isTrue();
            }
        }
    }

    @Test
    void aSendToADeadNodesTemporaryQueueIsNotConfirmedIntoIt() {
        start(3, 3);
        lead(0, 1);
        String name = nameOn(0, "exclusive");
        QueueSpec spec = QueueSpec.named(name).withKind(QueueSpec.Kind.TEMPORARY);
        SimulatedClient owner = clientOf(3);
        SimulatedClient client = clientOf(1);
        assertThat(after(AT_ONCE_MILLIS, owner.ask(() -> owner.session.queues().declare(spec)))
                        .succeeded())
                .isTrue();
        assertThat(after(
                                AT_ONCE_MILLIS,
                                client.ask(() -> client.session.queues().deleteIfOrphaned(name)))
                        .succeeded())
                .isTrue();
        assertThat(client.session.queues().find(name)).isNotNull();

        cluster.kill(cluster.process(3));
        simulation.world.advance(AT_ONCE_MILLIS);
        assertThat(after(AT_ONCE_MILLIS, send(client, name)).isComplete()).isFalse();
        Future<Void> cleared = client.ask(() -> client.session.queues().deleteIfOrphaned(name));
        assertThat(after(GRACE_MILLIS, cleared).succeeded()).isTrue();
    }

    @Test
    void aGeneratedQueueIsNoDefinitionAndIsMadeWhileDefinitionsWaitForASilentNode() {
        start(3, 3);
        IntStream.range(0, SimulatedProcess.SHARDS).forEach(shard -> lead(shard, 1));
        SimulatedClient owner = clientOf(1);
        SimulatedClient responder = clientOf(2);
        cluster.losePower(cluster.process(3));
        Future<Boolean> defined = owner.ask(() -> owner.session.queues().declare(QueueSpec.named("ordinary")));

        String name =
                after(AT_ONCE_MILLIS, simulation.requesters.generate(owner)).result();
        assertThat(after(AT_ONCE_MILLIS, send(responder, name)).result().routed())
                .isTrue();
        assertThat(defined.isComplete()).isFalse();
        assertThat(responder.session.queues().list())
                .extracting(QueueSpec::name)
                .doesNotContain(name);

        after(AT_ONCE_MILLIS, owner.ask(() -> owner.session.queues().delete(name)));
        assertThat(after(AT_ONCE_MILLIS, send(responder, name)).cause())
                .hasFieldOrPropertyWithValue("reason", Reason.NOT_FOUND);
    }

    @Test
    void aSendToADeadNodesGeneratedQueueWaitsAndIsThenRefused() {
        start(3, 3);
        IntStream.range(0, SimulatedProcess.SHARDS).forEach(shard -> lead(shard, 1));
        String name = after(AT_ONCE_MILLIS, simulation.requesters.generate(clientOf(3)))
                .result();
        SimulatedClient responder = clientOf(1);

        cluster.kill(cluster.process(3));
        simulation.world.advance(AT_ONCE_MILLIS);
        Future<Outcome.Accepted> reply = after(AT_ONCE_MILLIS, send(responder, name));
        assertThat(reply.isComplete()).isFalse();
        assertThat(after(2 * GRACE_MILLIS, reply).cause()).hasFieldOrPropertyWithValue("reason", Reason.NOT_FOUND);
        simulation.requesters.awaitNone(new Inspector(simulation.world, responder));
    }

    /** A node wakes from a pause in which it was retired, and is asked to publish before it has heard of that. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyItsLeaseKeepsANodeThatWasPausedFromMissingASubscription(boolean clockStoodStill) {
        start(3, 3);
        SimulatedClient late = clientOf(3);
        cluster.process(3).program.pause();
        cluster.isolate(cluster.process(3), false);
        simulation.subscribers.subscribeQueue(clientOf(1));
        simulation.world.advance(3 * GRACE_MILLIS);
        simulation.subscribers.publish(late);
        cluster.process(3).program.resume(clockStoodStill);
        simulation.world.advance(AT_ONCE_MILLIS);
        if (clockStoodStill) {
            assertThatThrownBy(simulation::check).hasMessageContaining("an acknowledged subscription saw");
        } else {
            simulation.check();
        }
    }

    /** A deposed controller gets such reports, of shards that its successor has added. */
    @Test
    void aReportOnAShardThatTheControllerDoesNotKnowChangesNothing() {
        start(3, 3);
        var before = cluster.metadata().placements();
        Future<Boolean> answer =
                after(AT_ONCE_MILLIS, cluster.askController(new Request.Settled(before.size(), Set.of(1))));
        assertThat(answer.succeeded()).isTrue();
        assertThat(cluster.metadata().placements()).isEqualTo(before);
    }

    @Test
    void aQueueThatMovesAwayAndBackIsNotHeldByATransactionThatEndedMeanwhile() {
        start(3, 3);
        String queue = nameOn(0, "moved");
        SimulatedClient client = clientOf(1);
        Inspector inspector = new Inspector(simulation.world, client);
        after(AT_ONCE_MILLIS, send(client, queue));
        Transaction open = inspector.await("it begins", session -> Future.succeededFuture(session.begin()));
        Receiver enlisting = new Receiver() {
            @Override
            public void deliver(Delivery delivery, Message message) {
                open.settle(delivery, Settlement.ACCEPT);
            }

            @Override
            public void ended(Refusal why) {}
        };
        var consumer = inspector.await(
                "it consumes",
                session -> session.queues()
                        .consume(queue, ConsumerOptions.DEFAULT, enlisting)
                        .onSuccess(attached -> attached.grant(1)));
        simulation.world.advance(AT_ONCE_MILLIS);
        inspector.await("it closes", session -> consumer.close(Settlement.FAIL));

        inspector.await("it moves", session -> AdminSession.of(session).shards().moveQueue(queue, 1));
        inspector.awaitMoves();
        inspector.await("it rolls back", session -> open.rollback(Settlement.FAIL));
        inspector.await(
                "it returns", session -> AdminSession.of(session).shards().moveQueue(queue, 0));
        inspector.awaitMoves();
        lead(0, cluster.shards.get(0).leader() % 3 + 1);

        inspector.awaitDelivery(queue, List.of(1));
    }
}
