package io.crossdock.amqp.v10.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads AMQP's type system (part 1 of the specification) from untrusted bytes. It can step over a value without looking
 * inside, check one without building it, or decode one to the values of {@link Property}. Whatever is malformed, nests
 * too deep or holds too many values is a {@link Refusal}.
 */
public final class TypeReader {
    static final int DESCRIBED = 0x00;
    static final int NULL = 0x40;

    /** A value of one byte takes many more once it is decoded. */
    private static final int MAX_VALUES = 4_000_000;

    private final byte[] bytes;
    private final int end;
    private int at;
    private int valuesLeft;

    public TypeReader(byte[] bytes, int from, int end) {
        this.bytes = bytes;
        this.at = from;
        this.end = end;
        // An array of nulls takes no bytes for its elements, so its count needs a bound of its own.
        this.valuesLeft = Math.min(MAX_VALUES, end - from + 1_024);
    }

    public int position() {
        return at;
    }

    public boolean hasMore() {
        return at < end;
    }

    /** Reads the descriptor of a described value: a Long or a String. The value itself is next. */
    public Object descriptor() {
        int code = unsignedByte() == DESCRIBED ? unsignedByte() : NULL;
        return switch (code) {
            case 0x53, 0x80, 0x44, 0xa3, 0xb3 -> requireNonNull(scalar(code));
            default -> throw malformed("a described value was expected");
        };
    }

    /** Steps into a list and returns its number of elements. Null counts as empty. */
    public int enterList() {
        int code = unsignedByte();
        return code == 0x45 ? 0 : enter(code, 0xc0, "a list");
    }

    /** Steps into a map and returns its number of entries. Null counts as empty. */
    public int enterMap() {
        int count = enter(unsignedByte(), 0xc1, "a map");
        if (count % 2 != 0) {
            throw malformed("a map has a key without a value");
        }
        return count / 2;
    }

    public void skip() {
        int code = constructor();
        advance(width(code));
    }

    /** Steps over a value in which lists, maps and arrays nest at most this deep. */
    public void check(int depth) {
        walk(constructor(), depth, false);
    }

    /** A described value reads as the value that it describes, and an array as a list. */
    public @Nullable Object value(int depth) {
        return walk(constructor(), depth, true);
    }

    private int enter(int code, int narrowCode, String what) {
        if (code == NULL) {
            return 0;
        }
        if (code != narrowCode && code != narrowCode + 0x10) {
            throw malformed(what + " was expected");
        }
        width(code);
        return count(code);
    }

    /** Reads past any descriptors, which must be primitive so that they cannot nest. */
    private int constructor() {
        int code = unsignedByte();
        for (int descriptors = 0; code == DESCRIBED; descriptors++) {
            int descriptor = unsignedByte();
            if (descriptor >= 0xc0 || descriptors == 4) {
                throw malformed("a descriptor is nested");
            }
            advance(width(descriptor));
            code = unsignedByte();
        }
        return code;
    }

    private @Nullable Object walk(int code, int depth, boolean build) {
        if (code < 0xc0) {
            if (build) {
                return scalar(code);
            }
            advance(width(code));
            return null;
        }
        if (depth == 0) {
            throw Refusal.tooLarge("lists and maps nest deeper than limits.propertiesDepth allows here");
        }
        int sizeBytes = width(code);
        int valueEnd = at + sizeBytes;
        int count = count(code);
        int elementCode = code >= 0xe0 ? constructor() : DESCRIBED;
        List<@Nullable Object> items = build ? new ArrayList<>(Math.min(count, 1_024)) : List.of();
        for (int i = 0; i < count; i++) {
            Object item = walk(elementCode == DESCRIBED ? constructor() : elementCode, depth - 1, build);
            if (build) {
                items.add(item);
            }
        }
        boolean isMap = (code & 0x0f) == 1;
        if (at != valueEnd || (isMap && count % 2 != 0)) {
            throw malformed("the size of a list or map does not match its elements");
        }
        if (!build) {
            return null;
        }
        return isMap ? toMap(items) : Collections.unmodifiableList(items);
    }

