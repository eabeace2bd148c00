package io.crossdock.benchmarks.clients;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.Schedule;
import io.crossdock.benchmarks.load.SequenceChecker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Kafka's client on one topic: an idempotent producer, and a consumer with no group or a share group. */
public record KafkaTraffic(int recordBytes, int batchBytes, boolean synced, int partitions) {
    private static final String SERVERS = "bootstrap.servers";

    public KafkaTraffic(int recordBytes, int batchBytes, boolean synced) {
        this(recordBytes, batchBytes, synced, 1);
    }

    public void start(InetSocketAddress address, Load load) throws ExecutionException, InterruptedException {
        produce(servers(address), read(address, load), load, Load.MAX_LEAD_BYTES / recordBytes, partitions);
    }

    /** One record at a time goes to the first partition, while the consumer fetches them all. */
    public void trickle(InetSocketAddress address, Load load) throws ExecutionException, InterruptedException {
        produce(servers(address), read(address, load), load, 1, 1);
    }

    /** As {@link #trickle}, with a client whose own cost does not grow with the partitions. Each fetch finds one record. */
    public void trickleBare(InetSocketAddress address, Load load)
            throws ExecutionException, InterruptedException, IOException {
        String topic = "bench-" + Payloads.uniqueName();
        createTopic(servers(address), topic, load);
        BareKafkaClient client = load.own(new BareKafkaClient(address, topic, partitions));
        SequenceChecker checker = new SequenceChecker("the consumer");
        byte[] body = Payloads.template(recordBytes, 0);
        AtomicLong sequence = new AtomicLong();
        load.produce(1, () -> {
            load.expectDeliveries(1);
            client.produce(Payloads.stamp(body, sequence.getAndIncrement()));
            for (byte[] value : client.fetch()) {
                Payloads.requireSize(value.length, recordBytes);
                checker.accept(Payloads.sequence(value));
                load.addDelivered(1);
            }
        });
    }

    /** A share group takes the records, and accepts each. They may come in any order, but only once. */
    public void share(InetSocketAddress address, Load load, int members)
            throws ExecutionException, InterruptedException {
        String topic = "bench-" + Payloads.uniqueName();
        var earliest =
                new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
        createTopic(servers(address), topic, load)
                .incrementalAlterConfigs(
                        Map.of(new ConfigResource(ConfigResource.Type.GROUP, topic), List.of(earliest)))
                .all()
                .get();
        BitSet seen = new BitSet();
        for (int member = 0; member < members; member++) {
            Map<String, Object> config =
                    Map.of(SERVERS, servers(address), "group.id", topic, "receive.buffer.bytes", -1);
            var consumer = load.own(
                    new KafkaShareConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()));
            consumer.subscribe(List.of(topic));
            load.consume(() -> {
                ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(100));
                markOnce(records, seen);
                load.addDelivered(records.count());
            });
        }
        produce(servers(address), topic, load, Load.MAX_LEAD_BYTES / recordBytes, 1);
    }

    private void markOnce(ConsumerRecords<byte[], byte[]> records, BitSet seen) {
        synchronized (seen) {
            for (ConsumerRecord<byte[], byte[]> record : records) {
                Payloads.requireSize(record.value().length, recordBytes);
                int number = Math.toIntExact(Payloads.sequence(record.value()));
                if (seen.get(number)) {
                    throw new BenchmarkFailure("the share group got record " + number + " twice");
                }
                seen.set(number);
            }
        }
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

    private Admin createTopic(String servers, String topic, Load load) throws ExecutionException, InterruptedException {
        Admin admin = load.own(Admin.create(Map.of(SERVERS, servers)));
        // Stated both ways, because brokers differ in their default. The maximum is Kafka's.
        Map<String, String> config = Map.of("flush.messages", Long.toString(synced ? 1 : Long.MAX_VALUE));
        admin.createTopics(List.of(new NewTopic(topic, Optional.of(partitions), Optional.empty()).configs(config)))
                .all()
                .get();
        AutoCloseable unused =
                load.own(() -> admin.deleteTopics(List.of(topic)).all().get());
        return admin;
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
                load.arrived(Payloads.sequence(record.value()));
            }
            load.addDelivered(records.count());
        });
    }

    private void produce(String servers, String topic, Load load, long maxLead, int targets) {
        Map<String, Object> config = new HashMap<>(Map.of(SERVERS, servers));
        config.put("acks", "all");
        config.put("enable.idempotence", true);
        config.put("batch.size", batchBytes);
        Schedule schedule = load.schedule();
        config.put("linger.ms", maxLead == 1 || schedule != null ? 0 : 5);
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
        load.produce(maxLead, () -> {
            load.expectDeliveries(1);
            load.expectConfirmations(1);
            long number = sequence.getAndIncrement();
            if (schedule != null) {
                schedule.awaitDue(number);
            }
            producer.send(
                    new ProducerRecord<>(topic, (int) (number % targets), null, Payloads.stamp(body, number / targets)),
                    confirm);
        });
    }
}
