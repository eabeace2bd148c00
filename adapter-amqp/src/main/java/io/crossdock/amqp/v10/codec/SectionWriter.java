package io.crossdock.amqp.v10.codec;

import io.crossdock.api.Property;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.codec.Encoder;
import org.apache.qpid.protonj2.codec.EncoderState;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.messaging.Section;
import org.jspecify.annotations.Nullable;

/** Builds the bytes of one message, from new sections and from those of another message. */
public final class SectionWriter {
    private static final Encoder ENCODER = CodecFactory.getDefaultEncoder();

    private final EncoderState state = ENCODER.newEncoderState();
    private final ProtonBuffer out = ProtonBufferAllocator.defaultAllocator().allocate(256);

    public void write(Section<?> section) {
        ENCODER.writeObject(out, state, section);
    }

    public void copy(Sections from, int range) {
        out.writeBytes(from.bytes(), from.start(range), from.sizeBytes(range));
    }

    /** Writes a section whose value is a {@link Property} value. */
    public void writeValue(int section, @Nullable Object value) {
        describe(section);
        value(value);
    }

    /** Writes a body section for bytes that follow as they are: a data section, or else a string value. */
    public void startBody(boolean text, int sizeBytes) {
        describe(text ? Sections.VALUE : Sections.DATA);
        out.writeByte((byte) (text ? 0xb1 : 0xb0)).writeInt(sizeBytes);
    }

    /** Writes a map section: the entries that it has in {@code base}, unless they are replaced, and then new ones. */
    public void writeMap(int section, @Nullable Sections base, Map<String, ?> added) {
        describe(section);
        int start = startCompound(0xd1);
        int entries = added.size();
        if (base != null && base.has(section)) {
            TypeReader in = base.open(section);
            for (int left = in.enterMap(); left > 0; left--) {
                int from = in.position();
                boolean replaced = in.value(0) instanceof String key && added.containsKey(key);
                in.skip();
                if (!replaced) {
                    out.writeBytes(base.bytes(), from, in.position() - from);
                    entries++;
                }
            }
        }
        added.forEach((key, value) -> {
            if (section == Sections.APPLICATION_PROPERTIES) {
                ENCODER.writeString(out, state, key);
            } else {
                ENCODER.writeSymbol(out, state, key);
            }
            value(value);
        });
        endCompound(start, 2 * entries);
    }

    /** All that was written, followed by the rest of an array. */
    public byte[] finish(byte[] tail, int from) {
        int headBytes = out.getReadableBytes();
        byte[] bytes = new byte[headBytes + tail.length - from];
        out.readBytes(bytes, 0, headBytes);
        System.arraycopy(tail, from, bytes, headBytes, tail.length - from);
        return bytes;
    }

    private void value(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            int start = startCompound(0xd1);
            map.forEach((key, item) -> {
                value(key);
                value(item);
            });
            endCompound(start, 2 * map.size());
        } else if (value instanceof List<?> list) {
            int start = startCompound(0xd0);
            list.forEach(this::value);
            endCompound(start, list.size());
        } else if (value instanceof byte[] bytes) {
            ENCODER.writeBinary(out, state, new Binary(bytes));
        } else if (value instanceof Instant instant) {
            ENCODER.writeTimestamp(out, state, instant.toEpochMilli());
        } else if (value instanceof Property.Untyped || value instanceof BigDecimal) {
            ENCODER.writeString(out, state, value.toString());
        } else {
            ENCODER.writeObject(out, state, value);
        }
    }

    private void describe(int section) {
        out.writeByte((byte) TypeReader.DESCRIBED).writeByte((byte) 0x53).writeByte((byte)
                (Sections.FIRST_CODE + section));
    }

    private int startCompound(int code) {
        int start = out.writeByte((byte) code).getWriteOffset();
        out.writeLong(0);
        return start;
    }

    private void endCompound(int start, int count) {
        out.setInt(start, out.getWriteOffset() - start - Integer.BYTES).setInt(start + Integer.BYTES, count);
    }
}
