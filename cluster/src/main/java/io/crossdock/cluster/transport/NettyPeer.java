package io.crossdock.cluster.transport;

import io.crossdock.core.engine.loop.TurnLoop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection on a Netty channel, in frames behind a length. All that a turn of the loop sends is flushed once. Long
 * frames go to the socket in pieces as it drains, so none is ever copied whole.
 */
final class NettyPeer extends ChannelInboundHandlerAdapter implements PeerConnection {
    private static final Logger LOG = LoggerFactory.getLogger(NettyPeer.class);
    private static final int PIECE_BYTES = 128 << 10;

    private final Channel channel;
    private final TurnLoop loop;
    private final boolean secure;
    private final ArrayDeque<ByteBuf> unsent = new ArrayDeque<>();
    private final ByteBuf header = Unpooled.buffer(Integer.BYTES);
    private Listener listener;
    private int version;
    private long unsentBytes;
    private boolean flushScheduled;
    private boolean closed;
    private byte @Nullable [] arriving;
    private int arrivedBytes;
    private @Nullable Throwable failure;

    /** The listener gets the greeting. */
    NettyPeer(Channel channel, TurnLoop loop, boolean secure, Listener listener) {
        this.channel = channel;
        this.loop = loop;
        this.secure = secure;
        this.listener = listener;
    }

    /** Ends the greeting, and with it the limit on the length of frames. */
    void agree(int agreedVersion) {
        version = agreedVersion;
    }

    void handOver(Listener next) {
        listener = next;
    }

    /** What broke the connection, or null if either end just closed it. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    @Override
    public int version() {
        return version;
    }

    @Override
    public void send(ByteBuf frame) {
        assert loop.isCurrent();
        if (!closed) {
            unsent.add(Unpooled.copyInt(frame.readableBytes()));
            unsent.add(frame.slice());
            unsentBytes += Integer.BYTES + (long) frame.readableBytes();
            flushSoon();
        }
    }

    private void flushSoon() {
        if (!flushScheduled) {
            flushScheduled = true;
            loop.afterTurn(() -> {
                flushScheduled = false;
                flush();
            });
        }
    }

    private void flush() {
        try {
            while (unsentBytes > 0 && channel.isWritable()) {
                channel.writeAndFlush(nextPiece(), channel.voidPromise());
            }
        } catch (RuntimeException | OutOfMemoryError cause) {
            fail(cause);
        }
    }

    private ByteBuf nextPiece() {
        int sizeBytes = (int) Math.min(unsentBytes, PIECE_BYTES);
        // The JDK's TLS is faster from the heap, and a socket takes only direct memory.
        ByteBuf piece =
                secure ? channel.alloc().heapBuffer(sizeBytes) : channel.alloc().directBuffer(sizeBytes);
        while (piece.writerIndex() < sizeBytes) {
            ByteBuf next = unsent.element();
            piece.writeBytes(next, Math.min(next.readableBytes(), sizeBytes - piece.writerIndex()));
            if (!next.isReadable()) {
                unsent.remove();
            }
        }
        unsentBytes -= sizeBytes;
        return piece;
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable() && unsentBytes > 0) {
            flushSoon();
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) throws IOException {
        ByteBuf in = (ByteBuf) message;
        try {
            while (in.isReadable() && !closed) {
                read(in);
            }
        } finally {
            in.release();
        }
    }

    private void read(ByteBuf in) throws IOException {
        if (arriving == null) {
            header.writeBytes(in, Math.min(in.readableBytes(), Integer.BYTES - header.writerIndex()));
            if (header.writerIndex() < Integer.BYTES) {
                return;
            }
            int length = header.readInt();
            header.clear();
            if (length < 0 || (version == 0 && length > Greeting.MAX_BYTES)) {
                throw new Greeting.Stranger(Greeting.NO_NODE);
            }
            arriving = new byte[length];
            arrivedBytes = 0;
        }
        byte[] frame = arriving;
        int length = Math.min(in.readableBytes(), frame.length - arrivedBytes);
        in.readBytes(frame, arrivedBytes, length);
        arrivedBytes += length;
        if (arrivedBytes == frame.length) {
            arriving = null;
            listener.received(frame);
        } else {
            listener.receiving();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail(cause);
    }

    void fail(Throwable cause) {
        LOG.debug("A connection between nodes has failed: {}", cause.toString());
        failure = failure == null ? cause : failure;
        dropUnsent();
        close();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        close();
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            flush();
            dropUnsent();
            // This passes TLS by, whose parting message could wait on a full socket. Frames show a cut by their length.
            ChannelHandlerContext first = channel.pipeline().firstContext();
            (first == null ? channel : first).close();
            loop.execute(() -> listener.closed());
        }
    }

    private void dropUnsent() {
        unsent.clear();
        unsentBytes = 0;
    }
}
