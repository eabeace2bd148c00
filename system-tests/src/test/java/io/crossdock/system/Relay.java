package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Supplier;

/** A TCP proxy on loopback. A direction that is cut stalls, as when packets are lost, and goes on once it is healed. */
final class Relay implements AutoCloseable {
    private final ServerSocket server = new ServerSocket();
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final Supplier<InetSocketAddress> target;
    private final BiPredicate<InetAddress, InetAddress> isCut;
    private volatile long delayMillis;
    private volatile long maxBytes = Long.MAX_VALUE;
    private volatile String answer;

    /** The test takes the addresses of the sender and the receiver. */
    Relay(InetSocketAddress address, Supplier<InetSocketAddress> target, BiPredicate<InetAddress, InetAddress> isCut)
            throws IOException {
        this.target = target;
        this.isCut = isCut;
        server.bind(address);
        start(() -> {
            while (!server.isClosed()) {
                Socket caller = server.accept();
                start(() -> join(caller));
            }
        });
    }

    int port() {
        return server.getLocalPort();
    }

    /** From now on each piece takes so long in either direction. */
    void delay(long millis) {
        delayMillis = millis;
    }

    /** From now on a connection ends once so much has passed in one direction. */
    void dropAfter(long sizeBytes) {
        maxBytes = sizeBytes;
    }

    /** From now on each caller gets this text in place of the target, or with null the target again. */
    void answerWith(String text) throws IOException {
        answer = text;
        for (Socket socket : open) {
            socket.close();
        }
    }

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private static void start(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException | InterruptedException ended) {
                // One end has closed, and with it the other.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private void join(Socket caller) throws IOException, InterruptedException {
        Socket called = new Socket();
        open.addAll(List.of(caller, called));
        try (caller;
                called) {
            String text = answer;
            if (text != null) {
                caller.getOutputStream().write(text.getBytes(UTF_8));
                caller.getInputStream().transferTo(OutputStream.nullOutputStream());
                return;
            }
            called.connect(target.get());
            start(() -> copy(called, caller));
            copy(caller, called);
        } finally {
            open.removeAll(List.of(caller, called));
        }
    }

    private void copy(Socket from, Socket to) throws IOException, InterruptedException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] bytes = new byte[64 << 10];
            long passedBytes = 0;
            for (int length = 0; length >= 0 && passedBytes <= maxBytes; passedBytes += length) {
                to.getOutputStream().write(bytes, 0, length);
                length = from.getInputStream().read(bytes);
                awaitWay(from.getInetAddress(), to.getInetAddress());
                if (delayMillis > 0) {
                    Thread.sleep(delayMillis);
                }
            }
        }
    }

    private synchronized void awaitWay(InetAddress from, InetAddress to) throws InterruptedException {
        while (isCut.test(from, to) && !server.isClosed()) {
            wait();
        }
    }

    /** Call it when a cut has been healed. */
    synchronized void wake() {
        notifyAll();
    }

    @Override
    public void close() throws IOException {
        server.close();
        wake();
        for (Socket socket : open) {
            socket.close();
        }
    }
}
