package io.crossdock.cluster.sim;

import io.crossdock.api.Limits;
import io.crossdock.api.Settings;
import io.crossdock.api.log.Codecs;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.Control;
import io.crossdock.cluster.controller.ControllerHost;
import io.crossdock.cluster.controller.Lease;
import io.crossdock.cluster.controller.LeaseTerms;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.incarnation.Incarnation;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.LocalJournal;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.log.remote.RemoteStorage;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.Storage;
import io.crossdock.core.sim.SimulatedDisk;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * One run of a node's process: the product's storage, controller, link and sessions, on simulated threads, disk and network.
 * It asks for admission again and again, as the product's lifecycle does on a thread of its own.
 */
final class SimulatedProcess implements Control.Local {
    static final int SHARDS = 3;
    static final LeaseTerms TERMS = new LeaseTerms(2 * RaftModel.ELECTION_MILLIS, 1_500);
    private static final int TIMEOUT_MILLIS = (int) (3 * RaftModel.ELECTION_MILLIS);
    private static final Settings SETTINGS = Settings.NONE;
    private static final Limits LIMITS = BrokerSettings.limits(SETTINGS);

    final int id;
    final World.Program program;
    final SimulatedNetwork.Port port;
    final SimulatedDisk disk;
    final Control control;
    final List<TurnLoop> loops;
    private final SimulatedCluster cluster;
    private final Storage storage;
    private final CatalogReplica definitions;
    private final RaftModel<CatalogReplica>.Member definitionsLog;
    private final List<RaftModel<Shard>.Member> shardLogs = new ArrayList<>();
    private final ControllerHost controllers;
    private Incarnation admitted;
    private Incarnation serving;

    SimulatedProcess(SimulatedCluster cluster, int id, SimulatedDisk disk) {
        this.cluster = cluster;
        this.id = id;
        this.disk = disk;
        program = cluster.world.new Program();
        port = cluster.network.new Port(id, program);
        loops = List.of(program.newLoop(), program.newLoop());
        Pressure pressure = new Pressure();
        FreeSpace space = new FreeSpace(disk, pressure, 0, 0);
        storage = new Storage(
                disk,
                (path, workers) -> new LocalJournal(disk, path, 13, 42, space, workers),
                name -> new Workers(program.newThread(), program.newThread(), program.newThread()),
                space,
                pressure,
                new MemoryBudget(SETTINGS, BrokerSettings.heap(SETTINGS)),
                new MessageCodec(List.of()),
                Codecs.NONE,
                cluster.world.random.nextBoolean() ? 600 : 1 << 20,
                Long.MAX_VALUE,
                Long.MAX_VALUE,
                2_000,
                RemoteStorage.NONE);
        space.check();
        definitions = storage.newCatalog(first());
        try {
            definitions.replica().recover();
            definitionsLog = join(cluster.definitions, definitions, definitions.replica());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        shardLog(cluster.shards.size() - 1);
        controllers = new ControllerHost(first(), definitionsLog);
        Hello self = Hello.nonMember("simulated", address(id), false).asMember("id", id);
        controllers.start(new DataFolder.Format(SHARDS, 42), TERMS, self, cluster.settings, cluster.founders);
        control = new Control(port, TIMEOUT_MILLIS);
        control.setLocal(this);
        first().execute(this::askForAdmission);
    }

    /** Opens this shard and those before it, unless that has been done. */
    RaftModel<Shard>.Member shardLog(int last) {
        while (shardLogs.size() <= last) {
            Shard shard = new Shard(shardLogs.size(), Node.loopOfShard(loops, shardLogs.size()), storage);
            try {
                shard.recover();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            shardLogs.add(join(cluster.shard(shardLogs.size()), shard, shard.replica()));
        }
        return shardLogs.get(last);
    }

    private <C> RaftModel<C>.Member join(RaftModel<C> group, C copy, Replica<?> replica) {
        replica.loop().execute(replica::start);
        return group.new Member(id, program, copy, replica);
    }

    static Endpoint address(int node) {
        return new Endpoint("node-" + node, 7800);
    }

    TurnLoop first() {
        return loops.get(0);
    }

    /** Null while no client could connect. */
    Incarnation serving() {
        return serving == null || program.isKilled() || serving.over().isDone() ? null : serving;
    }

    boolean canLead() {
        return admitted != null && program.isRunning() && !admitted.over().isDone();
    }

    private void askForAdmission() {
        control.askController(first(), new Request.Read())
                .compose(latest -> {
                    Lease lease = new Lease(control.loop(), TERMS);
                    var admit = new Request.Admit(
                            id,
                            latest.metadata().incarnationOf(id),
                            address(id),
                            Hello.OLDEST_FORMAT,
                            Hello.NEWEST_FORMAT,
                            latest.metadata()
                                    .member(id)
                                    .map(ClusterMetadata.Member::settings)
                                    .orElse(cluster.settings));
                    return control.askController(first(), admit)
                            .compose(answer -> Calls.repeat(() -> Calls.after(first(), 5)
                                            .map(due -> definitions.catalog().version() < answer.version()))
                                    .compose(caughtUp -> serve(answer.metadata().incarnationOf(id), lease)));
                })
                .onComplete(ended -> first().schedule(50, this::askForAdmission));
    }

    private Future<Void> serve(long number, Lease lease) {
        Node.Options options =
                new Node.Options(SHARDS, LIMITS, 1 << 20, true, new Permissions(List.of()), SETTINGS, null);
        var environment = new Incarnation.Environment(
                loops,
                storage,
                options,
                port,
                control,
                this::shardLog,
                null,
                "node-" + id,
                cluster::learn,
                cluster::replaceLeader);
        Incarnation incarnation = new Incarnation(environment, definitions.catalog(), number, lease);
        admitted = incarnation;
        incarnation.start().compose(started -> incarnation.shardsKnown()).onSuccess(known -> {
            cluster.onServing.accept(this, incarnation);
            incarnation.node().services(0).setComplete();
            serving = incarnation;
        });
        return Future.<Void>future(over -> incarnation.over().thenRun(() -> first().execute(over::complete)))
                .andThen(over -> {
                    incarnation.node().stop(first());
                    control.askController(first(), new Request.Leave(id, number));
                });
    }

    /** As SIGTERM or a drain ends an incarnation, but without first handing anything over. */
    void endIncarnation() {
        Incarnation ending = admitted;
        if (ending != null) {
            first().execute(() -> ending.end("it is stopping"));
        }
    }

    @Override
    public Request.Report report() {
        throw new UnsupportedOperationException("the model of Raft needs no reports");
    }

    @Override
    public int controllerNode() {
        return definitionsLog.knownLeader();
    }

    @Override
    public Future<?> runOnController(Request.ToController<?> request) {
        return controllers.run(request);
    }
}
