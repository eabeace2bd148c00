package io.crossdock.cluster.link;

import io.crossdock.api.Loop;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.FairPool;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One incarnation's channels to the others, for any thread. A packet to itself is passed on without encoding. */
public final class Links {
    private record Calling(long to, Loop from, Promise<Optional<Packet.Return>> returned) {}

    public final long self;
    private final Channel.Context context;
    private final BiConsumer<Long, Packet> receiver;
    private final Map<Long, Calling> calls = new ConcurrentHashMap<>();
    private final AtomicLong lastCall = new AtomicLong();

    /** Sorted, so that a simulation repeats itself. It is replaced rather than changed. */
    private volatile Map<Long, Channel> channels = Map.of();

    private volatile List<? extends TurnLoop> senders = List.of();
    private volatile LongConsumer goneListener = incarnation -> {};

    /** The receiver is given the sender's incarnation, and runs on any thread. It must not block. */
    public Links(
            long self,
            Codec codec,
            Transport transport,
            int timeoutMillis,
            FairPool memory,
            BiConsumer<Long, Packet> receiver,
            Consumer<String> broken) {
        this.self = self;
        context = new Channel.Context(
                self,
                codec,
                transport,
                timeoutMillis,
                memory,
                broken,
                incarnation -> goneListener.accept(incarnation),
                this::afterSendersTurn);
        this.receiver = receiver;
    }

    /** What one of these loops sends in a turn leaves together, at its end. */
    public void gatherTurnsOf(List<? extends TurnLoop> loops) {
        senders = loops;
    }

    private void afterSendersTurn(Runnable task) {
        for (TurnLoop loop : senders) {
            if (loop.isCurrent()) {
                loop.afterTurn(task);
                return;
            }
        }
        task.run();
    }

    public PeerConnection.Listener serve(PeerConnection connection) {
        return new Caller(connection, self, incarnation -> channels.get(incarnation));
    }

    /** The greeting runs before anything else can be sent there. */
    public synchronized void open(ClusterMetadata.Member other, Consumer<Channel> greeting) {
        Channel channel =
                new Channel(context, other.id(), other.incarnation(), packet -> receive(other.incarnation(), packet));
        greeting.accept(channel);
        Map<Long, Channel> next = new TreeMap<>(channels);
        next.put(other.incarnation(), channel);
        channels = Collections.unmodifiableMap(next);
        channel.start();
    }

    public synchronized void close(long incarnation) {
        Map<Long, Channel> next = new TreeMap<>(channels);
        Optional.ofNullable(next.remove(incarnation)).ifPresent(Channel::close);
        channels = Collections.unmodifiableMap(next);
        calls.forEach((id, call) -> {
            if (call.to() == incarnation) {
                end(id, null);
            }
        });
    }

    public Set<Long> others() {
        return channels.keySet();
    }

    public boolean isLive(long incarnation) {
        return incarnation == self || channels.containsKey(incarnation);
    }

    public Set<Long> silentFor(long millis) {
        return those(channel -> channel.silentMillis() > millis);
    }

    /**
     * The incarnations whose process seems to have ended: a connection to it broke, and its host then refused a new one.
     * A firewall that rejects connections looks the same, so this may hasten what is safe anyway, but proves nothing.
     */
    public Set<Long> gone() {
        return those(Channel::isGone);
    }

    /** The listener hears of each incarnation that joins {@link #gone}, on the transport's loop. */
    public void onGone(LongConsumer listener) {
        goneListener = listener;
    }

    private Set<Long> those(Predicate<Channel> test) {
        return channels.values().stream()
                .filter(test)
                .map(channel -> channel.incarnation)
                .collect(Collectors.toSet());
    }

    /** A packet for an incarnation that has ended is dropped. */
    public void send(long to, Packet packet) {
        if (to == self) {
            receive(self, packet);
            return;
        }
        Channel channel = channels.get(to);
        if (channel != null) {
            channel.send(packet);
        }
    }

    public void sendToOthers(Packet packet) {
        channels.values().forEach(channel -> channel.send(packet));
    }

    /** The result is empty if the other incarnation ends before it answers. */
    public Future<Optional<Packet.Return>> call(Loop from, long to, long version, Packet.Errand errand) {
        long id = lastCall.incrementAndGet();
        Promise<Optional<Packet.Return>> returned = Promise.promise();
        calls.put(id, new Calling(to, from, returned));
        if (isLive(to)) {
            send(to, new Packet.Call(id, version, errand));
        } else {
            end(id, null);
        }
        return returned.future();
    }

    public Future<Void> callAll(Loop from, Collection<Long> incarnations, long version, Packet.Errand errand) {
        return Calls.forEach(incarnations, to -> call(from, to, version, errand));
    }

    private void receive(long from, Packet packet) {
        if (packet instanceof Packet.Return returned) {
            end(returned.id(), returned);
        } else {
            receiver.accept(from, packet);
        }
    }

    private void end(long id, Packet.@Nullable Return returned) {
        Calling call = calls.remove(id);
        if (call != null) {
            call.from().execute(() -> call.returned().complete(Optional.ofNullable(returned)));
        }
    }
}
