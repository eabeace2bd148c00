package io.crossdock.stream;

import static org.awaitility.Awaitility.await;

import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.fixtures.Brokers;
import io.crossdock.stream.config.StreamSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A broker in this process, and the stock Java clients. Register it as an extension. */
final class KafkaFixture implements BeforeEachCallback, AfterEachCallback {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Deque<AutoCloseable> clients = new ArrayDeque<>();
    private Path folder;
    private Settings settings;
    private Admin admin;
    Brokers broker;

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        folder = Files.createTempDirectory("crossdock-test");
        settings = Settings.NONE
                .with(BrokerSettings.DATA, folder.toString())
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L)
                .with(StreamSettings.HEARTBEAT_INTERVAL, Duration.ofMillis(50))
                .with(StreamSettings.FIRST_REBALANCE_DELAY, Duration.ZERO);
        broker = Brokers.start(settings);
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        while (!clients.isEmpty()) {
            clients.pop().close();
        }
        broker.close();
        try (Stream<Path> files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        }
    }

    /** On the same data and port. */
    void restart() {
        restartWith(BrokerSettings.FREE_PORTS, false);
    }

    <T> void restartWith(Setting<T> setting, T value) {
        settings = settings.with(setting, value)
                .with(BrokerSettings.FREE_PORTS, false)
                .with(BrokerSettings.HTTP.port(), 0)
                .with(StreamSettings.LISTENER.port(), port());
        broker.close();
        broker = Brokers.start(settings);
    }

    int port() {
        return broker.port("kafka");
    }

    /** Each option is {@code key=value}. */
    Map<String, Object> config(String... options) {
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", "127.0.0.1:" + port()));
        config.putAll(pairs(options));
        return config;
    }

    static Map<String, String> pairs(String... options) {
        return Stream.of(options)
                .map(option -> option.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    Admin admin() {
        if (admin == null) {
            admin = Admin.create(config());
            clients.push(() -> admin.close(Duration.ZERO));
        }
        return admin;
    }

    Admin adminWith(String... options) {
        Admin own = Admin.create(config(options));
        clients.push(() -> own.close(Duration.ZERO));
        return own;
    }

    void createTopic(String name, int partitions, String... configs) throws Exception {
        admin().createTopics(List.of(new NewTopic(name, partitions, (short) 3).configs(pairs(configs))))
                .all()
                .get();
    }

    KafkaProducer<String, String> producer(String... options) {
        var producer = new KafkaProducer<>(config(options), new StringSerializer(), new StringSerializer());
        clients.push(() -> producer.close(Duration.ZERO));
        return producer;
    }

    KafkaConsumer<String, String> consumer(String... options) {
        Map<String, Object> config = config(options);
        config.putIfAbsent("auto.offset.reset", "earliest");
        if (!"consumer".equals(config.get("group.protocol"))) {
            config.putIfAbsent("heartbeat.interval.ms", "100");
        }
        config.putIfAbsent("fetch.max.wait.ms", "50");
        var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
        clients.push(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
        return consumer;
    }

    KafkaShareConsumer<String, String> shareConsumer(String... options) {
        Map<String, Object> config = config(options);
        config.putIfAbsent("fetch.max.wait.ms", "50");
        var consumer = new KafkaShareConsumer<>(config, new StringDeserializer(), new StringDeserializer());
        clients.push(() -> consumer.close(Duration.ZERO));
        return consumer;
    }

    /** A consumer of the first partition, with no group unless the options name one. */
    KafkaConsumer<String, String> reader(String topic, String... options) {
        KafkaConsumer<String, String> consumer = consumer(options);
        consumer.assign(List.of(new TopicPartition(topic, 0)));
        return consumer;
    }

    Wire wire() throws IOException {
        return wire(port());
    }

    Wire wire(int port) throws IOException {
        Wire wire = new Wire(port);
        clients.push(wire);
        return wire;
    }

    static void send(KafkaProducer<String, String> producer, String topic, String... values) throws Exception {
        var sent = Stream.of(values)
                .map(value -> producer.send(new ProducerRecord<>(topic, value)))
                .toList();
        for (var answer : sent) {
            answer.get();
        }
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(PATIENCE)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(5))
                .until(condition);
    }

    static List<ConsumerRecord<String, String>> take(KafkaConsumer<String, String> consumer, int count) {
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        until(() -> {
            consumer.poll(Duration.ofMillis(20)).forEach(records::add);
            return records.size() >= count;
        });
        return records;
    }

    static List<String> values(KafkaConsumer<String, String> consumer, int count) {
        return take(consumer, count).stream().map(ConsumerRecord::value).toList();
    }

    /** Polls every member until each is assigned this many partitions. */
    static void untilEachHas(int partitions, List<KafkaConsumer<String, String>> members) {
        until(() -> {
            members.forEach(member -> member.poll(Duration.ofMillis(10)));
            return members.stream().allMatch(member -> member.assignment().size() == partitions);
        });
    }
}
