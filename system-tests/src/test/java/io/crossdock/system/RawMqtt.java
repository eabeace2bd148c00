package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A blocking MQTT 5 client that is light enough to run by the hundred, and that reads only when it is told to. */
final class RawMqtt implements AutoCloseable {
    private static final int PUBLISH = 3;
    private static final int DISCONNECT = 14;

    private final Socket socket = new Socket();
    private final DataInputStream in;
    private final OutputStream out;
    private int lastId;
    private int header;

    RawMqtt(InetSocketAddress broker) throws IOException {
        this(broker, "", false);
    }

    /** Throws with the broker's reason if it is refused. */
    RawMqtt(InetSocketAddress broker, String clientId, boolean persistent) throws IOException {
        this(broker, clientId, persistent, null, null);
    }

    /** With null as the user, it gives no credentials. */
    RawMqtt(InetSocketAddress broker, String clientId, boolean persistent, String user, String password)
            throws IOException {
        socket.connect(broker);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout((int) Program.PATIENCE.toMillis());
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        out = new BufferedOutputStream(socket.getOutputStream());
        ByteBuf connect = text(Unpooled.buffer(), "MQTT")
                .writeByte(5)
                .writeByte((persistent ? 0 : 2) | (user == null ? 0 : 0xC0))
                .writeShort(0);
        connect.writeByte(5).writeByte(0x11).writeInt(persistent ? -1 : 0);
        text(connect, clientId);
        send(0x10, user == null ? connect : text(text(connect, user), password), new byte[0]);
        expectSuccess(next(), 1);
    }

    private static ByteBuf text(ByteBuf out, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return out.writeShort(bytes.length).writeBytes(bytes);
    }

    RawMqtt subscribe(String filter, int qos) throws IOException {
        send(0x82, text(Unpooled.buffer().writeShort(1).writeByte(0), filter).writeByte(qos), new byte[0]);
        byte[] answer = next();
        expectSuccess(answer, answer.length - 1);
        return this;
    }

    /** At QoS 1, {@link #awaitAcknowledgement} must follow sooner or later. */
    void publish(String topic, int qos, boolean retain, byte[] body) throws IOException {
        send(0x30 | qos << 1 | (retain ? 1 : 0), publishHead(topic, qos), body);
    }

    private ByteBuf publishHead(String topic, int qos) {
        ByteBuf head = text(Unpooled.buffer(), topic);
        lastId = lastId % 65_535 + 1;
        return (qos == 0 ? head : head.writeShort(lastId)).writeByte(0);
    }

    /** Sends the first half of a message, and never the rest. */
    void publishHalf(String topic, byte[] body) throws IOException {
        ByteBuf head = publishHead(topic, 1);
        begin(0x32, head, head.readableBytes() + body.length);
        out.write(body, 0, body.length / 2);
        out.flush();
    }

    void awaitAcknowledgement() throws IOException {
        byte[] answer = next();
        if (answer.length > 2) {
            expectSuccess(answer, 2);
        }
    }

    /** The body of the next message, which it acknowledges. */
    byte[] receive() throws IOException {
        int length = nextLength();
        if (header >> 4 != PUBLISH) {
            throw new AssertionError("a packet of type " + (header >> 4) + " came in place of a message");
        }
        int topicBytes = in.readUnsignedShort();
        in.skipNBytes(topicBytes);
        int packetId = (header & 6) == 0 ? 0 : in.readUnsignedShort();
        int propertiesBytes = readLength();
        in.skipNBytes(propertiesBytes);
        byte[] body = new byte
                [length - 2 - topicBytes - (packetId == 0 ? 0 : 2) - (propertiesBytes < 128 ? 1 : 2) - propertiesBytes];
        in.readFully(body);
        if (packetId != 0) {
            out.write(ByteBuffer.allocate(4)
                    .putShort((short) 0x4002)
                    .putShort((short) packetId)
                    .array());
            out.flush();
        }
        return body;
    }

    private void expectSuccess(byte[] answer, int codeIndex) throws IOException {
        if (answer[codeIndex] < 0) {
            close();
            throw refusal(answer, codeIndex);
        }
    }

    private static IOException refusal(byte[] answer, int codeIndex) {
        return new IOException("refused with 0x%02x: %s".formatted(answer[codeIndex], new String(answer, UTF_8)));
    }

    private byte[] next() throws IOException {
        return in.readNBytes(nextLength());
    }

    private int nextLength() throws IOException {
        header = in.readUnsignedByte();
        int length = readLength();
        if (header >> 4 == DISCONNECT) {
            throw refusal(in.readNBytes(length), 0);
        }
        return length;
    }

    private int readLength() throws IOException {
        int length = 0;
        for (int shift = 0, digit = 0x80; digit >= 0x80; shift += 7) {
            digit = in.readUnsignedByte();
            length |= (digit & 0x7f) << shift;
        }
        return length;
    }

    private void send(int first, ByteBuf head, byte[] body) throws IOException {
        begin(first, head, head.readableBytes() + body.length);
        out.write(body);
        out.flush();
    }

    private void begin(int first, ByteBuf head, int length) throws IOException {
        out.write(first);
        for (int rest = length; rest > 0; rest >>= 7) {
            out.write(rest > 0x7f ? rest | 0x80 : rest);
        }
        out.write(ByteBufUtil.getBytes(head));
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
