package io.crossdock.benchmarks.amqp;

import java.nio.ByteBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.codec.Decoder;
import org.apache.qpid.protonj2.codec.Encoder;

/** Encodes AMQP 1.0 frames on channel 0: transfers from a template, and the rest with protonj2's codec. */
final class AmqpFrames {
    static final int HEADER_BYTES = 8;
    static final byte[] SASL_HEADER = {'A', 'M', 'Q', 'P', 3, 1, 0, 0};
    static final byte[] AMQP_HEADER = {'A', 'M', 'Q', 'P', 0, 1, 0, 0};

    private static final int DELIVERY_ID_AT = HEADER_BYTES + 8;
    private static final int DELIVERY_TAG_AT = DELIVERY_ID_AT + 6;
    private static final byte[] TRANSFER = bytes(
            0x00, 0x53, 0x14, 0xc0, 15, 5, // transfer, a list of five fields
            0x43, // handle 0
            0x70, 0, 0, 0, 0, // delivery-id
            0xa0, 4, 0, 0, 0, 0, // delivery-tag
            0x43, // message-format 0
            0x42, // not settled
            0x00, 0x53, 0x70, 0xc0, 2, 1, 0x41, // header section: durable
            0x00, 0x53, 0x75, 0xb0); // data section, up to its length

    private AmqpFrames() {}

    static byte[] frame(Object performative) {
        return frame(0, CodecFactory.getDefaultEncoder(), performative);
    }

    static byte[] saslFrame(Object performative) {
        return frame(1, CodecFactory.getDefaultSaslEncoder(), performative);
    }

    private static byte[] frame(int type, Encoder encoder, Object performative) {
        try (ProtonBuffer body = ProtonBufferAllocator.defaultAllocator().allocate(64)) {
            encoder.writeObject(body, encoder.newEncoderState(), performative);
            int bodyBytes = body.getReadableBytes();
            byte[] frame = header(type, bodyBytes).array();
            body.readBytes(frame, HEADER_BYTES, bodyBytes);
            return frame;
        }
    }

    /** A template for {@link #putTransfer}: an unsettled, durable message with one data section. */
    static byte[] transfer(byte[] payload) {
        return header(0, TRANSFER.length + Integer.BYTES + payload.length)
                .put(TRANSFER)
                .putInt(payload.length)
                .put(payload)
                .array();
    }

    static void putTransfer(ByteBuffer out, byte[] template, int payloadBytes, long sequence) {
        int start = out.position();
        out.put(template)
                .putInt(start + DELIVERY_ID_AT, (int) sequence)
                .putInt(start + DELIVERY_TAG_AT, (int) sequence)
                .putLong(out.position() - payloadBytes, sequence);
    }

    /** Decodes the performative between those positions as text, for an error message. */
    static String describe(ByteBuffer in, int start, int end) {
        byte[] bytes = new byte[end - start];
        in.get(start, bytes);
        Decoder decoder = CodecFactory.getDefaultDecoder();
        return String.valueOf(
                decoder.readObject(ProtonBufferAllocator.defaultAllocator().copy(bytes), decoder.newDecoderState()));
    }

    private static ByteBuffer header(int type, int bodyBytes) {
        return ByteBuffer.allocate(HEADER_BYTES + bodyBytes)
                .putInt(HEADER_BYTES + bodyBytes)
                .put((byte) 2)
                .put((byte) type)
                .putShort((short) 0);
    }

    private static byte[] bytes(int... values) {
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < values.length; i++) {
            bytes[i] = (byte) values[i];
        }
        return bytes;
    }
}
