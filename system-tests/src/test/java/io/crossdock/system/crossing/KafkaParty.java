package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Mapping;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.adapter.HandlerAdapter;
import org.springframework.kafka.listener.adapter.RecordMessagingMessageListenerAdapter;
import org.springframework.kafka.requestreply.ReplyingKafkaTemplate;
import org.springframework.kafka.support.TopicPartitionOffset;
import org.springframework.messaging.handler.annotation.support.DefaultMessageHandlerMethodFactory;

/** Kafka's Java client, and Spring Kafka for requests and replies. It knows only logs. */
final class KafkaParty implements Party {
    private final Map<String, Object> config;
    private final KafkaProducer<byte[], byte[]> producer;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final DefaultKafkaProducerFactory<byte[], byte[]> producers;
    private ReplyingKafkaTemplate<byte[], byte[], byte[]> template;

    KafkaParty(int port) {
        config = Map.of(
                "bootstrap.servers",
                "127.0.0.1:" + port,
                "max.request.size",
                16 << 20,
                "linger.ms",
                0,
                "retry.backoff.ms",
                5,
                "fetch.max.wait.ms",
                10,
                "enable.metrics.push",
                false);
        producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        producers = new DefaultKafkaProducerFactory<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    @Override
    public void send(Address to, Parcel parcel) throws Exception {
        var record =
                new ProducerRecord<>(to.name(), parcel.key == null ? null : parcel.key.getBytes(UTF_8), parcel.bytes());
        Map<String, Object> headers =
                Mapping.fields("content-type", parcel.contentType, "kafka_correlationId", parcel.correlationId);
        headers.putAll(parcel.properties);
        headers.forEach((name, value) -> record.headers().add(name, Values.bytes(value)));
        producer.send(record).get();
    }

    @Override
    public Inbox receive(Address from) {
        consumer.assign(List.of(new TopicPartition(from.name(), 0)));
        consumer.seek(new TopicPartition(from.name(), 0), 0);
        ArrayDeque<ConsumerRecord<byte[], byte[]>> polled = new ArrayDeque<>();
        return new Inbox(
                () -> {
                    if (polled.isEmpty()) {
                        consumer.poll(Stage.PATIENCE).forEach(polled::add);
                    }
                    return parcel(polled.remove());
                },
                () -> {});
    }

    private static Parcel parcel(ConsumerRecord<byte[], byte[]> record) {
        Parcel parcel = new Parcel(record.value());
        record.headers().forEach(header -> parcel.properties.put(header.key(), new String(header.value(), UTF_8)));
        parcel.properties.remove("crossdock-envelope");
        parcel.key = record.key() == null ? null : new String(record.key(), UTF_8);
        parcel.contentType = (String) parcel.properties.remove("content-type");
        parcel.correlationId = (String) parcel.properties.remove("kafka_correlationId");
        parcel.topic = parcel.properties.remove("crossdock-topic") instanceof String topic
                ? Topic.of(topic)
                : HomeTopic.of(record.topic());
        return parcel;
    }

    private KafkaMessageListenerContainer<byte[], byte[]> container(String topic, int partition) {
        ContainerProperties properties = new ContainerProperties(new TopicPartitionOffset(topic, partition, 0L));
        properties.setGroupId(Stage.unique("spring"));
        return new KafkaMessageListenerContainer<>(
                new DefaultKafkaConsumerFactory<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()),
                properties);
    }

    /** The template listens on one partition of several, and itself drops a reply whose correlation id is not its own. */
    @Override
    public String ask(Address service, String question) throws Exception {
        if (template == null) {
            template = new ReplyingKafkaTemplate<>(producers, container(RequestReplyTest.KAFKA_REPLIES, 2));
            template.start();
        }
        var reply =
                template.sendAndReceive(new ProducerRecord<>(service.name(), question.getBytes(UTF_8)), Stage.PATIENCE);
        return new String(reply.get().value(), UTF_8);
    }

    /** What a {@code @KafkaListener} method with {@code @SendTo} is. */
    public static final class Service {
        public byte[] answer(byte[] question) {
            return Party.answer(question).getBytes(UTF_8);
        }
    }

    @Override
    public AutoCloseable serve(Address from) throws Exception {
        Service service = new Service();
        var method = Service.class.getMethod("answer", byte[].class);
        var methods = new DefaultMessageHandlerMethodFactory();
        methods.afterPropertiesSet();
        var listener = new RecordMessagingMessageListenerAdapter<byte[], byte[]>(service, method);
        listener.setHandlerMethod(new HandlerAdapter(methods.createInvocableHandlerMethod(service, method)));
        listener.setReplyTemplate(new KafkaTemplate<>(producers));
        listener.setReplyTopic("!{source.headers['kafka_replyTopic']}");
        var container = container(from.name(), 0);
        container.setupMessageListener(listener);
        container.start();
        return container::stop;
    }

    @Override
    public void close() {
        if (template != null) {
            template.stop();
        }
        producers.destroy();
        producer.close();
        consumer.close();
    }
}
