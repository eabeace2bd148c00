package io.crossdock.core.log;

import io.crossdock.core.codec.Binary;
import io.netty.buffer.ByteBuf;

/** One partition of one log. */
public record PartitionId(long logId, int index) {
    void write(ByteBuf out) {
        Binary.writeNumber(out, logId);
        Binary.writeNumber(out, index);
    }

    static PartitionId read(ByteBuf in) {
        return new PartitionId(Binary.readNumber(in), Binary.readInt(in));
    }

    String fileName(long baseOffset) {
        return logId + "-" + index + "-" + baseOffset + ".log";
    }
}
