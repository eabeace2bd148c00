package io.crossdock.core.engine.log.batch;

import io.crossdock.api.log.Codecs;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;

/** A view of one batch in Kafka's format, version 2, from index zero of a buffer that is backed by an array. */
public record RecordBatch(ByteBuf bytes) {
    public static final int HEADER_BYTES = 61;
    public static final int NO_EPOCH = -1;

    // Where each field of the header starts.
    public static final int LENGTH = 8;
    public static final int LEADER_EPOCH = 12;
    public static final int MAGIC = 16;
    static final int CRC = 17;
    public static final int ATTRIBUTES = 21;
    public static final int LAST_OFFSET_DELTA = 23;
    static final int BASE_TIMESTAMP = 27;
    public static final int MAX_TIMESTAMP = 35;
    public static final int PRODUCER_ID = 43;
    public static final int PRODUCER_EPOCH = 51;
    public static final int BASE_SEQUENCE = 53;
    public static final int RECORD_COUNT = 57;

    // The bits of its attributes.
    public static final int CODEC = 0x07;
    public static final int APPEND_TIME = 0x08;
    public static final int TRANSACTIONAL = 0x10;
    public static final int CONTROL = 0x20;

    /** A control record's length, attributes, two deltas, key length and key version come before its type. */
    private static final int CONTROL_TYPE = HEADER_BYTES + 7;

    private static final int PADDED_NUMBER_BYTES = 5;

    /** A header, and a record with two padded lengths, four single bytes, a key of four and a count of headers. */
    public static final int MIN_FILLER_BYTES = HEADER_BYTES + 2 * PADDED_NUMBER_BYTES + 9;

    /** Completes the header of a batch that the broker has written itself, up to the buffer's writer index. */
    public static RecordBatch withoutProducer(ByteBuf bytes, int records, int lastOffsetDelta) {
        bytes.setInt(LENGTH, bytes.writerIndex() - LEADER_EPOCH)
                .setInt(LEADER_EPOCH, NO_EPOCH)
                .setByte(MAGIC, 2)
                .setInt(LAST_OFFSET_DELTA, lastOffsetDelta)
                .setLong(PRODUCER_ID, -1)
                .setShort(PRODUCER_EPOCH, -1)
                .setInt(BASE_SEQUENCE, -1)
                .setInt(RECORD_COUNT, records);
        return new RecordBatch(bytes).sealed();
    }

    /** The control batch that ends a transaction. */
    public static RecordBatch marker(long producerId, short epoch, boolean commit, long nowMillis) {
        BatchBuilder builder = new BatchBuilder();
        // A key of version and type, a value of version and coordinator's epoch, and no headers.
        builder.add(new byte[] {8, 0, 0, 0, (byte) (commit ? 1 : 0), 12, 0, 0, 0, 0, 0, 0, 0}, nowMillis, false);
        RecordBatch batch = builder.build();
        batch.bytes
                .setShort(ATTRIBUTES, TRANSACTIONAL | CONTROL)
                .setLong(PRODUCER_ID, producerId)
                .setShort(PRODUCER_EPOCH, epoch);
        return batch.sealed();
    }

    public long baseOffset() {
        return bytes.getLong(0);
    }

    public long nextOffset() {
        return baseOffset() + bytes.getInt(LAST_OFFSET_DELTA) + 1;
    }

    public int sizeBytes() {
        return LEADER_EPOCH + bytes.getInt(LENGTH);
    }

    /** A marker has none, so that no search by time ends at it. */
    public long maxTimestampMillis() {
        return has(CONTROL) ? -1 : bytes.getLong(MAX_TIMESTAMP);
    }

    public int attributes() {
        return bytes.getShort(ATTRIBUTES);
    }

    public boolean has(int attribute) {
        return (attributes() & attribute) != 0;
    }

    /** Negative if its producer is not idempotent. */
    public long producerId() {
        return bytes.getLong(PRODUCER_ID);
    }

