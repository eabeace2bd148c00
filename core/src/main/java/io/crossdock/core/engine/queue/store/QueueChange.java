package io.crossdock.core.engine.queue.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.Journal;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The journal records of queues, which have the types 1 to 15. */
public sealed interface QueueChange extends JournalRecord {
    int LAST_TYPE = 15;

    static QueueChange read(ByteBuf in) {
        byte type = in.readByte();
        return switch (type) {
            case 1 -> Enqueued.read(0, in);
            case 2 -> new Removed(Binary.readNumber(in), Binary.readNumber(in), Extent.read(in));
            case 3 -> new Returned(Binary.readNumber(in), Binary.readNumber(in), Attempts.read(in));
            case 4 -> new PageStored(Binary.readNumber(in), Binary.readNumber(in), null);
            case 5 -> new UseChanged(Binary.readNumber(in), in.readBoolean(), in.readBoolean());
            case 6 -> new Dropped(Binary.readNumber(in));
            case 7 -> Enqueued.read(Binary.readInt(in), in);
            case 8 -> new Body(null);
            case 9 -> new Listed(Enqueued.read(0, in));
            case 10 -> Spread.read(in);
            case 11 -> new Imported(Binary.readList(in, () -> Copy.read(in)));
            case 12 -> new Arrived(Binary.readNumber(in), Binary.readBytes(in));
            case 13 -> new Counted(Binary.readNumber(in), Counts.read(in));
            default -> throw new IllegalArgumentException("unknown queue record " + type);
        };
    }

    /** How one queue stores a message. */
    record Target(
            long queueId,
            int lane,
            long expiresAtMillis,
            long deliverAtMillis,
            long keyHash,
            @Nullable String lastValueKey,
            @Nullable String duplicateId,
            long duplicateUntilMillis) {

        void write(ByteBuf out) {
            Binary.writeNumber(out, queueId);
            out.writeByte(lane);
            Binary.writeNumber(out, expiresAtMillis);
            Binary.writeNumber(out, deliverAtMillis);
            Binary.writeNumber(out, keyHash);
            Binary.writeText(out, lastValueKey);
            Binary.writeText(out, duplicateId);
            Binary.writeNumber(out, duplicateUntilMillis);
        }

        /** The bytes that {@link #write} takes. */
        int sizeBytes() {
            return Binary.sizeOf(queueId)
                    + 1
                    + Binary.sizeOf(expiresAtMillis)
                    + Binary.sizeOf(deliverAtMillis)
                    + Binary.sizeOf(keyHash)
                    + Binary.sizeOf(lastValueKey)
                    + Binary.sizeOf(duplicateId)
                    + Binary.sizeOf(duplicateUntilMillis);
        }

        static Target read(ByteBuf in) {
            return new Target(
                    Binary.readNumber(in),
                    in.readUnsignedByte(),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readOptionalText(in),
                    Binary.readOptionalText(in),
                    Binary.readNumber(in));
        }
    }

    /**
     * One message for all its queues on the shard. Recovery leaves the message unread, and so null.
     *
     * @param fanOutBytes the size of all targets but the first, for which no queue is charged
     */
    record Enqueued(
            long nowMillis,
            List<Target> targets,
            int fanOutBytes,
            @Nullable Message message) implements QueueChange {
        @Override
        public int messages() {
            return 1;
        }

        public static Enqueued of(long nowMillis, List<Target> targets, Message message) {
            int fanOutBytes = 0;
            for (int i = 1; i < targets.size(); i++) {
                fanOutBytes += targets.get(i).sizeBytes();
            }
            return new Enqueued(nowMillis, targets, fanOutBytes, message);
        }

        static Enqueued read(int fanOutBytes, ByteBuf in) {
            return new Enqueued(Binary.readNumber(in), Binary.readList(in, () -> Target.read(in)), fanOutBytes, null);
        }

        @Override
        public void write(ByteBuf out) {
            if (fanOutBytes == 0) {
                out.writeByte(1);
            } else {
                Binary.writeNumber(out.writeByte(7), fanOutBytes);
            }
            Binary.writeNumber(out, nowMillis);
            Binary.writeAll(out, targets, target -> target.write(out));
            MessageCodec.write(out, requireNonNull(message));
        }
    }

