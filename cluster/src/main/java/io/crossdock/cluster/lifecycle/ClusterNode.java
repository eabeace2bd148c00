package io.crossdock.cluster.lifecycle;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.backup.ClusterBackups;
import io.crossdock.cluster.controller.Control;
import io.crossdock.cluster.controller.Formation;
import io.crossdock.cluster.controller.LocalMember;
import io.crossdock.cluster.controller.Membership;
import io.crossdock.cluster.controller.NodeSettings;
import io.crossdock.cluster.controller.Reconciler;
import io.crossdock.cluster.discovery.Discovery;
import io.crossdock.cluster.recovery.Fence;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.server.NodeResources;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a node's life in a cluster, on a thread of its own. The node is first a non-member, and becomes a member by
 * joining or founding a cluster. A member serves as one incarnation after another (see {@link IncarnationLifecycle})
 * until it is stopped or removed. If it loses a Raft log, it becomes a non-member again and rejoins under a new id.
 * While it is a member, one more thread maintains its Raft groups, another moves them, and a third surveys the nodes.
 */
final class ClusterNode implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterNode.class);
    private static final long RETRY_MILLIS = 100;
    private static final long MOVE_MILLIS = 250;
    private static final long SURVEY_MILLIS = 1_000;
    private static final long STOP_MILLIS = 60_000;

    @FunctionalInterface
    private interface Task {
        void run() throws IOException;
    }

    private final NodeResources resources;
    private final Network network;
    private final List<Endpoint> listed;
    private final Control control;
    private final Discovery discovery;
    private final Waiting waiting = new Waiting();
    private final long electionMillis;
    private final Semaphore wakeUps = new Semaphore(0);
    private final CompletableFuture<String> stop = new CompletableFuture<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    ClusterNode(NodeResources resources, Network network, List<Endpoint> listed) {
        this.resources = resources;
        this.network = network;
        this.listed = listed;
        electionMillis =
                resources.settings().get(ClusterSettings.ELECTION_TIMEOUT).toMillis();
        control = new Control(network, (int) (3 * electionMillis));
        discovery = new Discovery(resources, network, listed, wakeUps::release);
    }

    void start(@Nullable Membership stored, int firstPort) {
        resources.waitToServe(waiting::reason);
        network.removed().thenAccept(resources::removedFromCluster);
        network.superseded().thenAccept(why -> Threads.start("cluster-fence", () -> fence(why)));
        if (resources.settings().get(ClusterSettings.HAZELCAST)) {
            discovery.start(firstPort);
        }
        Threads.start("cluster", () -> {
            try {
                live(stored);
            } catch (IOException | RuntimeException e) {
                LOG.debug("The node has failed", e);
                resources.fail(
                        e instanceof StartupFailure ? String.valueOf(e.getMessage()) : "This node cannot go on: " + e);
            } finally {
                stopped.complete(null);
            }
        });
    }

    /** The old members might still make a majority among themselves, so the fence is stored before the node stops. */
    private void fence(String why) {
        try {
            resources.fail(Fence.superseded(resources.folder(), why));
        } catch (IOException e) {
            resources.fail(why + ". Do not start it with this data again; that could not be noted there: " + e);
        }
    }

    private void live(@Nullable Membership stored) throws IOException {
        for (Membership membership = stored != null ? stored : becomeMember();
                membership != null;
                membership = becomeMember()) {
            network.setSelf(network.self().asMember(membership.clusterId(), membership.node()));
            try (LocalMember member = new LocalMember(resources, network, control, membership)) {
                member.open();
                beMember(member);
            } catch (LocalMember.LostLog lost) {
                LOG.warn(
                        "Node {} will be replaced by a new one at its address, since {}",
                        membership.node(),
                        lost.getMessage());
                network.setSelf(Hello.nonMember(
                        network.self().clusterName(), network.self().address(), false));
            }
        }
    }

    /** Returns null if the node is told to stop first. */
    private @Nullable Membership becomeMember() {
        Formation formation =
                new Formation(resources.folder(), network, control, listed, NodeSettings.of(resources.settings()));
        while (!stop.isDone()) {
            try {
                return formation.attempt(discovery.addresses());
            } catch (IOException | Refusal e) {
                waiting.because(e);
                Threads.pause(RETRY_MILLIS);
            }
        }
        return null;
    }

    private void beMember(LocalMember member) throws IOException {
        Reconciler reconciler = new Reconciler(member, 2 * electionMillis);
        ClusterNodes nodes = new ClusterNodes(network, member, discovery);
        resources.showCluster(nodes::recentStatus);
        ClusterBackups backups = new ClusterBackups(network, member, nodes::survey, resources.role()::hasStoodDown);
        resources.backUpWith(backups::snapshot);
        resources.role().offer(backups.journals(network.self().clusterId()));
        CompletableFuture<String> until = stop.copy();
        CompletableFuture<Void> tasksEnd = new CompletableFuture<>();
        AtomicReference<LocalMember.LostLog> lost = new AtomicReference<>();
        List<Thread> tasks = List.of(
                repeat("cluster-upkeep", tasksEnd, () -> {
                    try {
                        member.maintain();
                    } catch (LocalMember.LostLog e) {
                        lost.set(e);
                        until.complete(String.valueOf(e.getMessage()));
                    } finally {
                        Threads.pause(RETRY_MILLIS);
                    }
                }),
                repeat("cluster-mover", tasksEnd, () -> {
                    awaitWakeUp();
                    reconciler.round();
                }));
        // It changes nothing, so a stop does not wait for it.
        repeat("cluster-survey", tasksEnd, () -> {
            Threads.pause(SURVEY_MILLIS);
            nodes.survey();
        });
        try {
            IncarnationLifecycle.Context context =
                    new IncarnationLifecycle.Context(resources, network, member, reconciler, nodes, waiting);
            while (!until.isDone()) {
                try {
                    new IncarnationLifecycle(context, until).work();
                } catch (IOException | Refusal e) {
                    waiting.because(e);
                    probeEveryone();
                }
            }
        } finally {
            tasksEnd.complete(null);
            wakeUps.release();
            tasks.forEach(Threads::join);
        }
        if (lost.get() != null) {
            throw lost.get();
        }
    }

    private void awaitWakeUp() {
        try {
            if (wakeUps.tryAcquire(MOVE_MILLIS, TimeUnit.MILLISECONDS)) {
                wakeUps.drainPermits();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Probes every known address. That is how nodes learn of new addresses, and how a node learns that it was removed. */
    private void probeEveryone() {
        Stream.of(listed, network.addresses.all().values(), discovery.addresses())
                .flatMap(Collection::stream)
                .distinct()
                .forEach(address -> {
                    try {
                        network.probe(address, (int) electionMillis);
                    } catch (IOException e) {
                        LOG.debug("No answer from {}: {}", address, e.getMessage());
                    }
                });
        Threads.pause(RETRY_MILLIS);
    }

    private static Thread repeat(String name, CompletableFuture<?> end, Task task) {
        return Threads.start(name, () -> {
            while (!end.isDone()) {
                try {
                    task.run();
                } catch (IOException | Refusal e) {
                    LOG.debug("{} will try again: {}", name, e.getMessage());
                } catch (RuntimeException bug) {
                    LOG.error("{} failed", name, bug);
                }
            }
        });
    }

    @Override
    public void close() throws IOException {
        stop.complete("it is stopping");
        try {
            Threads.await(stopped, STOP_MILLIS);
        } finally {
            discovery.close();
            network.close();
        }
    }
}
