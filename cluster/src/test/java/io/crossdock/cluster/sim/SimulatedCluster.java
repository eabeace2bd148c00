package io.crossdock.cluster.sim;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.NodeSettings;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.incarnation.Incarnation;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.sim.SimulatedDisk;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Simulated processes that have formed a cluster, and the faults that can strike them. */
final class SimulatedCluster {
    private static final long RECONCILE_MILLIS = 100;

    final World world;
    final SimulatedNetwork network;
    final RaftModel<CatalogReplica> definitions;
    final List<RaftModel<Shard>> shards = new ArrayList<>();
    final NodeSettings settings;
    final int founders;

    /** Runs on the first loop of each incarnation, where the product starts its adapters. */
    final BiConsumer<SimulatedProcess, Incarnation> onServing;

    private final Map<Integer, SimulatedProcess> processes = new TreeMap<>();
    private final List<RaftModel<?>> groups = new ArrayList<>();
    private Request.Latest known = new Request.Latest(-1, ClusterMetadata.EMPTY);
    private int joining;

    SimulatedCluster(World world, int nodes, int replicas, BiConsumer<SimulatedProcess, Incarnation> onServing) {
        this.world = world;
        this.onServing = onServing;
        founders = nodes;
        settings = new NodeSettings("", replicas);
        network = new SimulatedNetwork(world);
        definitions = new RaftModel<>(world, network);
        groups.add(definitions);
        IntStream.range(0, SimulatedProcess.SHARDS).forEach(shard -> shards.add(new RaftModel<>(world, network)));
        groups.addAll(shards);
        start(1, new SimulatedDisk());
        world.after(0, this::reconcile);
        world.advanceUntil("the first node leads", () -> definitions.leader() != 0);
        world.advance(20);
        IntStream.range(1, nodes).forEach(node -> addNode());
    }

    /** A shard that is added has no voters until the controller has placed it. */
    RaftModel<Shard> shard(int index) {
        while (shards.size() <= index) {
            RaftModel<Shard> added = new RaftModel<>(world, network);
            added.found(Set.of());
            shards.add(added);
            groups.add(added);
        }
        return shards.get(index);
    }

    private void start(int id, SimulatedDisk disk) {
        processes.put(id, new SimulatedProcess(this, id, disk));
    }

    List<SimulatedProcess> processes() {
        return List.copyOf(processes.values());
    }

    SimulatedProcess process(int id) {
        return processes.get(id);
    }

    ClusterMetadata metadata() {
        return known.metadata();
    }

    void learn(Request.Latest latest) {
        known = latest.version() > known.version() ? latest : known;
    }

    void replaceLeader(int gone) {
        groups.stream().filter(group -> group.leader() == 0).forEach(group -> group.electAny(node -> node != gone));
    }

    <T> Future<T> askController(Request.ToController<T> request) {
        SimulatedProcess controller = processes.get(definitions.leader());
        return controller == null
                ? Future.failedFuture("there is no controller")
                : controller.control.askController(controller.first(), request);
    }

    void addNode() {
        add(settings);
    }

    void addGateway() {
        add(new NodeSettings("", settings.replicas(), true));
    }

    private void add(NodeSettings own) {
        joining++;
        join("token-" + world.random.nextLong(), SimulatedProcess.address(100 + world.random.nextInt(1 << 30)), own);
    }

    /** The question is repeated whatever becomes of it, since the process that was asked may be killed. */
    private void join(String token, Endpoint address, NodeSettings own) {
        boolean[] welcomed = {false};
        askController(new Request.Join(address, token, Hello.OLDEST_FORMAT, Hello.NEWEST_FORMAT, own))
                .onSuccess(welcome -> {
                    welcomed[0] = true;
                    if (!processes.containsKey(welcome.node())) {
                        joining--;
                        start(welcome.node(), new SimulatedDisk());
                        if (own.gateway()) {
                            definitions.listeners.add(welcome.node());
                        }
                    }
                });
        world.after(500, () -> {
            if (!welcomed[0]) {
                join(token, address, own);
            }
        });
    }