    private static Map<String, @Nullable Object> toMap(List<@Nullable Object> items) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < items.size(); i += 2) {
            // The text of a key that holds keys would double its escapes at each level.
            if (items.get(i) instanceof Map || items.get(i) instanceof List) {
                throw malformed("the key of a map is a list or a map");
            }
            map.put(Values.text(items.get(i)), items.get(i + 1));
        }
        return Collections.unmodifiableMap(map);
    }

    private @Nullable Object scalar(int code) {
        int sizeBytes = width(code);
        int from = at;
        long bits = code < 0x90 ? number(sizeBytes) : 0;
        at = from + sizeBytes;
        return switch (code) {
            case NULL -> null;
            case 0x41, 0x42, 0x56 -> Boolean.valueOf(code == 0x41 || bits != 0);
            case 0x43, 0x44, 0x52, 0x53, 0x70, 0x81 -> Long.valueOf(bits);
            case 0x45 -> List.of();
            case 0x50, 0x61 -> Short.valueOf((short) bits);
            case 0x51 -> Byte.valueOf((byte) bits);
            case 0x54 -> Integer.valueOf((byte) bits);
            case 0x55 -> Long.valueOf((byte) bits);
            case 0x60, 0x71 -> Integer.valueOf((int) bits);
            case 0x72 -> Float.valueOf(Float.intBitsToFloat((int) bits));
            case 0x73 -> character((int) bits);
            case 0x74, 0x84, 0x94 -> decimal(new BigInteger(1, bytes, from, sizeBytes), sizeBytes * 8);
            case 0x80 -> bits >= 0 ? Long.valueOf(bits) : new BigDecimal(Long.toUnsignedString(bits));
            case 0x82 -> Double.valueOf(Double.longBitsToDouble(bits));
            case 0x83 -> Instant.ofEpochMilli(bits);
            case 0x98 -> {
                ByteBuffer halves = ByteBuffer.wrap(bytes, from, sizeBytes);
                yield new UUID(halves.getLong(), halves.getLong());
            }
            case 0xa0, 0xb0 -> Arrays.copyOfRange(bytes, from, at);
            case 0xa1, 0xb1, 0xa3, 0xb3 -> new String(bytes, from, sizeBytes, UTF_8);
            default -> throw unknown(code);
        };
    }

    private static Object character(int codePoint) {
        if (!Character.isValidCodePoint(codePoint)) {
            throw malformed("a char is not a Unicode code point");
        }
        return Character.isBmpCodePoint(codePoint)
                ? Character.valueOf((char) codePoint)
                : Character.toString(codePoint);
    }

    /** IEEE 754 decimal in its binary integer encoding: sign, biased exponent, coefficient. */
    private static Object decimal(BigInteger bits, int width) {
        boolean negative = bits.testBit(width - 1);
        int combination = bits.shiftRight(width - 6).intValue() & 0x1f;
        if (combination >= 0x1e) {
            double infinity = negative ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
            return combination == 0x1f ? Double.NaN : infinity;
        }
        int exponentBits = width / 16 + 6;
        int bias = 3 * (1 << (width / 16 + 3)) + 9 * width / 32 - 4;
        boolean impliedPrefix = combination >= 0x18;
        int coefficientBits = width - exponentBits - (impliedPrefix ? 3 : 1);
        int exponent = bits.shiftRight(coefficientBits).intValue() & ((1 << exponentBits) - 1);
        BigInteger coefficient = bits.mod(BigInteger.ONE.shiftLeft(coefficientBits));
        BigDecimal value =
                new BigDecimal(impliedPrefix ? coefficient.setBit(coefficientBits + 2) : coefficient, bias - exponent);
        return negative ? value.negate() : value;
    }

    /** Reads the size field, if the type has one, and returns how many bytes of the value are left. */
    private int width(int code) {
        long sizeBytes = switch (code) {
            case 0x40, 0x41, 0x42, 0x43, 0x44, 0x45 -> 0;
            case 0x50, 0x51, 0x52, 0x53, 0x54, 0x55, 0x56 -> 1;
            case 0x60, 0x61 -> 2;
            case 0x70, 0x71, 0x72, 0x73, 0x74 -> 4;
            case 0x80, 0x81, 0x82, 0x83, 0x84 -> 8;
            case 0x94, 0x98 -> 16;
            case 0xa0, 0xa1, 0xa3, 0xc0, 0xc1, 0xe0 -> unsignedByte();
            case 0xb0, 0xb1, 0xb3, 0xd0, 0xd1, 0xf0 -> number(4);
            default -> throw unknown(code);
        };
        require(sizeBytes);
        return (int) sizeBytes;
    }

    private int count(int code) {
        long count = number((code & 0x10) == 0 ? 1 : 4);
        if (count > valuesLeft) {
            throw malformed("a list or map counts more values than it can hold, or more than " + MAX_VALUES);
        }
        valuesLeft -= (int) count;
        return (int) count;
    }

    private long number(int sizeBytes) {
        require(sizeBytes);
        long value = 0;
        for (int i = 0; i < sizeBytes; i++) {
            value = value << 8 | (bytes[at++] & 0xff);
        }
        return value;
    }

    private int unsignedByte() {
        require(1);
        return bytes[at++] & 0xff;
    }

    private void advance(int sizeBytes) {
        at += sizeBytes;
    }

    private void require(long sizeBytes) {
        if (sizeBytes > end - at) {
            throw malformed("a value is cut short");
        }
    }

    private static Refusal unknown(int code) {
        return malformed("0x" + Integer.toHexString(code) + " is not a type");
    }

    public static Refusal malformed(String what) {
        return Refusal.invalid("malformed AMQP data: " + what);
    }
}
