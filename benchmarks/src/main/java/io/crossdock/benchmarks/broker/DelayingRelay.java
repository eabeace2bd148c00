package io.crossdock.benchmarks.broker;

import io.crossdock.benchmarks.load.Load;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** Passes connections from one loopback port to another, and holds their bytes back in both directions as a long cable would. */
final class DelayingRelay implements AutoCloseable {
    private static final int READ_BYTES = 256 << 10;
    private static final int MAX_HELD_READS = 1_024;

    /** No bytes mean that the sender has closed. */
    private record Held(long dueNanos, byte[] bytes) {}

    private final ServerSocket server;
    private final long delayNanos;

    DelayingRelay(int port, int targetPort, Duration delay) throws IOException {
        server = new ServerSocket(port, 100, InetAddress.getLoopbackAddress());
        delayNanos = delay.toNanos();
        spawn(() -> {
            while (true) {
                Socket caller = server.accept();
                spawn(() -> {
                    try (caller;
                            Socket target = new Socket(server.getInetAddress(), targetPort)) {
                        spawn(() -> carry(target, caller));
                        carry(caller, target);
                    }
                });
            }
        });
    }

    private void carry(Socket from, Socket to) throws IOException, InterruptedException {
        BlockingQueue<Held> cable = new ArrayBlockingQueue<>(MAX_HELD_READS);
        spawn(() -> read(from, cable));
        try (to) {
            to.setTcpNoDelay(true);
            for (Held next = cable.take(); next.bytes().length > 0; next = cable.take()) {
                while (next.dueNanos() - System.nanoTime() > 0) {
                    LockSupport.parkNanos(next.dueNanos() - System.nanoTime());
                }
                to.getOutputStream().write(next.bytes());
            }
        }
    }

    private void read(Socket from, BlockingQueue<Held> cable) throws IOException, InterruptedException {
        byte[] buffer = new byte[READ_BYTES];
        try {
            InputStream in = from.getInputStream();
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                cable.put(new Held(System.nanoTime() + delayNanos, Arrays.copyOf(buffer, length)));
            }
        } finally {
            cable.put(new Held(0, new byte[0]));
        }
    }

    private static void spawn(Load.Step work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (Exception ended) {
                        // The nodes see their connection close, and dial again.
                    }
                },
                "relay");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
