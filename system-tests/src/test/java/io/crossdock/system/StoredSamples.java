package io.crossdock.system;

import static io.crossdock.system.SampleClient.PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.GetResponse;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.io.IOException;
import java.net.Socket;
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

/** Stores each kind of state through real clients, and checks it after an upgrade. Its names end in the half's letter. */
final class StoredSamples implements AutoCloseable {
    static final String CENTURY = "36500d";

    /** Nothing in a folder may grow too old. */
    static final List<String> SETTINGS = List.of(
            "replies.lifetime=" + CENTURY, "rest.replyRetention=0", "kafka.idleRetention=0", "amqp.virtualHosts=/test");

    private static final List<String> PROTOCOLS = List.of("rest", "mqtt", "amqp", "rabbit", "openwire");

    private final SampleClient broker;
    private final List<Socket> sockets = new ArrayList<>();

    private final int format;

    StoredSamples(SampleClient broker, int format) {
        this.broker = broker;
        this.format = format;
    }

    void store(String half) throws Exception {
        broker.rest("PUT", "users/anonymous", "{'roles': ['admin']}");
        broker.rest("PUT", "roles/role-" + half, "{'send': ['queue://x']}");
        broker.rest(
                "PUT",
                "users/user-" + half,
                "{'roles': ['admin', 'role-" + half + "'], 'password': '" + PASSWORD + "', 'maxRate': 500}");
        broker.rest("PUT", "queue-defaults/paused-" + half + "*", "{'paused': true}");
        broker.rest(
                "PUT",
                "schemas/schema-" + half,
                "{'address': 'queue://checked-" + half + "', 'schema': {'type': 'object'}}");
        broker.rest("PUT", "queues/formats-" + half, "{'topics': ['formats/" + half + "']}");
        broker.rest("PUT", "queues/delayed-" + half, "{'deliveryDelay': '36500d'}");
        broker.rest("POST", "queues/delayed-" + half + "/messages", "later");
        for (String outcome : List.of("fail", "reject")) {
            broker.rest("POST", "queues/" + outcome + "-" + half + "/messages", outcome + half);
            String receipt = broker.request("POST", "/v1/queues/" + outcome + "-" + half + "/receive", "")
                    .headers()
                    .firstValue("Crossdock-Receipt")
                    .orElseThrow();
            broker.rest("POST", "queues/" + outcome + "-" + half + "/receipts/" + receipt + "/" + outcome, "");
        }
        broker.rest("POST", "queues/formats-" + half + "/messages", "rest");
        storeByMqtt(half);
        try (JMSContext amqp = new JmsConnectionFactory("amqp://" + broker.address("amqp")).createContext()) {
            amqp.createProducer().send(amqp.createQueue("formats-" + half), "amqp");
        }
        try (Connection rabbit = broker.rabbit("/", "user-" + half)) {
            Channel channel = rabbit.createChannel();
            channel.exchangeDeclare("exchange-" + half, "direct", true);
            channel.exchangeDeclare("inner-" + half, "topic", true);
            channel.exchangeBind("inner-" + half, "exchange-" + half, "key");
            channel.queueBind("formats-" + half, "inner-" + half, "#");
            publish(channel, half, "rabbit");
        }
        if (format > 1) {
            // It moves queues, which a prepared branch would prevent.
            new SecondFormatSamples(broker, half).store();
        }
        storeByOpenWire(half);
        storeByKafka(half);
        storeBacklog(half);
        storeGateway(half);
        storeVirtualHost(half);
        if (format == 1) {
            new MigratedSamples(broker, half).store();
        }
        storeSessions(half);
    }

    /** It consumes and changes what it checks, so it can run only once for each half. */
    void check(String half) throws Exception {
        checkDefinitions(half);
        if (format == 1) {
            new MigratedSamples(broker, half).check();
        } else {
            new SecondFormatSamples(broker, half).check();
        }
        checkQueues(half);
        checkMqtt(half);
        checkKafka(half);
        checkBacklog(half);
        checkGateway(half);
        checkVirtualHost(half);
        checkSessions(half);
    }

    /** Close it only after the broker was killed, so that the wills are still stored. */
    @Override
    public void close() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    /** The exchange has the name of one in the default virtual host, and must stay apart from it. */
    private void storeVirtualHost(String half) throws Exception {
        try (Connection rabbit = broker.rabbit("/test", "user-" + half)) {
            Channel channel = rabbit.createChannel();
            channel.exchangeDeclare("exchange-" + half, "direct", true);
            channel.queueDeclare("hosted-" + half, true, false, false, Map.of("x-max-length", 10));
            channel.queueBind("hosted-" + half, "exchange-" + half, "key");
            channel.queueBind("hosted-" + half, "amq.topic", "hosted." + half);
            publish(channel, half, "old");
        }
    }

