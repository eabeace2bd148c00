package io.crossdock.core.log;

import io.crossdock.core.codec.Binary;
import io.netty.buffer.ByteBuf;

/** A view of one batch in Kafka's format, version 2, from index zero of its buffer. */
record RecordBatch(ByteBuf bytes) {
    static final int HEADER_BYTES = 61;

    // Where each field of the header starts.
    static final int LENGTH = 8;
    static final int LEADER_EPOCH = 12;
    static final int MAGIC = 16;
    static final int CRC = 17;
    static final int ATTRIBUTES = 21;
    static final int LAST_OFFSET_DELTA = 23;
    static final int BASE_TIMESTAMP = 27;
    static final int MAX_TIMESTAMP = 35;
    static final int PRODUCER_ID = 43;
    static final int PRODUCER_EPOCH = 51;
    static final int BASE_SEQUENCE = 53;
    static final int RECORD_COUNT = 57;

    long baseOffset() {
        return bytes.getLong(0);
    }

    long nextOffset() {
        return baseOffset() + bytes.getInt(LAST_OFFSET_DELTA) + 1;
    }

    int sizeBytes() {
        return LEADER_EPOCH + bytes.getInt(LENGTH);
    }

    long maxTimestampMillis() {
        return bytes.getLong(MAX_TIMESTAMP);
    }

    boolean isIntact() {
        return bytes.getInt(CRC) == Binary.checksum(bytes, ATTRIBUTES, sizeBytes() - ATTRIBUTES);
    }

    /** Takes a record's fields, and answers whether to go on. */
    @FunctionalInterface
    interface Visitor {
        boolean visit(long offset, long timestampMillis, ByteBuf fields);
    }

    /** Returns whether the visitor wants more. */
    boolean visit(Visitor visitor) {
        ByteBuf in = bytes.slice(HEADER_BYTES, sizeBytes() - HEADER_BYTES);
        while (in.isReadable()) {
            ByteBuf record =
                    in.readSlice(Math.toIntExact(Binary.readSigned(in))).skipBytes(1);
            long timestampMillis = bytes.getLong(BASE_TIMESTAMP) + Binary.readSigned(record);
            if (!visitor.visit(baseOffset() + Binary.readSigned(record), timestampMillis, record)) {
                return false;
            }
        }
        return true;
    }
}
