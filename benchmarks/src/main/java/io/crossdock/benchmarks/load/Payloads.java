package io.crossdock.benchmarks.load;

import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/** Message bodies: an 8-byte sequence number, a 4-byte producer number, then bytes that do not compress. */
public final class Payloads {
    private Payloads() {}

    public static byte[] template(int sizeBytes, int producer) {
        byte[] body = new byte[sizeBytes];
        ThreadLocalRandom.current().nextBytes(body);
        ByteBuffer.wrap(body).putLong(0).putInt(producer);
        return body;
    }

    /** Numbers the body in place and returns it. */
    public static byte[] stamp(byte[] body, long sequence) {
        ByteBuffer.wrap(body).putLong(sequence);
        return body;
    }

    public static long sequence(byte[] body) {
        return ByteBuffer.wrap(body).getLong();
    }

    public static int producer(byte[] body) {
        return ByteBuffer.wrap(body).getInt(Long.BYTES);
    }

    public static void requireSize(int actualBytes, int expectedBytes) {
        if (actualBytes != expectedBytes) {
            throw new BenchmarkFailure("a body of " + expectedBytes + " bytes arrived with " + actualBytes);
        }
    }

    /** A short name that keeps this run apart from what earlier runs left on a broker. */
    public static String uniqueName() {
        return Integer.toString(ThreadLocalRandom.current().nextInt(1 << 26, Integer.MAX_VALUE), 36);
    }
}
