package io.crossdock.core.engine.codec;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.DeadLetterHistory;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * What a stream keeps of a message beyond a Kafka record: the exchange and key that it was sent to, its dead-letter history, and
 * whether it had a priority or was persistent. They travel as one property in the record's envelope.
 */
public final class StreamRecord {
    static final String PROPERTY = "crossdock-stream";

    private StreamRecord() {}

    /** The record gets the time of its arrival, by which a stream is read, and the sender's own time is kept beside it. */
    public static Message wrap(Message message) {
        Map<String, Object> facts = new TreeMap<>();
        facts.put("durable", message.durable());
        facts.put("hasPriority", message.hasPriority());
        facts.put("timestamp", message.timestampMillis());
        if (message.sentTo() instanceof Address.Exchange exchange) {
            facts.put("exchange", exchange.name());
            facts.put("key", exchange.key());
        }
        List<Property> annotations = new ArrayList<>(message.annotations());
        annotations.add(new Property(PROPERTY, facts));
        return message.toBuilder().annotations(annotations).timestampMillis(0).build();
    }

    /** Any other record is returned as it is. So is one whose facts make no sense, since a client may have written anything. */
    static Message unwrap(Message record) {
        Content content = record.sentContent();
        if (!(content.property(PROPERTY) instanceof Map<?, ?> facts)) {
            return record;
        }
        Object history = content.property(DeadLetterHistory.ANNOTATION);
        List<Property> own = content.properties().stream()
                .filter(property ->
                        !property.name().equals(PROPERTY) && !property.name().equals(DeadLetterHistory.ANNOTATION))
                .toList();
        try {
            Message.Builder message = Message.to(record.address(), content.withProperties(own))
                    .origin(record.origin())
                    .key(record.key())
                    .expiresAtMillis(record.expiresAtMillis())
                    .durable(!Objects.equals(facts.get("durable"), false))
                    .timestampMillis(
                            facts.get("timestamp") instanceof Long sent && sent > 0 ? sent : record.timestampMillis())
                    .annotations(
                            history == null ? List.of() : List.of(new Property(DeadLetterHistory.ANNOTATION, history)));
            if (Objects.equals(facts.get("hasPriority"), true)) {
                message.priority(record.priority());
            }
            if (facts.get("exchange") instanceof String exchange && facts.get("key") instanceof String key) {
                message.via(new Address.Exchange(exchange, key));
            }
            Message restored = message.build();
            DeadLetterHistory.of(restored);
            return restored;
        } catch (Refusal | ClassCastException | NullPointerException forged) {
            return record;
        }
    }
}
