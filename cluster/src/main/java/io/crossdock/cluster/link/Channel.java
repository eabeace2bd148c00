package io.crossdock.cluster.link;

import io.crossdock.api.Loop;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.engine.memory.FairPool;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The way to one other incarnation. Packets gather in numbered chunks, which leave without waiting for each other. The
 * receiver's {@link Inflow} confirms the highest number that it has taken, and a new connection begins with all that is
 * unconfirmed; so a broken connection loses and doubles nothing.
 *
 * <p>Any thread may send, and the rest runs on the transport's loop. Senders bound what they put in, by the credit of
 * publishers and the windows of consumers. Nothing bounds at-most-once messages, so a full channel drops those.
 */
public final class Channel {
    private static final Logger LOG = LoggerFactory.getLogger(Channel.class);
    private static final int CHUNK_BYTES = 128 << 10;
    private static final int MIN_CHUNK_BYTES = 256;
    private static final long IDLE_MILLIS = 500;
    private static final long MAX_RETRY_MILLIS = 100;
    private static final long WARNING_MILLIS = 60_000;

    /** The part of the memory for output from which a channel is full. */
    private static final int FULL_DIVISOR = 8;

    /**
     * What all channels of an incarnation share.
     *
     * @param broken hears why a packet was lost, after which none follows
     * @param gone hears of an incarnation whose process seems to have ended
     * @param afterSendersTurn runs a task once the calling loop has sent all that it has for now
     */
    record Context(
            long self,
            Codec codec,
            Transport transport,
            int timeoutMillis,
            FairPool memory,
            Consumer<String> broken,
            LongConsumer gone,
            Executor afterSendersTurn) {}

    final int node;
    final long incarnation;
    final Inflow inflow;
    private final Context context;
    private final Loop loop;

    // Guarded by this.
    private final ArrayDeque<ChunkWriter> waiting = new ArrayDeque<>();
    private long heldBytes;
    private long lastNumber;
    private int lastChunkBytes;
    private long warnedAtMillis;

    // Owned by the loop.
    private final ArrayDeque<ByteBuf> unconfirmed = new ArrayDeque<>();
    private @Nullable PeerConnection connection;
    private long quietSinceMillis;
    private long retryMillis;
    private boolean reached;

    private volatile long confirmedAtMillis;
    private volatile boolean gone;
    private volatile boolean closed;

    /** The receiver runs on the transport's loop. */
    Channel(Context context, int node, long incarnation, Consumer<Packet> receiver) {
        this.context = context;
        this.node = node;
        this.incarnation = incarnation;
        loop = context.transport().loop(Transport.Purpose.CHANNEL);
        confirmedAtMillis = loop.steadyMillis();
        inflow = new Inflow(
                loop, context.codec(), receiver, cause -> lose("cannot take a packet from node " + node, cause));
    }

    void start() {
        loop.execute(() -> {
            dial();
            tick();
        });
    }

    public synchronized void send(Packet packet) {
        if (closed || (packet instanceof Packet.Live live && live.message().qos() == 0 && dropsIfFull())) {
            return;
        }
        ChunkWriter chunk = waiting.peekLast();
        if (chunk == null || chunk.sizeBytes() >= CHUNK_BYTES) {
            chunk = begin();
        }
        int start = chunk.sizeBytes();
        try {
            chunk.write(packet);
            lastChunkBytes = chunk.sizeBytes();
            charge(lastChunkBytes - start);
        } catch (RuntimeException | OutOfMemoryError failure) {
            lose("cannot write a packet for node " + node, failure);
        }
    }

    private boolean dropsIfFull() {
        boolean full = heldBytes > context.memory().limitBytes() / FULL_DIVISOR;
        if (full && loop.steadyMillis() - warnedAtMillis > WARNING_MILLIS) {
            warnedAtMillis = loop.steadyMillis();
            LOG.warn("Node {} is {} bytes behind, so its subscribers lose at-most-once messages", node, heldBytes);
        }
        return full;
    }

