package io.crossdock.core.engine.codec;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.TraceContext;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Whole messages. Reading needs the formats that the adapters declared. */
public final class MessageCodec {
    private static final int QOS_MASK = 3;
    private static final int DURABLE = 4;
    private static final int RETAIN = 8;
    private static final int REPLAYED = 16;
    private static final int NO_PRIORITY = 32;
    private static final int VIA = 64;
    private static final int CROSSING = 128;

    // These are in the byte of the forced kind, since the flags have no bit left.
    private static final int DEDUPLICATED = 128;
    private static final int ENDS_KEY = 32;
    private static final int TRACED = 8;

    private final Map<String, MessageFormat> formats = new HashMap<>();

    /** Stands in when the adapter that wrote a message is no longer installed. */
    private record Unknown(String name) implements MessageFormat {
        @Override
        public Content decode(byte[] original) {
            throw Refusal.unsupported("no installed adapter reads the format " + Text.quote(name));
        }
    }

    public MessageCodec(List<MessageFormat> known) {
        formats.put(RecordFields.FORMAT.name(), RecordFields.FORMAT);
        known.forEach(format -> formats.put(format.name(), format));
    }

    public static void write(ByteBuf out, Message message) {
        ContentCodec.writeAddress(out, message.address());
        MessageFormat format = message.format();
        Binary.writeText(out, format == null ? null : format.name());
        if (format == null) {
            ContentCodec.write(out, message.sentContent());
        } else {
            Binary.writeBytes(out, message.original(format));
        }
        TraceContext trace = message.trace();
        boolean crossing = format == null
                || trace != null
                || message.replyToken() != null
                || message.forcedKind() != null
                || message.deduplicated()
                || message.endsKey();
        out.writeByte((message.qos() & QOS_MASK)
                | (crossing ? CROSSING : 0)
                | (message.durable() ? DURABLE : 0)
                | (message.retain() ? RETAIN : 0)
                | (message.replayed() ? REPLAYED : 0)
                | (message.hasPriority() ? 0 : NO_PRIORITY)
                | (message.via() == null ? 0 : VIA));
        if (message.via() != null) {
            ContentCodec.writeAddress(out, message.via());
        }
        if (crossing) {
            Binary.writeText(out, format == null ? message.origin() : null);
            Binary.writeText(out, message.replyToken());
            int forced = message.forcedKind() == null ? 0 : message.forcedKind() == BodyKind.TEXT ? 'T' : 'B';
            out.writeByte(forced
                    | (message.deduplicated() ? DEDUPLICATED : 0)
                    | (message.endsKey() ? ENDS_KEY : 0)
                    | (trace != null ? TRACED : 0));
            if (trace != null) {
                out.writeLong(trace.traceHigh()).writeLong(trace.traceLow()).writeLong(trace.spanId());
                Binary.writeText(out, trace.state());
                Binary.writeNumber(out, trace.sinceMicros());
            }
        }
        out.writeByte(message.priority());
        Binary.writeBytes(out, message.key());
        Binary.writeText(out, message.duplicateId());
        Binary.writeNumber(out, message.timestampMillis());
        Binary.writeNumber(out, message.expiresAtMillis());
        Binary.writeNumber(out, message.deliverAtMillis());
        ContentCodec.writeProperties(out, message.annotations());
    }

    public Message read(ByteBuf in) {
        Address address = requireNonNull(ContentCodec.readAddress(in));
        String format = Binary.readOptionalText(in);
        Message.Builder message = format == null
                ? Message.to(address, ContentCodec.read(in))
                : Message.to(address, formats.getOrDefault(format, new Unknown(format)), Binary.readBytes(in));
        int flags = in.readByte();
        if ((flags & VIA) != 0) {
            message.via((Address.Exchange) ContentCodec.readAddress(in));
        }
        if ((flags & CROSSING) != 0) {
            message.origin(Binary.readOptionalText(in)).replyToken(Binary.readOptionalText(in));
            int marks = in.readUnsignedByte();
            int forced = marks & ~(DEDUPLICATED | ENDS_KEY | TRACED);
            if ((marks & TRACED) != 0) {
                message.trace(new TraceContext(
                        in.readLong(), in.readLong(), in.readLong(), Binary.readText(in), Binary.readNumber(in)));
            }
            message.deduplicated((marks & DEDUPLICATED) != 0).endsKey((marks & ENDS_KEY) != 0);
            message.forcedKind(forced == 0 ? null : forced == 'T' ? BodyKind.TEXT : BodyKind.BYTES);
        }
        int priority = in.readUnsignedByte();
        if ((flags & NO_PRIORITY) == 0) {
            message.priority(priority);
        }
        return message.qos(flags & QOS_MASK)
                .durable((flags & DURABLE) != 0)
                .retain((flags & RETAIN) != 0)
                .replayed((flags & REPLAYED) != 0)
                .key(Binary.readOptionalBytes(in))
                .duplicateId(Binary.readOptionalText(in))
                .timestampMillis(Binary.readNumber(in))
                .expiresAtMillis(Binary.readNumber(in))
                .deliverAtMillis(Binary.readNumber(in))
                .annotations(ContentCodec.readProperties(in))
                .build();
    }
}
