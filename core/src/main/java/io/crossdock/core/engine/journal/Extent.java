package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;

/**
 * Where a record is, header included.
 *
 * @param fanOutBytes the part of a message's record that lists its further queues
 */
public record Extent(long position, int sizeBytes, int fanOutBytes) {
    public Extent(long position, int sizeBytes) {
        this(position, sizeBytes, 0);
    }

    /** What a queue is charged for the message, which does not depend on how many others have it. */
    public int chargedBytes() {
        return sizeBytes - fanOutBytes;
    }

    /** Both sizes as one number, which is short when there is no fan-out. */
    public long packedSizes() {
        return (long) fanOutBytes << Integer.SIZE | sizeBytes;
    }

    public static Extent unpack(long position, long packedSizes) {
        return new Extent(position, (int) packedSizes, (int) (packedSizes >>> Integer.SIZE));
    }

    public void write(ByteBuf out) {
        Binary.writeNumber(out, position);
        Binary.writeNumber(out, packedSizes());
    }

    public static Extent read(ByteBuf in) {
        return unpack(Binary.readNumber(in), Binary.readNumber(in));
    }
}
