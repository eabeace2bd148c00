package io.crossdock.cluster.transport;

import java.io.IOException;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Questions with one answer each, over connections that are kept for the next. Any thread may ask, and it blocks. */
public final class Requests {
    /** Well before the other end gives up on an idle connection. */
    private static final long MAX_IDLE_MILLIS = 30_000;

    /** Answers one question. */
    @FunctionalInterface
    public interface Answerer {
        byte[] answer(byte[] question) throws IOException;
    }

    private record Idle(PeerConnection connection, long sinceMillis) {}

    private final Network network;
    private final Network.Purpose purpose;
    private final Map<Integer, Deque<Idle>> idle = new ConcurrentHashMap<>();

    public Requests(Network network, Network.Purpose purpose, Answerer answerer) {
        this.network = network;
        this.purpose = purpose;
        network.serve(purpose, connection -> {
            while (true) {
                connection.send(answerer.answer(connection.receive()));
            }
        });
    }

    public byte[] ask(int node, byte[] question, int timeoutMillis) throws IOException {
        Deque<Idle> kept = idle.computeIfAbsent(node, unused -> new java.util.concurrent.ConcurrentLinkedDeque<>());
        PeerConnection connection = take(kept);
        connection = connection != null ? connection : network.dial(node, purpose, timeoutMillis);
        try {
            connection.setTimeout(timeoutMillis);
            connection.send(question);
            byte[] answer = connection.receive();
            kept.push(new Idle(connection, Threads.nowMillis()));
            return answer;
        } catch (IOException e) {
            connection.close();
            // Whatever broke this one has most likely broken them all.
            for (Idle other = kept.poll(); other != null; other = kept.poll()) {
                other.connection().close();
            }
            throw e;
        }
    }

    private static @Nullable PeerConnection take(Deque<Idle> kept) {
        for (Idle next = kept.poll(); next != null; next = kept.poll()) {
            if (Threads.nowMillis() - next.sinceMillis() < MAX_IDLE_MILLIS) {
                return next.connection();
            }
            next.connection().close();
        }
        return null;
    }
}
