package io.crossdock.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.mqtt.config.MqttSettings;
import org.jspecify.annotations.Nullable;

/** Turns a PUBLISH into the broker's message. {@link WireMessage} goes the other way. */
public final class IncomingMessages {
    /** The user property that carries a message's key. */
    public static final String KEY_PROPERTY = "crossdock-key";

    private IncomingMessages() {}

    public static Message toMessage(Packet.Publish publish, Address address, long nowMillis) {
        Message.Builder message = publish.properties().isEmpty()
                ? Message.to(address, Content.of(BodyKind.UNSPECIFIED, publish.payload()))
                : withProperties(publish, address, nowMillis);
        return message.origin(MqttSettings.PROTOCOL)
                .qos(publish.qos())
                .durable(publish.qos() > 0)
                .retain(publish.retain() && address instanceof Topic)
                .timestampMillis(nowMillis)
                .build();
    }

    private static Message.Builder withProperties(Packet.Publish publish, Address address, long nowMillis) {
        PacketProperties properties = publish.properties();
        Content content = new Content(
                bodyKind(publish),
                publish.payload(),
                properties.string(PropertyId.CONTENT_TYPE),
                properties.userProperties(),
                null,
                properties.binary(PropertyId.CORRELATION_DATA),
                replyTo(properties.string(PropertyId.RESPONSE_TOPIC)),
                null);
        // The key stays among the properties too, since MQTT receivers must get those unchanged and in order.
        String key = properties.userProperty(KEY_PROPERTY);
        long expirySeconds = properties.number(PropertyId.MESSAGE_EXPIRY, -1);
        return Message.to(address, content)
                .key(key == null ? null : key.getBytes(UTF_8))
                .expiresAtMillis(expirySeconds < 0 ? 0 : nowMillis + expirySeconds * 1_000);
    }

    private static BodyKind bodyKind(Packet.Publish publish) {
        long format = publish.properties().number(PropertyId.PAYLOAD_FORMAT, -1);
        if (format == 1 && !Text.isUtf8(publish.payload())) {
            throw new Violation(ReasonCode.PAYLOAD_FORMAT_INVALID, "the payload is flagged as UTF-8 but is not");
        }
        return format < 0 ? BodyKind.UNSPECIFIED : format == 0 ? BodyKind.BYTES : BodyKind.TEXT;
    }

    private static @Nullable Address replyTo(@Nullable String responseTopic) {
        return responseTopic == null ? null : TopicNames.address(Topic.of(responseTopic));
    }
}
