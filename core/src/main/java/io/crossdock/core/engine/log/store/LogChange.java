package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.SharingBuffer;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** The journal records of logs, which have the types 16 to 31, 90 and 91. */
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
            case 19 -> new Begun(PartitionId.read(in), in.readLong(), in.readShort(), in.readLong());
            case 20 -> new ProducersExpired(PartitionId.read(in), in.readLong());
            case 21 -> new Rewritten(PartitionId.read(in), Segment.read(in));
            case 22 -> new Cleaned(PartitionId.read(in), in.readLong(), in.readLong(), in.readBoolean(), in.readLong());
            case 23 -> new Drafted(Binary.readText(in), Binary.readNumber(in), Unpooled.copiedBuffer(in));
            case 90 -> new Uploaded(PartitionId.read(in), Binary.readText(in), Segment.read(in));
            case 91 -> new Evicted(PartitionId.read(in), Binary.readNumber(in));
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
        public int messages() {
            return new RecordBatch(batch).has(RecordBatch.CONTROL) ? 0 : batch.getInt(RecordBatch.RECORD_COUNT);
        }

        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(16));
            Binary.writeNumber(out, nowMillis);
            Binary.writeNumber(out, segmentBytes);
            Binary.writeNumber(out, segmentMillis);
            SharingBuffer.append(out, batch.slice(0, batch.writerIndex()));
        }
    }

    /** Records before this offset are gone. */
    record Trimmed(PartitionId partition, long startOffset) implements Deleting {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(17));
            Binary.writeNumber(out, startOffset);
        }
    }

    /** From now on the partition takes this producer's transactional batches, until a marker is appended. */
    record Begun(PartitionId partition, long producerId, short epoch, long nowMillis) implements LogChange {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(19));
            out.writeLong(producerId).writeShort(epoch).writeLong(nowMillis);
        }
    }

    /** The producers that have been idle since then are forgotten, unless they are in a transaction. */
    record ProducersExpired(PartitionId partition, long idleSinceMillis) implements LogChange {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(20));
            out.writeLong(idleSinceMillis);
        }
    }

    /** Part of a compacted file, for the replicas that did not write it. A draft under another name was abandoned. */
    record Drafted(String fileName, long position, ByteBuf bytes) implements LogChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(23), fileName);
            Binary.writeNumber(out, position);
            out.writeBytes(bytes, 0, bytes.writerIndex());
        }

        @Override
        public boolean deletesFiles() {
            return position == 0;
        }
    }

    /** A file that was synced or drafted takes the place of the segments that it spans. */
    record Rewritten(PartitionId partition, Segment segment) implements Deleting {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(21));
            segment.write(out);
        }
    }

    /** A pass of compaction reached {@code cleanOffset}, and removed the tombstones before {@code horizon}. */
    record Cleaned(PartitionId partition, long cleanOffset, long horizon, boolean metTombstones, long nowMillis)
            implements LogChange {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(22));
            out.writeLong(cleanOffset)
                    .writeLong(horizon)
                    .writeBoolean(metTombstones)
                    .writeLong(nowMillis);
        }
    }

    /** The object store has a copy of this local file. */
    record Uploaded(PartitionId partition, String fileName, Segment object) implements LogChange {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(90));
            Binary.writeText(out, fileName);
            object.write(out);
        }
    }

    /** The segments before this offset are now only in the object store. */
    record Evicted(PartitionId partition, long offset) implements Deleting {
        @Override
        public void write(ByteBuf out) {
            partition.write(out.writeByte(91));
            Binary.writeNumber(out, offset);
        }
    }

    /** The log was deleted. */
    record Dropped(long logId) implements Deleting {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(18), logId);
        }
    }

    /** Applying it deletes segments. */
    sealed interface Deleting extends LogChange {
        @Override
        default boolean deletesFiles() {
            return true;
        }
    }
}
