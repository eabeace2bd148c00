package io.crossdock.cluster.link;

import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.engine.codec.SharingBuffer;
import io.crossdock.core.engine.memory.FairPool;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The way to and from one other incarnation. What gathers while one chunk is on its way forms the next. A chunk is sent
 * again until it is confirmed, and its number tells a repeat; so a broken connection loses and doubles nothing. Senders
 * bound what they put in, by the credit of publishers and the windows of consumers.
 */
final class Channel {
    private static final Logger LOG = LoggerFactory.getLogger(Channel.class);
    private static final int CHUNK_BYTES = 1 << 20;
    private static final long IDLE_MILLIS = 500;
    private static final long RETRY_MILLIS = 50;
    private static final byte[] CONFIRMED = {};

    final int node;
    final long incarnation;
    private final long ownIncarnation;
    private final Codec codec;
    private final FairPool memory;
    private final java.util.function.Consumer<String> broken;
    private final java.util.function.Consumer<Packet> receiver;
    private final Object receiving = new Object();
    private final ArrayDeque<ByteBuf> waiting = new ArrayDeque<>();
    private @Nullable ByteBuf spare;
    private long waitingBytes;
    private long lastSent;
    private long lastReceived;
    private volatile long confirmedAtMillis = Threads.nowMillis();
    private volatile boolean closed;

    /** The receiver runs on the channel's thread. {@code broken} hears why a packet was lost, after which none follows. */
    Channel(
            int node,
            long incarnation,
            long ownIncarnation,
            Codec codec,
            FairPool memory,
            java.util.function.Consumer<Packet> receiver,
            java.util.function.Consumer<String> broken) {
        this.memory = memory;
        this.broken = broken;
        this.node = node;
        this.incarnation = incarnation;
        this.ownIncarnation = ownIncarnation;
        this.codec = codec;
        this.receiver = receiver;
    }

    /** From any thread. */
    synchronized void send(Packet packet) {
        if (closed) {
            return;
        }
        ByteBuf chunk = waiting.peekLast();
        if (chunk == null || chunk.writerIndex() >= CHUNK_BYTES) {
            chunk = begin();
            notifyAll();
        }
        if (Packet.bodyBytes(packet) >= SharingBuffer.LARGE_BYTES) {
            chunk = SharingBuffer.after(waiting.removeLast());
            waiting.add(chunk);
        }
        int start = chunk.writerIndex();
        try {
            codec.write(chunk.writeInt(0), packet);
            chunk.setInt(start, chunk.writerIndex() - start - Integer.BYTES);
            charge(chunk.writerIndex() - start);
        } catch (RuntimeException | OutOfMemoryError failure) {
            lose("cannot write a packet for node " + node, failure);
        }
    }

    private synchronized void charge(long sizeBytes) {
        if (!closed) {
            waitingBytes += sizeBytes;
            memory.addForPeers(sizeBytes);
        }
    }

    /** Both ends count on every packet arriving, so going on without one could confirm what was never stored. */
    private void lose(String what, Throwable cause) {
        LOG.error("The link has failed: {}", what, cause);
        close();
        broken.accept(what);
    }

    private ByteBuf begin() {
        ByteBuf chunk = spare == null ? Unpooled.buffer(4_096) : spare.clear();
        spare = null;
        waiting.add(chunk.writeLong(++lastSent));
        return chunk;
    }

    /** An empty one if all is quiet, which shows whether the other can be reached. */
    private synchronized ByteBuf next(@Nullable ByteBuf confirmed) throws InterruptedException {
        if (confirmed != null) {
            charge((long) Long.BYTES - confirmed.writerIndex());
        }
        spare = confirmed != null && !(confirmed instanceof SharingBuffer) && confirmed.capacity() <= 2 * CHUNK_BYTES
                ? confirmed
                : null;
        if (waiting.isEmpty() && !closed) {
            waitForWork();
        }
        if (waiting.isEmpty()) {
            begin();
        }
        return waiting.remove();
    }

    @SuppressWarnings("WaitNotInLoop") // Waking early only sends an empty chunk.
    private void waitForWork() throws InterruptedException {
        wait(IDLE_MILLIS);
    }

    /** Blocks until the channel is closed. */
    void pump(Network network, int timeoutMillis) {
        try {
            ByteBuf chunk = next(null);
            while (!closed) {
                try (PeerConnection connection = network.dial(node, Network.Purpose.CHANNEL, timeoutMillis)) {
                    connection.send(ByteBuffer.allocate(2 * Long.BYTES)
                            .putLong(ownIncarnation)
                            .putLong(incarnation)
                            .array());
                    while (!closed) {
                        connection.send(chunk);
                        connection.receive();
                        confirmedAtMillis = Threads.nowMillis();
                        chunk = next(chunk);
                    }
                } catch (IOException e) {
                    LOG.debug("The link to node {} is down: {}", node, e.toString());
                    Threads.pause(RETRY_MILLIS);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Blocks. An old connection may still be read beside its successor. */
    void receive(PeerConnection connection) throws IOException {
        while (!closed) {
            ByteBuf chunk = Unpooled.wrappedBuffer(connection.receive());
            synchronized (receiving) {
                if (chunk.readLong() == lastReceived + 1 && !closed) {
                    lastReceived++;
                    while (chunk.isReadable() && !closed) {
                        take(chunk.readSlice(chunk.readInt()));
                    }
                }
            }
            if (!closed) {
                connection.send(CONFIRMED);
            }
        }
    }

    private void take(ByteBuf packet) {
        try {
            receiver.accept(codec.read(packet, Packet.class));
        } catch (RuntimeException | OutOfMemoryError failure) {
            lose("cannot take a packet from node " + node, failure);
        }
    }

    long silentMillis() {
        return Threads.nowMillis() - confirmedAtMillis;
    }

    synchronized void close() {
        charge(-waitingBytes);
        closed = true;
        waiting.clear();
        notifyAll();
    }
}
