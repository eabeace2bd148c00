package io.crossdock.core.engine.shard;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.StateChange;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.replication.ClientSessions;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The journal records of retained messages, stored state, transactions and callers, which have the types from 32. */
public sealed interface ShardChange extends JournalRecord {
    static ShardChange read(ByteBuf in) {
        byte type = in.readByte();
        return switch (type) {
            case 32 -> new Retained(Binary.readText(in), Binary.readNumber(in), null);
            case 33 -> new RetainedCleared(Binary.readText(in), Binary.readNumber(in));
            case 34 -> new StateChanged(StateChanged.readChange(in));
            case 35 -> new Prepared(Binary.readText(in), Binary.readBytes(in));
            case 36 -> new Resolved(Binary.readText(in));
            case 37 -> new Called(Binary.readNumber(in), Binary.readList(in, () -> ClientSessions.Progress.read(in)));
            case 38 -> new Retired(LiveIncarnations.read(in));
            default -> throw new IllegalArgumentException("unknown shard record " + type);
        };
    }

    /** Recovery leaves the message unread, and so null. */
    record Retained(
            String topic, long expiresAtMillis, @Nullable Message message) implements ShardChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(32), topic);
            Binary.writeNumber(out, expiresAtMillis);
            MessageCodec.write(out, requireNonNull(message));
        }
    }

    /** Spares a message that was stored after {@code upToPosition}. */
    record RetainedCleared(String topic, long upToPosition) implements ShardChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(33), topic);
            Binary.writeNumber(out, upToPosition);
        }
    }

    record StateChanged(StateChange change) implements ShardChange {
        @Override
        public void write(ByteBuf out) {
            write(out.writeByte(34), change);
        }

        static void write(ByteBuf out, StateChange change) {
            Binary.writeText(out, change.group());
            Binary.writeText(out, change.key());
            Binary.writeBytes(out, change.value());
        }

        static StateChange readChange(ByteBuf in) {
            return new StateChange(Binary.readText(in), Binary.readOptionalText(in), Binary.readOptionalBytes(in));
        }
    }

    record Prepared(String transaction, byte[] ops) implements ShardChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(35), transaction);
            Binary.writeBytes(out, ops);
        }
    }

    /** If the transaction committed, its effects are in the same batch. */
    record Resolved(String transaction) implements ShardChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(36), transaction);
        }
    }

    /** Ends a batch in a cluster: whose commands it holds, and the definitions that it relies on. */
    record Called(long catalogVersion, List<ClientSessions.Progress> progress) implements ShardChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(37), catalogVersion);
            Binary.writeAll(out, progress, one -> one.write(out));
        }
    }

    /** No command of a retired incarnation comes after this. */
    record Retired(LiveIncarnations liveIncarnations) implements ShardChange {
        @Override
        public void write(ByteBuf out) {
            liveIncarnations.write(out.writeByte(38));
        }
    }
}
