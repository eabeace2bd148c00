package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;

/** One partition of one log. */
public record PartitionId(long logId, int index) {
    public void write(ByteBuf out) {
        Binary.writeNumber(out, logId);
        Binary.writeNumber(out, index);
    }

    public static PartitionId read(ByteBuf in) {
        return new PartitionId(Binary.readNumber(in), Binary.readInt(in));
    }

    /** For a segment that compaction wrote. */
    public String fileName(long baseOffset, long generation) {
        return logId + "-" + index + "-" + baseOffset + "-" + generation + ".log";
    }

    String fileName(long baseOffset) {
        return logId + "-" + index + "-" + baseOffset + ".log";
    }
}
