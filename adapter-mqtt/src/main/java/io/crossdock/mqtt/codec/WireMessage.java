package io.crossdock.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.mqtt.config.MqttSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A message in MQTT's terms, made once for all of its receivers. Immutable.
 *
 * @param topic spelled as on the wire
 * @param properties the MQTT 5 properties that are the same for every receiver
 * @param plainPacket the whole MQTT 3 packet with no flags set, if the message is small and has QoS 0
 * @param losses null if no receiver loses anything
 */
public record WireMessage(
        Topic topic,
        byte[] properties,
        byte[] payload,
        long expiresAtMillis,
        byte @Nullable [] plainPacket,
        @Nullable Losses losses) {
    /** What each version cannot carry of a message that came by a protocol. */
    public record Losses(String origin, List<Field> inV5, List<Field> inV3) {}

    private static final Function<Message, WireMessage> CONVERTER = WireMessage::convert;
    private static final int MAX_PLAIN_PACKET_BYTES = 1_024;

    /** Throws a refusal if the message cannot be converted. */
    public static WireMessage of(Message message) {
        return message.converted(CONVERTER);
    }

    /** The message for a reader of a queue or log: under the subscribed name, with its topic as a property. */
    public WireMessage renamed(Topic subscribed, Address original) {
        byte[] extended = properties;
        if (original instanceof Topic && Fields.isString(topic.name())) {
            extended = new PropertyWriter()
                    .encoded(properties)
                    .userProperty(Message.TOPIC_PROPERTY, topic.name())
                    .toBytes();
        }
        return new WireMessage(subscribed, extended, payload, expiresAtMillis, null, losses);
    }

    public int sizeBytes() {
        return topic.utf8().length + properties.length + payload.length;
    }

    private static WireMessage convert(Message message) {
        Content content = message.contentFor(MqttSettings.PROTOCOL);
        Topic topic = TopicNames.spell(message.address());
        byte[] body = content.body();
        byte[] payload = body == null ? FieldReader.NO_BYTES : body;
        byte[] plainPacket = message.qos() == 0 ? plainPacket(topic.utf8(), payload) : null;
        if (isBare(content)
                && message.key() == null
                && message.expiresAtMillis() == 0
                && message.priority() == Message.DEFAULT_PRIORITY) {
            return new WireMessage(topic, FieldReader.NO_BYTES, payload, message.expiresAtMillis(), plainPacket, null);
        }
        List<Field> dropped = new ArrayList<>(MqttMappings.V5.dropped(message));
        byte[] properties = properties(content, message.key(), dropped);
        Losses lost = new Losses(message.origin(), dropped, MqttMappings.V3.dropped(message));
        return new WireMessage(topic, properties, payload, message.expiresAtMillis(), plainPacket, lost);
    }

    private static boolean isBare(Content content) {
        return content.kind() == BodyKind.UNSPECIFIED
                && content.properties().isEmpty()
                && content.contentType() == null
                && content.correlationId() == null
                && content.replyTo() == null
                && content.messageId() == null
                && content.type() == null;
    }

    private static byte @Nullable [] plainPacket(byte[] topic, byte[] payload) {
        long length = 2L + topic.length + payload.length;
        if (length > MAX_PLAIN_PACKET_BYTES) {
            return null;
        }
        byte[] packet = new byte[(int) Fields.packetBytes(length)];
        int at = 0;
        packet[at++] = (byte) PacketType.PUBLISH.header;
        if (length >= 0x80) {
            packet[at++] = (byte) (length | 0x80);
        }
        packet[at++] = (byte) (length >= 0x80 ? length >> 7 : length);
        packet[at++] = (byte) (topic.length >> 8);
        packet[at++] = (byte) topic.length;
        System.arraycopy(topic, 0, packet, at, topic.length);
        System.arraycopy(payload, 0, packet, at + topic.length, payload.length);
        return packet;
    }

    private static byte[] properties(Content content, byte @Nullable [] key, List<Field> dropped) {
        PropertyWriter out = new PropertyWriter();
        boolean json = content.kind() == BodyKind.MAP || content.kind() == BodyKind.LIST;
        if (json || content.kind() == BodyKind.TEXT) {
            out.number(PropertyId.PAYLOAD_FORMAT, 1);
        } else if (content.kind() == BodyKind.BYTES) {
            out.number(PropertyId.PAYLOAD_FORMAT, 0);
        }
        String contentType = content.contentType() == null && json ? "application/json" : content.contentType();
        if (contentType != null && carries(Fields.isString(contentType), Field.CONTENT_TYPE, dropped)) {
            out.string(PropertyId.CONTENT_TYPE, contentType);
        }
        String replyTo = content.replyTo() == null
                ? null
                : TopicNames.spell(content.replyTo()).name();
        if (replyTo != null && carries(Fields.isString(replyTo), Field.REPLY_TO, dropped)) {
            out.string(PropertyId.RESPONSE_TOPIC, replyTo);
        }
        byte[] correlation = content.correlationId() == null ? null : Values.bytes(content.correlationId());
        if (correlation != null
                && carries(correlation.length <= Fields.MAX_STRING_BYTES, Field.CORRELATION_ID, dropped)) {
            out.binary(PropertyId.CORRELATION_DATA, correlation);
        }
        for (Property property : content.properties()) {
            String text = property.text();
            if (carries(Fields.isString(property.name()) && Fields.isString(text), Field.PROPERTY, dropped)) {
                out.userProperty(property.name(), text);
            }
        }
        String keyText = key == null ? null : Text.isUtf8(key) ? new String(key, UTF_8) : Values.text(key);
        if (keyText != null
                && !keyText.equals(Objects.toString(content.property(IncomingMessages.KEY_PROPERTY), null))
                && carries(Fields.isString(keyText), Field.KEY, dropped)) {
            out.userProperty(IncomingMessages.KEY_PROPERTY, keyText);
        }

        return out.toBytes();
    }

    private static boolean carries(boolean fits, Field field, List<Field> dropped) {
        if (!fits) {
            dropped.add(field);
        }
        return fits;
    }
}
