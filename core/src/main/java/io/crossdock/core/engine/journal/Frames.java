package io.crossdock.core.engine.journal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * On disk each batch is a frame, aligned to 8 bytes: its own position (8 bytes), the position up to which the journal
 * was synced when it was written (8), the batch's length (4), a salted CRC-32C of all that and the batch (4), the batch.
 * The position tells a frame from what an earlier use of the file left behind.
 */
record Frames(long salt) {
    static final int HEADER_BYTES = 24;
    static final int ALIGNMENT = 8;

    record Frame(long syncedPosition, ByteBuf batch) {}

    static int sizeBytes(int batchBytes) {
        return (HEADER_BYTES + batchBytes + ALIGNMENT - 1) & -ALIGNMENT;
    }

    /** A small batch is copied into the scratch buffer, so that its frame is one write. */
    ByteBuf frame(ByteBuf scratch, long position, long syncedPosition, ByteBuf batch, boolean copy) {
        int length = batch.readableBytes();
        int paddingBytes = sizeBytes(length) - HEADER_BYTES - length;
        scratch.clear()
                .writeLong(position)
                .writeLong(syncedPosition)
                .writeInt(length)
                .writeInt(0);
        ByteBuf out = copy
                ? scratch.writeBytes(batch, batch.readerIndex(), length).writeZero(paddingBytes)
                : Unpooled.wrappedBuffer(
                        scratch.slice(), batch.slice(), Unpooled.wrappedBuffer(new byte[paddingBytes]));
        return out.setInt(HEADER_BYTES - 4, checksum(out, 0, length));
    }

    /** Whether a frame was at least begun here. */
    static boolean isBegun(ByteBuf file, int index, long position) {
        return index + Long.BYTES <= file.writerIndex() && file.getLong(index) == position;
    }

    /**
     * The frame at an index, or null unless it is whole. That includes its padding, which a checkpoint's position
     * covers.
     */
    @Nullable
    Frame read(ByteBuf file, int index, long position) {
        if (index + HEADER_BYTES > file.writerIndex() || !isBegun(file, index, position)) {
            return null;
        }
        int length = file.getInt(index + 16);
        if (length < 0
                || length > ((file.writerIndex() - index - HEADER_BYTES) & -ALIGNMENT)
                || file.getInt(index + HEADER_BYTES - 4) != checksum(file, index, length)) {
            return null;
        }
        return new Frame(file.getLong(index + 8), file.slice(index + HEADER_BYTES, length));
    }

    private int checksum(ByteBuf file, int index, int length) {
        CRC32C crc = new CRC32C();
        crc.update(ByteBuffer.allocate(Long.BYTES).putLong(0, salt));
        crc.update(file.nioBuffer(index, HEADER_BYTES - 4));
        for (ByteBuffer part : file.nioBuffers(index + HEADER_BYTES, length)) {
            crc.update(part);
        }
        return (int) crc.getValue();
    }
}
