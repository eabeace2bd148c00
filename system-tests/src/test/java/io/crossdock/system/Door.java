package io.crossdock.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultSaslConfig;
import io.crossdock.fixtures.RawStomp;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Destination;
import jakarta.jms.Session;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import javax.net.SocketFactory;
import org.apache.activemq.ActiveMQSslConnectionFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.DynamicTest;

/** One way into the broker, by that protocol's stock client. Each action connects, throws if it is refused, and hangs up. */
enum Door {
    MQTT {
        @Override
        Map<String, Action> actions(Login login) {
            return Map.of(
                    "send to a topic", name -> mqtt(login, client -> client.publish(name + "/a", login.body, 1, false)),
                    "send to a queue",
                            name -> mqtt(login, client -> client.publish("$queue/" + name, login.body, 1, false)),
                    "send to a log",
                            name -> mqtt(login, client -> client.publish("$log/" + name, login.body, 1, false)),
                    "subscribe", name -> mqtt(login, client -> subscribe(client, name + "/#")),
                    "share a subscription", name -> mqtt(login, client -> subscribe(client, "$share/g/" + name + "/#")),
                    "consume", name -> mqtt(login, client -> subscribe(client, "$queue/" + name)),
                    "read a log", name -> mqtt(login, client -> subscribe(client, "$log/" + name)));
        }
    },
    AMQP_1_0 {
        @Override
        Map<String, Action> actions(Login login) throws Exception {
            return jms(factory(login), login);
        }

        @Override
        ConnectionFactory factory(Login login) throws Exception {
            JmsConnectionFactory factory = new JmsConnectionFactory((login.tls == null ? "amqp" : "amqps") + "://"
                    + login.address("amqp") + (login.namespace == null ? "" : "?amqp.vhost=vhost:" + login.namespace));
            factory.setSslContext(login.tls == null ? null : login.tls.context());
            return factory;
        }
    },
    OPENWIRE {
        @Override
        Map<String, Action> actions(Login login) {
            return jms(factory(login), login);
        }

        @Override
        ConnectionFactory factory(Login login) {
            ActiveMQSslConnectionFactory factory = new ActiveMQSslConnectionFactory(
                    (login.tls == null ? "tcp" : "ssl") + "://" + login.address("openwire"));
            if (login.tls != null) {
                factory.setKeyAndTrustManagers(login.tls.keys(), login.tls.trust(), null);
            }
            return factory;
        }
    },
    ARTEMIS {
        @Override
        Map<String, Action> actions(Login login) {
            return jms(factory(login), login);
        }

        @Override
        ConnectionFactory factory(Login login) {
            String tls = login.tls == null ? "" : login.artemisTls;
            return new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                    "tcp://" + login.address("openwire") + "?blockOnNonDurableSend=true" + tls);
        }
    },
    STOMP {
        @Override
        Map<String, Action> actions(Login login) {
            return Map.of(
                    "send to a topic", name -> stomp(login, "SEND", "/topic/" + name + ".a"),
                    "send to a queue", name -> stomp(login, "SEND", "/queue/" + name),
                    "send to a log", name -> stomp(login, "SEND", "/log/" + name),
                    "send to an exchange", name -> stomp(login, "SEND", "/exchange/" + name),
                    "subscribe", name -> stomp(login, "SUBSCRIBE", "/topic/" + name + ".#"),
                    "subscribe durably", name -> stomp(login, "SUBSCRIBE", "/topic/" + name + ".a\npersistent:true"),
                    "bind", name -> stomp(login, "SUBSCRIBE", "/exchange/" + name),
                    "consume", name -> stomp(login, "SUBSCRIBE", "/queue/" + name),
                    "read a log", name -> stomp(login, "SUBSCRIBE", "/log/" + name));
        }
    },
    AMQP_0_9_1 {
        @Override
        Map<String, Action> actions(Login login) {
            return Map.of(
                    "send to a topic",
                            name -> rabbit(
                                    login, channel -> channel.basicPublish("amq.topic", name + ".a", null, login.body)),
                    "send to a queue",
                            name -> rabbit(login, channel -> channel.basicPublish("", name, null, login.body)),
                    "send to an exchange",
                            name -> rabbit(login, channel -> channel.basicPublish(name, "", null, login.body)),
                    "subscribe",
                            name -> rabbit(
                                    login,
                                    channel -> channel.queueBind(
                                            channel.queueDeclare("", false, true, false, null)
                                                    .getQueue(),
                                            "amq.topic",
                                            name + ".#")),
                    "bind",
                            name -> rabbit(
                                    login,
                                    channel -> channel.queueBind(
                                            channel.queueDeclare("", false, true, false, null)
                                                    .getQueue(),
                                            name,
                                            "")),
                    "consume", name -> rabbit(login, channel -> channel.basicGet(name, true)),
                    "create a queue",
                            name -> rabbit(
                                    login, channel -> channel.queueDeclare(name + ".new", true, false, false, null)),
                    "take a name exclusively",
                            name -> rabbit(
                                    login, channel -> channel.queueDeclare(name + ".own", false, true, false, null)),
                    "purge", name -> rabbit(login, channel -> channel.queuePurge(name)));
        }
    },
    KAFKA {
        @Override
        Map<String, Action> actions(Login login) {
            return Map.of(
                    "send to a log",
                            name -> {
                                try (var producer = new KafkaProducer<>(
                                        login.kafka(), new ByteArraySerializer(), new ByteArraySerializer())) {
                                    producer.send(new ProducerRecord<>(name, login.body))
                                            .get();
                                }
                            },
                    "read a log",
                            name -> {
                                try (var consumer = new KafkaConsumer<>(
                                        login.kafka(), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
                                    consumer.endOffsets(List.of(new TopicPartition(name, 0)));
                                }
                            },
                    "use a group",
                            name -> {
                                try (Admin admin = Admin.create(login.kafka())) {
                                    admin.listConsumerGroupOffsets(name).all().get();
                                }
                            },
                    "use a transactional id",
                            name -> {
                                Properties config = login.kafka();
                                config.put("transactional.id", name);
                                try (var producer = new KafkaProducer<>(
                                        config, new ByteArraySerializer(), new ByteArraySerializer())) {
                                    producer.initTransactions();
                                }
                            },
                    "create a log",
                            name -> {
                                try (Admin admin = Admin.create(login.kafka())) {
                                    admin.createTopics(List.of(new NewTopic(name + "-new", 1, (short) 1)))
                                            .all()
                                            .get();
                                }
                            });
        }
    },
    REST {
        @Override
        Map<String, Action> actions(Login login) {
            String body = new String(login.body, ISO_8859_1);
            return Map.of(
                    "send to a topic", name -> login.rest("POST", "/v1/topics/" + name + "/a", body),
                    "send to a queue", name -> login.rest("POST", "/v1/queues/" + name + "/messages", body),
                    "send to a log", name -> login.rest("POST", "/v1/logs/" + name + "/records", body),
                    "consume", name -> login.rest("POST", "/v1/queues/" + name + "/receive?ack=auto", ""),
                    "browse", name -> login.rest("GET", "/v1/queues/" + name + "/messages", ""),
                    "describe", name -> login.rest("GET", "/v1/queues/" + name, ""),
                    "read a log", name -> login.rest("GET", "/v1/logs/" + name + "/records", ""),
                    "create a queue", name -> login.rest("PUT", "/v1/queues/" + name + ".rest", ""),
                    "subscribe a queue",
                            name -> login.rest("PUT", "/v1/queues/mine.tap", "{\"topics\": [\"" + name + "/#\"]}"),
                    "dead-letter",
                            name -> login.rest(
                                    "PUT", "/v1/queues/mine.source", "{\"deadLetterQueue\": \"" + name + "\"}"));
        }
    };

    interface Use<T> {
        void run(T with) throws Exception;
    }

    /** Takes the name of a queue, log or exchange, which is also a topic's first level. */
    interface Action extends Use<String> {}

    abstract Map<String, Action> actions(Login login) throws Exception;

    /** A test for each action of each door. */
    static Stream<DynamicTest> eachAction(Login login, Use<Action> check) throws Exception {
        List<DynamicTest> tests = new ArrayList<>();
        for (Door door : values()) {
            new TreeMap<>(door.actions(login))
                    .forEach((what, action) ->
                            tests.add(DynamicTest.dynamicTest(door + ": " + what, () -> check.run(action))));
        }
        return tests.stream();
    }

    ConnectionFactory factory(Login login) throws Exception {
        throw new UnsupportedOperationException(this + " has no JMS client");
    }

    void send(Login login, String name) throws Exception {
        actions(login).get(this == KAFKA ? "send to a log" : "send to a queue").run(name);
    }

    /** How to connect, and what to send. */
    static final class Login {
        private static final HttpClient PLAIN =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

        final ToIntFunction<String> ports;
        final String user;
        final String password;
        String namespace;
        Certificates.Managers tls;
        String artemisTls = "";
        Map<String, String> kafkaExtras = Map.of();
        String mechanism = "PLAIN";
        byte[] body = "hello".getBytes(UTF_8);

        Login(ToIntFunction<String> ports, String user, String password) {
            this.ports = ports;
            this.user = user;
            this.password = password;
        }

        /** The same user, naming a namespace in each protocol's way. */
        Login in(String name) {
            Login named = new Login(ports, user, password);
            named.namespace = name;
            return named;
        }

        /** For the protocols that name a namespace in the login. */
        String qualifiedUser() {
            return namespace == null ? user : namespace + ":" + user;
        }

        Login overTls(Certificates certificates, String own) throws Exception {
            tls = certificates.client(own);
            kafkaExtras = new HashMap<>(
                    Map.of("ssl.truststore.type", "PEM", "ssl.truststore.location", certificates.path("ca.pem")));
            artemisTls = "&sslEnabled=true&trustStoreType=PEM&trustStorePath=" + certificates.path("ca.pem");
            if (own != null) {
                Path both = Files.writeString(
                        Path.of(certificates.path(own + ".both")),
                        Files.readString(Path.of(certificates.path(own + ".key")))
                                + Files.readString(Path.of(certificates.path(own + ".pem"))));
                artemisTls += "&keyStoreType=PEM&keyStorePath=" + both;
                kafkaExtras.putAll(Map.of(
                        "ssl.keystore.type",
                        "PEM",
                        "ssl.keystore.key",
                        Files.readString(Path.of(certificates.path(own + ".key"))),
                        "ssl.keystore.certificate.chain",
                        Files.readString(Path.of(certificates.path(own + ".pem")))));
            }
            return this;
        }

        int port(String listener) {
            return ports.applyAsInt(tls == null ? listener : listener + "-tls");
        }

        String address(String listener) {
            return "127.0.0.1:" + port(listener);
        }

        Properties kafka() {
            Properties config = new Properties();
            config.putAll(kafkaExtras);
            config.putAll(Map.of(
                    "bootstrap.servers",
                    address("kafka"),
                    "security.protocol",
                    (user == null ? "" : "SASL_") + (tls == null ? "PLAINTEXT" : "SSL"),
                    "max.request.size",
                    100 << 20,
                    "buffer.memory",
                    100 << 20,
                    "max.block.ms",
                    20_000));
            if (user != null) {
                config.put("sasl.mechanism", mechanism);
                config.put(
                        "sasl.jaas.config",
                        "org.apache.kafka.common.security.%s required username=\"%s\" password=\"%s\";"
                                .formatted(
                                        mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule",
                                        qualifiedUser(),
                                        password));
            }
            return config;
        }

        HttpRequest.Builder request(String path) {
            HttpRequest.Builder request = HttpRequest.newBuilder(
                            URI.create((tls == null ? "http://" : "https://") + address("http") + path))
                    .timeout(Program.PATIENCE);
            if (namespace != null) {
                request.header("Crossdock-Namespace", namespace);
            }
            return user == null
                    ? request
                    : request.header(
                            "Authorization",
                            "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8)));
        }

        HttpClient http() throws Exception {
            return tls == null
                    ? PLAIN
                    : HttpClient.newBuilder().sslContext(tls.context()).build();
        }

        String rest(String method, String path, String body) throws Exception {
            HttpResponse<String> answer = http().send(
                            request(path)
                                    .method(method, HttpRequest.BodyPublishers.ofString(body))
                                    .build(),
                            HttpResponse.BodyHandlers.ofString());
            if (answer.statusCode() >= 300) {
                throw new IOException(answer.body());
            }
            return answer.body();
        }

        MqttConnectOptions mqttOptions() throws Exception {
            MqttConnectOptions options = new MqttConnectOptions();
            options.setMqttVersion(MqttConnectOptions.MQTT_VERSION_3_1_1);
            options.setSocketFactory(tls == null ? null : tls.context().getSocketFactory());
            if (user != null) {
                options.setUserName(qualifiedUser());
                options.setPassword(password.toCharArray());
            }
            return options;
        }

        MqttClient mqtt(String clientId, MqttConnectOptions options) throws Exception {
            MqttClient client = new MqttClient(
                    (tls == null ? "tcp://" : "ssl://") + address("mqtt"), clientId, new MemoryPersistence());
            client.setTimeToWait(Program.PATIENCE.toMillis());
            client.connect(options);
            return client;
        }

        com.rabbitmq.client.Connection rabbit() throws Exception {
            com.rabbitmq.client.ConnectionFactory factory = new com.rabbitmq.client.ConnectionFactory();
            if (tls != null) {
                factory.useSslProtocol(tls.context());
            }
            factory.setHost("127.0.0.1");
            factory.setPort(port("amqp"));
            factory.setAutomaticRecoveryEnabled(false);
            factory.setVirtualHost(namespace == null ? "/" : namespace);
            if (user == null) {
                factory.setSaslConfig(DefaultSaslConfig.EXTERNAL);
            } else {
                factory.setUsername(user);
                factory.setPassword(password);
            }
            return factory.newConnection();
        }
    }

    static void mqtt(Login login, Use<MqttClient> use) throws Exception {
        MqttClient client = login.mqtt(UUID.randomUUID().toString(), login.mqttOptions());
        try {
            use.run(client);
        } finally {
            hangUp(client);
        }
    }

    static void stomp(Login login, String command, String destination) throws Exception {
        var sockets = login.tls == null
                ? SocketFactory.getDefault()
                : login.tls.context().getSocketFactory();
        List<String> headers =
                new ArrayList<>(List.of("host:" + (login.namespace == null ? "localhost" : login.namespace)));
        if (login.user != null) {
            headers.addAll(List.of("login:" + login.user, "passcode:" + login.password));
        }
        try (RawStomp client = new RawStomp(sockets.createSocket("127.0.0.1", login.port("stomp")))
                .logIn(headers.toArray(String[]::new))) {
            client.call(
                    command,
                    command.equals("SEND") ? login.body : new byte[0],
                    "id:" + UUID.randomUUID(),
                    "destination:" + destination);
        }
    }

    static void hangUp(MqttClient client) throws Exception {
        if (client.isConnected()) {
            client.disconnect(0);
        }
    }

    static void subscribe(MqttClient client, String filter) throws Exception {
        if (client.subscribeWithResponse(filter, 1).getGrantedQos()[0] > 2) {
            throw new IOException("the subscription is not authorized");
        }
    }

    static void rabbit(Login login, Use<Channel> use) throws Exception {
        com.rabbitmq.client.Connection connection = login.rabbit();
        try {
            Channel channel = connection.createChannel();
            channel.confirmSelect();
            use.run(channel);
            channel.waitForConfirmsOrDie();
        } finally {
            connection.abort();
        }
    }

    static Map<String, Action> jms(ConnectionFactory factory, Login login) {
        return Map.of(
                "send to a topic",
                        name -> jms(factory, login, session -> send(session, session.createTopic(name + ".a"), login)),
                "send to a queue",
                        name -> jms(factory, login, session -> send(session, session.createQueue(name), login)),
                "subscribe",
                        name -> jms(
                                factory, login, session -> session.createConsumer(session.createTopic(name + ".>"))),
                "subscribe durably",
                        name -> jms(
                                factory,
                                login,
                                session -> session.createDurableSubscriber(session.createTopic(name + ".a"), "s")),
                "consume", name -> jms(factory, login, session -> session.createConsumer(session.createQueue(name))),
                "read a log",
                        name -> jms(
                                factory, login, session -> session.createConsumer(session.createTopic("$log/" + name))),
                "use temporary destinations",
                        name -> jms(factory, login, session -> {
                            for (Destination temporary :
                                    List.of(session.createTemporaryQueue(), session.createTemporaryTopic())) {
                                var consumer = session.createConsumer(temporary);
                                send(session, temporary, login);
                                assertThat(consumer.receive(Program.PATIENCE.toMillis()))
                                        .isNotNull();
                            }
                            send(session, session.createQueue(name), login);
                        }));
    }

    static void send(Session session, Destination to, Login login) throws Exception {
        var message = session.createBytesMessage();
        message.writeBytes(login.body);
        session.createProducer(to).send(message);
    }

    static void jms(ConnectionFactory factory, Login login, Use<Session> use) throws Exception {
        String user = factory instanceof JmsConnectionFactory ? login.user : login.qualifiedUser();
        try (Connection connection = factory.createConnection(user, login.password)) {
            connection.setClientID(UUID.randomUUID().toString());
            connection.start();
            use.run(connection.createSession(false, Session.AUTO_ACKNOWLEDGE));
        }
    }
}
