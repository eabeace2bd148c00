package io.crossdock.core.engine.retained;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** The journal records of retained messages, which have the types 32 and 33. */
public sealed interface RetainedChange extends JournalRecord {
    static RetainedChange read(ByteBuf in) {
        return in.readByte() == 32
                ? new Retained(Binary.readText(in), Binary.readNumber(in), null)
                : new Cleared(Binary.readText(in), Binary.readNumber(in));
    }

    /** Recovery leaves the message unread, and so null. */
    record Retained(
            String topic, long expiresAtMillis, @Nullable Message message) implements RetainedChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(32), topic);
            Binary.writeNumber(out, expiresAtMillis);
            MessageCodec.write(out, requireNonNull(message));
        }
    }

    /** Clears a topic's message, unless that was stored after {@code upToPosition}. */
    record Cleared(String topic, long upToPosition) implements RetainedChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(33), topic);
            Binary.writeNumber(out, upToPosition);
        }
    }
}
