package io.crossdock.amqp.v10.codec;

import io.crossdock.api.Text;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the sections of an encoded message lie (part 3, section 3.2). Finding them looks inside none. A missing section
 * is an empty range, and the last range holds both the body and the footer.
 */
public final class Sections {
    public static final int HEADER = 0;
    public static final int DELIVERY_ANNOTATIONS = 1;
    public static final int MESSAGE_ANNOTATIONS = 2;
    public static final int PROPERTIES = 3;
    public static final int APPLICATION_PROPERTIES = 4;
    public static final int DATA = 5;
    public static final int SEQUENCE = 6;
    public static final int VALUE = 7;
    public static final int FOOTER = 8;

    /** The range that starts at the first body section. */
    public static final int BODY = DATA;

    /** A section's descriptor is this plus its number above. */
    static final int FIRST_CODE = 0x70;

    private static final List<String> SYMBOLS = List.of(
            "amqp:header:list",
            "amqp:delivery-annotations:map",
            "amqp:message-annotations:map",
            "amqp:properties:list",
            "amqp:application-properties:map",
            "amqp:data:binary",
            "amqp:amqp-sequence:list",
            "amqp:amqp-value:*",
            "amqp:footer:map");

    private final byte[] bytes;
    private final int[] starts = new int[BODY + 2];

    /** The range of a footer that has a body section after it; empty if there is none. */
    private int earlyFooterStart;

    private int earlyFooterEnd;

    /** Throws a refusal unless the bytes are a series of sections in the right order. */
    public Sections(byte[] bytes) {
        this.bytes = bytes;
        TypeReader in = new TypeReader(bytes, 0, bytes.length);
        int nextRange = 0;
        int bodyKind = -1;
        int footerStart = 0;
        int footerEnd = 0;
        while (in.hasMore()) {
            int start = in.position();
            int kind = kind(in);
            in.skip();
            boolean isBody = kind >= DATA && kind != FOOTER;
            if (kind < BODY ? kind < nextRange : isBody && bodyKind >= 0 && (kind != bodyKind || kind == VALUE)) {
                throw TypeReader.malformed("the section " + SYMBOLS.get(kind) + " is repeated or out of order");
            }
            bodyKind = isBody ? kind : bodyKind;
            if (kind == FOOTER) {
                footerStart = start;
                footerEnd = in.position();
            } else if (isBody) {
                earlyFooterStart = footerStart;
                earlyFooterEnd = footerEnd;
            }
            while (nextRange <= Math.min(kind, BODY)) {
                starts[nextRange++] = start;
            }
        }
        Arrays.fill(starts, nextRange, starts.length, bytes.length);
    }

    /** Reads a section's descriptor. */
    public static int kind(TypeReader in) {
        Object descriptor = in.descriptor();
        long kind = descriptor instanceof Long code ? code - FIRST_CODE : SYMBOLS.indexOf(descriptor.toString());
        if (kind < HEADER || kind > FOOTER) {
            throw TypeReader.malformed(Text.quote(descriptor.toString()) + " is not a section of a message");
        }
        return (int) kind;
    }

    public byte[] bytes() {
        return bytes;
    }

    /** rhea writes the footer ahead of the body, where other clients stop reading. */
    public byte[] withFooterLast() {
        int footerBytes = earlyFooterEnd - earlyFooterStart;
        if (footerBytes == 0) {
            return bytes;
        }
        byte[] ordered = bytes.clone();
        System.arraycopy(bytes, earlyFooterEnd, ordered, earlyFooterStart, bytes.length - earlyFooterEnd);
        System.arraycopy(bytes, earlyFooterStart, ordered, bytes.length - footerBytes, footerBytes);
        return ordered;
    }

    public int start(int range) {
        return starts[range];
    }

    public int sizeBytes(int range) {
        return starts[range + 1] - starts[range];
    }

    public boolean has(int range) {
        return sizeBytes(range) > 0;
    }

    public TypeReader read(int range) {
        return new TypeReader(bytes, starts[range], starts[range + 1]);
    }

    /** A reader at the value of a section that is present. */
    public TypeReader open(int section) {
        TypeReader in = read(section);
        in.descriptor();
        return in;
    }

    /** The fields of the header or the properties. */
    public Fields fields(int section) {
        if (!has(section)) {
            return Fields.NONE;
        }
        TypeReader in = open(section);
        int count = in.enterList();
        @Nullable Object[] values = new Object[Math.min(count, Fields.MOST)];
        for (int i = 0; i < values.length; i++) {
            values[i] = in.value(0);
        }
        return new Fields(values);
    }

    /** The value of a message annotation, or null. */
    public @Nullable Object annotation(String name) {
        if (has(MESSAGE_ANNOTATIONS)) {
            TypeReader in = open(MESSAGE_ANNOTATIONS);
            for (int entries = in.enterMap(); entries > 0; entries--) {
                if (name.equals(in.value(0))) {
                    return in.value(0);
                }
                in.skip();
            }
        }
        return null;
    }
}
