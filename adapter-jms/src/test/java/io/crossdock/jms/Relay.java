package io.crossdock.jms;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntSupplier;

/** Stands between a client and the broker on loopback, to lose the broker's answers and to break connections. */
final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> clients = new CopyOnWriteArrayList<>();
    private final List<Socket> brokers = new CopyOnWriteArrayList<>();
    private final Set<Socket> deaf = ConcurrentHashMap.newKeySet();

    Relay(IntSupplier brokerPort) throws IOException {
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                clients.add(client);
                Socket broker = new Socket(InetAddress.getLoopbackAddress(), brokerPort.getAsInt());
                brokers.add(broker);
                threads.submit(() -> copy(client, broker));
                threads.submit(() -> copy(broker, client));
            }
        });
    }

    private Void copy(Socket from, Socket to) throws IOException {
        to.setTcpNoDelay(true);
        byte[] buffer = new byte[8192];
        for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
            if (!deaf.contains(to)) {
                to.getOutputStream().write(buffer, 0, length);
            }
        }
        return null;
    }

    String url(String options) {
        return "failover:(tcp://127.0.0.1:" + listener.getLocalPort() + ")?" + options;
    }

    void loseAnswers() {
        deaf.addAll(clients);
    }

    /** Only the client notices, so the broker still has the old connection when the new one comes. */
    void cut() throws IOException {
        for (Socket client : clients) {
            client.close();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        cut();
        for (Socket broker : brokers) {
            broker.close();
        }
        threads.shutdownNow();
    }
}