    /**
     * A message for many queues, which the {@link Listed} and {@link Spread} records after it name. They stand apart so
     * that reading the message for one queue does not read the ids of all the others. Recovery leaves it unread, and so null.
     */
    record Body(@Nullable Message message) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            MessageCodec.write(out.writeByte(8), requireNonNull(message));
        }
    }

    /** Adds the last {@link Body} to queues that have leaders. */
    record Listed(Enqueued enqueued) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(9), enqueued.nowMillis());
            Binary.writeAll(out, enqueued.targets(), target -> target.write(out));
        }
    }

    /**
     * Adds the last {@link Body} to idle resident queues that all store it alike.
     *
     * @param maxMessages with more than this, or than {@code maxBytes}, a queue needs a leader to enforce its limits
     * @param queueIds in ascending order
     */
    record Spread(
            long nowMillis,
            int lane,
            boolean atMostOnce,
            long expiresAtMillis,
            long maxMessages,
            long maxBytes,
            long[] queueIds)
            implements QueueChange {
        static Spread read(ByteBuf in) {
            return new Spread(
                    Binary.readNumber(in),
                    in.readUnsignedByte(),
                    in.readBoolean(),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    readIds(in));
        }

        private static long[] readIds(ByteBuf in) {
            long[] ids = new long[Objects.checkIndex(Binary.readInt(in), in.readableBytes() + 1)];
            for (int i = 0; i < ids.length; i++) {
                ids[i] = (i == 0 ? 0 : ids[i - 1]) + Binary.readNumber(in);
            }
            return ids;
        }

        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(10), nowMillis);
            Binary.writeNumber(out.writeByte(lane).writeBoolean(atMostOnce), expiresAtMillis);
            Binary.writeNumber(out, maxMessages);
            Binary.writeNumber(out, maxBytes);
            Binary.writeNumber(out, queueIds.length);
            for (int i = 0; i < queueIds.length; i++) {
                Binary.writeNumber(out, queueIds[i] - (i == 0 ? 0 : queueIds[i - 1]));
            }
        }
    }

    /** A message of a queue that is coming from another shard, with the id that it has there. */
    record Copy(
            long queueId,
            long id,
            long expiresAtMillis,
            long deliverAtMillis,
            long keyHash,
            @Nullable String lastValueKey) {
        static Copy read(ByteBuf in) {
            return new Copy(
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readOptionalText(in));
        }
    }

    /** Adds the last {@link Body} to queues that are coming from another shard. A copy that is here already is passed over. */
    record Imported(List<Copy> copies) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeAll(out.writeByte(11), copies, copy -> {
                LongStream.of(copy.queueId, copy.id, copy.expiresAtMillis, copy.deliverAtMillis, copy.keyHash)
                        .forEach(number -> Binary.writeNumber(out, number));
                Binary.writeText(out, copy.lastValueKey);
            });
        }
    }

    /** The rest of a queue that has come from another shard, as {@link QueueState#exportRest} gives it. */
    record Arrived(long queueId, byte[] rest) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(12), queueId);
            Binary.writeBytes(out, rest);
        }
    }

    /** Repeats where the message is, so that applying it needs no stored page. */
    record Removed(long queueId, long id, Extent record) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(2), queueId);
            Binary.writeNumber(out, id);
            record.write(out);
        }
    }

    /** What is remembered of a message that came back from a consumer. */
    record Attempts(int failures, long retryAtMillis) {
        void write(ByteBuf out) {
            Binary.writeNumber(out, failures);
            Binary.writeNumber(out, retryAtMillis);
        }

        static Attempts read(ByteBuf in) {
            return new Attempts(Binary.readInt(in), Binary.readNumber(in));
        }
    }

    /** A delivery ended without the message being accepted. */
    record Returned(long queueId, long id, Attempts attempts) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(3), queueId);
            Binary.writeNumber(out, id);
            attempts.write(out);
        }
    }

    /** A full page of the index. Recovery leaves the columns unread, and so null. */
    record PageStored(long queueId, long page, @Nullable Columns columns) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(4), queueId);
            Binary.writeNumber(out, page);
            requireNonNull(columns).write(out);
        }

        static Columns load(Journal journal, Extent record) throws IOException {
            ByteBuf payload = journal.read(List.of(record)).get(0).payload();
            QueueChange.read(payload);
            return Columns.read(payload);
        }
    }

    /**
     * Whether consumers may be holding messages. First deliveries are not recorded one by one, so after a crash in that
     * state every message counts as possibly seen.
     */
    record UseChanged(long queueId, boolean inUse, boolean allPossiblySeen) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(5), queueId);
            out.writeBoolean(inUse).writeBoolean(allPossiblySeen);
        }
    }

    /** The queue's totals, after a turn in which they have grown. */
    record Counted(long queueId, Counts counts) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(13), queueId);
            counts.write(out);
        }
    }

    /** The queue was deleted. */
    record Dropped(long queueId) implements QueueChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(6), queueId);
        }
    }
}
