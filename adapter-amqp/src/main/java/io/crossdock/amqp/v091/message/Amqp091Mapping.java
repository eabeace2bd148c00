package io.crossdock.amqp.v091.message;

import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Namespace;
import io.crossdock.api.Values;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an AMQP 0-9-1 receiver  gets of a message, and what it does not. */
public final class Amqp091Mapping {
    public static final Mapping MAPPING = new Mapping(
            Original.FORMAT.name(), List.of(Field.ABSENT_BODY, Field.REPEATED_PROPERTY), Amqp091Mapping::show);

    private static final VirtualHost ROOT = new VirtualHost(Namespace.DEFAULT, Map.of());

    private Amqp091Mapping() {}

    private static Map<String, @Nullable Object> show(Message message) {
        Content content = message.contentFor(Original.FORMAT.name());
        Address.Exchange sentTo = ROOT.spell(message.via(), message.address());
        Map<String, @Nullable Object> headers = new LinkedHashMap<>();
        content.properties().forEach(property -> headers.put(property.name(), property.value()));
        if (message.key() != null) {
            headers.put(Outbound.KEY_HEADER, Values.text(message.key()));
        }
        return Mapping.fields(
                "exchange", VirtualHost.exchange(sentTo),
                "routing-key", sentTo.key(),
                "content-type", Original.contentType(content),
                "delivery-mode", message.durable() ? BasicProperties.PERSISTENT : 1,
                "priority", message.hasPriority() ? Integer.valueOf(message.priority()) : null,
                "message-id", content.messageId(),
                "correlation-id", content.correlationId(),
                "reply-to", content.replyTo() == null ? null : VirtualHost.replyKey(content.replyTo()),
                "type", content.type(),
                "expiresAt", message.expiresAtMillis() == 0 ? null : Instant.ofEpochMilli(message.expiresAtMillis()),
                "headers", headers);
    }
}
