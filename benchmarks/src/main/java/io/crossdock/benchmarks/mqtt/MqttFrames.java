package io.crossdock.benchmarks.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;

/** Encodes the MQTT 3.1.1 packets that the generator sends. It is the one version that every peer speaks. */
final class MqttFrames {
    static final int CONNACK = 2;
    static final int PUBLISH = 3;
    static final int PUBACK = 4;
    static final int PUBREC = 5;
    static final int PUBREL = 6;
    static final int PUBCOMP = 7;
    static final int SUBACK = 9;

    private MqttFrames() {}

    /** A session with no keep-alive. */
    static byte[] connect(String clientId, boolean clean) {
        byte[] protocol = string("MQTT");
        byte[] id = string(clientId);
        return packet(
                0x10,
                ByteBuffer.allocate(protocol.length + 4 + id.length)
                        .put(protocol)
                        .put((byte) 4)
                        .put((byte) (clean ? 2 : 0))
                        .putShort((short) 0)
                        .put(id));
    }

    static byte[] subscribe(int packetId, List<String> filters, int qos) {
        List<byte[]> encoded = filters.stream().map(MqttFrames::string).toList();
        ByteBuffer body = ByteBuffer.allocate(
                2 + encoded.stream().mapToInt(filter -> filter.length + 1).sum());
        body.putShort((short) packetId);
        encoded.forEach(filter -> body.put(filter).put((byte) qos));
        return packet(0x82, body);
    }

    /** A template for {@link #putPublish}. */
    static byte[] publish(String topic, int qos, byte[] payload) {
        byte[] name = string(topic);
        byte[] packetId = new byte[qos > 0 ? 2 : 0];
        ByteBuffer body = ByteBuffer.allocate(name.length + packetId.length + payload.length);
        return packet(0x30 | (qos << 1), body.put(name).put(packetId).put(payload));
    }

    /** Appends the template with its sequence number and, above QoS 0, a packet id that follows from it. */
    static void putPublish(ByteBuffer out, byte[] template, int payloadBytes, long sequence) {
        int payloadAt = out.put(template).position() - payloadBytes;
        out.putLong(payloadAt, sequence);
        if (qos(template[0]) > 0) {
            out.putShort(payloadAt - 2, (short) (sequence % 0xffff + 1));
        }
    }

    /** A PUBACK, PUBREC, PUBREL or PUBCOMP. */
    static void putAck(ByteBuffer out, int type, short packetId) {
        out.put((byte) (type << 4 | (type == PUBREL ? 2 : 0))).put((byte) 2).putShort(packetId);
    }

    static int qos(int firstByte) {
        return (firstByte >> 1) & 3;
    }

    private static byte[] string(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return ByteBuffer.allocate(2 + bytes.length)
                .putShort((short) bytes.length)
                .put(bytes)
                .array();
    }

    private static byte[] packet(int firstByte, ByteBuffer body) {
        ByteBuffer packet = ByteBuffer.allocate(5 + body.position()).put((byte) firstByte);
        int length = body.position();
        for (; length > 0x7f; length >>>= 7) {
            packet.put((byte) (length | 0x80));
        }
        packet.put((byte) length).put(body.flip());
        byte[] bytes = new byte[packet.position()];
        packet.get(0, bytes);
        return bytes;
    }
}
