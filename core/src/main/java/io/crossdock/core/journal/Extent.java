package io.crossdock.core.journal;

import io.crossdock.core.codec.Binary;
import io.netty.buffer.ByteBuf;

/** Where a record is, header included. */
public record Extent(long position, int sizeBytes) {
    public void write(ByteBuf out) {
        Binary.writeNumber(out, position);
        Binary.writeNumber(out, sizeBytes);
    }

    public static Extent read(ByteBuf in) {
        return new Extent(Binary.readNumber(in), Binary.readInt(in));
    }
}
