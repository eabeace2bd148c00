package io.crossdock.mqtt.bridge;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.mqtt.codec.Fields;
import io.crossdock.mqtt.codec.IncomingMessages;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.config.MqttSettings;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.vertx.mqtt.messages.MqttPublishMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Maps a bridge's messages to and from vertx-mqtt's. MQTT has no message id, so one travels as a user property. */
public final class BridgedMessages {
    private static final String ID_PROPERTY = "crossdock-message-id";

    private BridgedMessages() {}

    public static Message read(MqttPublishMessage publish, long nowMillis) {
        MqttProperties given = Objects.requireNonNullElse(publish.properties(), MqttProperties.NO_PROPERTIES);
        List<Property> properties = new ArrayList<>();
        String id = null;
        for (MqttProperties.MqttProperty<?> user : given.getProperties(MqttProperties.USER_PROPERTY)) {
            MqttProperties.StringPair pair = (MqttProperties.StringPair) user.value();
            if (pair.key.equals(ID_PROPERTY)) {
                id = pair.value;
            } else {
                properties.add(Property.untyped(pair.key, pair.value));
            }
        }
        byte[] body = publish.payload().getBytes();
        boolean text = value(given, MqttProperties.PAYLOAD_FORMAT_INDICATOR) instanceof Integer format
                && format == 1
                && Text.isUtf8(body);
        Content content = new Content(
                text ? BodyKind.TEXT : BodyKind.UNSPECIFIED,
                body,
                (String) value(given, MqttProperties.CONTENT_TYPE),
                properties,
                id,
                value(given, MqttProperties.CORRELATION_DATA),
                value(given, MqttProperties.RESPONSE_TOPIC) instanceof String topic && !topic.isEmpty()
                        ? Topic.of(topic)
                        : null,
                null);
        Object key = content.property(IncomingMessages.KEY_PROPERTY);
        return Message.to(Topic.of(TopicNames.unescape(publish.topicName())), content)
                .origin(MqttSettings.PROTOCOL)
                .key(key == null ? null : Values.bytes(key))
                .duplicateId(id)
                .retain(publish.isRetain())
                .timestampMillis(nowMillis)
                .expiresAtMillis(
                        value(given, MqttProperties.PUBLICATION_EXPIRY_INTERVAL) instanceof Integer seconds
                                ? nowMillis + Integer.toUnsignedLong(seconds) * 1_000
                                : 0)
                .build();
    }

    private static @Nullable Object value(MqttProperties properties, int id) {
        MqttProperties.MqttProperty<?> property = properties.getProperty(id);
        return property == null ? null : property.value();
    }

    /** A field that MQTT cannot hold is left out. */
    static MqttProperties properties(Message message, long nowMillis) {
        Content content = message.contentFor(MqttSettings.PROTOCOL);
        MqttProperties out = new MqttProperties();
        if (content.kind() == BodyKind.TEXT) {
            out.add(new MqttProperties.IntegerProperty(MqttProperties.PAYLOAD_FORMAT_INDICATOR, 1));
        }
        addString(out, MqttProperties.CONTENT_TYPE, content.contentType());
        Address replyTo = content.replyTo();
        String responseTopic =
                replyTo == null ? null : TopicNames.spell(replyTo).name();
        addString(out, MqttProperties.RESPONSE_TOPIC, responseTopic);
        byte[] correlation = content.correlationId() == null ? null : Values.bytes(content.correlationId());
        if (correlation != null && correlation.length <= Fields.MAX_STRING_BYTES) {
            out.add(new MqttProperties.BinaryProperty(MqttProperties.CORRELATION_DATA, correlation));
        }
        if (message.expiresAtMillis() != 0) {
            long seconds =
                    Math.min(Integer.MAX_VALUE, Math.max(1, (message.expiresAtMillis() - nowMillis + 999) / 1_000));
            out.add(new MqttProperties.IntegerProperty(MqttProperties.PUBLICATION_EXPIRY_INTERVAL, (int) seconds));
        }
        content.properties().forEach(property -> addUser(out, property.name(), property.text()));
        if (message.key() != null && content.property(IncomingMessages.KEY_PROPERTY) == null) {
            addUser(out, IncomingMessages.KEY_PROPERTY, Values.text(message.key()));
        }
        if (content.property(ID_PROPERTY) == null) {
            addUser(out, ID_PROPERTY, Values.text(content.messageId()));
        }
        return out;
    }

    /** The encoded size: an identifier for each property, and a length before each string or array. */
    static int sizeBytes(MqttProperties properties) {
        int sizeBytes = 0;
        for (MqttProperties.MqttProperty<?> property : properties.listAll()) {
            if (property instanceof MqttProperties.UserProperties users) {
                for (MqttProperties.StringPair pair : users.value()) {
                    sizeBytes += 5 + Values.sizeBytes(pair.key) + Values.sizeBytes(pair.value);
                }
            } else {
                sizeBytes += property.value() instanceof Integer ? 5 : 3 + Values.sizeBytes(property.value());
            }
        }
        return sizeBytes;
    }

    private static void addString(MqttProperties out, int id, @Nullable String value) {
        if (value != null && Fields.isString(value)) {
            out.add(new MqttProperties.StringProperty(id, value));
        }
    }

    private static void addUser(MqttProperties out, String name, String value) {
        if (Fields.isString(name) && Fields.isString(value)) {
            out.add(new MqttProperties.UserProperty(name, value));
        }
    }
}
