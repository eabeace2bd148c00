package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Threads that keep clients going through faults. Each starts again on another node when it fails. */
final class Clients implements AutoCloseable {
    /** Works until it fails, or the flag that it runs under is down. */
    interface Client {
        void run(String host) throws Exception;
    }

    final History history = new History();
    final Nodes nodes;
    final AtomicBoolean sending = new AtomicBoolean(true);
    final AtomicBoolean receiving = new AtomicBoolean(true);
    private final List<Thread> senders = new ArrayList<>();
    private final List<Thread> receivers = new ArrayList<>();

    Clients(Nodes nodes) {
        this.nodes = nodes;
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
                    for (int node = firstNode; wanted.get(); node++) {
                        try {
                            nodes.awaitWorthTrying();
                            client.run(nodes.host(node % 3));
                        } catch (Exception expected) {
                            System.out.println(java.time.Instant.now() + " " + name + " leaves " + nodes.host(node % 3)
                                    + ": " + expected);
                            pace(100);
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

    /** Leaves the nodes some of the machine. */
    static void pace(long millis) {
        java.util.concurrent.locks.LockSupport.parkNanos(millis * 1_000_000);
    }

    /** Until every sender has had something more acknowledged. */
    void awaitProgress() {
        Map<String, Integer> before = new TreeMap<>();
        history.trails.forEach((name, trail) -> before.put(name, trail.acknowledged.size()));
        await().atMost(Program.PATIENCE)
                .pollInterval(Duration.ofMillis(50))
                .untilAsserted(() -> assertThat(before.keySet().stream()
                                .filter(name ->
                                        history.trails.get(name).acknowledged.size() == before.get(name)))
                        .as("stalled senders")
                        .isEmpty());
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
