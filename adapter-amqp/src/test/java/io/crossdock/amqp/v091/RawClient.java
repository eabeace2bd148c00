package io.crossdock.amqp.v091;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.impl.AMQImpl;
import com.rabbitmq.client.impl.Frame;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;

/** Sends frames that a real client would not, and reads the answers with the Java client's codec. */
final class RawClient implements AutoCloseable {
    final Socket socket;
    final DataInputStream in;

    RawClient(int port, long header) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(RabbitFixture.PATIENCE_SECONDS * 1_000);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        write(Unpooled.buffer().writeLong(header));
    }

    void logIn(String user, String password) throws IOException {
        byte[] login = FieldTable.encode(Map.of("LOGIN", user, "PASSWORD", password));
        send(0, MethodType.CONNECTION_START_OK.with(new byte[0], "AMQPLAIN", login, "en_US"));
    }

    /** Logs in, and opens channel 1. */
    RawClient open(int heartbeatSeconds) throws IOException {
        logIn("guest", "guest");
        skipTo(AMQP.Connection.Tune.class);
        send(0, MethodType.CONNECTION_TUNE_OK.with(10, 0, heartbeatSeconds));
        send(0, MethodType.CONNECTION_OPEN.with("/", "", false));
        send(1, MethodType.CHANNEL_OPEN.with(""));
        skipTo(AMQP.Channel.OpenOk.class);
        return this;
    }

    void write(ByteBuf bytes) throws IOException {
        socket.getOutputStream().write(ByteBufUtil.getBytes(bytes));
    }

    void send(int channel, Method method) throws IOException {
        send(FrameWriter.METHOD, channel, CodecTest.bytes(method));
    }

    void send(int type, int channel, byte[] payload) throws IOException {
        write(Unpooled.buffer()
                .writeByte(type)
                .writeShort(channel)
                .writeInt(payload.length)
                .writeBytes(payload)
                .writeByte(FrameWriter.END));
    }

    /** Starts a publish on channel 1. */
    void announce(String exchange, String key, long bodyBytes, byte[] properties) throws IOException {
        send(1, MethodType.BASIC_PUBLISH.with(0, exchange, key, true, false));
        ByteBuf header = Unpooled.buffer()
                .writeShort(FrameWriter.BASIC_CLASS)
                .writeShort(0)
                .writeLong(bodyBytes);
        send(FrameWriter.HEADER, 1, ByteBufUtil.getBytes(header.writeBytes(properties)));
    }

    Frame next() throws IOException {
        Frame frame = Frame.readFrom(in, () -> 1 << 20);
        assertThat(frame).as("a frame").isNotNull();
        return frame;
    }

    <T> T skipTo(Class<T> wanted) throws IOException {
        while (true) {
            Frame frame = next();
            Object method =
                    frame.getType() == FrameWriter.METHOD ? AMQImpl.readMethodFrom(frame.getInputStream()) : null;
            if (wanted.isInstance(method)) {
                return wanted.cast(method);
            }
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
