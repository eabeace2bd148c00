package io.crossdock.cluster;

import io.crossdock.api.Loop;
import io.crossdock.api.Nodes;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.link.Presence;
import io.crossdock.cluster.members.Control;
import io.crossdock.cluster.members.Directory;
import io.crossdock.cluster.members.Lease;
import io.crossdock.cluster.members.LocalMember;
import io.crossdock.cluster.members.Mover;
import io.crossdock.cluster.members.Request;
import io.crossdock.cluster.net.Hello;
import io.crossdock.cluster.net.Network;
import io.crossdock.cluster.net.Threads;
import io.crossdock.cluster.raft.Group;
import io.crossdock.core.ClusterSettings;
import io.crossdock.core.Front;
import io.crossdock.core.Machine;
import io.crossdock.core.StartupFailure;
import io.crossdock.core.definitions.CatalogReplica;
import io.crossdock.core.loop.Blocking;
import io.crossdock.core.shard.Storage;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One presence from outside: catching up, admission, serving, and handing over. It blocks. */
final class Shift {
    private static final Logger LOG = LoggerFactory.getLogger(Shift.class);
    private static final long POLL_MILLIS = 10;
    private static final long CATCH_UP_MILLIS = 5_000;
    private static final long LEAVE_MILLIS = 1_000;
    private static final long PUMPS_STOP_MILLIS = 3_000;

    /** What lasts from one shift to the next. */
    record Surroundings(
            Machine machine, Network network, LocalMember member, Mover mover, Nodes nodes, Waiting waiting) {}

    private final Surroundings around;
    private final Machine machine;
    private final LocalMember member;
    private final Control control;
    private final Loop first;
    private final long leaseMillis;
    private final CompletableFuture<String> until;

    /** The future tells it to stop, and why. */
    Shift(Surroundings around, CompletableFuture<String> until) {
        this.around = around;
        this.until = until;
        machine = around.machine();
        member = around.member();
        control = member.control;
        first = machine.loops().get(0);
        leaseMillis = machine.settings().get(ClusterSettings.LEASE).toMillis();
    }

