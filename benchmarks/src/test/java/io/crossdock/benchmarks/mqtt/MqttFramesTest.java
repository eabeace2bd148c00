package io.crossdock.benchmarks.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.benchmarks.load.Payloads;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.mqtt.MqttConnectMessage;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttPubAckMessage;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttSubscribeMessage;
import io.netty.handler.codec.mqtt.MqttTopicSubscription;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the encoders against Netty's decoder. */
class MqttFramesTest {
    @Test
    void connectAsksForACleanSession() {
        MqttConnectMessage connect = (MqttConnectMessage) decode(ByteBuffer.wrap(MqttFrames.connect("pub1", true)));
        assertThat(connect.payload().clientIdentifier()).isEqualTo("pub1");
        assertThat(connect.variableHeader().version()).isEqualTo(4);
        assertThat(connect.variableHeader().isCleanSession()).isTrue();
    }

    @Test
    void subscribeCarriesDistinctFiltersATenthOfThemWild() {
        List<String> filters =
                IntStream.range(0, 200).mapToObj(MqttTraffic::idleFilter).toList();
        MqttSubscribeMessage subscribe =
                (MqttSubscribeMessage) decode(ByteBuffer.wrap(MqttFrames.subscribe(7, filters, 1)));
        assertThat(subscribe.payload().topicSubscriptions())
                .allMatch(subscription -> subscription.qualityOfService().value() == 1)
                .map(MqttTopicSubscription::topicFilter)
                .isEqualTo(filters)
                .doesNotHaveDuplicates()
                .filteredOn(filter -> filter.contains("+") || filter.contains("#"))
                .hasSize(20);
    }

    @ParameterizedTest
    @CsvSource({"0, 5000000000, -1", "1, 0, 1", "1, 65534, 65535", "1, 65535, 1"})
    void publishCarriesItsSequenceAndALegalPacketId(int qos, long sequence, int packetId) {
        byte[] payload = Payloads.template(64, 3);
        ByteBuffer out = ByteBuffer.allocate(256).position(9);
        MqttFrames.putPublish(out, MqttFrames.publish("a/b", qos, payload), 64, sequence);
        MqttPublishMessage publish = (MqttPublishMessage) decode(out.flip().position(9));
        assertThat(publish.fixedHeader().qosLevel().value()).isEqualTo(qos);
        assertThat(publish.variableHeader().topicName()).isEqualTo("a/b");
        assertThat(publish.variableHeader().packetId()).isEqualTo(packetId);
        assertThat(ByteBufUtil.getBytes(publish.payload())).isEqualTo(Payloads.stamp(payload, sequence));
        publish.release();
    }

    @Test
    void pubackNamesItsPacket() {
        ByteBuffer out = ByteBuffer.allocate(4);
        MqttFrames.putAck(out, MqttFrames.PUBACK, (short) 40_000);
        assertThat(((MqttPubAckMessage) decode(out.flip())).variableHeader().messageId())
                .isEqualTo(40_000);
    }

    private static Object decode(ByteBuffer packet) {
        EmbeddedChannel channel = new EmbeddedChannel(new MqttDecoder());
        channel.writeInbound(Unpooled.wrappedBuffer(packet));
        return channel.readInbound();
    }
}
