package io.crossdock.cluster.transport;

import java.io.IOException;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Questions with one answer each, over lines that are kept for the next. Any thread may ask, and it blocks. */
public final class Requests {
    /** Well before the other end gives up on an idle line. */
    private static final long MAX_IDLE_MILLIS = 30_000;

    /** Answers one question. */
    @FunctionalInterface
    public interface Answerer {
        byte[] answer(byte[] question) throws IOException;
    }

    private record Idle(PeerConnection line, long sinceMillis) {}

    private final Network network;
    private final Network.Purpose purpose;
    private final Map<Integer, Deque<Idle>> idle = new ConcurrentHashMap<>();

    public Requests(Network network, Network.Purpose purpose, Answerer answerer) {
        this.network = network;
        this.purpose = purpose;
        network.serve(purpose, line -> {
            while (true) {
                line.send(answerer.answer(line.receive()));
            }
        });
    }

    public byte[] ask(int node, byte[] question, int timeoutMillis) throws IOException {
        Deque<Idle> kept = idle.computeIfAbsent(node, unused -> new java.util.concurrent.ConcurrentLinkedDeque<>());
        PeerConnection line = take(kept);
        line = line != null ? line : network.dial(node, purpose, timeoutMillis);
        try {
            line.setTimeout(timeoutMillis);
            line.send(question);
            byte[] answer = line.receive();
            kept.push(new Idle(line, Threads.nowMillis()));
            return answer;
        } catch (IOException e) {
            line.close();
            // Whatever broke this one has most likely broken them all.
            for (Idle other = kept.poll(); other != null; other = kept.poll()) {
                other.line().close();
            }
            throw e;
        }
    }

    private static @Nullable PeerConnection take(Deque<Idle> kept) {
        for (Idle next = kept.poll(); next != null; next = kept.poll()) {
            if (Threads.nowMillis() - next.sinceMillis() < MAX_IDLE_MILLIS) {
                return next.line();
            }
            next.line().close();
        }
        return null;
    }
}
