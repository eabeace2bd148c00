package io.crossdock.core.broker.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Memory;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.OutputShare;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundInvoker;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.util.ReferenceCountUtil;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A connection's output, gathered into few buffers and flushed once a turn. An idle connection holds no buffer.
 *
 * <p>A large body is not copied. It waits here, shared with its other receivers, and goes to Netty a slice at a time as
 * the socket drains, since Netty copies whatever it is given into direct memory.
 *
 * <p>Once a write has failed nothing more is written, because the client would read later frames as the rest of that one.
 */
final class Output implements Runnable {
    private static final int FIRST_BUFFER_BYTES = 512;
    private static final int FULL_BUFFER_BYTES = 64 << 10;
    private static final int COPY_LIMIT_BYTES = 16 << 10;
    private static final int SLICE_BYTES = 256 << 10;
    private static final int UNWRITABLE_BYTES = 512 << 10;
    /** Replaces the three sizes above while memory is short. */
    private static final int SHORT_BYTES = 8 << 10;
    /** Below this, a slice of a large array costs more to keep track of than to copy. */
    private static final int MIN_SHARED_BYTES = 2 << 10;

    /** What the output tells its connection. */
    interface Listener {
        /** Some output has reached the socket. */
        void wrote(int sizeBytes);

        void writeFailed(Throwable cause);
    }

    /** Something that waits behind a large body: more of that, with its charge, or a buffer of this connection. */
    private record Piece(ByteBuf bytes, Memory.@Nullable Charge charge) {}

    private final TurnLoop loop;
    private final ChannelOutboundInvoker context;
    private final Channel channel;
    private final boolean webSocket;
    boolean usesTextFrames;
    private final Listener listener;
    private final OutputShare memory;
    private @Nullable ByteBuf buffer;
    private @Nullable ArrayDeque<Piece> waiting;
    private @Nullable Body body;
    private int bufferChargeBytes;
    private int lastSizeBytes;
    private long waitingBytes;
    private long handedBytes;
    private boolean flushScheduled;
    private boolean closed;
    private boolean discarding;
    private @Nullable Runnable afterLastPiece;

    /** The charge for one array, which lasts until the last of the frames that are cut from it has gone. */
    private final class Body implements Memory.Charge {
        final byte[] bytes;
        private final Memory.Charge charge;
        int pieces;

        Body(byte[] bytes) {
            this.bytes = bytes;
            charge = memory.hold(bytes, bytes.length);
        }

        @Override
        public void release() {
            if (--pieces == 0) {
                charge.release();
                body = equals(body) ? null : body;
            }
        }
    }

    Output(
            TurnLoop loop,
            Channel channel,
            @Nullable ChannelHandlerContext vertx,
            Listener listener,
            OutputShare memory) {
        this.loop = loop;
        this.context = vertx != null ? vertx : channel;
        this.channel = channel;
        this.webSocket = vertx != null;
        this.listener = listener;
        this.memory = memory;
    }

    ByteBuf buffer() {
        ByteBuf current = buffer;
        if (current != null && current.writerIndex() < FULL_BUFFER_BYTES) {
            if (current.capacity() != bufferChargeBytes) {
                charge(current);
            }
            return current;
        }
        handOver();
        // Sized by the last one, with room for the frame that passes the limit.
        int expectedBytes = lastSizeBytes <= FIRST_BUFFER_BYTES || memory.isShort()
                ? 0
                : Math.min(lastSizeBytes, FULL_BUFFER_BYTES) * 5 / 4;
        current = channel.alloc().ioBuffer(Math.max(FIRST_BUFFER_BYTES, expectedBytes));
        buffer = current;
        charge(current);
        scheduleFlush();
        return current;
    }

    private void charge(ByteBuf current) {
        memory.addUnsent((long) current.capacity() - bufferChargeBytes);
        bufferChargeBytes = current.capacity();
    }

    @SuppressWarnings("ReferenceEquality") // It is the same array that is shared, not the same bytes.
    void write(byte[] bytes, int offset, int length) {
        if (length < MIN_SHARED_BYTES
                || (length < COPY_LIMIT_BYTES && bytes.length < SLICE_BYTES && !memory.isShort())) {
            buffer().writeBytes(bytes, offset, length);
        } else if (!closed) {
            handOver();
            Body shared = body != null && body.bytes == bytes ? body : new Body(bytes);
            body = shared;
            shared.pieces++;
            await(new Piece(Unpooled.wrappedBuffer(bytes, offset, length), shared));
            scheduleFlush();
        }
    }

    private void await(Piece piece) {
        ArrayDeque<Piece> pieces = waiting != null ? waiting : new ArrayDeque<>();
        waiting = pieces;
        pieces.add(piece);
        waitingBytes += piece.bytes().readableBytes();
    }

