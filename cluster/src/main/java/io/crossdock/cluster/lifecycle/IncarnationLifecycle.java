package io.crossdock.cluster.lifecycle;

import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.Control;
import io.crossdock.cluster.controller.Lease;
import io.crossdock.cluster.controller.LeaseTerms;
import io.crossdock.cluster.controller.LocalMember;
import io.crossdock.cluster.controller.Reconciler;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.incarnation.Incarnation;
import io.crossdock.cluster.ratis.Group;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.server.ProtocolServers;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one incarnation through its {@link Request.Stage}s, on a thread that may block:
 *
 * <ul>
 * <li>WAITING: the node catches up with its Raft groups, checks its links, and asks the controller to admit it.
 * <li>SERVING, once it is admitted: it renews its lease, may lead shards, and opens its listeners.
 * <li>LEAVING, once it is stopped or its lease ends: it closes its connections, and goes back to WAITING.
 * </ul>
 */
final class IncarnationLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(IncarnationLifecycle.class);
    private static final long POLL_MILLIS = 10;
    private static final long DESIRED_STATE_POLL_MILLIS = 50;
    private static final long WATCH_MILLIS = 500;
    private static final long CATCH_UP_MILLIS = 5_000;
    private static final long LEAVE_MILLIS = 1_000;
    private static final long PUMPS_STOP_MILLIS = 3_000;

    /** What outlives an incarnation. */
    record Context(
            NodeResources resources,
            Network network,
            LocalMember member,
            Reconciler reconciler,
            Nodes nodes,
            Waiting waiting) {}

    private final Context context;
    private final NodeResources resources;
    private final LocalMember member;
    private final Control control;
    private final Loop first;
    private final long leaseMillis;
    private final CompletableFuture<String> until;

    /** {@code until} completes, with a reason, when the node must stop. */
    IncarnationLifecycle(Context context, CompletableFuture<String> until) {
        this.context = context;
        this.until = until;
        resources = context.resources();
        member = context.member();
        control = member.control;
        first = resources.loops().get(0);
        leaseMillis = resources.settings().get(ClusterSettings.LEASE).toMillis();
    }

    /** Returns when the incarnation has ended. An exception says why it could not begin. */
    void work() throws IOException {
        ClusterMetadata metadata = member.refresh();
        if (metadata.founders() > 0) {
            throw new IOException("the cluster is forming");
        }
        catchUp(metadata);
        CatalogReplica definitions = member.replication.definitions.copy();
        if (definitions == null) {
            throw new IOException("it is copying the definitions");
        }
        checkLinks(metadata);
        Hello self = context.network().self();
        Lease lease = new Lease(control.loop(), LeaseTerms.of(resources.settings()));
        Request.Latest admitted = control.askController(new Request.Admit(
                member.id(),
                metadata.incarnationOf(member.id()),
                self.address(),
                self.oldestFormat(),
                self.newestFormat(),
                member.settings));
        long number = admitted.metadata().incarnationOf(member.id());
        try {
            await(
                    () -> definitions.catalog().version() >= admitted.version(),
                    "it is catching up with the definitions");
            Incarnation.Environment environment = new Incarnation.Environment(
                    List.copyOf(resources.loops()),
                    resources.storage(),
                    resources.nodeOptions(),
                    context.network(),
                    control,
                    member.replication::shard,
                    context.nodes(),
                    self.address().host(),
                    member::learn,
                    member.replication::replaceLeader);
            serve(
                    Blocking.on(
                            first,
                            () -> Future.succeededFuture(
                                    new Incarnation(environment, definitions.catalog(), number, lease))),
                    definitions);
        } finally {
            lease.end();
            leave(number);
            member.setStage(Request.Stage.WAITING);
            if (until.isDone()) {
                awaitOthersLeaving();
            }
        }
    }

    /** Waits until each local replica has applied what its leader had when the wait began, if it has a leader. */
    private void catchUp(ClusterMetadata metadata) throws IOException {
        Map<Integer, Long> goals = new HashMap<>();
        Map<Integer, Optional<Request.Report>> reports = new HashMap<>();
        for (Group<?> group : member.replication.groups) {
            if (metadata.places(group.number())
                    && metadata.placements().get(group.number()).wanted().contains(member.id())) {
                Optional<Long> goal = reports.computeIfAbsent(group.division.leader(), control::inspect)
                        .map(report -> report.applied().get(group.number()));
                if (goal.isEmpty() && group.number() == 0) {
                    throw new IOException("it has not heard from a leader of " + group.name());
                }
                goal.ifPresent(index -> goals.put(group.number(), index));
            }
        }
        for (Map.Entry<Integer, Long> goal : goals.entrySet()) {
            Group<?> group = member.replication.groups.get(goal.getKey());
            await(() -> group.appliedIndex() >= Math.max(0, goal.getValue()), "it is catching up with " + group.name());
        }
    }

    private void checkLinks(ClusterMetadata metadata) throws IOException {
        for (ClusterMetadata.Member other : metadata.serving()) {
            if (other.id() != member.id() && !control.ask(other.id(), new Request.CallBack(member.id()))) {
                throw new IOException("node " + other.id() + " cannot reach it at "
                        + context.network().self().address());
            }
        }
    }

    private void await(BooleanSupplier condition, String meanwhile) throws IOException {
        long deadlineMillis = Threads.nowMillis() + CATCH_UP_MILLIS;
        while (!condition.getAsBoolean()) {
            if (until.isDone() || Threads.nowMillis() > deadlineMillis) {
                throw new IOException(meanwhile);
            }
            Threads.pause(POLL_MILLIS);
        }
    }

    /** A copy of the definitions that is being replaced no longer follows them, so nothing may be served from it. */
    @SuppressWarnings("ReferenceEquality")
    private void watch(Incarnation incarnation, CatalogReplica definitions) {
        if (member.replication.definitions.copy() != definitions) {
            incarnation.end("its copy of the definitions is being replaced");
        } else if (!incarnation.over().isDone()) {
            first.schedule(WATCH_MILLIS, () -> watch(incarnation, definitions));
        }
    }

    private void serve(Incarnation incarnation, CatalogReplica definitions) {
        first.execute(() -> watch(incarnation, definitions));
        ProtocolServers servers = resources.newServers(incarnation.node());
        incarnation.over().thenRun(servers::dropClients);
        AtomicBoolean serving = new AtomicBoolean();
        CompletableFuture<String> abort = until.applyToEither(incarnation.over(), why -> why);
        abort.thenAccept(why -> {
            if (!serving.get()) {
                end(incarnation, why);
            }
        });
        try {
            begin(incarnation, servers);
            serving.set(true);
            LOG.info("Node {} serves", member.id());
            followDesiredState(servers, abort);
        } finally {
            finish(incarnation, servers);
        }
    }

    private void begin(Incarnation incarnation, ProtocolServers servers) {
        context.waiting().because("it is waiting for every shard to have a leader");
        Blocking.on(first, incarnation::start);
        member.setStage(Request.Stage.SERVING);
        Blocking.on(first, incarnation::shardsKnown);
        try {
            servers.startAdapters();
        } catch (Refusal refusal) {
            // Another node may be making the same changes, or deleting the same things.
            boolean passes = Set.of(Reason.UNAVAILABLE, Reason.BUSY, Reason.NOT_FOUND, Reason.GONE)
                    .contains(refusal.reason());
            throw passes ? refusal : new StartupFailure("Cannot start: " + refusal.detail(), refusal);
        }
        Blocking.on(first, servers::startServices);
        resources.serve(servers);
    }

    /** Takes clients while the node is active. Returns when it must stop, or is being removed and holds nothing more. */
    private void followDesiredState(ProtocolServers servers, CompletableFuture<String> abort) {
        while (!abort.isDone()) {
            ClusterMetadata metadata = member.metadata();
            ClusterMetadata.Member self = metadata.member(member.id()).orElse(null);
            if (self == null || metadata.isDecommissioned(self)) {
                return;
            }
            servers.setDrained(!self.isActive());
            Threads.pause(DESIRED_STATE_POLL_MILLIS);
        }
    }

    /** With a lease still valid, the node first hands over its leaderships, and its sessions can store their last state. */
    private void finish(Incarnation incarnation, ProtocolServers servers) {
        member.setStage(Request.Stage.LEAVING);
        servers.stopTakingClients();
        String fenced = incarnation.over().getNow(null);
        if (fenced == null) {
            context.reconciler().handOverAll();
        } else if (!until.isDone()) {
            LOG.warn("Node {} has closed its connections, since {}", member.id(), fenced);
        }
        servers.close();
        Blocking.upTo(PUMPS_STOP_MILLIS, first, () -> incarnation.node().stop(first));
        end(incarnation, "it is stopping");
        context.waiting().because(incarnation.over().join());
        resources.waitToServe(context.waiting()::reason);
    }

    private void end(Incarnation incarnation, String why) {
        first.execute(() -> incarnation.end(why));
    }

    /** Tells the controller, so that the other nodes need not wait for the lease to expire. */
    private void leave(long incarnation) {
        for (long deadlineMillis = Threads.nowMillis() + LEAVE_MILLIS;
                Threads.nowMillis() < deadlineMillis;
                Threads.pause(POLL_MILLIS)) {
            try {
                control.askController(new Request.Leave(member.id(), incarnation));
                return;
            } catch (IOException | Refusal e) {
                LOG.debug("Cannot say that this node has left: {}", e.getMessage());
            }
        }
    }

    /** When a whole cluster stops, the slowest node still needs a majority. */
    private void awaitOthersLeaving() {
        long deadlineMillis = Threads.nowMillis() + leaseMillis;
        for (ClusterMetadata.Member other : member.metadata().serving()) {
            while (Threads.nowMillis() < deadlineMillis
                    && control.inspect(other.id())
                            .filter(report -> report.stage() == Request.Stage.LEAVING)
                            .isPresent()) {
                Threads.pause(POLL_MILLIS);
            }
        }
    }
}
