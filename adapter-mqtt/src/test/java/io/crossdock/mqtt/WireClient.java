package io.crossdock.mqtt;

import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.mqtt.codec.PropertyId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.mqtt.MqttConnAckMessage;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageIdVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPubReplyMessageVariableHeader;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttReasonCodeAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttUnsubAckMessage;
import io.netty.handler.codec.mqtt.MqttVersion;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/** A client that does only what a test tells it, packet by packet. Netty's codec reads and writes for it. */
public final class WireClient implements AutoCloseable {
    /** A PUBLISH from the broker. */
    record Received(
            String topic, String text, int qos, boolean retain, boolean dup, int id, MqttProperties properties) {
        Object property(PropertyId id) {
            return WireClient.property(properties, id);
        }

        List<String> userProperties() {
            return properties.getProperties(PropertyId.USER_PROPERTY.value).stream()
                    .map(property -> (MqttProperties.StringPair) property.value())
                    .map(pair -> pair.key + "=" + pair.value)
                    .toList();
        }
    }

    private final EmbeddedChannel codec = new EmbeddedChannel(new MqttDecoder(1 << 27, 65_535), MqttEncoder.INSTANCE);
    private final Socket socket;
    private final DataInputStream in;
    private MqttConnAckMessage connack;
    private int lastId = 1_000;

    WireClient(int port) {
        socket = io(() -> new Socket(InetAddress.getLoopbackAddress(), port));
        in = io(() -> {
            socket.setSoTimeout(20_000);
            socket.setTcpNoDelay(true);
            return new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        });
    }

    public static MqttMessageBuilders.ConnectBuilder v5(String clientId) {
        return MqttMessageBuilders.connect().protocolVersion(MqttVersion.MQTT_5).clientId(clientId);
    }

    static MqttMessageBuilders.ConnectBuilder v3(String clientId) {
        return v5(clientId).protocolVersion(MqttVersion.MQTT_3_1_1);
    }

    public static MqttProperties number(PropertyId id, int value) {
        return properties(new MqttProperties.IntegerProperty(id.value, value));
    }

    public static MqttProperties user(String name, String value) {
        return properties(new MqttProperties.UserProperty(name, value));
    }

    public static MqttProperties properties(MqttProperties.MqttProperty<?>... all) {
        MqttProperties properties = new MqttProperties();
        Arrays.stream(all).forEach(properties::add);
        return properties;
    }

    public static Object property(MqttProperties properties, PropertyId id) {
        MqttProperties.MqttProperty<?> property = properties.getProperty(id.value);
        return property == null ? null : property.value();
    }

    public static MqttMessageBuilders.PublishBuilder message(String topic, String text, int qos, int id) {
        return MqttMessageBuilders.publish()
                .topicName(topic)
                .qos(MqttQoS.valueOf(qos))
                .messageId(id)
                .payload(Unpooled.copiedBuffer(text, UTF_8));
    }

