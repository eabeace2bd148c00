package io.crossdock.benchmarks.amqp;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.Reactor;
import io.crossdock.benchmarks.load.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.security.SaslInit;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Begin;
import org.apache.qpid.protonj2.types.transport.Open;
import org.apache.qpid.protonj2.types.transport.SenderSettleMode;

/**
 * An AMQP 1.0 connection with one session and one link, on its reactor's thread. Ids are kept as plain numbers, so a
 * link carries fewer than 2^32 messages.
 */
abstract class AmqpLink {
    static final int BEGIN = 0x11;
    static final int ATTACH = 0x12;
    static final int FLOW = 0x13;
    static final int TRANSFER = 0x14;
    static final int DISPOSITION = 0x15;
    static final int SESSION_WINDOW = Integer.MAX_VALUE;

    /** Artemis takes a bare address for a topic unless the terminus has this capability. */
    static final Symbol QUEUE = Symbol.valueOf("queue");

    private static final int DETACH = 0x16;
    private static final int END = 0x17;
    private static final int CLOSE = 0x18;
    private static final int SASL_MECHANISMS = 0x40;
    private static final int SASL_OUTCOME = 0x44;
    private static final int PROTOCOL_HEADER = 0x414d5150;
    private static final int MAX_FRAME_BYTES = 64 << 10;
    private static final int OUTPUT_BYTES = 256 << 10;

    final Wire wire;
    final FrameFields fields = new FrameFields();
    private final Attach attach;
    private boolean attached;

    AmqpLink(Reactor reactor, InetSocketAddress address, Attach attach) throws IOException {
        this.attach = attach.setName("link-" + Payloads.uniqueName())
                .setHandle(0)
                .setSenderSettleMode(SenderSettleMode.UNSETTLED);
        wire = reactor.connect(address, OUTPUT_BYTES, this::read);
        wire.output().put(AmqpFrames.SASL_HEADER);
    }

    boolean attached() {
        return attached;
    }

    /** The frame's performative is in {@link #fields}. */
    abstract void onFrame(int code, ByteBuffer in, int start, int end);

    /** Runs after each read, which may hold many frames. */
    abstract void afterFrames();

    private void read(ByteBuffer in) {
        while (in.remaining() >= AmqpFrames.HEADER_BYTES) {
            int start = in.position();
            int size = in.getInt(start);
            if (size == PROTOCOL_HEADER) {
                in.position(start + AmqpFrames.HEADER_BYTES);
                continue;
            }
            if (size < AmqpFrames.HEADER_BYTES || size > MAX_FRAME_BYTES) {
                throw new BenchmarkFailure("the broker sent something other than an AMQP 1.0 frame");
            }
            if (size > in.remaining()) {
                break;
            }
            int body = start + 4 * (in.get(start + 4) & 0xff);
            if (body < start + size) {
                dispatch(in, body, start + size);
            }
            in.position(start + size);
        }
        afterFrames();
    }

    private void dispatch(ByteBuffer in, int start, int end) {
        int code = fields.read(in, start);
        switch (code) {
            case SASL_MECHANISMS ->
                wire.output().put(AmqpFrames.saslFrame(new SaslInit().setMechanism(Symbol.valueOf("ANONYMOUS"))));
            case SASL_OUTCOME -> open();
            case DETACH, END, CLOSE ->
                throw new BenchmarkFailure("the broker sent " + AmqpFrames.describe(in, start, end));
            default -> {
                attached |= code == ATTACH;
                onFrame(code, in, start, end);
            }
        }
    }

    private void open() {
        if (fields.get(0) != 0) {
            throw new BenchmarkFailure("the broker refused an anonymous login");
        }
        wire.output()
                .put(AmqpFrames.AMQP_HEADER)
                .put(AmqpFrames.frame(
                        new Open().setContainerId(attach.getName()).setMaxFrameSize(MAX_FRAME_BYTES)))
                .put(AmqpFrames.frame(new Begin()
                        .setNextOutgoingId(0)
                        .setIncomingWindow(SESSION_WINDOW)
                        .setOutgoingWindow(SESSION_WINDOW)))
                .put(AmqpFrames.frame(attach));
    }
}
