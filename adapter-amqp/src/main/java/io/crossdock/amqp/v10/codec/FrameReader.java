package io.crossdock.amqp.v10.codec;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.qpid.protonj2.buffer.impl.ProtonByteArrayBufferAllocator;
import org.apache.qpid.protonj2.codec.Decoder;
import org.apache.qpid.protonj2.codec.DecoderState;
import org.apache.qpid.protonj2.types.DescribedType;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnknownDescribedType;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.ConnectionError;
import org.jspecify.annotations.Nullable;

/**
 * Cuts frames out of a connection's input (part 2, section 2.3): size, data offset, type, channel, then a performative
 * and any payload. A performative is checked for depth and counts before protonj2 decodes it.
 */
public final class FrameReader {
    /** {@code AMQP 3 1 0 0}: a SASL exchange follows. */
    public static final long SASL_HEADER = 0x414d5150_03010000L;

    /** {@code AMQP 0 1 0 0}. */
    public static final long PLAIN_HEADER = 0x414d5150_00010000L;

    public static final int HEADER_BYTES = 8;
    public static final int AMQP_FRAME = 0;
    public static final int SASL_FRAME = 1;

    /** Room for an attach with the longest address and selector. */
    public static final int MAX_FRAME_BYTES = 256 << 10;

    private static final int ATTACH_SOURCE = 5;
    private static final int SOURCE_FILTER = 7;
    private static final int MAX_DEPTH = 32;
    private static final byte[] NO_PAYLOAD = {};

    /** A frame whose performative is null is a heartbeat. */
    public record Frame(int channel, @Nullable Object performative, byte[] payload) {}

    private final int frameType;
    private final Decoder decoder;
    private final DecoderState state;
    private final byte[] scratch = new byte[2_048];

    public FrameReader(int frameType, Decoder decoder) {
        this.frameType = frameType;
        this.decoder = decoder;
        this.state = decoder.newDecoderState();
    }

    /** Consumes a frame, or returns null if the next is not whole yet. */
    public @Nullable Frame next(ByteBuf in) {
        if (in.readableBytes() < HEADER_BYTES) {
            return null;
        }
        int start = in.readerIndex();
        long header = in.getLong(start);
        long sizeBytes = header >>> 32;
        int bodyOffset = 4 * ((int) header >>> 24);
        if (sizeBytes > MAX_FRAME_BYTES) {
            throw framing("a frame of " + sizeBytes + " bytes is larger than max-frame-size, " + MAX_FRAME_BYTES);
        }
        if (bodyOffset < HEADER_BYTES || bodyOffset > sizeBytes || (header >> 16 & 0xff) != frameType) {
            throw framing("a frame has a bad size, data offset or type");
        }
        if (sizeBytes > in.readableBytes()) {
            return null;
        }
        int channel = (int) header & 0xffff;
        int bodyBytes = (int) sizeBytes - bodyOffset;
        byte[] body = bodyBytes <= scratch.length ? scratch : new byte[bodyBytes];
        in.skipBytes(bodyOffset).readBytes(body, 0, bodyBytes);
        return bodyBytes == 0 ? new Frame(channel, null, NO_PAYLOAD) : decode(channel, body, bodyBytes);
    }

    private Frame decode(int channel, byte[] body, int bodyBytes) {
        try {
            TypeReader structure = new TypeReader(body, 0, bodyBytes);
            structure.check(MAX_DEPTH);
            int end = structure.position();
            Object performative = decoder.readObject(ProtonByteArrayBufferAllocator.wrapped(body, 0, end), state);
            if (performative instanceof Attach attach
                    && attach.getSource() != null
                    && attach.getSource().getFilter() != null) {
                restoreTimestamps(attach.getSource().getFilter(), new TypeReader(body, 0, end));
            }
            return new Frame(
                    channel,
                    requireNonNull(performative, "a frame holds null"),
                    end == bodyBytes ? NO_PAYLOAD : Arrays.copyOfRange(body, end, bodyBytes));
        } catch (RuntimeException e) {
            // The decoder reports a field of the wrong type or range by all manner of exceptions.
            throw new ProtocolError(AmqpError.DECODE_ERROR, Text.printable(String.valueOf(e.getMessage())));
        }
    }

    private static ProtocolError framing(String description) {
        return new ProtocolError(ConnectionError.FRAMING_ERROR, description);
    }

    /** protonj2 decodes a timestamp as a long, which would pass for an offset. So the filters are read again from the attach. */
    private static void restoreTimestamps(Map<Symbol, Object> filters, TypeReader attach) {
        for (int field : new int[] {ATTACH_SOURCE, SOURCE_FILTER}) {
            attach.descriptor();
            attach.enterList();
            IntStream.range(0, field).forEach(earlier -> attach.skip());
        }
        for (int left = attach.enterMap(); left > 0; left--) {
            Symbol name = Symbol.valueOf(String.valueOf(attach.value(0)));
            Object decoded = filters.get(name);
            if (!((decoded instanceof DescribedType described ? described.getDescribed() : decoded) instanceof Long)) {
                attach.skip();
            } else if (attach.value(0) instanceof Instant time) {
                Date date = Date.from(time);
                filters.put(
                        name,
                        decoded instanceof DescribedType described
                                ? new UnknownDescribedType(described.getDescriptor(), date)
                                : date);
            }
        }
    }
}