    private void checkVirtualHost(String half) throws Exception {
        try (Connection rabbit = broker.rabbit("/test", "user-" + half)) {
            Channel channel = rabbit.createChannel();
            channel.exchangeDeclare("exchange-" + half, "direct", true);
            channel.queueDeclare("hosted-" + half, true, false, false, Map.of("x-max-length", 10));
            publish(channel, half, "new");
            broker.rest("POST", "topics/hosted/" + half + "?namespace=test", "topic");
            broker.rest("POST", "topics/test/hosted/" + half, "no longer");
            assertThat(broker.bodies("queues/hosted-" + half + "/messages?namespace=test", "messages"))
                    .containsExactly("old", "new", "topic");
            GetResponse old = channel.basicGet("hosted-" + half, true);
            assertThat(old.getBody()).asString(UTF_8).isEqualTo("old");
            assertThat(old.getEnvelope().getExchange()).isEqualTo("exchange-" + half);
            assertThat(broker.list("queues?match=test.", "queues")).isEmpty();
        }
    }

    /** A stored page of an index, a last value, a duplicate id and a compacted file. */
    private void storeBacklog(String half) throws Exception {
        broker.post("/v1/queues/backlog-" + half + "/messages", batch(1_000, i -> JsonObject.of("body", "")));
        broker.post("/v1/queues/backlog-" + half + "/messages", batch(30, i -> JsonObject.of("body", "")));
        broker.rest("PUT", "queues/last-" + half, "{'lastValue': true, 'duplicateWindow': '" + CENTURY + "'}");
        sendKeyed("queues/last-" + half + "/messages", "key", "old");
        broker.rest(
                "PUT",
                "logs/compacted-" + half,
                "{'compacted': true, 'segmentBytes': 200, 'compactionDirtyPercent': 0}");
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
        return broker.bodies("logs/compacted-" + half + "/records?from=earliest", "records");
    }

    private void checkBacklog(String half) throws Exception {
        assertThat(broker.bodies("queues/backlog-" + half + "/messages?limit=1000", "messages"))
                .hasSize(1_000);
        assertThat(broker.rest("GET", "queues/backlog-" + half, "")
                        .getJsonObject("status")
                        .getLong("ready"))
                .isEqualTo(1_030);
        sendKeyed("queues/last-" + half + "/messages", "key", "new");
        sendKeyed("queues/last-" + half + "/messages", "key", "old");
        assertThat(broker.bodies("queues/last-" + half + "/messages", "messages"))
                .containsExactly("new");
        assertThat(compacted(half)).containsExactly("second", "third");
    }

    /** The jobs are left paused, so that a later run calls no port of this one. */
    private void storeGateway(String half) throws Exception {
        broker.rest(
                "PUT",
                "webhooks/hook-" + half,
                "{'queue': 'hooked', 'url': 'http://" + broker.address("http")
                        + "/hook?token=t', 'secret': 's', 'paused': true}");
        bridgeOne(half, "messages");
        for (String queue : List.of("answered-", "asked-")) {
            String url = broker.rest("POST", "queues/" + queue + half + "/messages?reply=async", "request")
                    .getString("url");
            broker.rest("POST", "queues/urls-" + half + "/messages", url);
        }
        reply("answered-" + half);
    }

    /** Sends the same message through a bridge from this broker to itself, and waits for it to be counted. */
    private void bridgeOne(String half, String figure) throws Exception {
        String bridge = "{'url': 'amqp://" + broker.address("amqp") + "', 'user': 'user-" + half
                + "', 'password': '" + PASSWORD + "', 'direction': 'in', 'remote': 'far-" + half
                + "', 'local': 'queue://near-" + half + "', 'paused': ";
        sendKeyed("queues/far-" + half + "/messages", "key", "bridged");
        broker.rest("PUT", "bridges/bridge-" + half, bridge + "false}");
        Program.awaitUntil(() -> broker.rest("GET", "bridges/bridge-" + half, "")
                                .getJsonObject("status")
                                .getLong(figure, 0L)
                        == 1
                && broker.bodies("queues/far-" + half + "/messages", "messages").isEmpty());
        broker.rest("PUT", "bridges/bridge-" + half, bridge + "true}");
    }

    /** From another protocol, so by a token that the stored key has signed. */
    private void reply(String queue) throws Exception {
        try (JMSContext amqp = new JmsConnectionFactory("amqp://" + broker.address("amqp")).createContext()) {
            Message request = amqp.createConsumer(amqp.createQueue(queue)).receive(Program.PATIENCE.toMillis());
            amqp.createProducer()
                    .setJMSCorrelationID(request.getJMSCorrelationID())
                    .send(request.getJMSReplyTo(), "reply");
        }
    }

