package io.crossdock.amqp.v10;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.amqp.v10.codec.FrameReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.buffer.ProtonBufferUtils;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.codec.Decoder;
import org.apache.qpid.protonj2.codec.Encoder;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Begin;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.Open;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.Transfer;

/** Speaks frame by frame, on channel 0, for what a stock client hides or would never do. */
final class RawClient implements AutoCloseable {
    private static final int WIDE_WINDOW = 1_000_000;

    private final Socket socket;
    private final DataInputStream in;
    private long nextDeliveryId;

    /** The payload of the frame that was read last. */
    byte[] payload;

    RawClient(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) BrokerFixture.PATIENCE_MILLIS);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(socket.getInputStream());
    }

    static byte[] encode(Object... values) {
        return encode(CodecFactory.getDefaultEncoder(), values);
    }

    private static byte[] encode(Encoder encoder, Object[] values) {
        ProtonBuffer out = ProtonBufferAllocator.defaultAllocator().allocate();
        for (Object value : values) {
            if (value instanceof byte[] raw) {
                out.writeBytes(raw);
            } else {
                encoder.writeObject(out, encoder.newEncoderState(), value);
            }
        }
        return ProtonBufferUtils.toByteArray(out);
    }

    static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits.replace(" ", ""));
    }

    static Attach sender(int handle, String address) {
        return new Attach()
                .setName("link")
                .setHandle(handle)
                .setRole(Role.SENDER)
                .setInitialDeliveryCount(0)
                .setSource(new Source())
                .setTarget(new Target().setAddress(address));
    }

    static Attach receiver(int handle, String address) {
        return new Attach()
                .setName("link")
                .setHandle(handle)
                .setRole(Role.RECEIVER)
                .setSource(new Source().setAddress(address))
                .setTarget(new Target());
    }

    static Flow window(long nextIncomingId, long frames) {
        return new Flow()
                .setNextIncomingId(nextIncomingId)
                .setIncomingWindow(frames)
                .setNextOutgoingId(0)
                .setOutgoingWindow(WIDE_WINDOW);
    }

    static Flow credit(int handle, long deliveryCount, long credit) {
        return window(0, WIDE_WINDOW)
                .setHandle(handle)
                .setDeliveryCount(deliveryCount)
                .setLinkCredit(credit);
    }

    static Disposition outcome(long deliveryId, DeliveryState state) {
        return new Disposition()
                .setRole(Role.RECEIVER)
                .setFirst(deliveryId)
                .setSettled(true)
                .setState(state);
    }

    static Begin begin() {
        return new Begin().setNextOutgoingId(0).setIncomingWindow(WIDE_WINDOW).setOutgoingWindow(WIDE_WINDOW);
    }

    RawClient open() throws IOException {
        return open(new Open());
    }

    RawClient open(Open open) throws IOException {
        assertThat(exchangeHeaders(FrameReader.PLAIN_HEADER)).isEqualTo(FrameReader.PLAIN_HEADER);
        send(open.setContainerId("raw"));
        send(begin());
        expect(Open.class);
        expect(Begin.class);
        return this;
    }

    long exchangeHeaders(long header) throws IOException {
        write(ByteBuffer.allocate(Long.BYTES).putLong(header).array());
        return in.readLong();
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    /** Sends one frame. An array among the parts is sent as it is. */
    void send(Object... parts) throws IOException {
        frame(FrameReader.AMQP_FRAME, encode(parts));
    }

    void sendSasl(Object... parts) throws IOException {
        frame(FrameReader.SASL_FRAME, encode(CodecFactory.getDefaultSaslEncoder(), parts));
    }

    private void frame(int type, byte[] body) throws IOException {
        write(ByteBuffer.allocate(8 + body.length)
                .putInt(8 + body.length)
                .putInt(2 << 24 | type << 16)
                .put(body)
                .array());
    }

    /** Attaches, and for a sender waits for credit. */
    Attach attach(Attach attach) throws IOException {
        send(attach);
        Attach answer = expect(Attach.class);
        if (attach.getRole() == Role.SENDER && answer.getTarget() != null) {
            expect(Flow.class);
        }
        return answer;
    }

    /** The first frame of the next delivery. */
    Transfer transfer(int handle) {
        return new Transfer()
                .setHandle(handle)
                .setDeliveryId(nextDeliveryId++)
                .setDeliveryTag(new byte[] {1})
                .setMessageFormat(0);
    }

    /** Sends a message and returns its outcome. */
    DeliveryState publish(int handle, Object... sections) throws IOException {
        send(transfer(handle), encode(sections));
        return skipTo(Disposition.class).getState();
    }

    /** The next performative, or null for a heartbeat. */
    Object next() throws IOException {
        byte[] body = new byte[in.readInt() - 8];
        boolean sasl = (in.readInt() >> 16 & 0xff) == FrameReader.SASL_FRAME;
        in.readFully(body);
        Decoder decoder = sasl ? CodecFactory.getDefaultSaslDecoder() : CodecFactory.getDefaultDecoder();
        ProtonBuffer buffer = ProtonBufferAllocator.defaultAllocator().copy(body);
        Object performative = body.length == 0 ? null : decoder.readObject(buffer, decoder.newDecoderState());
        payload = Arrays.copyOfRange(body, buffer.getReadOffset(), body.length);
        return performative;
    }

    <T> T expect(Class<T> type) throws IOException {
        Object frame = next();
        assertThat(frame).isInstanceOf(type);
        return type.cast(frame);
    }

    <T> T skipTo(Class<T> type) throws IOException {
        Object frame = next();
        while (!type.isInstance(frame)) {
            frame = next();
        }
        return type.cast(frame);
    }

    /** Shows that the session lives, and that nothing else was on its way. */
    void expectQuiet() throws IOException {
        send(window(0, WIDE_WINDOW).setEcho(true));
        assertThat(expect(Flow.class).hasHandle()).isFalse();
    }

    void expectDisconnect() throws IOException {
        assertThat(in.read()).isEqualTo(-1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
