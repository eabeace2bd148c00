import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Does what confluent_client.py does, with whichever Java client is on the class path. */
public class JavaClient {
    public static void main(String[] args) throws Exception {
        Properties config = new Properties();
        config.put("bootstrap.servers", args[0]);
        try (Admin admin = Admin.create(config)) {
            NewTopic topic = new NewTopic("t", 1, (short) 3).configs(Map.of("retention.ms", "60000"));
            admin.createTopics(List.of(topic)).all().get();
            admin.createPartitions(Map.of("t", NewPartitions.increaseTo(2))).all().get();
            ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, "t");
            var configs = admin.describeConfigs(List.of(resource)).all().get();
            System.out.println("retention " + configs.get(resource).get("retention.ms").value());

            produce(config);
            consume(config);

            var offsets = admin.listConsumerGroupOffsets("g").partitionsToOffsetAndMetadata().get();
            System.out.println("committed " + offsets.get(new TopicPartition("t", 1)).offset());
            admin.listConsumerGroups().all().get().forEach(group -> System.out.println("groups " + group.groupId()));
            admin.deleteTopics(List.of("t")).all().get();
            System.out.println("topics " + admin.listTopics().names().get().size());
        }
    }

    private static void produce(Properties config) throws Exception {
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>("t", 1, null, "b")).get();
        }
        config.put("transactional.id", "x");
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", 0, null, "aborted")).get();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", 0, null, "a"));
            producer.commitTransaction();
        }
    }

    private static void consume(Properties config) {
        config.putAll(Map.of("group.id", "g", "auto.offset.reset", "earliest", "isolation.level", "read_committed"));
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("t"));
            var read = new TreeSet<String>();
            while (read.size() < 2) {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> read.add(record.value()));
            }
            System.out.println("read " + String.join(" ", read));
        }
    }
}
