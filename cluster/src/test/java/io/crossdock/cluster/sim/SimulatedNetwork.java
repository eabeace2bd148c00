package io.crossdock.cluster.sim;

import io.crossdock.api.Loop;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Connections between simulated processes, which behave as TCP's do. Frames arrive in order after a random delay, wait while
 * the way is cut, and are lost with their connection, so that their sender repeats them on the next.
 */
final class SimulatedNetwork {
    private static final long RETRANSMIT_MILLIS = 200;

    /** One process's transport. */
    final class Port implements Transport {
        private final Map<Purpose, Function<PeerConnection, PeerConnection.Listener>> services =
                new EnumMap<>(Purpose.class);
        private final int node;
        private final World.Program program;
        private final Loop loop;

        /** Whether the machine is there to refuse connections once the process has gone. */
        boolean machineIsUp = true;

        Port(int node, World.Program program) {
            this.node = node;
            this.program = program;
            loop = program.newLoop();
            ports.put(node, this);
        }

        @Override
        public int node() {
            return node;
        }

        @Override
        public Loop loop(Purpose purpose) {
            return loop;
        }

        @Override
        public void serve(Purpose purpose, Function<PeerConnection, PeerConnection.Listener> service) {
            services.put(purpose, service);
        }

        @Override
        public Future<PeerConnection> dial(
                int to, Purpose purpose, int timeoutMillis, PeerConnection.Listener listener) {
            Promise<PeerConnection> dialled = Promise.promise();
            Loop.Timer limit = loop.schedule(timeoutMillis, () -> dialled.tryFail(timedOut));
            dialled.future().onComplete(ended -> limit.cancel());
            world.after(delay(), () -> {
                Port other = ports.get(to);
                if (other == null
                        || rejects.contains(List.of(node, to))
                        || (other.program.isKilled() && other.machineIsUp && joins(node, to))) {
                    loop.execute(() -> dialled.tryFail(refused));
                } else if (joins(node, to)) {
                    other.loop.execute(() -> other.accept(new End(this), listener, purpose, dialled));
                }
            });
            return dialled.future();
        }

        private void accept(
                End caller, PeerConnection.Listener listener, Purpose purpose, Promise<PeerConnection> dialled) {
            if (!services.containsKey(purpose)) {
                caller.port.loop.execute(() -> dialled.tryFail(timedOut));
                return;
            }
            End own = new End(this);
            own.other = caller;
            caller.other = own;
            own.listener = services.get(purpose).apply(own);
            open.add(own);
            own.transmit(() -> {
                if (caller.closed) {
                    dialled.tryFail(timedOut);
                } else if (!dialled.future().isComplete()) {
                    caller.listener = listener;
                    dialled.complete(caller);
                } else {
                    caller.close();
                }
            });
        }
    }

    private final class End implements PeerConnection {
        final Port port;
        final ArrayDeque<Runnable> onTheWay = new ArrayDeque<>();
        PeerConnection.Listener listener;
        End other;
        boolean closed;

        End(Port port) {
            this.port = port;
        }

        @Override
        public int version() {
            return Hello.NEWEST_FORMAT;
        }

        @Override
        public void send(ByteBuf frame) {
            byte[] bytes = ByteBufUtil.getBytes(frame);
            if (!closed) {
                transmit(() -> {
                    if (!other.closed) {
                        other.listener.received(bytes);
                    }
                });
            }
        }

        void transmit(Runnable arrival) {
            onTheWay.add(arrival);
            if (onTheWay.size() == 1) {
                world.after(delay(), this::arrive);
            }
        }

        private void arrive() {
            if (!reaches(port.node, other.port.node)) {
                world.after(RETRANSMIT_MILLIS, this::arrive);
                return;
            }
            for (int count = 1 + world.random.nextInt(8); count > 0 && !onTheWay.isEmpty(); count--) {
                other.port.loop.execute(onTheWay.remove());
            }
            if (!onTheWay.isEmpty()) {
                world.after(delay(), this::arrive);
            }
        }

        @Override
        public void close() {
            if (!closed) {
                shut();
                transmit(other::shut);
            }
        }

        void shut() {
            if (!closed && listener != null) {
                port.loop.execute(listener::closed);
            }
            closed = true;
        }
    }

    private final IOException timedOut = new IOException("timed out");
    private final IOException refused = new Transport.NotThere("refused");

    private final World world;
    private final Map<Integer, Port> ports = new HashMap<>();
    private final List<End> open = new ArrayList<>();
    private final Set<List<Integer>> cuts = new HashSet<>();
    private final Set<List<Integer>> rejects = new HashSet<>();
    private int slowestMillis = 2;

    SimulatedNetwork(World world) {
        this.world = world;
    }

    long delay() {
        return world.random.nextInt(slowestMillis + 1);
    }

    void setSlowest(int millis) {
        slowestMillis = millis;
    }

    private boolean reaches(int from, int to) {
        return cuts.isEmpty() || !cuts.contains(List.of(from, to));
    }

    /** Whether a question and its answer both get through. */
    boolean joins(int one, int other) {
        return reaches(one, other) && reaches(other, one);
    }

    void cut(int from, int to) {
        cuts.add(List.of(from, to));
    }

    /** As a firewall that rejects: to each of the two, the other's process seems to have ended. */
    void reject(int one, int other) {
        for (List<Integer> way : List.of(List.of(one, other), List.of(other, one))) {
            cuts.add(way);
            rejects.add(way);
        }
        reset(end -> Set.of(one, other).containsAll(List.of(end.port.node, end.other.port.node)));
    }

    void heal() {
        cuts.clear();
        rejects.clear();
    }

    void resetAll(int node) {
        reset(end -> end.port.node == node || end.other.port.node == node);
    }

    void resetSome() {
        reset(end -> world.random.nextBoolean());
    }

    private void reset(Predicate<End> which) {
        open.removeIf(end -> end.closed && end.other.closed);
        for (End end : open) {
            if (which.test(end)) {
                end.shut();
                end.other.shut();
            }
        }
    }
}
