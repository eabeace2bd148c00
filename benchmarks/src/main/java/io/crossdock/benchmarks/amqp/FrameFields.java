package io.crossdock.benchmarks.amqp;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Payloads;
import java.nio.ByteBuffer;

/**
 * Reads a performative in place, with no allocation. Each field becomes a number: an unsigned integer's value, 0 or 1
 * for a boolean, the descriptor code of a described type, and {@link #ABSENT} for anything else.
 */
final class FrameFields {
    static final long ABSENT = -1;
    private static final int DATA_SECTION = 0x75;

    private final long[] fields = new long[16];
    private int count;
    private int at;

    /** Returns the performative's descriptor code. */
    int read(ByteBuffer in, int start) {
        at = start + 1;
        int code = (int) next(in);
        int constructor = in.get(at++) & 0xff;
        switch (constructor) {
            case 0x45 -> count = 0;
            case 0xc0 -> {
                count = in.get(at + 1) & 0xff;
                at += 2;
            }
            case 0xd0 -> {
                count = in.getInt(at + 4);
                at += 8;
            }
            default -> throw new BenchmarkFailure("the broker sent a frame that holds no AMQP performative");
        }
        for (int i = 0; i < count; i++) {
            fields[i] = next(in);
        }
        return code;
    }

    long get(int index) {
        return index < count ? fields[index] : ABSENT;
    }

    /** After a transfer is read: finds its data section, checks the size, and returns where the bytes start. */
    int findPayload(ByteBuffer in, int end, int expectedBytes) {
        while (at < end) {
            at++;
            long section = next(in);
            int payloadAt = at + ((in.get(at) & 0xff) == 0xa0 ? 2 : 5);
            next(in);
            if (section == DATA_SECTION) {
                Payloads.requireSize(at - payloadAt, expectedBytes);
                return payloadAt;
            }
        }
        throw new BenchmarkFailure("a message arrived without its data section");
    }

    private long next(ByteBuffer in) {
        int constructor = in.get(at++) & 0xff;
        if (constructor == 0) {
            long descriptor = next(in);
            next(in);
            return descriptor;
        }
        long value = switch (constructor) {
            case 0x41 -> 1;
            case 0x42, 0x43, 0x44 -> 0;
            case 0x50, 0x52, 0x53, 0x56 -> in.get(at) & 0xff;
            case 0x60 -> in.getChar(at);
            case 0x70 -> Integer.toUnsignedLong(in.getInt(at));
            case 0x80 -> in.getLong(at);
            default -> ABSENT;
        };
        // The high half of a constructor gives the width of its value (AMQP 1.0, part 1, section 1.2).
        at += switch (constructor >> 4) {
            case 0x4 -> 0;
            case 0x5, 0x6, 0x7, 0x8, 0x9 -> 1 << ((constructor >> 4) - 5);
            case 0xa, 0xc, 0xe -> 1 + (in.get(at) & 0xff);
            default -> 4 + in.getInt(at);
        };
        return value;
    }
}
