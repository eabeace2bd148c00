package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import javax.transaction.xa.XAResource;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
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

    private static final String CENTURY = "36500d";
    private static final String PASSWORD = "stored-password";

    /** Nothing in the folder may grow too old. */
    private static final List<String> OPTIONS = List.of(
            "--set=replies.lifetime=" + CENTURY,
            "--set=rest.replyRetention=0",
            "--set=kafka.idleRetention=0",
            "--set=storage.shards=2");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final List<Socket> sockets = new ArrayList<>();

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
        start("--data", folder.toString());
        for (String half : List.of("a", "b")) {
            checkDefinitions(half);
            checkQueues(half);
            checkMqtt(half);
            checkKafka(half);
            checkBacklog(half);
            checkGateway(half);
            checkSessions(half);
        }
    }

    private Program start(String... more) {
        return broker.start(Stream.concat(OPTIONS.stream(), Stream.of(more)).toArray(String[]::new));
    }

    /** What one shard holds so far is then in a kept file. */
    private void reclaimASegment() throws Exception {
        rest("POST", "queues/large/messages", "x".repeat(17 << 20));
        rest("POST", "queues/large/messages", "next");
        rest("DELETE", "queues/large", "");
        Program.awaitUntil(() -> hasFile(".*kept") && !hasFile(".*0002.segment"));
    }

    private boolean hasFile(String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(broker.data())) {
            return files.anyMatch(path -> path.getFileName().toString().matches(pattern));
        }
    }

    private void write(Path file) throws Exception {
        Program first = start();
        rest("PUT", "users/anonymous", "{'roles': ['admin']}");
        store("a");
        reclaimASegment();
        first.terminate();
        first.result();
        start();
        store("b");
        broker.kill();
        for (Socket socket : sockets) {
            socket.close();
        }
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
        rest(
                "PUT",
                "users/user-" + half,
                "{'roles': ['admin', 'role-" + half + "'], 'password': '" + PASSWORD + "', 'maxRate': 500}");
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
        try (Connection rabbit = rabbit(half)) {
            Channel channel = rabbit.createChannel();
            channel.exchangeDeclare("exchange-" + half, "direct", true);
            channel.exchangeDeclare("inner-" + half, "topic", true);
            channel.exchangeBind("inner-" + half, "exchange-" + half, "key");
            channel.queueBind("formats-" + half, "inner-" + half, "#");
            publish(channel, half, "rabbit");
        }
        storeByOpenWire(half);
        storeByKafka(half);
        storeBacklog(half);
        storeGateway(half);
        storeSessions(half);
    }

    /** A stored page of an index, a last value, a duplicate id and a compacted file. */
    private void storeBacklog(String half) throws Exception {
        broker.post("/v1/queues/backlog-" + half + "/messages", batch(1_000, i -> JsonObject.of("body", "")));
        broker.post("/v1/queues/backlog-" + half + "/messages", batch(30, i -> JsonObject.of("body", "")));
        rest("PUT", "queues/last-" + half, "{'lastValue': true, 'duplicateWindow': '" + CENTURY + "'}");
        sendKeyed("queues/last-" + half + "/messages", "key", "old");
        rest("PUT", "logs/compacted-" + half, "{'compacted': true, 'segmentBytes': 200, 'compactionDirtyPercent': 0}");
        for (String body : List.of("first", "second", "third")) {
            sendKeyed("logs/compacted-" + half + "/records", body.equals("third") ? "other" : "key", body);
        }
        Program.awaitUntil(() -> compacted(half).size() == 2);
    }

    private static JsonArray batch(int count, IntFunction<JsonObject> message) {
        return new JsonArray(IntStream.range(0, count).mapToObj(message).toList());
    }

    private void sendKeyed(String path, String key, String body) throws Exception {
        broker.post("/v1/" + path, JsonArray.of(JsonObject.of("key", key, "messageId", body, "body", body)));
    }

    private List<Object> compacted(String half) throws Exception {
        return bodies("logs/compacted-" + half + "/records?from=earliest", "records");
    }

    private void checkBacklog(String half) throws Exception {
        assertThat(bodies("queues/backlog-" + half + "/messages?limit=1000", "messages"))
                .hasSize(1_000);
        assertThat(rest("GET", "queues/backlog-" + half, "")
                        .getJsonObject("status")
                        .getLong("ready"))
                .isEqualTo(1_030);
        sendKeyed("queues/last-" + half + "/messages", "key", "new");
        sendKeyed("queues/last-" + half + "/messages", "key", "old");
        assertThat(bodies("queues/last-" + half + "/messages", "messages")).containsExactly("new");
        assertThat(compacted(half)).containsExactly("second", "third");
    }

    /** The jobs are left paused, so that a later run calls no port of this one. */
    private void storeGateway(String half) throws Exception {
        rest(
                "PUT",
                "webhooks/hook-" + half,
                "{'queue': 'hooked', 'url': '" + broker.url("/") + "', 'secret': 's', 'paused': true}");
        bridgeOne(half, "messages");
        for (String queue : List.of("answered-", "asked-")) {
            String url = rest("POST", "queues/" + queue + half + "/messages?reply=async", "request")
                    .getString("url");
            rest("POST", "queues/urls-" + half + "/messages", url);
        }
        reply("answered-" + half);
    }

    /** Sends the same message through a bridge from this broker to itself, and waits for it to be counted. */
    private void bridgeOne(String half, String figure) throws Exception {
        String bridge = "{'url': 'amqp://127.0.0.1:" + broker.port("amqp") + "', 'user': 'user-" + half
                + "', 'password': '" + PASSWORD + "', 'direction': 'in', 'remote': 'far-" + half
                + "', 'local': 'queue://near-" + half + "', 'paused': ";
        sendKeyed("queues/far-" + half + "/messages", "key", "bridged");
        rest("PUT", "bridges/bridge-" + half, bridge + "false}");
        Program.awaitUntil(() -> rest("GET", "bridges/bridge-" + half, "")
                                .getJsonObject("status")
                                .getLong(figure, 0L)
                        == 1
                && bodies("queues/far-" + half + "/messages", "messages").isEmpty());
        rest("PUT", "bridges/bridge-" + half, bridge + "true}");
    }

    /** From another protocol, so by a token that the stored key has signed. */
    private void reply(String queue) throws Exception {
        try (JMSContext amqp = new JmsConnectionFactory("amqp://127.0.0.1:" + broker.port("amqp")).createContext()) {
            Message request = amqp.createConsumer(amqp.createQueue(queue)).receive(Program.PATIENCE.toMillis());
            amqp.createProducer()
                    .setJMSCorrelationID(request.getJMSCorrelationID())
                    .send(request.getJMSReplyTo(), "reply");
        }
    }

    private void checkGateway(String half) throws Exception {
        assertThat(rest("GET", "webhooks/hook-" + half, "").getJsonArray("secrets"))
                .containsExactly("secret");
        assertThat(rest("GET", "bridges/bridge-" + half, "").getJsonArray("secrets"))
                .containsExactly("password");
        bridgeOne(half, "repeats");
        assertThat(bodies("queues/near-" + half + "/messages", "messages")).containsExactly("bridged");
        reply("asked-" + half);
        List<Object> urls = bodies("queues/urls-" + half + "/messages", "messages");
        assertThat(urls).hasSize(2);
        for (Object url : urls) {
            assertThat(broker.request("GET", url + "?wait=20s", "").body()).isEqualTo("reply");
        }
    }

    /** A durable JMS subscription, and an MQTT session with a will and half of a QoS 2 exchange. Its socket stays open. */
    private void storeSessions(String half) throws Exception {
        try (JMSContext jms = subscriber(half)) {
            jms.createDurableConsumer(jms.createTopic("durable." + half), "name")
                    .close();
        }
        rest("POST", "topics/durable/" + half, "kept");
        rest("PUT", "queues/raw-" + half, "{'topics': ['" + half + "']}");
        sockets.add(publishAtQos2(half, true));
    }

    private JMSContext subscriber(String half) {
        JMSContext jms = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + broker.port("openwire")).createContext();
        jms.setClientID("subscriber-" + half);
        return jms;
    }

    /** The client's id and both topics are the half's letter. It never releases the packet. */
    private Socket publishAtQos2(String half, boolean first) throws IOException {
        String name = "0001" + HexFormat.of().formatHex(half.getBytes(UTF_8));
        String connect =
                first ? "101300044d515454040c0000" + name + name + "000177" : "100d00044d51545404000000" + name;
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), broker.port("mqtt"));
        socket.setSoTimeout((int) Program.PATIENCE.toMillis());
        socket.getOutputStream()
                .write(HexFormat.of().parseHex(connect + (first ? "34" : "3c") + "06" + name + "000171"));
        assertThat(socket.getInputStream().readNBytes(8))
                .asHexString()
                .isEqualTo(first ? "2002000050020001" : "2002010050020001");
        return socket;
    }

    private void checkSessions(String half) throws Exception {
        try (JMSContext jms = subscriber(half)) {
            assertThat(jms.createDurableConsumer(jms.createTopic("durable." + half), "name")
                            .receive(Program.PATIENCE.toMillis())
                            .getBody(String.class))
                    .isEqualTo("kept");
        }
        Program.awaitUntil(
                () -> bodies("queues/raw-" + half + "/messages", "messages").contains("w"));
        publishAtQos2(half, false).close();
        assertThat(bodies("queues/raw-" + half + "/messages", "messages")).containsExactly("q", "w");
    }

    private Connection rabbit(String half) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setPort(broker.port("amqp"));
        factory.setUsername("user-" + half);
        factory.setPassword(PASSWORD);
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
        rest("PUT", "logs/" + log, "{'partitions': 1, 'retention': '36500d', 'producerExpiry': '36500d'}");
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
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(log, "open")).get();
            producer.sendOffsetsToTransaction(
                    Map.of(new TopicPartition(log, 0), new OffsetAndMetadata(2)), consumerGroup(log));
            // An orderly close would abort it.
            producer.close(Duration.ZERO);
        }
        try (var consumer = consumer(log)) {
            consumer.commitSync(Map.of(new TopicPartition(log, 0), new OffsetAndMetadata(1)));
        }
    }

    private ConsumerGroupMetadata consumerGroup(String group) {
        try (var consumer = consumer(group)) {
            return consumer.groupMetadata();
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
        assertThat(rest("GET", "users/user-" + half, "").getJsonArray("roles")).contains("role-" + half);
        assertThat(rest("PUT", "queues/paused-" + half, "").getBoolean("paused"))
                .isTrue();
        assertThat(broker.request("POST", "/v1/queues/checked-" + half + "/messages", "1")
                        .body())
                .contains("schema-" + half);
    }

    private void checkQueues(String half) throws Exception {
        try (Connection rabbit = rabbit(half)) {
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
        try (Admin admin = Admin.create(kafka(Map.of()))) {
            assertThat(admin.describeTransactions(List.of(log))
                            .description(log)
                            .get()
                            .producerId())
                    .isNotNegative();
            // That aborts the open transaction, unless its time-out has.
            admin.fenceProducers(List.of(log)).all().get();
        }
        rest("POST", "logs/" + log + "/records", "new");
        assertThat(bodies("logs/" + log + "/records?from=earliest", "records")).containsExactly("committed", "new");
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
