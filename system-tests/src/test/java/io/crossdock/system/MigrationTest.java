package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import io.crossdock.fixtures.FreePorts;
import io.vertx.core.json.JsonObject;
import jakarta.jms.ObjectMessage;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.MqttException;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Moves in from each real broker with its data and its users. The same clients then go on, with only a new address. */
@Tag("load")
class MigrationTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @BeforeEach
    void start() {
        broker.setVariable("CROSSDOCK_ADMIN_PASSWORD", "pw");
        broker.setVariable("CROSSDOCK_USER", "admin");
        broker.setVariable("CROSSDOCK_PASSWORD", "pw");
        broker.setVariable("CROSSDOCK_SOURCE_PASSWORD", "root-pw");
        broker.start();
    }

    private String here(String listener) {
        return "127.0.0.1:" + broker.port(listener);
    }

    private Path file(String name, String text) throws IOException {
        return Files.writeString(broker.folder().resolve(name), text);
    }

    private String migrate(String line) {
        Program program = broker.crossdock(("migrate " + line + " --source-user=root --yes").split(" "));
        assertThat(program.exitCode()).as(program.out() + program.err()).isZero();
        System.out.println(program.out() + program.err());
        return program.out();
    }

    private static List<String> numbered(int from, int to) {
        return IntStream.range(from, to).mapToObj(i -> "m" + i).toList();
    }

    @Test
    void fromRabbitMq() throws Exception {
        int port = FreePorts.triples(1).get(0);
        Path definitions = file("definitions.json", """
                {"vhosts": [{"name": "shop"}],
                 "users": [{"name": "root", "password": "root-pw", "tags": ["administrator"]}, {"name": "till", "password": "secret", "tags": []}],
                 "permissions": [{"user": "root", "vhost": "shop", "configure": ".*", "write": ".*", "read": ".*"},
                                 {"user": "till", "vhost": "shop", "configure": "^jobs$", "write": "^sales$", "read": "^(jobs|failed|history)$"}],
                 "exchanges": [{"vhost": "shop", "name": "sales", "type": "topic", "durable": true, "auto_delete": false, "arguments": {}}],
                 "queues": [{"vhost": "shop", "name": "jobs", "durable": true, "auto_delete": false, "arguments": {"x-queue-type": "quorum"}},
                            {"vhost": "shop", "name": "failed", "durable": true, "auto_delete": false, "arguments": {}},
                            {"vhost": "shop", "name": "history", "durable": true, "auto_delete": false, "arguments": {"x-queue-type": "stream"}}],
                 "bindings": [{"vhost": "shop", "source": "sales", "destination": "jobs", "destination_type": "queue", "routing_key": "eu.#", "arguments": {}},
                              {"vhost": "shop", "source": "sales", "destination": "history", "destination_type": "queue", "routing_key": "#", "arguments": {}}],
                 "policies": [{"vhost": "shop", "name": "dead", "pattern": "^jobs$", "apply-to": "queues", "priority": 0,
                               "definition": {"dead-letter-exchange": "", "dead-letter-routing-key": "failed"}}]}
                """);
        String configuration = "management.tcp.ip = 127.0.0.1\nmanagement.tcp.port = %d\nload_definitions = %s"
                .formatted(port, definitions);
        try (PeerBroker rabbit = new PeerBroker("rabbitmq", broker.folder(), configuration, "")) {
            try (var there = till(rabbit.address("amqp091"))) {
                sell(there.createChannel(), numbered(0, 2_000));
            }
            String line = "rabbitmq --from=http://127.0.0.1:" + port;
            assertThat(migrate(line))
                    .containsPattern("queue://jobs in shop +2000 +2000 +0 +2000 +ok")
                    .containsPattern("log://history in shop +2000 +2000 +2000 +2000 +ok");
            assertThat(migrate(line))
                    .doesNotContain("queue://jobs")
                    .containsPattern("log://history in shop +2000 +0 +2000 +2000 +ok");

            broker.crossdock("queue", "set", "jobs", "maxMessages=2004", "overflow=drop-oldest", "--namespace=shop")
                    .result();
            try (var there = till(rabbit.address("amqp091"))) {
                sell(there.createChannel(), numbered(2_000, 2_010));
            }
            Program full = broker.crossdock(("migrate " + line + " --source-user=root --yes --patience=1s").split(" "));
            assertThat(full.exitCode()).isEqualTo(1);
            assertThat(full.err()).contains("not complete");
            System.out.println(full.out());
            broker.crossdock("queue", "set", "jobs", "maxMessages=0", "--namespace=shop")
                    .result();
            assertThat(migrate(line)).containsPattern("queue://jobs in shop +\\d+ +\\d+ +0 +2010 +ok");
        }
        try (var connection = till(here("amqp"))) {
            Channel channel = connection.createChannel();
            channel.queueDeclare("jobs", true, false, false, Map.of("x-queue-type", "quorum"));
            sell(channel, numbered(2_010, 2_011));
            for (String body : numbered(0, 2_011)) {
                GetResponse got = channel.basicGet("jobs", !body.equals("m7"));
                assertThat(got.getBody()).asString(UTF_8).isEqualTo(body);
                assertThat(got.getEnvelope())
                        .extracting("exchange", "routingKey")
                        .containsExactly("sales", "eu.de");
                assertThat(got.getProps()).extracting("type", "correlationId").containsExactly("sale", body);
                assertThat(got.getProps().getHeaders()).containsEntry("cents", 250L);
                if (body.equals("m7")) {
                    channel.basicReject(got.getEnvelope().getDeliveryTag(), false);
                }
            }
            assertThat(await().until(() -> channel.basicGet("failed", true), Objects::nonNull)
                            .getBody())
                    .asString(UTF_8)
                    .isEqualTo("m7");
            assertThatThrownBy(() -> channel.queueDelete("failed")).hasStackTraceContaining("ACCESS_REFUSED");
        }
    }

    private static com.rabbitmq.client.Connection till(String address) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri("amqp://till:secret@" + address + "/shop");
        return factory.newConnection();
    }

    private static void sell(Channel channel, List<String> bodies) throws Exception {
        channel.confirmSelect();
        for (String body : bodies) {
            var properties = new AMQP.BasicProperties.Builder()
                    .deliveryMode(2)
                    .type("sale")
                    .correlationId(body)
                    .headers(Map.of("cents", 250L));
            channel.basicPublish("sales", "eu.de", properties.build(), body.getBytes(UTF_8));
        }
        channel.waitForConfirmsOrDie(60_000);
    }

    @Test
    void fromMosquitto() throws Exception {
        Path passwords = file("passwords", "root:root-pw\npump:secret\nwatch:secret\n");
        broker.outside("mosquitto_passwd", "-U", passwords.toString()).result();
        Path acl = file("acl", """
                user root
                topic #
                topic read $SYS/#
                user watch
                topic read plant/+/state
                topic deny plant/vault/#
                topic write orders
                pattern write plant/%u/#
                pattern read inbox/%c
                """);
        String configuration =
                "allow_anonymous false\nmax_queued_messages 1000\nsys_interval 1\npassword_file %s\nacl_file %s"
                        .formatted(passwords, acl);
        try (PeerBroker mosquitto = new PeerBroker("mosquitto", broker.folder(), configuration, "")) {
            String there = mosquitto.address("mqtt");
            MqttClient pump = mqtt(there, "pump", "secret");
            for (String name : numbered(0, 3_000)) {
                pump.publish("plant/pump/" + name, name.getBytes(UTF_8), 1, true);
            }
            pump.disconnect(0);
            Set<String> allowedThere = whoHearsWhom(there);

            String line = "mosquitto " + broker.folder().resolve("mosquitto/mosquitto.conf") + " --from=" + there
                    + " --namespace=plant";
            assertThat(migrate(line)).containsPattern("retained messages in plant +3000 +3000 +3000 +3000 +ok");
            assertThat(migrate(line)).containsPattern("retained messages in plant +3000 +0 +3000 +3000 +ok");

            assertThat(whoHearsWhom(here("mqtt")))
                    .isEqualTo(allowedThere)
                    .contains("watch hears pump on plant/pump/state");
        }
        assertThatThrownBy(() -> mqtt(here("mqtt"), "pump", "wrong")).isInstanceOf(MqttException.class);
        Set<String> heard = ConcurrentHashMap.newKeySet();
        MqttClient root = mqtt(here("mqtt"), "root", "root-pw");
        root.subscribe("plant/#", 1, (topic, message) -> heard.add(new String(message.getPayload(), UTF_8)));
        await().until(() -> heard.containsAll(numbered(0, 3_000)));

        String bridge =
                "connection up\naddress %s\nremote_username pump\nremote_password secret\ntopic # out 1 \"\" plant/pump/\n"
                        .formatted(here("mqtt"));
        try (PeerBroker edge = new PeerBroker(
                "mosquitto", Files.createDirectory(broker.folder().resolve("edge")), bridge, "")) {
            MqttClient sensor = mqtt(edge.address("mqtt"), "sensor", "");
            sensor.publish("level", "over the bridge".getBytes(UTF_8), 1, true);
            await().until(() -> heard.contains("over the bridge"));
            sensor.disconnect(0);
        }
        root.disconnect(0);
    }

    private static MqttClient mqtt(String address, String user, String password) throws MqttException {
        MqttClient client = new MqttClient("tcp://" + address, user + "-1", new MemoryPersistence());
        MqttConnectOptions options = new MqttConnectOptions();
        options.setUserName(user);
        options.setPassword(password.toCharArray());
        options.setMaxInflight(1_000);
        client.connect(options);
        return client;
    }

    /** Each user subscribes to everything, and sends to every topic. An unsubscribe is answered after what came before it. */
    private static Set<String> whoHearsWhom(String address) throws MqttException {
        Set<String> heard = new ConcurrentSkipListSet<>();
        Map<String, MqttClient> clients = new LinkedHashMap<>();
        for (String user : List.of("pump", "watch", "root")) {
            clients.put(user, mqtt(address, user, user.equals("root") ? "root-pw" : "secret"));
            clients.get(user).subscribe("#", 0, (topic, message) -> {
                if (!message.isRetained()) {
                    heard.add(user + " hears " + new String(message.getPayload(), UTF_8) + " on " + topic);
                }
            });
        }
        for (var sender : clients.entrySet()) {
            for (String topic : List.of(
                    "plant/pump/state",
                    "plant/pump",
                    "plant/watch/x",
                    "plant/vault/state",
                    "plant/a/b/state",
                    "orders",
                    "orders/1",
                    "inbox/pump-1",
                    "inbox/watch-1")) {
                sender.getValue().publish(topic, sender.getKey().getBytes(UTF_8), 0, false);
            }
            sender.getValue().unsubscribe("nothing");
        }
        await().until(() -> Stream.of("pump", "watch")
                        .allMatch(user -> heard.contains(user + " hears root on inbox/" + user + "-1"))
                && heard.contains("root hears root on inbox/watch-1"));
        for (MqttClient client : clients.values()) {
            client.unsubscribe("nothing");
            client.disconnect(1_000);
        }
        return heard;
    }

    @Test
    void fromActiveMq() throws Exception {
        Path xml = file("activemq.xml", """
                <beans><broker><plugins><simpleAuthenticationPlugin><users>
                  <authenticationUser username="root" password="root-pw" groups="users"/>
                </users></simpleAuthenticationPlugin></plugins></broker></beans>
                """);
        try (PeerBroker activeMq =
                new PeerBroker("activemq", broker.folder(), "", "-Dpeer.advisories=true -Dpeer.login=root:root-pw")) {
            try (var there = jms(activeMq.address("openwire"), "root-pw")) {
                var session = there.createSession(true, 0);
                var producer = session.createProducer(null);
                for (String body : numbered(0, 1_000)) {
                    TextMessage message = session.createTextMessage(body);
                    message.setLongProperty("cents", 250);
                    message.setJMSCorrelationID(body);
                    producer.send(session.createQueue("orders"), message);
                }
                producer.send(
                        session.createQueue("Consumer.A.VirtualTopic.news"), session.createObjectMessage("an object"));
                session.commit();
            }
            String line = "activemq " + xml + " --from=tcp://" + activeMq.address("openwire");
            assertThat(migrate(line)).containsPattern("queue://orders +400 +1000 +0 +1000 +ok");
            assertThat(migrate(line)).doesNotContain("queue://orders");
        }
        assertThatThrownBy(() -> jms(here("openwire"), "wrong")).isInstanceOf(jakarta.jms.JMSSecurityException.class);
        try (var connection = jms(here("openwire"), "root-pw")) {
            var session = connection.createSession(false, jakarta.jms.Session.AUTO_ACKNOWLEDGE);
            var orders = session.createConsumer(session.createQueue("orders"));
            for (String body : numbered(0, 1_000)) {
                TextMessage got = (TextMessage) orders.receive(60_000);
                assertThat(List.of(got.getText(), got.getJMSCorrelationID(), got.getObjectProperty("cents")))
                        .containsExactly(body, body, 250L);
            }
            session.createProducer(session.createTopic("VirtualTopic.news")).send(session.createTextMessage("later"));
            var news = session.createConsumer(session.createQueue("Consumer.A.VirtualTopic.news"));
            assertThat(((ObjectMessage) news.receive(60_000)).getObject()).isEqualTo("an object");
            assertThat(((TextMessage) news.receive(60_000)).getText()).isEqualTo("later");
        }
    }

    private static jakarta.jms.Connection jms(String address, String password) throws jakarta.jms.JMSException {
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory("tcp://" + address);
        factory.setTrustedPackages(List.of("java.lang"));
        jakarta.jms.Connection connection = factory.createConnection("root", password);
        connection.start();
        return connection;
    }

    @Test
    void fromKafka() throws Exception {
        String configuration = """
                listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:SASL_PLAINTEXT
                sasl.enabled.mechanisms=PLAIN
                sasl.mechanism.inter.broker.protocol=PLAIN
                listener.name.plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\
                  username="root" password="root-pw" user_root="root-pw" user_till="secret";
                authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
                super.users=User:root;User:ANONYMOUS
                offsets.topic.num.partitions=1
                log.retention.hours=-1
                """;
        List<String> read = new ArrayList<>();
        try (PeerBroker kafka = new PeerBroker("kafka", broker.folder(), configuration, "")) {
            String there = kafka.address("kafka");
            try (Admin admin = Admin.create(kafka(there, "root", "root-pw"))) {
                admin.createAcls(List.of(
                                allow(ResourceType.TOPIC, "ord", AclOperation.READ),
                                allow(ResourceType.TOPIC, "ord", AclOperation.WRITE),
                                allow(ResourceType.GROUP, "tills", AclOperation.READ)))
                        .all()
                        .get();
                admin.createTopics(List.of(
                                new NewTopic("orders", 3, (short) 1),
                                new NewTopic("wages", 1, (short) 1)
                                        .configs(Map.of("cleanup.policy", "compact", "segment.ms", "60000"))))
                        .all()
                        .get();
            }
            produce(there, "orders", numbered(0, 2_000));
            consume(there, read, 700);
            String line = "kafka " + broker.folder().resolve("kafka/server.properties") + " --from=" + there
                    + " --namespace=shop";

            assertThat(migrate(line)).containsPattern("log://orders in shop +2000 +2000 +2000 +2000 +ok");
            consume(here("kafka"), read, 1_400);
            produce(there, "orders", numbered(2_000, 2_500));
            assertThat(migrate(line + " --promote"))
                    .containsPattern("log://orders in shop +2500 +\\d+ +2500 +2500 +ok");
            assertThat(migrate(line + " --promote")).doesNotContain("with other settings");
        }
        produce(here("kafka"), "orders", numbered(2_500, 2_600));
        consume(here("kafka"), read, 2_600);

        assertThat(read).containsExactlyInAnyOrderElementsOf(numbered(0, 2_600));
        assertThatThrownBy(() -> produce(here("kafka"), "wages", numbered(0, 1)))
                .hasRootCauseInstanceOf(TopicAuthorizationException.class);
        assertThat(new JsonObject(broker.crossdock("log", "describe", "wages", "--json", "--namespace=shop")
                                .result())
                        .getMap())
                .containsEntry("retention", "0s")
                .containsEntry("segmentAge", "1m")
                .containsEntry("compacted", true);
    }

    private static AclBinding allow(ResourceType type, String prefix, AclOperation operation) {
        return new AclBinding(
                new ResourcePattern(type, prefix, PatternType.PREFIXED),
                new AccessControlEntry("User:till", "*", operation, AclPermissionType.ALLOW));
    }

    private static Map<String, Object> kafka(String address, String user, String password) {
        return new HashMap<>(Map.of(
                "bootstrap.servers",
                address,
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"%s\";"
                        .formatted(user, password)));
    }

    private static void produce(String address, String topic, List<String> bodies) throws Exception {
        try (var producer =
                new KafkaProducer<>(kafka(address, "till", "secret"), new StringSerializer(), new StringSerializer())) {
            for (var sent : bodies.stream()
                    .map(body -> producer.send(new ProducerRecord<>(topic, body, body)))
                    .toList()) {
                sent.get();
            }
        }
    }

    /** Closing the consumer commits what it has read. */
    private static void consume(String address, List<String> read, int total) {
        Map<String, Object> config = kafka(address, "till", "secret");
        config.putAll(Map.of("group.id", "tills", "auto.offset.reset", "earliest", "max.poll.records", 50));
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("orders"));
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .atMost(Program.PATIENCE)
                    .until(() -> {
                        consumer.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.value()));
                        return read.size() >= total;
                    });
        }
    }
}
