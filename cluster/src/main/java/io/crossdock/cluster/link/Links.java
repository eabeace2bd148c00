package io.crossdock.cluster.link;

import io.crossdock.api.Loop;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.FairPool;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One incarnation's channels to the others, for any thread. A packet to itself is passed on without encoding. */
final class Links {
    private record Calling(long to, Loop from, Promise<Optional<Packet.Return>> returned) {}

    final long self;
    private final Codec codec;
    private final Network network;
    private final int timeoutMillis;
    private final FairPool memory;
    private final Consumer<String> broken;
    private final BiConsumer<Long, Packet> receiver;
    private final Map<Long, Calling> calls = new ConcurrentHashMap<>();
    private final AtomicLong lastCall = new AtomicLong();
    private volatile Map<Long, Channel> channels = Map.of();

    /** The receiver is given the sender's incarnation, and runs on any thread. */
    Links(
            long self,
            Codec codec,
            Network network,
            int timeoutMillis,
            FairPool memory,
            BiConsumer<Long, Packet> receiver,
            Consumer<String> broken) {
        this.memory = memory;
        this.broken = broken;
        this.self = self;
        this.codec = codec;
        this.network = network;
        this.timeoutMillis = timeoutMillis;
        this.receiver = receiver;
    }

    /** Blocks. A caller that this node does not know yet is dropped, and connects again. */
    void serve(PeerConnection connection) throws IOException {
        ByteBuffer ends = ByteBuffer.wrap(connection.receive());
        Channel channel = channels.get(ends.getLong());
        if (channel != null && ends.getLong() == self) {
            channel.receive(connection);
        }
    }

    /** The greeting runs before anything else can be sent there. */
    synchronized void open(ClusterMetadata.Member other, Consumer<Channel> greeting) {
        Channel channel = new Channel(
                other.id(),
                other.incarnation(),
                self,
                codec,
                memory,
                packet -> receive(other.incarnation(), packet),
                broken);
        greeting.accept(channel);
        Map<Long, Channel> next = new HashMap<>(channels);
        next.put(other.incarnation(), channel);
        channels = Map.copyOf(next);
        Threads.start("link-" + other.id(), () -> channel.pump(network, timeoutMillis));
    }

    synchronized void close(long incarnation) {
        Map<Long, Channel> next = new HashMap<>(channels);
        Optional.ofNullable(next.remove(incarnation)).ifPresent(Channel::close);
        channels = Map.copyOf(next);
        calls.forEach((id, call) -> {
            if (call.to() == incarnation) {
                end(id, null);
            }
        });
    }

    Set<Long> others() {
        return channels.keySet();
    }

    boolean isLive(long incarnation) {
        return incarnation == self || channels.containsKey(incarnation);
    }

    Set<Long> silentFor(long millis) {
        return channels.values().stream()
                .filter(channel -> channel.silentMillis() > millis)
                .map(channel -> channel.incarnation)
                .collect(Collectors.toSet());
    }

    /** A packet for an incarnation that has ended is dropped. */
    void send(long to, Packet packet) {
        if (to == self) {
            receive(self, packet);
            return;
        }
        Channel channel = channels.get(to);
        if (channel != null) {
            channel.send(packet);
        }
    }

    void sendToOthers(Packet packet) {
        channels.values().forEach(channel -> channel.send(packet));
    }

    /** The result is empty if the other incarnation ends before it answers. */
    Future<Optional<Packet.Return>> call(Loop from, long to, long version, Packet.Errand errand) {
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

    Future<Void> callAll(Loop from, Collection<Long> incarnations, long version, Packet.Errand errand) {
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
