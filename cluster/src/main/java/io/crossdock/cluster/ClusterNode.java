package io.crossdock.cluster;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.members.Control;
import io.crossdock.cluster.members.Formation;
import io.crossdock.cluster.members.LocalMember;
import io.crossdock.cluster.members.Membership;
import io.crossdock.cluster.members.Mover;
import io.crossdock.cluster.net.Endpoint;
import io.crossdock.cluster.net.Hello;
import io.crossdock.cluster.net.Network;
import io.crossdock.cluster.net.Threads;
import io.crossdock.core.ClusterSettings;
import io.crossdock.core.Machine;
import io.crossdock.core.StartupFailure;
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
 * The life of a node in a cluster, on a thread of its own: it becomes a member, and then serves one presence after
 * another. Beside it one thread tends the groups and another moves them.
 */
final class ClusterNode implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterNode.class);
    private static final long RETRY_MILLIS = 100;
    private static final long MOVE_MILLIS = 250;
    private static final long STOP_MILLIS = 60_000;

    /** Blocks. */
    @FunctionalInterface
    private interface Chore {
        void run() throws IOException;
    }

    private final Machine machine;
    private final Network network;
    private final List<Endpoint> listed;
    private final Control control;
    private final Neighbourhood neighbourhood;
    private final Waiting waiting = new Waiting();
    private final long electionMillis;
    private final Semaphore prompts = new Semaphore(0);
    private final CompletableFuture<String> stop = new CompletableFuture<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    ClusterNode(Machine machine, Network network, List<Endpoint> listed, OwnAddress own) {
        this.machine = machine;
        this.network = network;
        this.listed = listed;
        electionMillis =
                machine.settings().get(ClusterSettings.ELECTION_TIMEOUT).toMillis();
        control = new Control(network, (int) (3 * electionMillis));
        neighbourhood = new Neighbourhood(machine, own, listed, prompts::release);
    }

    void start(@Nullable Membership stored) {
        machine.waitToServe(waiting::reason);
        network.removed().thenAccept(machine::fail);
        if (machine.settings().get(ClusterSettings.HAZELCAST)) {
            neighbourhood.start();
        }
        Threads.start("cluster", () -> {
            try {
                live(stored);
            } catch (IOException | RuntimeException e) {
                LOG.debug("The node has failed", e);
                machine.fail(
                        e instanceof StartupFailure ? String.valueOf(e.getMessage()) : "This node cannot go on: " + e);
            } finally {
                stopped.complete(null);
            }
        });
    }

    private void live(@Nullable Membership stored) throws IOException {
        for (Membership membership = stored != null ? stored : becomeMember();
                membership != null;
                membership = becomeMember()) {
            network.setSelf(network.self().asMember(membership.clusterId(), membership.node()));
            try (LocalMember member = new LocalMember(machine, network, control, membership)) {
                member.open();
                beMember(member);
            } catch (LocalMember.LostLog lost) {
                LOG.warn(
                        "Node {} will be replaced by a new one at its address, since {}",
                        membership.node(),
                        lost.getMessage());
                network.setSelf(Hello.stranger(
                        network.self().clusterName(), network.self().address(), false));
            }
        }
    }

    /** Null if it is told to stop first. */
    private @Nullable Membership becomeMember() {
        Formation formation = new Formation(machine.folder(), network, control, listed);
        while (!stop.isDone()) {
            try {
                return formation.attempt(neighbourhood.addresses());
            } catch (IOException | Refusal e) {
                waiting.because(e);
                Threads.pause(RETRY_MILLIS);
            }
        }
        return null;
    }

    private void beMember(LocalMember member) throws IOException {
        Mover mover = new Mover(member, 2 * electionMillis);
        CompletableFuture<String> until = stop.copy();
        CompletableFuture<Void> choresEnd = new CompletableFuture<>();
        AtomicReference<LocalMember.LostLog> lost = new AtomicReference<>();
        List<Thread> chores = List.of(
                repeat("cluster-upkeep", choresEnd, () -> {
                    try {
                        member.tend();
                    } catch (LocalMember.LostLog e) {
                        lost.set(e);
                        until.complete(String.valueOf(e.getMessage()));
                    } finally {
                        Threads.pause(RETRY_MILLIS);
                    }
                }),
                repeat("cluster-mover", choresEnd, () -> {
                    awaitPrompt();
                    mover.round();
                }));
        try {
            Shift.Surroundings around = new Shift.Surroundings(
                    machine, network, member, mover, new ClusterNodes(network, member, neighbourhood), waiting);
            while (!until.isDone()) {
                try {
                    new Shift(around, until).work();
                } catch (IOException | Refusal e) {
                    waiting.because(e);
                    greetEveryone();
                }
            }
        } finally {
            choresEnd.complete(null);
            prompts.release();
            chores.forEach(Threads::join);
        }
        if (lost.get() != null) {
            throw lost.get();
        }
    }

    private void awaitPrompt() {
        try {
            if (prompts.tryAcquire(MOVE_MILLIS, TimeUnit.MILLISECONDS)) {
                prompts.drainPermits();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** This is how nodes learn of new addresses, and how one learns that it was removed. */
    private void greetEveryone() {
        Stream.of(listed, network.addresses.all().values(), neighbourhood.addresses())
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

    private static Thread repeat(String name, CompletableFuture<?> end, Chore chore) {
        return Threads.start(name, () -> {
            while (!end.isDone()) {
                try {
                    chore.run();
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
            network.close();
            neighbourhood.close();
        }
    }
}
