package io.crossdock.core.engine.retained;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** The journal records of retained messages. They have the types 32 and 33, or with a namespace's id 39 and 40. */
public sealed interface RetainedChange extends JournalRecord {
    long namespace();

    static RetainedChange read(ByteBuf in) {
        byte type = in.readByte();
        long namespace = type > 33 ? Binary.readNumber(in) : 0;
        return type == 32 || type == 39
                ? new Retained(namespace, Binary.readText(in), Binary.readNumber(in), null)
                : new Cleared(namespace, Binary.readText(in), Binary.readNumber(in));
    }

    private static ByteBuf begin(ByteBuf out, int plainType, int typeWithId, long namespace) {
        if (namespace == 0) {
            return out.writeByte(plainType);
        }
        Binary.writeNumber(out.writeByte(typeWithId), namespace);
        return out;
    }

    /** Recovery leaves the message unread, and so null. */
    record Retained(
            long namespace,
            String topic,
            long expiresAtMillis,
            @Nullable Message message) implements RetainedChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(begin(out, 32, 39, namespace), topic);
            Binary.writeNumber(out, expiresAtMillis);
            MessageCodec.write(out, requireNonNull(message));
        }
    }

    /** Clears a topic's message, unless that was stored after {@code upToPosition}. */
    record Cleared(long namespace, String topic, long upToPosition) implements RetainedChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(begin(out, 33, 40, namespace), topic);
            Binary.writeNumber(out, upToPosition);
        }
    }
}
