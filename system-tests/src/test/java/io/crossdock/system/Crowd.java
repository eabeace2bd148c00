package io.crossdock.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The clients of one case: it runs them side by side, can make them stop reading, and closes them all. */
final class Crowd implements AutoCloseable {
    /** Three nodes that share a machine take that much longer. */
    private static final long PATIENCE_SECONDS = Program.PATIENCE.toSeconds() * Integer.getInteger("load.nodes", 1);

    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    });
    private final List<AutoCloseable> clients = new CopyOnWriteArrayList<>();
    private final List<Relay> relays = new CopyOnWriteArrayList<>();
    private volatile boolean stalled;

    /** One client's work, given its number. */
    interface Task<T> {
        T run(int number) throws Exception;
    }

    <C extends AutoCloseable> C keep(C client) {
        clients.add(client);
        return client;
    }

    <T> Future<T> start(Callable<T> work) {
        return threads.submit(work);
    }

    <T> List<Future<T>> start(int count, Task<T> task) {
        List<Future<T>> running = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            running.add(start(() -> task.run(number)));
        }
        return running;
    }

    <T> List<T> all(int count, Task<T> task) throws Exception {
        return results(start(count, task));
    }

    static <T> List<T> results(List<Future<T>> running) throws Exception {
        List<T> results = new ArrayList<>();
        for (Future<T> each : running) {
            results.add(each.get(PATIENCE_SECONDS, TimeUnit.SECONDS));
        }
        return results;
    }

    /** A way to the broker on which nothing more arrives once {@link #stall} has been called. */
    InetSocketAddress stallable(InetSocketAddress broker) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Relay relay = new Relay(
                new InetSocketAddress(loopback, 0),
                () -> broker,
                (from, to) -> stalled && from.equals(broker.getAddress()));
        relays.add(relay);
        return new InetSocketAddress(loopback.getHostAddress(), relay.port());
    }

    void stall() {
        stalled = true;
    }

    @Override
    public void close() throws IOException, InterruptedException {
        for (Relay relay : relays) {
            relay.close();
        }
        threads.invokeAll(
                clients.stream()
                        .<Callable<Void>>map(client -> () -> {
                            client.close();
                            return null;
                        })
                        .toList(),
                Program.PATIENCE.toSeconds(),
                TimeUnit.SECONDS);
        threads.shutdownNow();
    }
}
