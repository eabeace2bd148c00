package io.crossdock.cluster.sim;

import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.admin.ShardAdmin;
import io.crossdock.cluster.incarnation.Incarnation;
import io.crossdock.core.engine.loop.TurnLoop;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Random clients and faults against three or five simulated nodes. At the end the faults stop, the cluster must heal and
 * answer everything that it still owes, and what it holds is checked against what its clients were told.
 */
final class ClusterSimulation {
    /** Breaks an assumption on purpose, to show that the checks can fail. */
    enum Sabotage {
        NONE,
        LOG_FORGETS_A_COMMITTED_BATCH
    }

    private static final int MAX_SHARDS = 5;

    final World world;
    final SimulatedCluster cluster;
    final MessageTraffic traffic;
    final Requesters requesters;
    final Subscribers subscribers = new Subscribers();
    final Counters counters = new Counters();
    private final Random random;

    private final List<SimulatedClient> clients = new ArrayList<>();
    private final List<SimulatedClient> closed = new ArrayList<>();
    private int lastClient;

    /** One seed in four has five nodes, and half of those have five replicas. */
    ClusterSimulation(long seed, Sabotage sabotage) {
        this(seed, seed % 4 == 0 ? 5 : 3, seed % 8 == 0 ? 5 : 3, sabotage);
    }

    ClusterSimulation(long seed, int nodes, int replicas, Sabotage sabotage) {

        random = new Random(new SplittableRandom(seed).nextLong());
        world = new World(random);
        traffic = new MessageTraffic(random);
        requesters = new Requesters(random);
        cluster = new SimulatedCluster(world, nodes, replicas, counters::serve);
        cluster.awaitHealthy();
        inspector()
                .await(
                        "the definitions are stored",
                        session -> Future.all(traffic.define(session), counters.define(session)));
        cluster.shards.forEach(shard -> shard.forgetsAtElection = sabotage == Sabotage.LOG_FORGETS_A_COMMITTED_BATCH);
    }

    /** Has the node open a session, as soon as it gets to it. */
    Future<SimulatedClient> connect(SimulatedProcess process) {
        Incarnation incarnation = process.serving();
        if (incarnation == null) {
            return Future.failedFuture("it does not serve");
        }
        TurnLoop loop = process.loops.get(random.nextInt(process.loops.size()));
        return Future.future(opened ->
                loop.execute(() -> opened.complete(new SimulatedClient(process, incarnation, loop, ++lastClient))));
    }

    SimulatedClient awaitClient(SimulatedProcess process) {
        Future<SimulatedClient> client = connect(process);
        world.advanceUntil("a session opens", client::isComplete);
        return client.result();
    }

    Inspector inspector() {
        return new Inspector(world, awaitClient(anyProcess()));
    }

    private <T> T any(List<T> items) {
        return items.get(random.nextInt(items.size()));
    }

    private SimulatedProcess anyProcess() {
        return any(cluster.processes());
    }

    void run(int steps) {
        cluster.processes().forEach(process -> connect(process).onSuccess(clients::add));
        for (int step = 0; step < steps; step++) {
            act();
            world.runTasks(random.nextInt(60));
        }
        check();
    }

    private void act() {
        clients.removeIf(client -> !client.isConnected());
        int choice = random.nextInt(100);
        if (choice < 3) {
            changeLayout();
        } else if (choice < 9) {
            fault();
        } else if (choice < 12) {
            mend();
        } else if (choice < 18) {
            world.advance(random.nextInt(random.nextInt(4) == 0 ? 2_500 : 400));
        } else if (choice < 23 || clients.isEmpty()) {
            connect(anyProcess()).onSuccess(clients::add);
        } else if (choice < 32) {
            connect(anyProcess()).onSuccess(client -> {
                closed.add(client);
                counters.raiseUnderLock(client, random);
            });
        } else {
            use(any(clients));
        }
    }

