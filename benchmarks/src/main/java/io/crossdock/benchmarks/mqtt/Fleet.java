package io.crossdock.benchmarks.mqtt;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Devices with persistent sessions, which connect, do one thing and leave, 64 at a time. */
public final class Fleet {
    public static final String ALL = "b/fleet/all";

    private static final int AT_ONCE = 64;
    private static final int RETAINED_AT_ONCE = 200;
    private static final int BYSTANDERS = 8;

    /** Work that may fail. */
    public interface Work {
        void run() throws Exception;
    }

    private interface Visit {
        void make(BlockingClient client, int device) throws IOException;
    }

    private final List<InetSocketAddress> nodes;

    public Fleet(List<InetSocketAddress> nodes) {
        this.nodes = nodes;
    }

    /** Makes the sessions with these numbers, each with a subscription. */
    public void create(int from, int to, IntFunction<String> filter) throws Exception {
        visit(from, to, (client, device) -> client.subscribe(filter.apply(device), 1));
    }

    /** Each comes back, and takes so many messages. */
    public void reconnect(int from, int to, int messages) throws Exception {
        visit(from, to, (client, device) -> client.receive(messages));
    }

    private void visit(int from, int to, Visit visit) throws Exception {
        AtomicInteger next = new AtomicInteger(from);
        Callable<Void> visitor = () -> {
            for (int device = next.getAndIncrement(); device < to; device = next.getAndIncrement()) {
                try (BlockingClient client =
                        new BlockingClient(nodes.get(device % nodes.size()), "device-" + device, false)) {
                    visit.make(client, device);
                }
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
        try {
            for (java.util.concurrent.Future<Void> done : threads.invokeAll(Collections.nCopies(AT_ONCE, visitor))) {
                done.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    public void publish(List<String> topics) throws IOException {
        try (BlockingClient client = new BlockingClient(nodes.get(0), "broadcaster", true)) {
            client.publish(topics, false);
        }
    }

    /** Sets retained messages, on the topic that the function numbers for each, with a pause after every 200. */
    public void retain(int messages, IntUnaryOperator topic, long pauseMillis)
            throws IOException, InterruptedException {
        try (BlockingClient client = new BlockingClient(nodes.get(0), "retainer", true)) {
            for (int done = 0; done < messages; done += RETAINED_AT_ONCE) {
                client.publish(
                        IntStream.range(done, done + RETAINED_AT_ONCE)
                                .mapToObj(i -> "b/state/" + topic.applyAsInt(i) + "/status")
                                .toList(),
                        true);
                Thread.sleep(pauseMillis);
            }
        }
    }

    /** Subscribes so many times a second, half with a wildcard, to topics that nobody publishes on, until the result is closed. */
    public AutoCloseable subscribeSteadily(int perSecond) throws IOException {
        BlockingClient client = new BlockingClient(nodes.get(0), "subscriber", true);
        AtomicBoolean wanted = new AtomicBoolean(true);
        FutureTask<Void> task = inBackground(() -> {
            long startNanos = System.nanoTime();
            for (long i = 0; wanted.get(); i++) {
                LockSupport.parkNanos(startNanos + i * 1_000_000_000 / perSecond - System.nanoTime());
                client.subscribe("b/device-" + i + (i % 2 == 0 ? "/commands" : "/#"), 0);
            }
            client.close();
        });
        return () -> {
            wanted.set(false);
            task.get();
        };
    }

    /** The longest round trip of a QoS 0 message during the work. The bystanders are enough to be on every event loop. */
    public double longestPauseMillis(Work work) throws Exception {
        List<BlockingClient> bystanders = new ArrayList<>();
        for (int i = 0; i < BYSTANDERS; i++) {
            bystanders.add(new BlockingClient(nodes.get(0), "bystander-" + i, true));
            bystanders.get(i).subscribe("b/bystander/" + i, 0);
        }
        FutureTask<Void> task = inBackground(work);
        long longestNanos = 0;
        for (int i = 0; !task.isDone(); i = (i + 1) % BYSTANDERS) {
            long startNanos = System.nanoTime();
            bystanders.get(i).send(MqttFrames.publish("b/bystander/" + i, 0, new byte[1]));
            bystanders.get(i).expect(MqttFrames.PUBLISH);
            longestNanos = Math.max(longestNanos, System.nanoTime() - startNanos);
            LockSupport.parkNanos(250_000);
        }
        task.get();
        for (BlockingClient bystander : bystanders) {
            bystander.close();
        }
        return longestNanos / 1e6;
    }

    private static FutureTask<Void> inBackground(Work work) {
        FutureTask<Void> task = new FutureTask<>(() -> {
            work.run();
            return null;
        });
        Thread thread = new Thread(task, "fleet");
        thread.setDaemon(true);
        thread.start();
        return task;
    }
}