    /** The exception says why it cannot begin. */
    void work() throws IOException {
        Directory directory = member.refresh();
        if (directory.founders() > 0) {
            throw new IOException("the cluster is forming");
        }
        catchUp(directory);
        CatalogReplica definitions = member.replication.definitions.copy();
        if (definitions == null) {
            throw new IOException("it is copying the definitions");
        }
        checkLinks(directory);
        Hello self = around.network().self();
        Lease lease = new Lease(leaseMillis, Threads.nowMillis());
        Request.Latest admitted = control.askRegistrar(new Request.Admit(
                member.id(),
                directory.presenceOf(member.id()),
                self.address(),
                self.oldestFormat(),
                self.newestFormat()));
        long number = admitted.directory().presenceOf(member.id());
        try {
            await(
                    () -> definitions.catalog().version() >= admitted.version(),
                    "it is catching up with the definitions");
            Storage storage = machine.storage();
            serve(
                    Blocking.on(
                            first,
                            () -> Future.succeededFuture(new Presence(
                                    machine,
                                    storage,
                                    around.network(),
                                    member,
                                    definitions.catalog(),
                                    number,
                                    lease,
                                    around.nodes()))),
                    lease,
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

    /** To where each leader is now. */
    private void catchUp(Directory directory) throws IOException {
        Map<Integer, Long> goals = new HashMap<>();
        Map<Integer, Optional<Request.Report>> reports = new HashMap<>();
        for (Group<?> group : member.replication.groups) {
            if (directory.places().get(group.number()).wanted().contains(member.id())) {
                goals.put(
                        group.number(),
                        reports.computeIfAbsent(group.division.leader(), control::inspect)
                                .map(report -> report.applied().get(group.number()))
                                .orElseThrow(
                                        () -> new IOException("it has not heard from a leader of " + group.name())));
            }
        }
        for (Map.Entry<Integer, Long> goal : goals.entrySet()) {
            Group<?> group = member.replication.groups.get(goal.getKey());
            await(() -> group.appliedIndex() >= Math.max(0, goal.getValue()), "it is catching up with " + group.name());
        }
    }

    private void checkLinks(Directory directory) throws IOException {
        for (Directory.Member other : directory.serving()) {
            if (other.id() != member.id() && !control.ask(other.id(), new Request.CallBack(member.id()))) {
                throw new IOException("node " + other.id() + " cannot reach it at "
                        + around.network().self().address());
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

    @SuppressWarnings("ReferenceEquality")
    private void serve(Presence presence, Lease lease, CatalogReplica definitions) {
        Threads.start("cluster-lease", () -> {
            String why = lease.keep(control, () -> {
                if (member.replication.definitions.copy() != definitions) {
                    end(presence, "its copy of the definitions is being replaced");
                }
                return new Request.Renew(member.id(), presence.presence(), presence.silentFor(leaseMillis));
            });
            end(presence, why);
        });
        Front front = machine.newFront(presence.node());
        AtomicBoolean serving = new AtomicBoolean();
        CompletableFuture<String> abort = until.applyToEither(presence.over(), why -> why);
        abort.thenAccept(why -> {
            if (!serving.get()) {
                end(presence, why);
            }
        });
        try {
            begin(presence, front);
            serving.set(true);
            LOG.info("Node {} serves", member.id());
            abort.join();
        } finally {
            finish(presence, front);
        }
    }

    private void begin(Presence presence, Front front) {
        around.waiting().because("it is waiting for every shard to have a leader");
        Blocking.on(first, presence::start);
        member.setStage(Request.Stage.SERVING);
        while (!presence.isWorking() && !presence.over().isDone()) {
            Threads.pause(POLL_MILLIS);
        }
        try {
            front.startAdapters();
        } catch (Refusal refusal) {
            // Another node may be making the same changes, or deleting the same things.
            boolean passes = Set.of(Reason.UNAVAILABLE, Reason.BUSY, Reason.NOT_FOUND, Reason.GONE)
                    .contains(refusal.reason());
            throw passes ? refusal : new StartupFailure("Cannot start: " + refusal.detail(), refusal);
        }
        Blocking.on(first, () -> presence.serveFrom(front));
        machine.serve(front);
    }

    /** If it is still present, it first gives away what it leads, and its sessions can store their ends. */
    private void finish(Presence presence, Front front) {
        member.setStage(Request.Stage.LEAVING);
        String fenced = presence.over().getNow(null);
        if (fenced == null) {
            around.mover().handOverAll();
        } else if (!until.isDone()) {
            LOG.warn("Node {} has closed its connections, since {}", member.id(), fenced);
        }
        front.close();
        Blocking.upTo(PUMPS_STOP_MILLIS, first, () -> presence.node().stop(first));
        end(presence, "it is stopping");
        around.waiting().because(presence.over().join());
        machine.waitToServe(around.waiting()::reason);
    }

    private void end(Presence presence, String why) {
        first.execute(() -> presence.end(why));
    }

    /** So that the others need not wait for the lease to lapse. */
    private void leave(long presence) {
        for (long deadlineMillis = Threads.nowMillis() + LEAVE_MILLIS;
                Threads.nowMillis() < deadlineMillis;
                Threads.pause(POLL_MILLIS)) {
            try {
                control.askRegistrar(new Request.Leave(member.id(), presence));
                return;
            } catch (IOException | Refusal e) {
                LOG.debug("Cannot say that this node has left: {}", e.getMessage());
            }
        }
    }

    /** When a whole cluster stops, the slowest node still needs a majority. */
    private void awaitOthersLeaving() {
        long deadlineMillis = Threads.nowMillis() + leaseMillis;
        for (Directory.Member other : member.directory().serving()) {
            while (Threads.nowMillis() < deadlineMillis
                    && control.inspect(other.id())
                            .filter(report -> report.stage() == Request.Stage.LEAVING)
                            .isPresent()) {
                Threads.pause(POLL_MILLIS);
            }
        }
    }
}