    public static byte[] encode(EmbeddedChannel codec, MqttMessage... packets) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        codec.writeOutbound((Object[]) packets);
        for (ByteBuf part = codec.readOutbound(); part != null; part = codec.readOutbound()) {
            bytes.writeBytes(ByteBufUtil.getBytes(part));
            part.release();
        }
        return bytes.toByteArray();
    }

    static byte[] hex(String text) {
        return HexFormat.of().parseHex(text.replace(" ", ""));
    }

    /** In one write. */
    void send(MqttMessage... packets) {
        send(encode(codec, packets));
    }

    void send(byte[] bytes) {
        io(() -> {
            socket.getOutputStream().write(bytes);
            return null;
        });
    }

    /** The next packet's bytes, or none if the broker has closed the connection. */
    byte[] nextBytes() {
        return io(() -> {
            int header = readOrEnd();
            if (header < 0) {
                return new byte[0];
            }
            ByteArrayOutputStream packet = new ByteArrayOutputStream();
            packet.write(header);
            int length = 0;
            for (int shift = 0, digit = 0x80; digit >= 0x80; shift += 7) {
                digit = in.readUnsignedByte();
                packet.write(digit);
                length |= (digit & 0x7F) << shift;
            }
            packet.writeBytes(in.readNBytes(length));
            return packet.toByteArray();
        });
    }

    private int readOrEnd() throws IOException {
        try {
            return in.read();
        } catch (SocketException reset) {
            return -1;
        }
    }

    MqttMessage next() {
        byte[] bytes = nextBytes();
        assertThat(bytes.length)
                .as("a packet rather than the end of the connection")
                .isPositive();
        codec.writeInbound(Unpooled.wrappedBuffer(bytes));
        MqttMessage packet = codec.readInbound();
        assertThat(packet.decoderResult().cause()).isNull();
        return packet;
    }

    MqttMessage next(MqttMessageType type) {
        MqttMessage packet = next();
        assertThat(packet.fixedHeader().messageType()).as("%s", packet).isEqualTo(type);
        return packet;
    }

    int connect(MqttMessageBuilders.ConnectBuilder connect) {
        send(connect.build());
        return expectConnack();
    }

    int expectConnack() {
        connack = (MqttConnAckMessage) next(MqttMessageType.CONNACK);
        return connack.variableHeader().connectReturnCode().byteValue() & 0xFF;
    }

    boolean sessionPresent() {
        return connack.variableHeader().isSessionPresent();
    }

    Object connackProperty(PropertyId id) {
        return property(connack.variableHeader().properties(), id);
    }

    WireClient subscribed(String filter, int qos) {
        assertThat(subscribe(filter, qos, MqttProperties.NO_PROPERTIES)).isEqualTo(qos);
        return this;
    }

    int subscribe(String filter, int qos, MqttProperties properties) {
        return subscribe(filter, MqttSubscriptionOption.onlyFromQos(MqttQoS.valueOf(qos)), properties);
    }

    int subscribe(String filter, MqttSubscriptionOption options, MqttProperties properties) {
        send(MqttMessageBuilders.subscribe()
                .messageId(++lastId)
                .addSubscription(filter, options)
                .properties(properties)
                .build());
        return ((MqttSubAckMessage) next(MqttMessageType.SUBACK))
                .payload()
                .reasonCodes()
                .get(0);
    }

    int unsubscribe(String filter) {
        send(MqttMessageBuilders.unsubscribe()
                .messageId(++lastId)
                .addTopicFilter(filter)
                .build());
        return ((MqttUnsubAckMessage) next(MqttMessageType.UNSUBACK))
                .payload()
                .unsubscribeReasonCodes()
                .get(0);
    }

    /** At QoS 1; returns the PUBACK's code. */
    int publish(String topic, String text) {
        return publish(message(topic, text, 1, 0));
    }

    int publish(MqttMessageBuilders.PublishBuilder atQos1) {
        send(atQos1.messageId(++lastId).build());
        return expect(PUBACK, lastId);
    }

    void publishAtQos2(String topic, String text) {
        send(message(topic, text, 2, ++lastId).build());
        assertThat(expect(PUBREC, lastId)).isZero();
        answer(PUBREL, lastId);
        assertThat(expect(PUBCOMP, lastId)).isZero();
    }

    void answer(MqttMessageType type, int id) {
        send(new byte[] {(byte) (type.value() << 4 | (type == PUBREL ? 2 : 0)), 2, (byte) (id >> 8), (byte) id});
    }

    /** Returns the reason code. */
    int expect(MqttMessageType type, int id) {
        Object header = next(type).variableHeader();
        assertThat(((MqttMessageIdVariableHeader) header).messageId()).isEqualTo(id);
        return header instanceof MqttPubReplyMessageVariableHeader reply ? reply.reasonCode() & 0xFF : 0;
    }

    Received receive() {
        MqttPublishMessage publish = (MqttPublishMessage) next(MqttMessageType.PUBLISH);
        String text = publish.payload().toString(UTF_8);
        publish.release();
        MqttFixedHeader header = publish.fixedHeader();
        return new Received(
                publish.variableHeader().topicName(),
                text,
                header.qosLevel().value(),
                header.isRetain(),
                header.isDup(),
                publish.variableHeader().packetId(),
                publish.variableHeader().properties());
    }

    /** Receives, and acknowledges at QoS 1. */
    Received take() {
        Received received = receive();
        if (received.qos() == 1) {
            answer(PUBACK, received.id());
        }
        return received;
    }

    List<String> takeTexts(int count) {
        return IntStream.range(0, count).mapToObj(i -> take().text()).toList();
    }

    /** Proves that the broker has read all that was sent, and has sent nothing meanwhile. */
    void ping() {
        send(MqttMessage.PINGREQ);
        next(MqttMessageType.PINGRESP);
    }

    /** The code of the DISCONNECT, after which the broker must close. */
    int expectDisconnect() {
        Object header = next(MqttMessageType.DISCONNECT).variableHeader();
        expectClosed();
        return ((MqttReasonCodeAndPropertiesVariableHeader) header).reasonCode() & 0xFF;
    }

    void expectClosed() {
        assertThat(nextBytes()).as("the end of the connection").isEmpty();
    }

    void disconnect() {
        send(hex("E000"));
        expectClosed();
    }

    /** With no DISCONNECT. */
    @Override
    public void close() {
        io(() -> {
            socket.close();
            return codec.finishAndReleaseAll();
        });
    }

    private interface Io<T> {
        T run() throws IOException;
    }

    private static <T> T io(Io<T> action) {
        try {
            return action.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
