package io.crossdock.benchmarks.mqtt;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;

/** An MQTT connection that waits for each answer, for work that is mostly connecting. */
final class BlockingClient implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 120_000;
    private static final byte[] DISCONNECT = {(byte) 0xe0, 0};

    private final Socket socket = new Socket();
    private final DataInputStream in;

    BlockingClient(InetSocketAddress address, String clientId, boolean clean) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        // A million connections in a row would otherwise use up the ports.
        socket.setSoLinger(true, 0);
        socket.connect(address);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 1_024));
        send(MqttFrames.connect(clientId, clean));
        if (expect(MqttFrames.CONNACK)[1] != 0) {
            throw new BenchmarkFailure("the broker refused the client " + clientId);
        }
    }

    void send(byte[] packets) throws IOException {
        socket.getOutputStream().write(packets);
    }

    void subscribe(String filter, int qos) throws IOException {
        send(MqttFrames.subscribe(1, List.of(filter), qos));
        if (expect(MqttFrames.SUBACK)[2] != qos) {
            throw new BenchmarkFailure("the broker refused a subscription to " + filter);
        }
    }

    /** Sends a message to each topic at QoS 1, and then waits for all the acknowledgements. */
    void publish(List<String> topics, boolean retain) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int i = 0; i < topics.size(); i++) {
            byte[] template = MqttFrames.publish(topics.get(i), 1, new byte[MqttClient.PAYLOAD_BYTES]);
            ByteBuffer packet = ByteBuffer.allocate(template.length);
            MqttFrames.putPublish(packet, template, MqttClient.PAYLOAD_BYTES, i);
            all.writeBytes(
                    packet.put(0, (byte) (template[0] | (retain ? 1 : 0))).array());
        }
        send(all.toByteArray());
        for (int i = 0; i < topics.size(); i++) {
            expect(MqttFrames.PUBACK);
        }
    }

    /** Takes and acknowledges so many QoS 1 messages. */
    void receive(int messages) throws IOException {
        ByteBuffer acks = ByteBuffer.allocate(4 * messages);
        for (int i = 0; i < messages; i++) {
            ByteBuffer body = ByteBuffer.wrap(expect(MqttFrames.PUBLISH));
            MqttFrames.putAck(acks, MqttFrames.PUBACK, body.getShort(2 + body.getChar(0)));
        }
        send(acks.array());
    }

    /** Returns the body of the next packet. */
    byte[] expect(int type) throws IOException {
        int found = in.readUnsignedByte() >> 4;
        int length = 0;
        for (int shift = 0, digit = 0x80; (digit & 0x80) != 0; shift += 7) {
            digit = in.readUnsignedByte();
            length |= (digit & 0x7f) << shift;
        }
        if (found != type) {
            throw new BenchmarkFailure("the broker sent an MQTT packet of type " + found + " in the place of " + type);
        }
        return in.readNBytes(length);
    }

    /** It waits until the broker has closed its end. */
    @Override
    public void close() throws IOException {
        try (socket) {
            send(DISCONNECT);
            in.readAllBytes();
        }
    }
}
