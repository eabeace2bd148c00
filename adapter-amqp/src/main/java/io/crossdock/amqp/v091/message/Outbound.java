package io.crossdock.amqp.v091.message;

import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.BasicProperties.Field;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.topology.Streams;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.DeadLetterHistory;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A message as a client gets it. The body is the rest of its array, from an offset. */
public record Outbound(String exchange, String key, BasicProperties properties, byte[] body, int bodyOffset) {
    public static final String KEY_HEADER = "Crossdock-Key";
    private static final Set<String> DEAD_LETTER_FACTS =
            Set.of("deadLetterReason", "deadLetterDetail", "deadLetterQueue", "deadLetterTime", "deadLetterOverflowed");
    private static final Function<Message, Converted> CONVERTER = Outbound::convert;

    private record Converted(BasicProperties properties, byte[] body) {}

    /** Throws a refusal if the message cannot be converted. */
    public static Outbound of(Message message, Delivery delivery, VirtualHost host, int frameMax, long nowMillis) {
        return of(
                message,
                delivery.partition() < 0 ? -1 : delivery.sequence(),
                delivery.failures(),
                host,
                frameMax,
                nowMillis);
    }

    /** The offset is -1 for a message that does not come from a log. */
    public static Outbound of(
            Message message, long offset, int failures, VirtualHost host, int frameMax, long nowMillis) {
        Address.Exchange sentTo = host.spell(message.via(), message.address());
        byte[] original = message.original(Original.FORMAT);
        if (original != null) {
            BasicProperties sent = Original.properties(original);
            BasicProperties properties = annotated(sent, message, offset, failures, host);
            return new Outbound(
                    VirtualHost.exchange(FormerPrefix.of(original).strip(sentTo)),
                    sentTo.key(),
                    properties,
                    original,
                    sent.end());
        }
        Converted converted = message.converted(CONVERTER);
        Address replyTo = message.contentFor(Original.FORMAT.name()).replyTo();
        Long ttlMillis = message.expiresAtMillis() == 0 ? null : Math.max(1, message.expiresAtMillis() - nowMillis);
        BasicProperties current = converted
                .properties()
                .with(Field.REPLY_TO, replyTo == null ? null : VirtualHost.replyKey(replyTo))
                .with(Field.EXPIRATION, ttlMillis);
        BasicProperties properties = annotated(current, message, offset, failures, host);
        if (properties.sizeBytes() > frameMax - FrameWriter.HEADER_OVERHEAD_BYTES) {
            throw Refusal.invalid("its properties do not fit in one AMQP 0-9-1 frame of " + frameMax + " bytes");
        }
        return new Outbound(VirtualHost.exchange(sentTo), sentTo.key(), properties, converted.body(), 0);
    }

    private static BasicProperties annotated(
            BasicProperties sent, Message message, long offset, int failures, VirtualHost host) {
        if (message.annotations().isEmpty() && offset < 0 && failures == 0) {
            return sent;
        }
        Map<String, @Nullable Object> added = new LinkedHashMap<>();
        List<DeadLetterHistory.Entry> history = DeadLetterHistory.of(message);
        for (Property annotation : message.annotations()) {
            if (history.isEmpty() || !annotation.name().startsWith("deadLetter")) {
                added.put(annotation.name(), annotation.value());
            }
        }
        if (offset >= 0) {
            added.put(Streams.OFFSET, offset);
        }
        if (failures > 0) {
            added.put("x-delivery-count", (long) failures);
        }
        if (history.isEmpty()) {
            return sent.withHeaders(added, Set.of());
        }
        byte[] original = message.original(Original.FORMAT);
        added.putAll(
                DeathHeaders.of(history, sent, host, original == null ? FormerPrefix.NONE : FormerPrefix.of(original)));
        // A dead-letter routing key replaces the copies' keys too.
        boolean rekeyed = message.sentTo() instanceof Address.Exchange exchange
                && exchange.otherKeys().isEmpty();
        // A stream holds core's facts about a dead letter as properties, and x-death says the same.
        Set<String> replaced = offset < 0 ? new HashSet<>() : new HashSet<>(DEAD_LETTER_FACTS);
        if (rekeyed) {
            replaced.add("CC");
        }
        return sent.with(Field.EXPIRATION, null).withHeaders(added, replaced);
    }

    private static Converted convert(Message message) {
        Content content = message.sentContentFor(Original.FORMAT.name());
        Map<String, @Nullable Object> headers = new LinkedHashMap<>();
        content.properties().forEach(property -> headers.put(property.name(), property.value()));
        Object encoding = headers.remove(Original.CONTENT_ENCODING);
        Object application = headers.remove(Original.APP_ID);
        if (message.key() != null) {
            headers.put(KEY_HEADER, FieldTable.textOrBytes(message.key()));
        }
        BasicProperties properties = BasicProperties.NONE
                .with(Field.CONTENT_TYPE, Original.contentType(content))
                .with(Field.CONTENT_ENCODING, encoding)
                .withHeaders(headers, Set.of())
                .with(Field.DELIVERY_MODE, message.durable() ? (long) BasicProperties.PERSISTENT : 1L)
                .with(Field.PRIORITY, message.hasPriority() ? Long.valueOf(message.priority()) : null)
                .with(Field.CORRELATION_ID, content.correlationId())
                .with(Field.MESSAGE_ID, content.messageId())
                .with(
                        Field.TIMESTAMP,
                        message.timestampMillis() == 0 ? null : Long.valueOf(message.timestampMillis() / 1_000))
                .with(Field.TYPE, content.type())
                .with(Field.APP_ID, application);
        return new Converted(properties, Objects.requireNonNullElse(content.body(), new byte[0]));
    }
}
