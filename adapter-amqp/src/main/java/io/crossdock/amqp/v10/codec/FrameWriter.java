package io.crossdock.amqp.v10.codec;

import io.crossdock.api.Connection;
import org.apache.qpid.protonj2.buffer.impl.ProtonByteArrayBuffer;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.codec.Encoder;
import org.apache.qpid.protonj2.codec.EncoderState;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.Transfer;

/**
 * Appends frames to a connection's output. Consecutive acceptances become one disposition with a range, which goes out
 * ahead of the next other frame, or at the end of the turn.
 */
public final class FrameWriter {
    static final int MIN_FRAME_BYTES = 512;

    private final Connection connection;
    private final int frameType;
    private final Encoder encoder;
    private final EncoderState state;
    private final ProtonByteArrayBuffer scratch = new ProtonByteArrayBuffer(128);
    private final Runnable flushAccepted = this::flushAccepted;
    private int maxFrameBytes = MIN_FRAME_BYTES;
    private int acceptedChannel = -1;
    private long firstAccepted;
    private long lastAccepted;

    public FrameWriter(Connection connection, int frameType) {
        this.connection = connection;
        this.frameType = frameType;
        this.encoder = frameType == FrameReader.SASL_FRAME ? CodecFactory.getSaslEncoder() : CodecFactory.getEncoder();
        this.state = encoder.newEncoderState();
    }

    public void limitFrames(long clientMaxBytes) {
        maxFrameBytes = (int) Math.max(MIN_FRAME_BYTES, Math.min(clientMaxBytes, FrameReader.MAX_FRAME_BYTES));
    }

    public void heartbeat() {
        connection.out().writeLong(header(FrameReader.HEADER_BYTES, 0));
    }

    public void write(int channel, Object performative) {
        if (performative instanceof Disposition disposition && isAcceptance(disposition)) {
            accept(channel, disposition.getFirst());
            return;
        }
        flushAccepted();
        encode(performative);
        writeEncoded(channel, 0);
    }

    /** Writes as much of the payload as fits in one frame, and moves its read offset past that. */
    void transfer(int channel, Transfer transfer, ProtonByteArrayBuffer payload) {
        flushAccepted();
        int payloadBytes = payload.getReadableBytes();
        if (encode(transfer) < payloadBytes) {
            payloadBytes = encode(transfer.setMore(true));
        }
        writeEncoded(channel, payloadBytes);
        connection.write(payload.getReadableArray(), payload.getReadableArrayOffset(), payloadBytes);
        payload.advanceReadOffset(payloadBytes);
    }

    private static boolean isAcceptance(Disposition disposition) {
        return disposition.getRole() == Role.RECEIVER
                && disposition.getSettled()
                && disposition.getState() instanceof Accepted;
    }

    private void accept(int channel, long deliveryId) {
        if (channel != acceptedChannel || deliveryId != lastAccepted + 1) {
            flushAccepted();
            acceptedChannel = channel;
            firstAccepted = deliveryId;
            connection.loop().execute(flushAccepted);
        }
        lastAccepted = deliveryId;
    }

    private void flushAccepted() {
        if (acceptedChannel >= 0) {
            encode(new Disposition()
                    .setRole(Role.RECEIVER)
                    .setFirst(firstAccepted)
                    .setLast(lastAccepted)
                    .setSettled(true)
                    .setState(Accepted.getInstance()));
            writeEncoded(acceptedChannel, 0);
            acceptedChannel = -1;
        }
    }

    /** Returns the room that is left in the frame. */
    private int encode(Object performative) {
        encoder.writeObject(scratch.clear(), state, performative);
        int roomBytes = maxFrameBytes - FrameReader.HEADER_BYTES - scratch.getReadableBytes();
        if (roomBytes < 0) {
            throw new ProtocolError(
                    AmqpError.FRAME_SIZE_TOO_SMALL, "an answer does not fit max-frame-size, " + maxFrameBytes);
        }
        return roomBytes;
    }

    private void writeEncoded(int channel, int payloadBytes) {
        int encodedBytes = scratch.getReadableBytes();
        connection
                .out()
                .writeLong(header(FrameReader.HEADER_BYTES + encodedBytes + payloadBytes, channel))
                .writeBytes(scratch.getReadableArray(), scratch.getReadableArrayOffset(), encodedBytes);
    }

    private long header(long sizeBytes, long channel) {
        return sizeBytes << 32 | (FrameReader.HEADER_BYTES / 4L) << 24 | (long) frameType << 16 | channel;
    }
}
