package io.crossdock.core.log;

import io.crossdock.core.codec.Binary;
import io.crossdock.core.journal.JournalRecord;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** The journal records of logs, which have the types 16 to 31. */
public sealed interface LogChange extends JournalRecord {
    int LAST_TYPE = 31;

    static LogChange read(ByteBuf in) {
        byte type = in.readByte();
        return switch (type) {
            case 16 ->
                new Appended(
                        PartitionId.read(in),
                        Binary.readNumber(in),
                        Binary.readNumber(in),
                        Binary.readNumber(in),
                        Unpooled.copiedBuffer(in));
            case 17 -> new Trimmed(PartitionId.read(in), Binary.readNumber(in));
            case 18 -> new Dropped(Binary.readNumber(in));
            default -> throw new IllegalArgumentException("unknown log record " + type);
        };
    }

    /**
     * A batch for a partition. Applying it gives it its base offset, which its checksum does not cover. It starts a new
     * segment if the last has reached the size or the age given here.
     */
    record Appended(PartitionId partition, long nowMillis, long segmentBytes, long segmentMillis, ByteBuf batch)
            implements LogChange {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(16));
            Binary.writeNumber(out, nowMillis);
            Binary.writeNumber(out, segmentBytes);
            Binary.writeNumber(out, segmentMillis);
            out.writeBytes(batch, 0, batch.writerIndex());
        }
    }

    /** Records before this offset are gone. It is always synced, since applying it deletes files. */
    record Trimmed(PartitionId partition, long startOffset) implements LogChange {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(17));
            Binary.writeNumber(out, startOffset);
        }
    }

    /** The log was deleted. */
    record Dropped(long logId) implements LogChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(18), logId);
        }
    }
}
