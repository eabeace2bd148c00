package io.crossdock.cluster.link;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Content;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Types;
import io.crossdock.cluster.transport.LinkVersions;
import io.crossdock.cluster.transport.LocalNodes;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.engine.memory.FairPool;
import io.crossdock.core.engine.memory.Heap;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two incarnations' channels to each other, over real connections. */
class ChannelTest {
    private static final Codec CODEC = Codec.of(PacketTypes.ALL);

    private final LocalNodes nodes = new LocalNodes();

    /** Hears packets, the text of a failure, and the number of an incarnation that has gone. */
    private static final class End {
        final BlockingQueue<Object> heard = new LinkedBlockingQueue<>();
        final FairPool memory = new MemoryBudget(Settings.NONE, new Heap(256 << 20, true)).output;
        final Channel channel;

        End(Transport transport, Codec codec) {
            int other = 3 - transport.node();
            channel = new Channel(
                    new Channel.Context(
                            transport.node(), codec, transport, 30_000, memory, heard::add, heard::add, Runnable::run),
                    other,
                    other,
                    heard::add);
            transport.serve(
                    Transport.Purpose.CHANNEL,
                    connection -> new Caller(connection, transport.node(), incarnation -> channel));
            channel.start();
        }

        Object next() throws InterruptedException {
            return heard.poll(30, SECONDS);
        }
    }

    /** Hangs up now and then instead of hearing a frame, in either direction. */
    private record Breaking(Network network, Random random) implements Transport {
        @Override
        public int node() {
            return network.node();
        }

        @Override
        public Loop loop(Purpose purpose) {
            return network.loop(purpose);
        }

        @Override
        public Future<PeerConnection> dial(
                int node, Purpose purpose, int timeoutMillis, PeerConnection.Listener listener) {
            PeerConnection[] opened = {null};
            return network.dial(node, purpose, timeoutMillis, breaking(listener, () -> opened[0].close()))
                    .onSuccess(connection -> opened[0] = connection);
        }

        @Override
        public void serve(Purpose purpose, Function<PeerConnection, PeerConnection.Listener> service) {
            network.serve(purpose, connection -> breaking(service.apply(connection), connection::close));
        }

        private PeerConnection.Listener breaking(PeerConnection.Listener listener, Runnable hangUp) {
            return new PeerConnection.Listener() {
                @Override
                public void received(byte[] frame) {
                    if (random.nextInt(12) == 0) {
                        hangUp.run();
                    } else {
                        listener.received(frame);
                    }
                }

                @Override
                public void closed() {
                    listener.closed();
                }
            };
        }
    }

    @AfterEach
    void stop() {
        nodes.close();
    }

    @Test
    void packetsArriveOnceAndInOrderThoughConnectionsBreak() throws Exception {
        Network first = nodes.add();
        Network second = nodes.add();
        End sender = new End(new Breaking(first, new Random(1)), CODEC);
        End receiver = new End(new Breaking(second, new Random(2)), CODEC);
        for (int sent = 0; sent < 2_000; sent += 20) {
            for (int number = sent; number < sent + 20; number++) {
                sender.channel.send(live(number, 1, number % 500 == 7 ? 300_000 : 10_000));
            }
            for (int number = sent; number < sent + 20; number++) {
                assertThat(((Packet.Live) receiver.next()).loop()).isEqualTo(number);
            }
        }
    }

    @Test
    void aNewerReleaseAddsAFieldAndTheOlderOneGoesOn() throws Exception {
        BlockingQueue<String> added = new LinkedBlockingQueue<>();
        int id = PacketTypes.ALL.all().entrySet().stream()
                .filter(row -> row.getValue() == Packet.Leads.class)
                .findFirst()
                .orElseThrow()
                .getKey();
        Codec grown = Codec.of(new Types()
                .add(
                        id,
                        Packet.Leads.class,
                        in -> {
                            Packet.Leads leads = new Packet.Leads(in.get(), in.get());
                            added.add(in.getOr("absent"));
                            return leads;
                        },
                        Packet.Leads::shard,
                        Packet.Leads::epoch,
                        leads -> "added"));
        int current = LinkVersions.CURRENT.newest();
        Network first = nodes.add();
        Network second = nodes.add(null, new LinkVersions(current, current + 1));
        End older = new End(first, CODEC);
        End newer = new End(second, grown);

        newer.channel.send(new Packet.Leads(1, 2));
        newer.channel.send(new Packet.Leads(3, 4));
        older.channel.send(new Packet.Leads(5, 6));
        assertThat(older.next()).isEqualTo(new Packet.Leads(1, 2));
        assertThat(older.next()).isEqualTo(new Packet.Leads(3, 4));
        assertThat(newer.next()).isEqualTo(new Packet.Leads(5, 6));
        assertThat(added).containsExactly("absent");
    }

    @Test
    void aPacketThatCannotBeReadEndsTheLinkAndIsNeverConfirmed() throws Exception {
        Network first = nodes.add();
        Network second = nodes.add();
        End sender = new End(first, CODEC);
        End receiver = new End(second, Codec.of(new Types()));

        sender.channel.send(new Packet.Leads(0, 1));
        assertThat(receiver.next()).isEqualTo("cannot take a packet from node 1");
        second.close();
        assertThat(sender.next()).isEqualTo(2L);
        assertThat(sender.memory.usedBytes()).isPositive();
        assertThat(receiver.heard).isEmpty();
    }

    @Test
    void aPacketThatCannotBeWrittenEndsTheLinkAndNothingFollowsIt() throws IOException {
        End sender = new End(nodes.add(), CODEC);
        sender.channel.send(new Packet.Leads(0, 1));
        assertThat(sender.memory.usedBytes()).isPositive();

        sender.channel.send(new Packet.Return(1, new Object(), null));
        sender.channel.send(new Packet.Leads(1, 1));
        assertThat(sender.heard).containsExactly("cannot write a packet for node 2");
        assertThat(sender.memory.usedBytes()).isZero();
    }

    @Test
    void aSilentNodeIsOwedOnlySoManyAtMostOnceMessagesAndAllOfTheRest() throws Exception {
        Network first = nodes.add();
        Network second = nodes.add();
        End sender = new End(first, CODEC);
        for (long sentBytes = 0; sentBytes < 2 * sender.memory.limitBytes(); sentBytes += 10_000) {
            sender.channel.send(live(0, 0, 10_000));
        }
        sender.channel.send(live(1, 1, 10_000));
        assertThat(sender.memory.usedBytes()).isLessThan(sender.memory.limitBytes() / 4);
        assertThat(sender.channel.isGone()).isFalse();

        End receiver = new End(second, CODEC);
        int kept = 0;
        while (((Packet.Live) receiver.next()).loop() == 0) {
            kept++;
        }
        assertThat(kept).isPositive();
    }

    @Test
    void aNodeWhoseProcessEndsIsGone() throws Exception {
        Network first = nodes.add();
        Network second = nodes.add();
        End watcher = new End(first, CODEC);
        End other = new End(second, CODEC);
        watcher.channel.send(new Packet.Leads(0, 1));
        assertThat(other.next()).isEqualTo(new Packet.Leads(0, 1));
        assertThat(watcher.channel.isGone()).isFalse();

        second.close();
        assertThat(watcher.next()).isEqualTo(2L);
        assertThat(watcher.channel.isGone()).isTrue();
    }

    private static Packet.Live live(int number, int qos, int sizeBytes) {
        return new Packet.Live(
                number,
                Message.to(Topic.of("t"), Content.text("x".repeat(sizeBytes)))
                        .qos(qos)
                        .build(),
                0);
    }
}