    void setDesiredState(int id, Nodes.DesiredState state) {
        askController(new Request.SetDesiredState(id, state));
    }

    /** Does for the model what the product's reconciler does for Ratis. */
    private void reconcile() {
        world.after(RECONCILE_MILLIS, this::reconcile);
        if (metadata().founders() > 0 || !isSettled()) {
            askController(new Request.Read()).onSuccess(latest -> {
                learn(latest);
                moveVoters();
            });
        }
        for (RaftModel<Shard> shard : shards) {
            if (shard.leader() != 0 && !processes.get(shard.leader()).canLead()) {
                shard.electAny(node ->
                        processes.containsKey(node) && processes.get(node).canLead());
            }
        }
        for (SimulatedProcess process : processes()) {
            if (process.program.isRunning()) {
                process.shardLog(shards.size() - 1);
            }
            ClusterMetadata.Member member = metadata().member(process.id).orElse(null);
            if (member == null && process.id <= metadata().lastNodeId()) {
                kill(process);
                processes.remove(process.id);
            } else if (member != null && metadata().isDecommissioned(member)) {
                process.endIncarnation();
            }
        }
    }

    private void moveVoters() {
        for (int group = 0; group < metadata().placements().size(); group++) {
            ClusterMetadata.Placement placement = metadata().placements().get(group);
            if (!placement.founders().isEmpty() && shard(group - 1).voters().isEmpty()) {
                shard(group - 1).found(placement.founders());
            }
            if (!placement.isSettled() && groups.get(group).changeVoters(placement.wanted())) {
                askController(new Request.Settled(group, placement.wanted()));
            }
        }
    }

    private boolean isSettled() {
        return metadata().placements().stream().allMatch(ClusterMetadata.Placement::isSettled);
    }

    void kill(SimulatedProcess process) {
        process.program.kill();
        network.resetAll(process.id);
    }

    /** Nobody is told, and nothing answers in its place. */
    void losePower(SimulatedProcess process) {
        process.program.kill();
        process.port.machineIsUp = false;
    }

    void restart(SimulatedProcess process) {
        kill(process);
        start(process.id, process.port.machineIsUp ? process.disk : process.disk.afterPowerCut(world.random));
    }

    void transferSomeLeadership() {
        groups.get(world.random.nextInt(groups.size())).electAny(node -> true);
    }

    void isolate(SimulatedProcess process, boolean rejecting) {
        for (int other : processes.keySet()) {
            if (other != process.id && rejecting) {
                network.reject(process.id, other);
            } else if (other != process.id) {
                network.cut(process.id, other);
                network.cut(other, process.id);
            }
        }
    }

    /** Ends every fault, and returns once every node serves and every shard has an owner. */
    void heal() {
        network.heal();
        network.setSlowest(2);
        for (SimulatedProcess process : processes()) {
            if (process.program.isKilled()) {
                restart(process);
            } else {
                process.program.resume(false);
            }
        }
        awaitHealthy();
    }

    void awaitHealthy() {
        world.advanceUntil("the cluster is healthy", this::isHealthy);
    }

    boolean isHealthy() {
        return joining == 0
                && isSettled()
                && metadata().members().size() == processes.size()
                && metadata().members().stream().noneMatch(ClusterMetadata.Member::isRemoved)
                && processes.values().stream().allMatch(this::isHealthy);
    }

    private boolean isHealthy(SimulatedProcess process) {
        Incarnation serving = process.serving();
        return serving != null
                && serving.isLeased()
                && serving.incarnation() == metadata().incarnationOf(process.id)
                && serving.node().hosts().size() == shards.size()
                && IntStream.range(0, shards.size())
                        .allMatch(shard -> serving.ownerOf(shard) != 0
                                && serving.ownerOf(shard) == shards.get(shard).leader());
    }
}
