package io.crossdock.core.net;

import io.crossdock.core.loop.TurnLoop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundInvoker;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A connection's output, gathered into few buffers and flushed once a turn. An idle connection holds no buffer. */
final class Output implements Runnable {
    private static final int FIRST_BUFFER_BYTES = 512;
    private static final int FULL_BUFFER_BYTES = 64 << 10;
    private static final int COPY_LIMIT_BYTES = 16 << 10;
    private static final int UNWRITABLE_BYTES = 512 << 10;

    private final TurnLoop loop;
    private final ChannelOutboundInvoker context;
    private final Channel channel;
    private final boolean webSocket;
    private final Runnable flushed;
    private final LongAdder sentBytes;
    private @Nullable ByteBuf buffer;
    private int lastSizeBytes;
    private long handedBytes;
    private boolean flushScheduled;
    private boolean closed;

    /** Runs {@code flushed} when output has reached the socket. */
    Output(
            TurnLoop loop,
            Channel channel,
            @Nullable ChannelHandlerContext vertx,
            Runnable flushed,
            LongAdder sentBytes) {
        this.sentBytes = sentBytes;
        this.loop = loop;
        this.context = vertx != null ? vertx : channel;
        this.channel = channel;
        this.webSocket = vertx != null;
        this.flushed = flushed;
    }

    ByteBuf buffer() {
        ByteBuf current = buffer;
        if (current != null && current.writerIndex() < FULL_BUFFER_BYTES) {
            return current;
        }
        handOver();
        // Sized by the last one, with room for the frame that passes the limit.
        current = channel.alloc()
                .ioBuffer(Math.max(FIRST_BUFFER_BYTES, Math.min(lastSizeBytes, FULL_BUFFER_BYTES) * 5 / 4));
        buffer = current;
        scheduleFlush();
        return current;
    }

    void write(byte[] bytes, int offset, int length) {
        if (length < COPY_LIMIT_BYTES) {
            buffer().writeBytes(bytes, offset, length);
        } else {
            handOver();
            send(Unpooled.wrappedBuffer(bytes, offset, length));
            scheduleFlush();
        }
    }

    long unsentBytes() {
        return handedBytes + (buffer == null ? 0 : buffer.writerIndex());
    }

    boolean isWritable() {
        return unsentBytes() < UNWRITABLE_BYTES;
    }

    boolean hasDrained() {
        return unsentBytes() < UNWRITABLE_BYTES / 2;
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
        handOver();
        context.flush();
    }

    private void handOver() {
        ByteBuf full = buffer;
        if (full != null) {
            buffer = null;
            lastSizeBytes = full.writerIndex();
            send(full);
        }
    }

    private void send(ByteBuf bytes) {
        int sizeBytes = bytes.readableBytes();
        if (closed || sizeBytes == 0 || !channel.isActive()) {
            bytes.release();
            return;
        }
        handedBytes += sizeBytes;
        sentBytes.add(sizeBytes);
        context.write(webSocket ? new BinaryWebSocketFrame(bytes) : bytes).addListener(written -> {
            handedBytes -= sizeBytes;
            flushed.run();
        });
    }

    /** Sends what is waiting and then the last word, and discards whatever comes later. */
    ChannelFuture finish(Object lastWord) {
        handOver();
        closed = true;
        return context.writeAndFlush(lastWord);
    }
}