    private void checkGateway(String half) throws Exception {
        assertThat(broker.rest("GET", "webhooks/hook-" + half, "").getJsonArray("secrets"))
                .containsExactlyInAnyOrder("secret", "url");
        assertThat(broker.rest("GET", "bridges/bridge-" + half, "").getJsonArray("secrets"))
                .containsExactly("password");
        bridgeOne(half, "repeats");
        assertThat(broker.bodies("queues/near-" + half + "/messages", "messages"))
                .containsExactly("bridged");
        reply("asked-" + half);
        List<Object> urls = broker.bodies("queues/urls-" + half + "/messages", "messages");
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
        broker.rest("POST", "topics/durable/" + half, "kept");
        broker.rest("PUT", "queues/raw-" + half, "{'topics': ['" + half + "']}");
        sockets.add(publishAtQos2(half, true));
    }

    private JMSContext subscriber(String half) {
        JMSContext jms = new ActiveMQConnectionFactory("tcp://" + broker.address("openwire")).createContext();
        jms.setClientID("subscriber-" + half);
        return jms;
    }

    /** The client's id and both topics are the half's letter. It never releases the packet. */
    private Socket publishAtQos2(String half, boolean first) throws IOException {
        String name = "0001" + HexFormat.of().formatHex(half.getBytes(UTF_8));
        String connect =
                first ? "101300044d515454040c0000" + name + name + "000177" : "100d00044d51545404000000" + name;
        Socket socket = new Socket(broker.host(), broker.port("mqtt"));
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
        Program.awaitUntil(() ->
                broker.bodies("queues/raw-" + half + "/messages", "messages").contains("w"));
        publishAtQos2(half, false).close();
        assertThat(broker.bodies("queues/raw-" + half + "/messages", "messages"))
                .containsExactly("q", "w");
    }

    private static void publish(Channel channel, String half, String body) throws Exception {
        channel.confirmSelect();
        channel.basicPublish("exchange-" + half, "key", null, body.getBytes(UTF_8));
        channel.waitForConfirmsOrDie();
    }

    private MqttClient mqtt(String id) throws Exception {
        return new MqttClient("tcp://" + broker.address("mqtt"), id, new MemoryPersistence());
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
        broker.rest("POST", "topics/offline/" + half, "missed");
        broker.rest("POST", "topics/shared/" + half, "shared");
    }

    private void storeByOpenWire(String half) throws Exception {
        String url = "tcp://" + broker.address("openwire");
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
        config.put("bootstrap.servers", broker.address("kafka"));
        return config;
    }

    private void storeByKafka(String half) throws Exception {
        String log = "log-" + half;
        broker.rest("PUT", "logs/" + log, "{'partitions': 1, 'retention': '36500d', 'producerExpiry': '36500d'}");
        broker.rest("PUT", "logs/" + log + "/groups/shared?from=earliest", "");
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

    private void checkDefinitions(String half) throws Exception {
        assertThat(broker.rest("GET", "roles/role-" + half, "").getJsonArray("send"))
                .containsExactly("queue://x");
        assertThat(broker.rest("GET", "users/user-" + half, "").getJsonArray("roles"))
                .contains("role-" + half);
        assertThat(broker.rest("PUT", "queues/paused-" + half, "").getBoolean("paused"))
                .isTrue();
        assertThat(broker.request("POST", "/v1/queues/checked-" + half + "/messages", "1")
                        .body())
                .contains("schema-" + half);
    }

    private void checkQueues(String half) throws Exception {
        try (Connection rabbit = broker.rabbit("/", "user-" + half)) {
            publish(rabbit.createChannel(), half, "new");
        }
        assertThat(broker.bodies("queues/formats-" + half + "/messages", "messages"))
                .isEqualTo(Stream.concat(PROTOCOLS.stream(), Stream.of("new")).toList());
        assertThat(broker.rest("GET", "queues/delayed-" + half, "")
                        .getJsonObject("status")
                        .getLong("delayed"))
                .isEqualTo(1);
        assertThat(broker.rest("GET", "queues/fail-" + half + "/messages", "")
                        .getJsonArray("messages")
                        .getJsonObject(0)
                        .getInteger("failures"))
                .isEqualTo(1);
        assertThat(broker.bodies("queues/dead-letters/messages", "messages")).contains("reject" + half);
        broker.rest("POST", "transactions/xa:1:" + half + ":" + half + "/commit", "");
        assertThat(broker.bodies("queues/branch-" + half + "/messages", "messages"))
                .containsExactly("prepared");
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
        broker.rest("POST", "logs/" + log + "/records", "new");
        assertThat(broker.bodies("logs/" + log + "/records?from=earliest", "records"))
                .containsExactly("committed", "new");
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
