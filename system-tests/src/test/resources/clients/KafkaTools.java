import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Runs Kafka's command-line tools in one JVM. Its arguments are a broker's address, a script with one command on each line, and a
 * file of client properties. It prints each command after "$ ", and then what the tool printed.
 */
public class KafkaTools {
    static final Map<String, String> TOOLS = Map.ofEntries(
            Map.entry("kafka-topics", "org.apache.kafka.tools.TopicCommand"),
            Map.entry("kafka-configs", "org.apache.kafka.tools.ConfigCommand"),
            Map.entry("kafka-groups", "org.apache.kafka.tools.GroupsCommand"),
            Map.entry("kafka-consumer-groups", "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"),
            Map.entry("kafka-share-groups", "org.apache.kafka.tools.consumer.group.ShareGroupCommand"),
            Map.entry("kafka-console-consumer", "org.apache.kafka.tools.consumer.ConsoleConsumer"),
            Map.entry("kafka-console-share-consumer", "org.apache.kafka.tools.consumer.ConsoleShareConsumer"),
            Map.entry("kafka-get-offsets", "org.apache.kafka.tools.GetOffsetShell"),
            Map.entry("kafka-log-dirs", "org.apache.kafka.tools.LogDirsCommand"),
            Map.entry("kafka-transactions", "org.apache.kafka.tools.TransactionsCommand"),
            Map.entry("kafka-metadata-quorum", "org.apache.kafka.tools.MetadataQuorumCommand"),
            Map.entry("kafka-acls", "org.apache.kafka.tools.AclCommand"));

    public static void main(String[] args) throws Exception {
        System.setErr(System.out);
        org.apache.kafka.common.utils.internals.Exit.setExitProcedure((status, message) -> {});
        for (String line : Files.readAllLines(Path.of(args[1]))) {
            if (line.isBlank() || line.startsWith("#")) {
                continue;
            }
            System.out.println("$ " + line);
            List<String> words = List.of(line.split(" +"));
            if (words.get(0).equals("produce")) {
                produce(args[0], words.get(1), words.size() > 2 ? words.get(2) : null);
                continue;
            }
            List<String> all = new ArrayList<>(List.of("--bootstrap-server", args[0], "--command-config", args[2]));
            all.addAll(words.subList(1, words.size()));
            try {
                Class.forName(TOOLS.get(words.get(0)))
                        .getMethod("main", String[].class)
                        .invoke(null, (Object) all.toArray(String[]::new));
            } catch (java.lang.reflect.InvocationTargetException ended) {
                System.out.println(ended.getCause());
            }
            // Kafka's brokers learn of a change a moment after its answer, and show no sign of when.
            Thread.sleep(Long.getLong("pause", 0));
        }
        Runtime.getRuntime().halt(0);
    }

    /** Sends three records to the first partition. With a transactional id, it leaves their transaction open. */
    static void produce(String address, String topic, String transactionalId) throws Exception {
        Map<String, Object> config = new java.util.HashMap<>(Map.of("bootstrap.servers", address));
        if (transactionalId != null) {
            config.put("transactional.id", transactionalId);
        }
        var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
        if (transactionalId != null) {
            producer.initTransactions();
            producer.beginTransaction();
        }
        for (String value : List.of("a", "b", "c")) {
            producer.send(new ProducerRecord<>(topic, 0, "k", value)).get();
        }
    }
}
