package io.crossdock.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.BlockingLink;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Connector;
import io.crossdock.api.Content;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** A bridge's links to a Kafka cluster, one for each direction. */
final class KafkaBridgeLinks {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final String MESSAGE_ID = "crossdock-message-id";
    private static final String CONTENT_TYPE = "content-type";
    private static final String CORRELATION_ID = "kafka_correlationId";

    /** Describes the record as another Crossdock stored it, and would be stale here. */
    private static final String ENVELOPE = "crossdock-envelope";

    private KafkaBridgeLinks() {}

    static Connector.Link open(Connector.Target target, Connector.Events events) {
        return (target.inbound() ? new In(target, events) : new Out(target, events)).start();
    }

    private static Map<String, Object> config(Connector.Target target, Map<String, Object> defaults) {
        Map<String, Object> config = new HashMap<>(defaults);
        boolean tls = target.url().getScheme().equals("kafkas");
        boolean login = !target.user().isEmpty();
        config.put("bootstrap.servers", target.url().getRawAuthority());
        config.put("client.id", target.id());
        config.put("enable.metrics.push", false);
        config.put("security.protocol", login ? (tls ? "SASL_SSL" : "SASL_PLAINTEXT") : (tls ? "SSL" : "PLAINTEXT"));
        if (!target.trust().isEmpty()) {
            config.put("ssl.truststore.type", "PEM");
            config.put("ssl.truststore.certificates", target.trust());
        }
        if (login) {
            String mechanism = target.options().getOrDefault("sasl.mechanism", "PLAIN");
            config.put("sasl.mechanism", mechanism);
            config.put(
                    "sasl.jaas.config",
                    "org.apache.kafka.common.security.%s required username=%s password=%s;"
                            .formatted(
                                    mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule",
                                    quoted(target.user()),
                                    quoted(target.password())));
        }
        config.putAll(target.options());
        return config;
    }

    private static String quoted(String text) {
        return '"'
                + text.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }

    private static final class Out extends BlockingLink {
        private @Nullable KafkaProducer<byte[], byte[]> producer;

        Out(Connector.Target target, Connector.Events events) {
            super(target, events);
        }

        /** The producer retries by itself, and drops its own repeats, for as long as {@code delivery.timeout.ms}. */
        @Override
        protected void connect() {
            Map<String, Object> defaults =
                    Map.of("max.block.ms", PATIENCE.toMillis(), "linger.ms", 0, "delivery.timeout.ms", 45_000);
            producer =
                    new KafkaProducer<>(config(target, defaults), new ByteArraySerializer(), new ByteArraySerializer());
            producer.partitionsFor(target.remote());
        }

        @Override
        protected void turn() throws InterruptedException {
            for (Outgoing next : takeOutgoing()) {
                if (isClosing()) {
                    return;
                }
                requireNonNull(producer).send(record(next.message()), (stored, failure) -> {
                    if (failure == null) {
                        next.confirmed().tryComplete();
                    } else if (failure instanceof RecordTooLargeException
                            || failure instanceof InvalidRecordException) {
                        next.confirmed()
                                .tryFail(Refusal.invalid("the other broker refused it: " + failure.getMessage()));
                    } else {
                        next.confirmed().tryFail(failure);
                    }
                });
            }
        }

        private ProducerRecord<byte[], byte[]> record(Message message) {
            Content content = message.content();
            Long timestamp = message.timestampMillis() > 0 ? message.timestampMillis() : null;
            ProducerRecord<byte[], byte[]> record =
                    new ProducerRecord<>(target.remote(), null, timestamp, message.key(), content.body());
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

        @Override
        protected void disconnect() {
            if (producer != null) {
                producer.close(Duration.ZERO);
            }
        }
    }

    /** Takes every partition itself, since only one of it runs. Its group only keeps the offsets. */
    private static final class In extends BlockingLink {
        private static final long CHECK_NANOS = Duration.ofSeconds(5).toNanos();

        private final Semaphore stored = new Semaphore(0);
        private @Nullable KafkaConsumer<byte[], byte[]> consumer;
        private long checkedNanos;

        In(Connector.Target target, Connector.Events events) {
            super(target, events);
        }

        @Override
        protected void connect() {
            Map<String, Object> defaults = Map.of(
                    "group.id",
                    target.id(),
                    "enable.auto.commit",
                    false,
                    "auto.offset.reset",
                    "earliest",
                    "isolation.level",
                    "read_committed",
                    "max.poll.records",
                    target.window());
            consumer = new KafkaConsumer<>(
                    config(target, defaults), new ByteArrayDeserializer(), new ByteArrayDeserializer());
            assign(consumer);
        }

        /** It also notices an outage, which a poll never reports. */
        private void assign(KafkaConsumer<byte[], byte[]> from) {
            Set<TopicPartition> partitions = from.partitionsFor(target.remote(), PATIENCE).stream()
                    .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                    .collect(Collectors.toSet());
            if (partitions.isEmpty()) {
                throw new Refusal(Reason.NOT_FOUND, "the other broker has no topic " + Text.quote(target.remote()));
            }
            from.assign(partitions);
            from.endOffsets(partitions, PATIENCE);
            checkedNanos = System.nanoTime();
        }

        /** Offsets are committed before the next poll, so that no more than one poll can ever come twice. */
        @Override
        protected void turn() throws InterruptedException {
            KafkaConsumer<byte[], byte[]> from = requireNonNull(consumer);
            if (System.nanoTime() - checkedNanos > CHECK_NANOS) {
                assign(from);
            }
            Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
            int count = 0;
            for (ConsumerRecord<byte[], byte[]> record : from.poll(Duration.ofMillis(TURN_MILLIS))) {
                String id = record.topic() + "-" + record.partition() + "@" + record.offset();
                Message message = message(record, id);
                events.received(message, message.content().messageId() + "/" + record.timestamp(), stored::release);
                offsets.put(
                        new TopicPartition(record.topic(), record.partition()),
                        new OffsetAndMetadata(record.offset() + 1));
                count++;
            }
            if (count > 0 && acquire(stored, count)) {
                from.commitSync(offsets, PATIENCE);
            }
        }

        private static Message message(ConsumerRecord<byte[], byte[]> record, String place) {
            String id = place;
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
                    properties.add(
                            text == null ? new Property(header.key(), value) : Property.untyped(header.key(), text));
                }
            }
            BodyKind kind = record.value() == null ? BodyKind.NONE : BodyKind.UNSPECIFIED;
            return Message.to(
                            address,
                            new Content(kind, record.value(), contentType, properties, id, correlationId, null, null))
                    .origin(StreamAdapter.NAME)
                    .key(record.key())
                    .timestampMillis(Math.max(0, record.timestamp()))
                    .build();
        }

        @Override
        protected void disconnect() {
            if (consumer != null) {
                consumer.close(CloseOptions.timeout(Duration.ZERO));
            }
        }
    }
}
