package io.crossdock.mqtt.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Property;
import io.crossdock.mqtt.WireClient;
import io.crossdock.mqtt.config.MqttOptions;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.mqtt.MqttConnectMessage;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscribeMessage;
import io.netty.handler.codec.mqtt.MqttVersion;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the decoder against Netty's encoder, and against damaged input. */
class PacketDecoderTest {
    private static final long SEED = 20_300_131;
    private static final MqttOptions.Bounds BOUNDS = new MqttOptions.Bounds(1 << 18, 1 << 20, 1 << 18, 8);
    private static final List<String> PIECES = List.of("a", "Z", "9", " ", "/", ".", "%", "é", "港", "😀");

    private final Random random = new Random(SEED);

    @ParameterizedTest
    @ValueSource(strings = {"MQTT_3_1", "MQTT_3_1_1", "MQTT_5"})
    void readsWhatNettyWritesHoweverItIsSplit(MqttVersion version) {
        for (int round = 0; round < 300; round++) {
            MqttConnectMessage connect = connect(version);
            MqttPublishMessage publish = publish();
            MqttSubscribeMessage subscribe = subscribe();
            byte[] payload = ByteBufUtil.getBytes(publish.payload());
            List<Packet> packets = decode(WireClient.encode(encoder(), connect, publish, subscribe));

            assertThat(packets).as("seed %d, round %d", SEED, round).hasSize(3);
            assertSame((Packet.Connect) packets.get(0), connect);
            assertSame((Packet.Publish) packets.get(1), publish, payload, version);
            assertThat(((Packet.Subscribe) packets.get(2)).filters())
                    .map(filter -> filter.text() + filter.qos())
                    .containsExactlyElementsOf(subscribe.payload().topicSubscriptions().stream()
                            .map(filter -> filter.topicFilter()
                                    + filter.qualityOfService().value())
                            .toList());
        }
    }

    private static void assertSame(Packet.Connect read, MqttConnectMessage sent) {
        assertThat(read.clientId()).isEqualTo(sent.payload().clientIdentifier());
        assertThat(read.cleanStart()).isEqualTo(sent.variableHeader().isCleanSession());
        assertThat(read.keepAliveSeconds()).isEqualTo(sent.variableHeader().keepAliveTimeSeconds());
        assertThat(read.user()).isEqualTo(sent.payload().userName());
        assertThat(read.password()).isEqualTo(sent.payload().passwordInBytes());
        Packet.Publish will = Will.restore(read.will().stored()).publish();
        assertThat(will.topic().name()).isEqualTo(sent.payload().willTopic());
        assertThat(will.payload()).isEqualTo(sent.payload().willMessageInBytes());
        assertThat(will.qos()).isEqualTo(sent.variableHeader().willQos());
        assertThat(will.retain()).isEqualTo(sent.variableHeader().isWillRetain());
    }