    private void use(SimulatedClient client) {
        int choice = random.nextInt(110);
        if (choice >= 104) {
            requesters.reply(client);
        } else if (choice >= 100) {
            requesters.generate(client);
        } else if (choice < 25) {
            traffic.publish(client);
        } else if (choice < 33) {
            traffic.consume(client);
        } else if (choice < 45) {
            traffic.settle();
        } else if (choice < 60) {
            traffic.transact(client);
        } else if (choice < 68) {
            counters.raiseByService(client, random.nextInt(SimulatedProcess.SHARDS));
        } else if (choice < 70) {
            subscribers.deleteQueue(client);
        } else if (choice < 79) {
            subscribers.subscribeQueue(client);
        } else if (choice < 83) {
            subscribers.subscribeLive(client);
        } else if (choice < 98) {
            subscribers.publish(client);
        } else {
            close(client);
        }
    }

    /** The moves that follow run among the other faults, which cut them short in every phase. */
    private void changeLayout() {
        int shards = Math.min(MAX_SHARDS, cluster.shards.size() + (random.nextInt(3) == 0 ? 1 : 0));
        String queue = any(MessageTraffic.QUEUES);
        int target = random.nextInt(shards);
        connect(anyProcess()).onSuccess(client -> {
            closed.add(client);
            ShardAdmin admin = AdminSession.of(client.session).shards();
            client.ask(() -> shards > cluster.shards.size() ? admin.setShards(shards) : admin.moveQueue(queue, target));
        });
    }

    private void close(SimulatedClient client) {
        clients.remove(client);
        closed.add(client);
        subscribers.forget(client);
        client.ask(client.session::close);
    }

    private void fault() {
        SimulatedProcess process = anyProcess();
        SimulatedProcess other = anyProcess();
        switch (random.nextInt(15)) {
            case 0, 1 -> cluster.kill(process);
            case 2 -> cluster.losePower(process);
            case 3, 4 -> process.program.pause();
            case 5 -> cluster.isolate(process, random.nextBoolean());
            case 6 -> {
                if (process != other) {
                    cluster.network.cut(process.id, other.id);
                }
            }
            case 7 -> cluster.network.resetSome();
            case 8 -> cluster.network.setSlowest(random.nextInt(40));
            case 9 -> process.program.skewMillis = random.nextInt(120_000) - 60_000L;
            case 10, 11, 12 -> cluster.transferSomeLeadership();
            case 13 -> process.endIncarnation();
            default -> changeMembers(process);
        }
    }

    private void changeMembers(SimulatedProcess process) {
        if (cluster.processes().size() <= cluster.founders && random.nextBoolean()) {
            cluster.addGateway();
        } else if (cluster.processes().size() <= cluster.founders) {
            cluster.addNode();
        } else {
            cluster.setDesiredState(process.id, Nodes.DesiredState.REMOVED);
        }
    }

    private void mend() {
        cluster.network.heal();
        for (SimulatedProcess process : cluster.processes()) {
            if (process.program.isKilled() && random.nextInt(4) > 0) {
                cluster.restart(process);
            } else {
                process.program.resume(false);
            }
        }
    }

    void check() {
        cluster.heal();
        // What a fault has set off may still end an incarnation, so the cluster must stay healthy for a while.
        for (long calmSince = world.nowMillis();
                world.nowMillis() - calmSince < 2 * SimulatedProcess.TERMS.routingMillis(); ) {
            world.advance(50);
            if (!cluster.isHealthy()) {
                cluster.awaitHealthy();
                calmSince = world.nowMillis();
            }
        }
        world.advanceUntil(
                "every request is answered",
                () -> Stream.concat(clients.stream(), closed.stream()).noneMatch(SimulatedClient::isWaiting));
        Inspector inspector = inspector();
        inspector.awaitMoves();
        subscribers.check(inspector);
        requesters.check(inspector, clients);
        List.copyOf(clients).forEach(this::close);
        world.advanceUntil("every session has closed", () -> closed.stream().noneMatch(SimulatedClient::isWaiting));
        counters.check(inspector);
        traffic.check(inspector);
        requesters.awaitNone(inspector);
    }
}
