package io.crossdock.core.engine.journal;

import io.netty.buffer.ByteBuf;

/**
 * Names a batch that a cluster committed. It is the first record of the batch in each replica's journal, and has the type 0.
 *
 * @param index of the entry of the replicated log that completed it
 * @param sequence its number among those that the term's leader proposed
 */
public record Stamp(long term, long index, long sequence) implements JournalRecord {
    public static final Stamp NONE = new Stamp(0, -1, 0);

    /** The size of a stamp as a record, with its header. */
    public static final int SIZE_BYTES = Records.HEADER_BYTES + 1 + 3 * Long.BYTES;

    static boolean isNext(ByteBuf payload) {
        return payload.getByte(payload.readerIndex()) == 0;
    }

    static Stamp read(ByteBuf in) {
        return new Stamp(in.skipBytes(1).readLong(), in.readLong(), in.readLong());
    }

    @Override
    public void write(ByteBuf out) {
        out.writeByte(0).writeLong(term).writeLong(index).writeLong(sequence);
    }
}
