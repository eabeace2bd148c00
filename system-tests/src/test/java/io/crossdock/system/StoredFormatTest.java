package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import io.vertx.core.json.JsonObject;
import jakarta.jms.JMSContext;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import javax.transaction.xa.XAResource;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A data folder of format 1 must open whole in every later release. It has each kind of state twice: under names that end
 * in "a" in its checkpoints, and in "b" in the journals after them. Never write it anew; a later format gets a file of its
 * own, which {@code -Dwrite=FILE} makes.
 */
class StoredFormatTest {
    private static final Path FORMAT_1 = Path.of("src/test/resources/data/format-1.zip");
    private static final List<String> PROTOCOLS = List.of("rest", "mqtt", "amqp", "rabbit", "openwire");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void aFolderOfFormatOneOpensWhole() throws Exception {
        String wanted = System.getProperty("write");
        if (wanted != null) {
            write(Path.of(wanted));
        }
        Path folder = broker.folder().resolve("released");
        try (ZipInputStream zip =
                new ZipInputStream(Files.newInputStream(wanted == null ? FORMAT_1 : Path.of(wanted)))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Files.createDirectories(folder.resolve(entry.getName()).getParent());
                Files.copy(zip, folder.resolve(entry.getName()));
            }
        }
        broker.start("--data", folder.toString());
        for (String half : List.of("a", "b")) {
            checkDefinitions(half);
            checkQueues(half);
            checkMqtt(half);
            checkKafka(half);
        }
    }

    private void write(Path file) throws Exception {
        Program first = broker.start();
        store("a");
        first.terminate();
        first.result();
        broker.start();
        store("b");
        broker.kill();
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file));
                Stream<Path> files = Files.walk(broker.data())) {
            for (Path stored : files.filter(path ->
                            Files.isRegularFile(path) && !path.toString().matches(".*(lock|reserve|spare)"))
                    .sorted()
                    .toList()) {
                zip.putNextEntry(new ZipEntry(broker.data().relativize(stored).toString()));
                Files.copy(stored, zip);
            }
        }
    }

    private JsonObject rest(String method, String path, String json) throws Exception {
        return broker.rest(method, "/v1/" + path, json.replace('\'', '"'));
    }

    private void store(String half) throws Exception {
        rest("PUT", "roles/role-" + half, "{'send': ['queue://x']}");
        rest("PUT", "queue-defaults/paused-" + half + "*", "{'paused': true}");
        rest(
                "PUT",
                "schemas/schema-" + half,
                "{'address': 'queue://checked-" + half + "', 'schema': {'type': 'object'}}");
        rest("PUT", "queues/formats-" + half, "{'topics': ['formats/" + half + "']}");
        rest("PUT", "queues/delayed-" + half, "{'deliveryDelay': '36500d'}");
        rest("POST", "queues/delayed-" + half + "/messages", "later");
        for (String outcome : List.of("fail", "reject")) {
            rest("POST", "queues/" + outcome + "-" + half + "/messages", outcome + half);
            String receipt = broker.request("POST", "/v1/queues/" + outcome + "-" + half + "/receive", "")
                    .headers()
                    .firstValue("Crossdock-Receipt")
                    .orElseThrow();
            rest("POST", "queues/" + outcome + "-" + half + "/receipts/" + receipt + "/" + outcome, "");
        }
        rest("POST", "queues/formats-" + half + "/messages", "rest");
        storeByMqtt(half);
        try (JMSContext amqp = new JmsConnectionFactory("amqp://127.0.0.1:" + broker.port("amqp")).createContext()) {
            amqp.createProducer().send(amqp.createQueue("formats-" + half), "amqp");
        }
        try (Connection rabbit = rabbit()) {
            Channel channel = rabbit.createChannel();
            channel.exchangeDeclare("exchange-" + half, "direct", true);
            channel.queueBind("formats-" + half, "exchange-" + half, "key");
            publish(channel, half, "rabbit");
        }
        storeByOpenWire(half);
        storeByKafka(half);
    }

    private Connection rabbit() throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setPort(broker.port("amqp"));
        return factory.newConnection();
    }

    private static void publish(Channel channel, String half, String body) throws Exception {
        channel.confirmSelect();
        channel.basicPublish("exchange-" + half, "key", null, body.getBytes(UTF_8));
        channel.waitForConfirmsOrDie();
    }

    private MqttClient mqtt(String id) throws Exception {
        return new MqttClient("tcp://127.0.0.1:" + broker.port("mqtt"), id, new MemoryPersistence());
    }

    private static MqttConnectOptions keepingSession() {
        MqttConnectOptions options = new MqttConnectOptions();
        options.setCleanSession(false);
        return options;
    }

    private void storeByMqtt(String half) throws Exception {
        try (MqttClient device = mqtt("device-" + half)) {
            device.connect(keepingSession());
            device.publish("formats/" + half, "mqtt".getBytes(UTF_8), 1, true);
            device.subscribe(new String[] {"offline/" + half, "$share/g/shared/" + half}, new int[] {1, 1});
            device.disconnect();
        }
        rest("POST", "topics/offline/" + half, "missed");
        rest("POST", "topics/shared/" + half, "shared");
    }

    private void storeByOpenWire(String half) throws Exception {
        String url = "tcp://127.0.0.1:" + broker.port("openwire");
        try (JMSContext jms = new ActiveMQConnectionFactory(url).createContext()) {
            jms.createProducer().send(jms.createQueue("formats-" + half), "openwire");
        }
        try (XAConnection connection = new ActiveMQXAConnectionFactory(url).createXAConnection()) {
            XASession session = connection.createXASession();
            XATransactionId xid = new XATransactionId();
            xid.setFormatId(1);
            xid.setGlobalTransactionId(half.getBytes(UTF_8));
            xid.setBranchQualifier(half.getBytes(UTF_8));
            session.getXAResource().start(xid, XAResource.TMNOFLAGS);
            session.createProducer(session.createQueue("branch-" + half)).send(session.createTextMessage("prepared"));
            session.getXAResource().end(xid, XAResource.TMSUCCESS);
            session.getXAResource().prepare(xid);
        }
    }

    private Map<String, Object> kafka(Map<String, Object> more) {
        Map<String, Object> config = new HashMap<>(more);
        config.put("bootstrap.servers", "127.0.0.1:" + broker.port("kafka"));
        return config;
    }

    private void storeByKafka(String half) throws Exception {
        String log = "log-" + half;
        rest("PUT", "logs/" + log, "{'partitions': 1, 'retention': '36500d'}");
        rest("PUT", "logs/" + log + "/groups/shared?from=earliest", "");
        try (var producer = new KafkaProducer<>(
                kafka(Map.of("transactional.id", log)), new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(log, "aborted")).get();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(log, "committed")).get();
            producer.commitTransaction();
        }
        try (var consumer = consumer(log)) {
            consumer.commitSync(Map.of(new TopicPartition(log, 0), new OffsetAndMetadata(1)));
        }
    }

    private KafkaConsumer<String, String> consumer(String group) {
        return new KafkaConsumer<>(
                kafka(Map.of("group.id", group)), new StringDeserializer(), new StringDeserializer());
    }

    private List<Object> bodies(String path, String field) throws Exception {
        return NodeProcesses.objects(rest("GET", path, "").getJsonArray(field)).stream()
                .map(message -> message.getValue("body"))
                .toList();
    }

    private void checkDefinitions(String half) throws Exception {
        assertThat(rest("GET", "roles/role-" + half, "").getJsonArray("send")).containsExactly("queue://x");
        assertThat(rest("PUT", "queues/paused-" + half, "").getBoolean("paused"))
                .isTrue();
        assertThat(broker.request("POST", "/v1/queues/checked-" + half + "/messages", "1")
                        .body())
                .contains("schema-" + half);
    }

    private void checkQueues(String half) throws Exception {
        try (Connection rabbit = rabbit()) {
            publish(rabbit.createChannel(), half, "new");
        }
        assertThat(bodies("queues/formats-" + half + "/messages", "messages"))
                .isEqualTo(Stream.concat(PROTOCOLS.stream(), Stream.of("new")).toList());
        assertThat(rest("GET", "queues/delayed-" + half, "")
                        .getJsonObject("status")
                        .getLong("delayed"))
                .isEqualTo(1);
        assertThat(rest("GET", "queues/fail-" + half + "/messages", "")
                        .getJsonArray("messages")
                        .getJsonObject(0)
                        .getInteger("failures"))
                .isEqualTo(1);
        assertThat(bodies("queues/dead-letters/messages", "messages")).contains("reject" + half);
        rest("POST", "transactions/xa:1:" + half + ":" + half + "/commit", "");
        assertThat(bodies("queues/branch-" + half + "/messages", "messages")).containsExactly("prepared");
    }

    private void checkMqtt(String half) throws Exception {
        Set<String> received = ConcurrentHashMap.newKeySet();
        try (MqttClient device = mqtt("device-" + half)) {
            device.setCallback(new org.eclipse.paho.client.mqttv3.MqttCallback() {
                @Override
                public void messageArrived(String topic, org.eclipse.paho.client.mqttv3.MqttMessage message) {
                    received.add(new String(message.getPayload(), UTF_8));
                }

                @Override
                public void connectionLost(Throwable cause) {}

                @Override
                public void deliveryComplete(org.eclipse.paho.client.mqttv3.IMqttDeliveryToken token) {}
            });
            device.connect(keepingSession());
            device.subscribe("formats/" + half);
            Program.awaitUntil(() -> received.equals(Set.of("missed", "shared", "mqtt")));
            device.disconnect();
        }
    }

    private void checkKafka(String half) throws Exception {
        String log = "log-" + half;
        assertThat(bodies("logs/" + log + "/records?from=earliest", "records")).containsExactly("committed");
        assertThat(broker.request("POST", "/v1/logs/" + log + "/groups/shared/receive?ack=auto&wait=20s", "")
                        .body())
                .isEqualTo("committed");
        try (var consumer = consumer(log)) {
            TopicPartition partition = new TopicPartition(log, 0);
            assertThat(consumer.committed(Set.of(partition)).get(partition).offset())
                    .isEqualTo(1);
        }
    }
}
