package io.crossdock.stream.codec;

import io.crossdock.api.Refusal;
import io.crossdock.api.log.Codecs;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;

/** Gzip, Snappy, LZ4 and Zstandard, in the framing of Kafka's clients. */
public final class KafkaCodecs implements Codecs {
    private static final byte BATCH_VERSION = 2;

    /** The first bytes of the header before Snappy chunks. Without it the input is one bare chunk. */
    private static final int SNAPPY_MAGIC = 0x82534e41;

    private static final int SNAPPY_HEADER_BYTES = 16;

    @Override
    public byte[] inflate(int codec, ByteBuffer compressed, int maxBytes) {
        try {
            if (codec == CompressionType.SNAPPY.id && declaredSnappyBytes(compressed.slice()) > maxBytes) {
                throw tooLarge(maxBytes);
            }
            try (InputStream in =
                    compression(codec).wrapForInput(compressed, BATCH_VERSION, BufferSupplier.NO_CACHING)) {
                byte[] plain = in.readNBytes(maxBytes);
                if (in.read() >= 0) {
                    throw tooLarge(maxBytes);
                }
                return plain;
            }
        } catch (Refusal refusal) {
            throw refusal;
        } catch (IOException | RuntimeException damaged) {
            throw Refusal.invalid("the batch cannot be decompressed: " + damaged.getMessage());
        }
    }

    /** The library allocates whatever a chunk declares, so the lengths are checked before it sees them. */
    private static long declaredSnappyBytes(ByteBuffer in) {
        if (in.remaining() < SNAPPY_HEADER_BYTES || in.getInt(0) != SNAPPY_MAGIC || in.getInt(4) != 0x50505900) {
            return declaredLength(in);
        }
        long sizeBytes = 0;
        while (in.hasRemaining()) {
            int length = in.getInt();
            if (length == SNAPPY_MAGIC) {
                in.position(in.position() + SNAPPY_HEADER_BYTES - Integer.BYTES);
            } else {
                sizeBytes += declaredLength(in.slice(in.position(), length));
                in.position(in.position() + length);
            }
        }
        return sizeBytes;
    }

    private static long declaredLength(ByteBuffer chunk) {
        return Integer.toUnsignedLong(new ByteBufferAccessor(chunk).readUnsignedVarint());
    }

    private static Refusal tooLarge(int maxBytes) {
        return Refusal.tooLarge("the batch inflates past limits.messageSize (" + maxBytes + ")");
    }

    @Override
    public byte[] deflate(int codec, ByteBuffer plain) {
        ByteBufferOutputStream compressed = new ByteBufferOutputStream(plain.remaining() / 2 + 64);
        try (OutputStream out = compression(codec).wrapForOutput(compressed, BATCH_VERSION)) {
            out.write(ByteBufUtil.getBytes(Unpooled.wrappedBuffer(plain)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ByteBufUtil.getBytes(Unpooled.wrappedBuffer(compressed.buffer().flip()));
    }

    private static Compression compression(int codec) {
        return Compression.of(CompressionType.forId(codec)).build();
    }
}
