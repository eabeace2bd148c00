package io.crossdock.core.engine.codec;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;

/**
 * A buffer that refers to large bodies instead of copying them, so that a message for many shards or nodes is held once.
 * Small writes to it are slower than to a plain buffer, so it is used only where a large body is expected.
 */
public final class SharingBuffer extends CompositeByteBuf {
    public static final int LARGE_BYTES = 256 << 10;
    private static final int STEP_BYTES = 16 << 10;

    /** Netty's own rule would follow each large body with up to 4 MiB of padding. */
    private static final AbstractByteBufAllocator SMALL_STEPS = new AbstractByteBufAllocator() {
        @Override
        public int calculateNewCapacity(int neededBytes, int maxBytes) {
            return (int) Math.min(maxBytes, (long) neededBytes + STEP_BYTES);
        }

        @Override
        protected ByteBuf newHeapBuffer(int sizeBytes, int maxBytes) {
            return Unpooled.buffer(sizeBytes, maxBytes);
        }

        @Override
        protected ByteBuf newDirectBuffer(int sizeBytes, int maxBytes) {
            return newHeapBuffer(sizeBytes, maxBytes);
        }

        @Override
        public boolean isDirectBufferPooled() {
            return false;
        }
    };

    private SharingBuffer() {
        super(SMALL_STEPS, false, Integer.MAX_VALUE);
    }

    /** Returns the buffer to go on with, which holds all that has been written to the given one. */
    public static ByteBuf after(ByteBuf written) {
        return written instanceof SharingBuffer ? written : new SharingBuffer().addComponent(true, written);
    }

    /** Writes bytes that will not change until the buffer has been used. */
    public static void append(ByteBuf out, ByteBuf bytes) {
        if (bytes.readableBytes() >= LARGE_BYTES && out instanceof SharingBuffer sharing) {
            sharing.capacity(sharing.writerIndex()).addComponent(true, bytes);
        } else {
            out.writeBytes(bytes, bytes.readerIndex(), bytes.readableBytes());
        }
    }
}