    /** The last chunk's size is the best guess at this one's, and growing a buffer copies it. */
    private ChunkWriter begin() {
        if (waiting.isEmpty()) {
            context.afterSendersTurn().execute(() -> loop.execute(this::flush));
        } else if (waiting.size() == 1) {
            loop.execute(this::flush);
        }
        ChunkWriter chunk = new ChunkWriter(
                context.codec(), ++lastNumber, Math.min(lastChunkBytes, CHUNK_BYTES) * 9 / 8 + MIN_CHUNK_BYTES);
        waiting.add(chunk);
        return chunk;
    }

    private synchronized void charge(long sizeBytes) {
        if (!closed) {
            heldBytes += sizeBytes;
            context.memory().addForPeers(sizeBytes);
        }
    }

    /** Both ends count on every packet arriving, so going on without one could confirm what was never stored. */
    private void lose(String what, Throwable cause) {
        LOG.error("The link has failed: {}", what, cause);
        close();
        context.broken().accept(what);
    }

    /** While there is no connection the chunks stay open, so that a silent node is not owed many small ones. */
    private void flush() {
        PeerConnection open = connection;
        if (open != null) {
            for (ChunkWriter chunk : takeWaiting()) {
                if (unconfirmed.isEmpty()) {
                    quietSinceMillis = loop.steadyMillis();
                }
                ByteBuf kept = chunk.finish();
                unconfirmed.add(kept);
                open.send(kept);
            }
        }
    }

    private synchronized List<ChunkWriter> takeWaiting() {
        List<ChunkWriter> chunks = List.copyOf(waiting);
        waiting.clear();
        return chunks;
    }

    /** An empty chunk shows whether the other node can be reached while all is quiet. */
    private void tick() {
        if (closed) {
            return;
        }
        PeerConnection open = connection;
        if (open != null && unconfirmed.isEmpty()) {
            sendEmptyChunk();
        } else if (open != null && loop.steadyMillis() - quietSinceMillis > context.timeoutMillis()) {
            open.close();
        }
        loop.schedule(IDLE_MILLIS, this::tick);
    }

    private synchronized void sendEmptyChunk() {
        if (waiting.isEmpty()) {
            lastChunkBytes = 0;
            begin();
        }
    }

    private void dial() {
        if (!closed) {
            context.transport()
                    .dial(node, Transport.Purpose.CHANNEL, context.timeoutMillis(), new Confirmations())
                    .onSuccess(this::resume)
                    .onFailure(this::notReached);
        }
    }

    private void resume(PeerConnection opened) {
        if (closed) {
            opened.close();
            return;
        }
        connection = opened;
        reached = true;
        gone = false;
        quietSinceMillis = loop.steadyMillis();
        opened.send(Unpooled.copyLong(context.self(), incarnation));
        unconfirmed.forEach(opened::send);
        flush();
    }

    private void notReached(Throwable why) {
        LOG.debug("The link to node {} is down: {}", node, why.getMessage());
        if (why instanceof Transport.NotThere && reached && !gone && !closed) {
            gone = true;
            context.gone().accept(incarnation);
        }
        dialAgain();
    }

    private void dialAgain() {
        loop.schedule(retryMillis, this::dial);
        retryMillis = Math.min(MAX_RETRY_MILLIS, 2 * retryMillis + 5);
    }

    private final class Confirmations implements PeerConnection.Listener {
        @Override
        public void received(byte[] frame) {
            long taken = Unpooled.wrappedBuffer(frame).readLong();
            long freedBytes = 0;
            while (!unconfirmed.isEmpty() && unconfirmed.element().getLong(0) <= taken) {
                freedBytes += unconfirmed.remove().writerIndex() - Long.BYTES;
            }
            charge(-freedBytes);
            retryMillis = 0;
            quietSinceMillis = loop.steadyMillis();
            confirmedAtMillis = quietSinceMillis;
        }

        @Override
        public void closed() {
            connection = null;
            dialAgain();
        }
    }

    long silentMillis() {
        return loop.steadyMillis() - confirmedAtMillis;
    }

    boolean isGone() {
        return gone;
    }

    synchronized void close() {
        charge(-heldBytes);
        closed = true;
        waiting.clear();
        inflow.close();
        loop.execute(() -> {
            unconfirmed.clear();
            if (connection != null) {
                connection.close();
            }
        });
    }
}
