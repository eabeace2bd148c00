package io.crossdock.stream.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.stream.config.StreamSettings;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;

/** Maps a bridge's messages to and from the records of Kafka's client. */
final class BridgedRecords {
    private static final String MESSAGE_ID = "crossdock-message-id";
    private static final String CONTENT_TYPE = "content-type";
    private static final String CORRELATION_ID = "kafka_correlationId";

    /** Describes the record as another Crossdock stored it, and would be stale here. */
    private static final String ENVELOPE = "crossdock-envelope";

    private BridgedRecords() {}

    static ProducerRecord<byte[], byte[]> write(String remote, Message message) {
        Content content = message.content();
        Long timestamp = message.timestampMillis() > 0 ? message.timestampMillis() : null;
        ProducerRecord<byte[], byte[]> record =
                new ProducerRecord<>(remote, null, timestamp, message.key(), content.body());
        content.properties()
                .forEach(property -> record.headers()
                        .add(property.name(), property.value() == null ? null : Values.bytes(property.value())));
        Mapping.fields(
                        MESSAGE_ID,
                        content.messageId(),
                        CONTENT_TYPE,
                        content.contentType(),
                        CORRELATION_ID,
                        content.correlationId(),
                        Message.TOPIC_PROPERTY,
                        message.address() instanceof Topic topic ? topic.name() : null)
                .forEach((name, value) -> record.headers().add(name, Values.bytes(requireNonNull(value))));
        return record;
    }

    static Message read(ConsumerRecord<byte[], byte[]> record) {
        String id = record.topic() + "-" + record.partition() + "@" + record.offset();
        List<Property> properties = new ArrayList<>();
        Address address = HomeTopic.of(record.topic());
        String contentType = null;
        byte[] correlationId = null;
        for (Header header : record.headers()) {
            byte[] value = header.value();
            String text = value != null && Text.isUtf8(value) ? new String(value, UTF_8) : null;
            if (header.key().equals(CORRELATION_ID)) {
                correlationId = value;
            } else if (text != null && header.key().equals(MESSAGE_ID)) {
                id = text;
            } else if (text != null && header.key().equals(CONTENT_TYPE)) {
                contentType = text;
            } else if (text != null && !text.isEmpty() && header.key().equals(Message.TOPIC_PROPERTY)) {
                address = Topic.of(text);
            } else if (!header.key().equals(ENVELOPE)) {
                properties.add(text == null ? new Property(header.key(), value) : Property.untyped(header.key(), text));
            }
        }
        BodyKind kind = record.value() == null ? BodyKind.NONE : BodyKind.UNSPECIFIED;
        Content content = new Content(kind, record.value(), contentType, properties, id, correlationId, null, null);
        return Message.to(address, content)
                .origin(StreamSettings.NAME)
                .key(record.key())
                .timestampMillis(Math.max(0, record.timestamp()))
                .build();
    }
}
