package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;

/** Within a batch each record is: length of the payload (4 bytes), its CRC-32C (4), the payload. */
final class Records {
    static final int HEADER_BYTES = 8;

    private Records() {}

    static void write(ByteBuf out, JournalRecord record) {
        int start = out.writerIndex();
        record.write(out.writeLong(0));
        int length = out.writerIndex() - start - HEADER_BYTES;
        out.setInt(start, length).setInt(start + 4, Binary.checksum(out, start + HEADER_BYTES, length));
    }

    static ByteBuf nextPayload(ByteBuf batch) {
        int length = batch.readInt();
        return batch.skipBytes(4).readSlice(length);
    }

    static boolean isIntact(ByteBuf record) {
        int start = record.readerIndex();
        int length = record.readableBytes() - HEADER_BYTES;
        return record.getInt(start) == length
                && record.getInt(start + 4) == Binary.checksum(record, start + HEADER_BYTES, length);
    }
}
