package io.crossdock.core.engine.log.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Steps through the uncompressed records of a batch without copying them. Each is its length, an attribute byte, deltas
 * of time and offset, and then its fields: key, value and headers. Malformed input gets a refusal.
 */
public final class RecordWalk {
    /**
     * Marks a record that the log took from a topic. It is in the attribute byte, which Kafka's clients ignore, since a
     * header would be copied to other logs by stream processors.
     */
    static final int CAPTURED = 0x40;

    private final byte[] bytes;
    private final int limit;
    private final long baseOffset;
    private final long baseTimestampMillis;
    private final boolean appendTime;
    private int position;
    private int start;
    private int end;
    private int fieldsStart;
    private int keyStart;
    private int keyLength;
    private boolean hasValue;
    private boolean captured;
    private long offsetDelta;
    private long timestampDelta;

    RecordWalk(RecordBatch batch, ByteBuffer records) {
        bytes = records.array();
        position = records.arrayOffset() + records.position();
        limit = records.arrayOffset() + records.limit();
        baseOffset = batch.baseOffset();
        appendTime = batch.has(RecordBatch.APPEND_TIME);
        baseTimestampMillis =
                batch.bytes().getLong(appendTime ? RecordBatch.MAX_TIMESTAMP : RecordBatch.BASE_TIMESTAMP);
    }

    /** Moves to the next record, if there is one. */
    public boolean next() {
        if (position == limit) {
            return false;
        }
        start = position;
        end = limit;
        int length = length(1);
        end = position + length;
        captured = (bytes[position++] & CAPTURED) != 0;
        timestampDelta = number();
        offsetDelta = number();
        fieldsStart = position;
        keyLength = length(-1);
        keyStart = position;
        position += Math.max(0, keyLength);
        hasValue = skipField(-1);
        for (int headers = length(0); headers > 0; headers--) {
            skipField(0);
            skipField(-1);
        }
        if (position != end) {
            throw malformed();
        }
        return true;
    }

    public long offset() {
        return baseOffset + offsetDelta;
    }

    public long timestampMillis() {
        return appendTime ? baseTimestampMillis : baseTimestampMillis + timestampDelta;
    }

    public boolean isCaptured() {
        return captured;
    }

    public boolean hasKey() {
        return keyLength >= 0;
    }

    public boolean hasValue() {
        return hasValue;
    }

    public ByteBuffer key() {
        return ByteBuffer.wrap(bytes, keyStart, keyLength);
    }

    public ByteBuf fields() {
        return Unpooled.wrappedBuffer(bytes, fieldsStart, end - fieldsStart);
    }

    /** The value of the last header with this name, as text of one byte to a character, or empty. */
    public String header(byte[] name) {
        String value = "";
        position = keyStart + Math.max(0, keyLength);
        skipField(-1);
        for (int headers = length(0); headers > 0; headers--) {
            int nameLength = length(0);
            boolean wanted = Arrays.equals(bytes, position, position + nameLength, name, 0, name.length);
            position += nameLength;
            int valueLength = Math.max(0, length(-1));
            value = wanted ? new String(bytes, position, valueLength, ISO_8859_1) : value;
            position += valueLength;
        }
        return value;
    }

    public void copyTo(ByteBuf out) {
        out.writeBytes(bytes, start, end - start);
    }

    private boolean skipField(int shortest) {
        int length = length(shortest);
        position += Math.max(0, length);
        return length >= 0;
    }

    /** Clients read at most five bytes of a length. */
    private int length(int shortest) {
        int from = position;
        long length = number();
        if (length < shortest || length > end - position || position - from > 5) {
            throw malformed();
        }
        return (int) length;
    }

    private long number() {
        long zigzag = 0;
        for (int shift = 0; shift < Long.SIZE && position < end; shift += 7) {
            byte next = bytes[position++];
            zigzag |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw malformed();
    }

    private static Refusal malformed() {
        return Refusal.invalid("a record's fields do not fit its length");
    }
}
