package io.crossdock.mqtt.bridge;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.mqtt.codec.Fields;
import io.crossdock.mqtt.codec.MqttMappings;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.WireMessage;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageIdVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPubReplyMessageVariableHeader;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.mqtt.MqttException;
import io.vertx.mqtt.messages.MqttConnAckMessage;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** An outbound bridge's link to an MQTT broker. */
final class BridgePublisher extends MqttBridgeLink {
    /** An MQTT 3 broker cannot announce a receive maximum, so this is Mosquitto's default. */
    private static final int V3_IN_FLIGHT = 20;

    /** The fixed header, the topic's length, the packet id and the length of the properties, each at its longest. */
    private static final int FRAMING_BYTES = 13;

    private static final int NO_SUBSCRIBERS = 0x10;
    private static final int TOO_LARGE = 0x95;

    private record Publish(
            String topic, byte[] body, boolean retain, MqttProperties properties, Promise<Integer> code) {}

    private final Connector.Events events;
    private final Map<Integer, Publish> unconfirmed = new HashMap<>();
    private final Map<Integer, Integer> codes = new HashMap<>();
    private final ArrayDeque<Publish> unsent = new ArrayDeque<>();
    private int maxInFlight = V3_IN_FLIGHT;
    private long maxPacketBytes = 268_435_455;
    private boolean mayRetain = true;
    private int lastPacketId;

    BridgePublisher(AdapterHost host, Connector.Target target, Connector.Events events) {
        super(host, target, events);
        this.events = events;
        client.publishCompletionHandler(this::confirmed);
    }

    @Override
    void connected(MqttConnAckMessage ack) {
        if (v5) {
            maxInFlight = Objects.requireNonNullElse(ack.receiveMaximum(), target.window());
            maxPacketBytes = Objects.requireNonNullElse(ack.maximumPacketSize(), maxPacketBytes);
            mayRetain = !Boolean.FALSE.equals(ack.retainAvailable());
        }
        opened.tryComplete();
    }

    /** vertx-mqtt throws on some of Mosquitto's PUBACK codes, so the code is noted here and then cleared. */
    @Override
    Object screen(MqttMessage packet) {
        if (packet.decoderResult().isSuccess()
                && packet.fixedHeader().messageType() == MqttMessageType.PUBACK
                && packet.variableHeader() instanceof MqttPubReplyMessageVariableHeader reply
                && reply.reasonCode() != 0) {
            boolean tooLarge = reply.properties().getProperties(MqttProperties.USER_PROPERTY).stream()
                    .anyMatch(user -> ((MqttProperties.StringPair) user.value()).key.equals(Connector.TOO_LARGE_MARK));
            codes.put(reply.messageId(), tooLarge ? TOO_LARGE : reply.reasonCode() & 0xff);
            MqttMessageIdVariableHeader plain =
                    new MqttPubReplyMessageVariableHeader(reply.messageId(), (byte) 0, MqttProperties.NO_PROPERTIES);
            return new MqttMessage(packet.fixedHeader(), plain);
        }
        return packet;
    }

    @Override
    boolean maySilenceBeBackPressure() {
        return !unconfirmed.isEmpty();
    }

    @Override
    public Future<?> send(Message message, String remote) {
        String topic = TopicNames.escape(remote);
        if (!Fields.isString(topic)) {
            throw Refusal.invalid("its topic is not legal in MQTT");
        }
        byte[] body = WireMessage.of(message).payload();
        MqttProperties properties =
                v5 ? BridgedMessages.properties(message, System.currentTimeMillis()) : MqttProperties.NO_PROPERTIES;
        long sizeBytes = (long) FRAMING_BYTES
                + ByteBufUtil.utf8Bytes(topic)
                + BridgedMessages.sizeBytes(properties)
                + body.length;
        if (sizeBytes > maxPacketBytes) {
            throw Refusal.tooLarge(
                    "it has " + sizeBytes + " bytes, and the other broker takes at most " + maxPacketBytes);
        }
        Publish publish = new Publish(topic, body, mayRetain && message.retain(), properties, Promise.promise());
        unsent.add(publish);
        flush();
        return publish.code().future().map(code -> {
            // The other broker keeps a retained message even if nobody subscribes.
            if (code >= FIRST_ERROR_CODE || (code == NO_SUBSCRIBERS && !publish.retain())) {
                throw refusal(code, topic);
            }
            Mapping mapping = v5 ? MqttMappings.V5 : MqttMappings.V3;
            List<Field> lost = mapping.dropped(message).stream()
                    .filter(field -> field != Field.MESSAGE_ID)
                    .toList();
            host.conversions().count(message.origin(), mapping.protocol(), lost);
            return code;
        });
    }

    private static Refusal refusal(int code, String topic) {
        String refused = "the other broker refused a message for " + Text.quote(topic);
        return switch (code) {
            case NO_SUBSCRIBERS -> Refusal.notFound("nothing at the other broker takes " + Text.quote(topic));
            case 0x87 -> Refusal.forbidden(refused + ": not authorized");
            case 0x90 -> Refusal.invalid(refused + ": the topic is invalid");
            case TOO_LARGE -> Refusal.tooLarge(refused + ": it is too large");
            case 0x99 -> Refusal.invalid(refused + ": the payload is invalid");
            case 0x97 -> Refusal.busy(refused + ": it is over a quota");
            default -> Refusal.busy(refused + " with code 0x" + Integer.toHexString(code));
        };
    }

    private void flush() {
        while (!unsent.isEmpty() && unconfirmed.size() < maxInFlight) {
            do {
                lastPacketId = lastPacketId % 0xffff + 1;
            } while (unconfirmed.containsKey(lastPacketId));
            Publish next = unsent.remove();
            unconfirmed.put(lastPacketId, next);
            Buffer body = Buffer.buffer(next.body());
            MqttQoS qos = MqttQoS.AT_LEAST_ONCE;
            client.publish(lastPacketId, next.topic(), body, qos, false, next.retain(), next.properties())
                    .onFailure(why -> notWritten(next, why));
        }
    }

    private void notWritten(Publish publish, Throwable why) {
        if (!(why instanceof MqttException refused)) {
            events.failed(why);
        } else if (refused.code() == MqttException.MQTT_INVALID_TOPIC_NAME
                || refused.code() == MqttException.MQTT_PACKET_TOO_LARGE) {
            unconfirmed.values().remove(publish);
            publish.code().tryFail(Refusal.invalid(String.valueOf(why.getMessage())));
            flush();
        } else {
            publish.code().tryFail(why);
        }
    }

    private void confirmed(int packetId) {
        Publish publish = unconfirmed.remove(packetId);
        int code = Objects.requireNonNullElse(codes.remove(packetId), 0);
        if (publish != null) {
            publish.code().tryComplete(code);
        }
        flush();
    }
}