    public short epoch() {
        return bytes.getShort(PRODUCER_EPOCH);
    }

    public int firstSequence() {
        return bytes.getInt(BASE_SEQUENCE);
    }

    /** Sequences wrap to zero after the largest int. */
    public int nextSequence() {
        return (firstSequence() + bytes.getInt(LAST_OFFSET_DELTA) + 1) & Integer.MAX_VALUE;
    }

    public boolean isAbortMarker() {
        return has(CONTROL) && bytes.getShort(CONTROL_TYPE) == 0;
    }

    /**
     * Whether a stored batch can come where this offset is expected. Kafka's checksum leaves out the version and the
     * offset. So a batch must start where the last one ended, or else hold a checksum of its offset in the field of the
     * leader epoch, which is otherwise -1.
     */
    public boolean follows(long dueOffset) {
        int epoch = bytes.getInt(LEADER_EPOCH);
        return bytes.getByte(MAGIC) == 2
                && (epoch == NO_EPOCH
                        ? baseOffset() == dueOffset
                        : epoch == offsetChecksum() && baseOffset() >= dueOffset);
    }

    /** Call it for a batch that follows a gap in its file; see {@link #follows}. */
    public void checksumOffset() {
        bytes.setInt(LEADER_EPOCH, offsetChecksum());
    }

    private int offsetChecksum() {
        return Binary.checksum(bytes, 0, Long.BYTES) & Integer.MAX_VALUE;
    }

    public boolean isIntact() {
        return bytes.getInt(CRC) == checksum();
    }

    /** Sets the checksum, after a change to what it covers. */
    public RecordBatch sealed() {
        bytes.setInt(CRC, checksum());
        return this;
    }

    private int checksum() {
        return Binary.checksum(bytes, ATTRIBUTES, sizeBytes() - ATTRIBUTES);
    }

    public ByteBuffer buffer() {
        return ByteBuffer.wrap(bytes.array(), bytes.arrayOffset(), sizeBytes());
    }

    public RecordWalk records(Codecs codecs, int maxInflatedBytes) {
        ByteBuffer body = buffer().position(bytes.arrayOffset() + HEADER_BYTES);
        return new RecordWalk(
                this,
                has(CODEC)
                        ? ByteBuffer.wrap(codecs.inflate(attributes() & CODEC, body.slice(), maxInflatedBytes))
                        : body);
    }

    /** Ignores the limit on inflating: a stored batch passed it once, and must stay readable if it is lowered. */
    public RecordWalk storedRecords(Codecs codecs) {
        return records(codecs, 1 << 30);
    }

    /** A control batch that takes up these offsets, and that every reader skips. */
    public static RecordBatch filler(int sizeBytes, long fromOffset, long toOffset) {
        ByteBuf bytes = Unpooled.wrappedBuffer(new byte[sizeBytes])
                .setLong(0, fromOffset)
                .setShort(ATTRIBUTES, CONTROL);
        int records = sizeBytes >= MIN_FILLER_BYTES ? 1 : 0;
        if (records > 0) {
            bytes.writerIndex(HEADER_BYTES);
            writePadded(bytes, sizeBytes - HEADER_BYTES - PADDED_NUMBER_BYTES);
            // Its key is version 0 of a type that no client knows.
            bytes.writeZero(3).writeByte(8).writeShort(0).writeShort(Short.MAX_VALUE);
            writePadded(bytes, sizeBytes - MIN_FILLER_BYTES);
        }
        return withoutProducer(bytes.writerIndex(sizeBytes), records, (int) (toOffset - fromOffset - 1));
    }

    /** A zigzag number of a fixed size, so that the batch can have any length. */
    private static void writePadded(ByteBuf out, int value) {
        for (int i = 0; i < PADDED_NUMBER_BYTES; i++) {
            out.writeByte((int) (((2L * value) >>> (7 * i)) & 0x7f) | (i < PADDED_NUMBER_BYTES - 1 ? 0x80 : 0));
        }
    }
}
