package io.crossdock.benchmarks.clients;

import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.SequenceChecker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Kafka's client on one topic: an idempotent producer, and a consumer with no group. */
public record KafkaTraffic(int recordBytes, int batchBytes, boolean synced, int partitions) {
    private static final String SERVERS = "bootstrap.servers";

    public KafkaTraffic(int recordBytes, int batchBytes, boolean synced) {
        this(recordBytes, batchBytes, synced, 1);
    }

    public void start(InetSocketAddress address, Load load) throws ExecutionException, InterruptedException {
        produce(servers(address), read(address, load), load);
    }

    /** Starts only the consumer, on a new topic, and returns its name. */
    public String read(InetSocketAddress address, Load load) throws ExecutionException, InterruptedException {
        String topic = "bench-" + Payloads.uniqueName();
        createTopic(servers(address), topic, load);
        consume(servers(address), topic, load);
        return topic;
    }

    private static String servers(InetSocketAddress address) {
        return address.getHostString() + ":" + address.getPort();
    }

    private void createTopic(String servers, String topic, Load load) throws ExecutionException, InterruptedException {
        Admin admin = load.own(Admin.create(Map.of(SERVERS, servers)));
        // Stated both ways, because brokers differ in their default. The maximum is Kafka's.
        Map<String, String> config = Map.of("flush.messages", Long.toString(synced ? 1 : Long.MAX_VALUE));
        admin.createTopics(List.of(new NewTopic(topic, Optional.of(partitions), Optional.empty()).configs(config)))
                .all()
                .get();
        AutoCloseable unused =
                load.own(() -> admin.deleteTopics(List.of(topic)).all().get());
    }

    private void consume(String servers, String topic, Load load) {
        Map<String, Object> config = new HashMap<>(Map.of(SERVERS, servers));
        config.put("auto.offset.reset", "earliest");
        config.put("max.poll.records", 10_000);
        config.put("receive.buffer.bytes", -1);
        var consumer = load.own(new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()));
        consumer.assign(IntStream.range(0, partitions)
                .mapToObj(i -> new TopicPartition(topic, i))
                .toList());
        // Waits for each partition's leader: a first batch that comes too early is refused and overtaken.
        consumer.assignment().forEach(consumer::position);
        Map<Integer, SequenceChecker> checkers = new HashMap<>();
        load.consume(() -> {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(100));
            for (ConsumerRecord<byte[], byte[]> record : records) {
                Payloads.requireSize(record.value().length, recordBytes);
                checkers.computeIfAbsent(
                                Payloads.producer(record.value()) * partitions + record.partition(),
                                unused -> new SequenceChecker("the consumer"))
                        .accept(Payloads.sequence(record.value()));
            }
            load.addDelivered(records.count());
        });
    }

    private void produce(String servers, String topic, Load load) {
        Map<String, Object> config = new HashMap<>(Map.of(SERVERS, servers));
        config.put("acks", "all");
        config.put("enable.idempotence", true);
        config.put("batch.size", batchBytes);
        config.put("linger.ms", 5);
        config.put("send.buffer.bytes", -1);
        var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        AutoCloseable unused = load.own(() -> producer.close(Duration.ZERO));
        Callback confirm = (metadata, error) -> {
            if (error == null) {
                load.addConfirmed(1);
            } else {
                load.fail(error);
            }
        };
        // send copies the value into its batch before it returns, so one array serves every record.
        byte[] body = Payloads.template(recordBytes, 0);
        AtomicLong sequence = new AtomicLong();
        load.produce(Load.MAX_LEAD_BYTES / recordBytes, () -> {
            load.expectDeliveries(1);
            load.expectConfirmations(1);
            long number = sequence.getAndIncrement();
            producer.send(
                    new ProducerRecord<>(
                            topic, (int) (number % partitions), null, Payloads.stamp(body, number / partitions)),
                    confirm);
        });
    }
}
