package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Threads that keep clients going through faults. Each starts again on another node when it fails. */
final class Clients implements AutoCloseable {
    /** Works until it fails, or the flag that it runs under is down. */
    interface Client {
        void run(String host) throws Exception;
    }

    private static final int SLOWDOWN = 8;
    private static final long STEP_MILLIS = 50;

    final History history = new History();
    final Nodes nodes;
    final AtomicBoolean sending = new AtomicBoolean(true);
    final AtomicBoolean receiving = new AtomicBoolean(true);
    private final int nodeCount;
    private volatile Long slowFromNanos;
    private final List<Thread> senders = new ArrayList<>();
    private final List<Thread> receivers = new ArrayList<>();

    Clients(Nodes nodes) {
        this(nodes, 1);
    }

    Clients(Nodes nodes, int nodeCount) {
        this.nodes = nodes;
        this.nodeCount = nodeCount;
    }

    /** The address of a listener on each node, in the form of the template, with commas between them. */
    String everyNode(String template) {
        return IntStream.range(0, nodeCount)
                .mapToObj(node -> template.replace("HOST", nodes.host(node)))
                .collect(Collectors.joining(","));
    }

    /** For a request that may be repeated. On a busy machine a lease can lapse with no fault, so it is tried until it succeeds. */
    JsonObject rest(String method, String path, String body) {
        return await().atMost(Program.PATIENCE)
                .pollDelay(Duration.ZERO)
                .ignoreExceptionsMatching(
                        failure -> failure instanceof IOException || failure instanceof AssertionError)
                .until(() -> nodes.rest(0, method, path, body), answer -> true);
    }

    /** A trail through a plain queue, which is consumed meanwhile. */
    History.Trail queueTrail(String name) {
        History.Trail trail = history.trail(name, false).consumedMeanwhile();
        return nodeCount == 1 ? trail : trail.inAnyOrder();
    }

    void sender(String name, Client client) {
        senders.add(start(name, sending, client));
    }

    void receiver(String name, Client client) {
        receivers.add(start(name, receiving, client));
    }

    private Thread start(String name, AtomicBoolean wanted, Client client) {
        int firstNode = senders.size() + receivers.size();
        Thread thread = new Thread(
                () -> {
                    int quickFailures = 0;
                    for (int node = firstNode; wanted.get(); node++) {
                        long startNanos = System.nanoTime();
                        try {
                            nodes.awaitWorthTrying();
                            client.run(nodes.host(node % nodeCount));
                        } catch (Exception expected) {
                            System.out.println(java.time.Instant.now() + " " + name + " leaves "
                                    + nodes.host(node % nodeCount) + ": " + expected);
                            // While no node serves, the attempts would take the machine from those that are starting.
                            quickFailures = System.nanoTime() - startNanos < 1_000_000_000 ? quickFailures + 1 : 0;
                            pace(quickFailures > nodeCount ? 500 : 100);
                        } catch (AssertionError wrong) {
                            history.flag(name + ": " + wrong.getMessage());
                            pace(100);
                        }
                    }
                },
                name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** From this moment on the senders pause longer, which leaves the machine to nodes that start or catch up. */
    void slowDownIn(long millis) {
        slowFromNanos = System.nanoTime() + millis * 1_000_000;
    }

    void speedUp() {
        slowFromNanos = null;
    }

    /** A sender's pause between two messages. */
    void pause(long millis) {
        pace(millis);
        for (long left = (SLOWDOWN - 1) * millis; left > 0 && isSlow(); left -= STEP_MILLIS) {
            pace(STEP_MILLIS);
        }
    }

    private boolean isSlow() {
        Long from = slowFromNanos;
        return from != null && System.nanoTime() - from >= 0;
    }

    /** Leaves the nodes some of the machine. */
    static void pace(long millis) {
        java.util.concurrent.locks.LockSupport.parkNanos(millis * 1_000_000);
    }

    /** Until every sender has had something more acknowledged, and every consumer has got something that was sent since now. */
    void awaitProgress() {
        Map<String, BooleanSupplier> goals = new TreeMap<>();
        history.trails.forEach((name, trail) -> {
            int acknowledged = trail.acknowledged.size();
            int sent = trail.sent.size();
            goals.put("the sender of " + name, () -> trail.acknowledged.size() > acknowledged);
            if (trail.isConsumedMeanwhile()) {
                goals.put("the consumer of " + name, () -> trail.seenUpTo.get() >= sent);
            }
        });
        await().atMost(Program.PATIENCE).pollInterval(Duration.ofMillis(50)).untilAsserted(() -> {
            goals.values().removeIf(BooleanSupplier::getAsBoolean);
            assertThat(goals.keySet()).as("stalled").isEmpty();
        });
    }

    void stopSending() {
        stop(sending, senders);
    }

    private static void stop(AtomicBoolean flag, List<Thread> threads) {
        flag.set(false);
        Program.awaitUntil(() -> threads.stream().noneMatch(Thread::isAlive));
    }

    void stopReceiving() {
        stop(receiving, receivers);
    }

    @Override
    public void close() {
        sending.set(false);
        receiving.set(false);
    }
}
