package io.crossdock.mqtt.codec;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Values;
import io.crossdock.mqtt.config.MqttSettings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What MQTT 5 and MQTT 3 receivers get of a message, and what they do not. */
public final class MqttMappings {
    public static final Mapping V5 = new Mapping(
            MqttSettings.PROTOCOL,
            List.of(Field.ABSENT_BODY, Field.PROPERTY_TYPE, Field.MESSAGE_ID, Field.TYPE, Field.PRIORITY),
            MqttMappings::show);

    public static final Mapping V3 = new Mapping(
            "mqtt-3",
            List.of(
                    Field.ABSENT_BODY,
                    Field.CONTENT_TYPE,
                    Field.PROPERTY,
                    Field.KEY,
                    Field.MESSAGE_ID,
                    Field.CORRELATION_ID,
                    Field.REPLY_TO,
                    Field.TYPE,
                    Field.PRIORITY,
                    Field.EXPIRY),
            message -> Mapping.fields("topic", WireMessage.of(message).topic().name(), "qos", message.qos()));

    private MqttMappings() {}

    private static Map<String, @Nullable Object> show(Message message) {
        Content content = message.contentFor(MqttSettings.PROTOCOL);
        boolean json = content.kind() == BodyKind.MAP || content.kind() == BodyKind.LIST;
        List<String> user = new ArrayList<>();
        content.properties().forEach(property -> user.add(property.name() + "=" + property.text()));
        if (message.key() != null && content.property(IncomingMessages.KEY_PROPERTY) == null) {
            user.add(IncomingMessages.KEY_PROPERTY + "=" + Values.text(message.key()));
        }
        return Mapping.fields(
                "topic", WireMessage.of(message).topic().name(),
                "qos", message.qos(),
                "payloadFormat", json || content.kind() == BodyKind.TEXT ? "UTF-8" : null,
                "contentType", content.contentType() == null && json ? "application/json" : content.contentType(),
                "responseTopic",
                        content.replyTo() == null
                                ? null
                                : TopicNames.spell(content.replyTo()).name(),
                "correlationData", content.correlationId() == null ? null : Values.text(content.correlationId()),
                "expiresAt", message.expiresAtMillis() == 0 ? null : Instant.ofEpochMilli(message.expiresAtMillis()),
                "userProperties", user);
    }
}
