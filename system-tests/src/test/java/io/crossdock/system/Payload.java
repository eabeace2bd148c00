package io.crossdock.system;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.zip.CRC32C;

/** A body that proves itself whole: a checksum of the rest (4 bytes), its number (4), and noise. */
final class Payload {
    static final int MIN_BYTES = 8;
    /** Of a prime length, so that bytes from the wrong place do not look right. */
    private static final byte[] NOISE = new byte[65_537];

    static {
        new Random(1).nextBytes(NOISE);
    }

    private Payload() {}

    static byte[] of(int number, int sizeBytes) {
        ByteBuffer body =
                ByteBuffer.allocate(Math.max(MIN_BYTES, sizeBytes)).putInt(0).putInt(number);
        for (int from = Math.floorMod(number, NOISE.length); body.hasRemaining(); from = 0) {
            body.put(NOISE, from, Math.min(NOISE.length - from, body.remaining()));
        }
        return body.putInt(0, checksum(body.array())).array();
    }

    /** Throws unless the body is intact. */
    static int numberOf(byte[] body) {
        if (body.length < MIN_BYTES || ByteBuffer.wrap(body).getInt(0) != checksum(body)) {
            throw new AssertionError("a body of " + body.length + " bytes fails its checksum");
        }
        return ByteBuffer.wrap(body).getInt(4);
    }

    private static int checksum(byte[] body) {
        CRC32C crc = new CRC32C();
        crc.update(body, 4, body.length - 4);
        return (int) crc.getValue();
    }
}