    long unsentBytes() {
        return handedBytes + waitingBytes + (buffer == null ? 0 : buffer.writerIndex());
    }

    boolean isWritable() {
        return isBelow(UNWRITABLE_BYTES, SHORT_BYTES);
    }

    boolean hasDrained() {
        return isBelow(UNWRITABLE_BYTES / 2, SHORT_BYTES / 2);
    }

    private boolean isBelow(int usualBytes, int shortBytes) {
        long unsentBytes = unsentBytes();
        return unsentBytes < shortBytes || (unsentBytes < usualBytes && !memory.isShort());
    }

    private void scheduleFlush() {
        if (!flushScheduled) {
            flushScheduled = true;
            loop.afterTurn(this);
        }
    }

    @Override
    public void run() {
        flushScheduled = false;
        try {
            handOver();
            sendWaiting();
            context.flush();
        } catch (OutOfMemoryError failure) {
            fail(failure);
        }
    }

    private void handOver() {
        ByteBuf full = buffer;
        if (full == null) {
            return;
        }
        charge(full);
        buffer = null;
        bufferChargeBytes = 0;
        lastSizeBytes = full.writerIndex();
        if (closed || !full.isReadable()) {
            drop(full);
        } else if (waiting != null) {
            await(new Piece(full, null));
        } else {
            send(full);
        }
    }

    private void sendWaiting() {
        int windowBytes = memory.isShort() ? SHORT_BYTES : SLICE_BYTES;
        while (waiting != null && handedBytes < windowBytes) {
            ArrayDeque<Piece> pieces = waiting;
            Piece next = pieces.element();
            ByteBuf bytes = next.bytes();
            Memory.Charge shared = next.charge();
            if (shared != null) {
                int length = Math.min(bytes.readableBytes(), windowBytes);
                bytes = channel.alloc().ioBuffer(length, length).writeBytes(bytes, length);
                memory.addUnsent(bytes.capacity());
            }
            waitingBytes -= bytes.readableBytes();
            if (shared == null || !next.bytes().isReadable()) {
                pieces.remove();
                waiting = pieces.isEmpty() ? null : pieces;
                if (shared != null) {
                    shared.release();
                }
            }
            send(bytes);
        }
        endIfFinished();
    }

    /** The caller has already charged the buffer's capacity. */
    private void send(ByteBuf bytes) {
        if (discarding || !channel.isActive()) {
            drop(bytes);
            return;
        }
        int sizeBytes = bytes.readableBytes();
        int chargeBytes = bytes.capacity();
        handedBytes += sizeBytes;
        context.write(webSocket ? webSocketFrame(bytes) : bytes).addListener(written -> {
            handedBytes -= sizeBytes;
            memory.addUnsent(-chargeBytes);
            if (!written.isSuccess()) {
                fail(written.cause());
                return;
            }
            memory.moved(sizeBytes);
            if (waiting != null) {
                scheduleFlush();
            }
            listener.wrote(sizeBytes);
        });
    }

    private void drop(ByteBuf bytes) {
        memory.addUnsent(-bytes.capacity());
        bytes.release();
    }

    private void fail(Throwable cause) {
        if (!discarding) {
            discard();
            listener.writeFailed(cause);
        }
    }

    /** Drops what Netty has not been given, and all that comes later. */
    void discard() {
        closed = true;
        discarding = true;
        ArrayDeque<Piece> pieces = waiting;
        waiting = null;
        waitingBytes = 0;
        if (pieces != null) {
            for (Piece piece : pieces) {
                if (piece.charge() != null) {
                    piece.charge().release();
                } else {
                    drop(piece.bytes());
                }
            }
        }
        endIfFinished();
    }

    /**
     * Sends what is waiting and then the final message, and discards whatever comes later. It fails if any of that is
     * lost.
     */
    Future<Void> finish(Object finalMessage) {
        handOver();
        closed = true;
        Promise<Void> sent = Promise.promise();
        afterLastPiece = () -> {
            if (discarding) {
                ReferenceCountUtil.release(finalMessage);
                sent.fail("the output was cut short");
            } else {
                context.writeAndFlush(finalMessage).addListener(written -> sent.complete(null, written.cause()));
            }
        };
        run();
        return sent.future();
    }

    private void endIfFinished() {
        Runnable end = afterLastPiece;
        if (end != null && waiting == null) {
            afterLastPiece = null;
            end.run();
        }
    }

    private WebSocketFrame webSocketFrame(ByteBuf bytes) {
        return usesTextFrames && ByteBufUtil.isText(bytes, UTF_8)
                ? new TextWebSocketFrame(bytes)
                : new BinaryWebSocketFrame(bytes);
    }
}