    private static void assertSame(Packet.Publish read, MqttPublishMessage sent, byte[] payload, MqttVersion version) {
        assertThat(read.topic().name()).isEqualTo(sent.variableHeader().topicName());
        assertThat(read.qos()).isEqualTo(sent.fixedHeader().qosLevel().value());
        assertThat(read.retain()).isEqualTo(sent.fixedHeader().isRetain());
        assertThat(read.packetId())
                .isEqualTo(read.qos() == 0 ? 0 : sent.variableHeader().packetId());
        assertThat(read.payload()).isEqualTo(payload);
        if (version == MqttVersion.MQTT_5) {
            MqttProperties properties = sent.variableHeader().properties();
            assertThat(read.properties().string(PropertyId.CONTENT_TYPE))
                    .isEqualTo(WireClient.property(properties, PropertyId.CONTENT_TYPE));
            assertThat(read.properties().binary(PropertyId.CORRELATION_DATA))
                    .isEqualTo(WireClient.property(properties, PropertyId.CORRELATION_DATA));
            assertThat(read.properties().number(PropertyId.MESSAGE_EXPIRY, -1)).isEqualTo(Integer.toUnsignedLong((int)
                    WireClient.property(properties, PropertyId.MESSAGE_EXPIRY)));
            assertThat(read.properties().userProperties()).map(Property::name).containsExactly("b", "a", "b");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"MQTT_3_1", "MQTT_3_1_1", "MQTT_5"})
    void damagedInputGivesPacketsOrAViolationAndNothingElse(MqttVersion version) {
        int violations = 0;
        int rounds = 20_000;
        byte[] valid = {};
        for (int round = 0; round < rounds; round++) {
            if (round % 50 == 0) {
                valid = conversation(version);
            }
            byte[] bytes = valid.clone();
            for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
                int at = random.nextInt(bytes.length);
                bytes[at] = (byte) (random.nextBoolean() ? random.nextInt() : bytes[at] ^ (1 << random.nextInt(8)));
            }
            try {
                decode(bytes);
            } catch (Violation violation) {
                assertThat(violation.code().isError()).isTrue();
                violations++;
            } catch (RuntimeException bug) {
                throw new AssertionError("seed " + SEED + ": " + HexFormat.of().formatHex(bytes), bug);
            }
        }
        assertThat(violations).isBetween(rounds / 10, rounds - 1);
    }

    private byte[] conversation(MqttVersion version) {
        return WireClient.encode(
                encoder(),
                connect(version),
                publish(),
                subscribe(),
                MqttMessageBuilders.pubAck().packetId(7).build(),
                MqttMessageBuilders.unsubscribe()
                        .messageId(8)
                        .addTopicFilter(text())
                        .build(),
                MqttMessage.PINGREQ,
                MqttMessageBuilders.disconnect()
                        .properties(WireClient.user("a", "b"))
                        .build());
    }

    @Test
    void reusesTheTopicWhileItRepeats() {
        List<Packet> packets = decode(WireClient.encode(
                encoder(),
                connect(MqttVersion.MQTT_3_1_1),
                WireClient.message("a/b", "1", 0, 0).build(),
                WireClient.message("a/b", "2", 0, 0).build(),
                WireClient.message("x/b", "3", 0, 0).build()));

        assertThat(((Packet.Publish) packets.get(2)).topic()).isSameAs(((Packet.Publish) packets.get(1)).topic());
        assertThat(((Packet.Publish) packets.get(3)).topic().name()).isEqualTo("x/b");
    }

    private List<Packet> decode(byte[] bytes) {
        PacketDecoder decoder = new PacketDecoder(BOUNDS);
        ByteBuf in = Unpooled.wrappedBuffer(bytes).writerIndex(0);
        List<Packet> packets = new ArrayList<>();
        while (in.isWritable()) {
            in.writerIndex(Math.min(bytes.length, in.writerIndex() + 1 + random.nextInt(40)));
            for (Packet packet = decoder.next(in); packet != null; packet = decoder.next(in)) {
                packets.add(packet);
            }
        }
        return packets;
    }

    private static EmbeddedChannel encoder() {
        return new EmbeddedChannel(MqttEncoder.INSTANCE);
    }

    private MqttConnectMessage connect(MqttVersion version) {
        return WireClient.v5("id" + random.nextInt(1_000))
                .protocolVersion(version)
                .cleanSession(random.nextBoolean())
                .keepAlive(random.nextInt(65_536))
                .username(text())
                .password(bytes(8))
                .willFlag(true)
                .willTopic(text())
                .willMessage(bytes(8))
                .willQoS(MqttQoS.valueOf(random.nextInt(3)))
                .willRetain(random.nextBoolean())
                .willProperties(WireClient.number(PropertyId.WILL_DELAY, random.nextInt()))
                .properties(WireClient.number(PropertyId.RECEIVE_MAXIMUM, 1 + random.nextInt(100)))
                .build();
    }

    private MqttPublishMessage publish() {
        return WireClient.message(text(), "", random.nextInt(3), 1 + random.nextInt(65_535))
                .retained(random.nextBoolean())
                .payload(Unpooled.wrappedBuffer(bytes(random.nextInt(20) == 0 ? 20_000 : 100)))
                .properties(WireClient.properties(
                        new MqttProperties.StringProperty(PropertyId.CONTENT_TYPE.value, text()),
                        new MqttProperties.BinaryProperty(PropertyId.CORRELATION_DATA.value, bytes(8)),
                        new MqttProperties.IntegerProperty(PropertyId.MESSAGE_EXPIRY.value, random.nextInt()),
                        new MqttProperties.UserProperty("b", text()),
                        new MqttProperties.UserProperty("a", text()),
                        new MqttProperties.UserProperty("b", text())))
                .build();
    }

    private MqttSubscribeMessage subscribe() {
        return MqttMessageBuilders.subscribe()
                .messageId(1 + random.nextInt(65_535))
                .addSubscription(MqttQoS.valueOf(random.nextInt(3)), text() + "/#")
                .addSubscription(MqttQoS.valueOf(random.nextInt(3)), "+/" + text())
                .build();
    }

    private String text() {
        return random.ints(1 + random.nextInt(8), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
    }

    private byte[] bytes(int maxLength) {
        byte[] bytes = new byte[random.nextInt(maxLength)];
        random.nextBytes(bytes);
        return bytes;
    }
}
