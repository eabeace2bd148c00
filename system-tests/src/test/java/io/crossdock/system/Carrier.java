package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.MessageProperties;
import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.crossdock.fixtures.RawStomp;
import jakarta.jms.BytesMessage;
import jakarta.jms.Destination;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.qpid.jms.JmsConnectionFactory;

/** Each protocol as a way to send and receive plain bytes, on a connection of its own. Kafka takes only logs. */
enum Carrier {
    MQTT(1883) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) throws IOException {
            RawMqtt client = new RawMqtt(broker);
            return new Sender(
                    body -> {
                        client.publish(name(to), 1, false, body);
                        client.awaitAcknowledgement();
                    },
                    client);
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) throws IOException {
            RawMqtt client = new RawMqtt(broker)
                    .subscribe(name(from) + (from instanceof Address.Log ? ";from=earliest" : ""), 1);
            return new Receiver(client::receive, client);
        }

        private String name(Address address) {
            return (address instanceof Topic ? "" : address instanceof Address.Log ? "$log/" : "$queue/")
                    + address.name();
        }
    },
    AMQP_1_0(5672) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) throws Exception {
            return jmsSender(connect(broker), to);
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) throws Exception {
            return jmsReceiver(connect(broker), from);
        }

        private jakarta.jms.Connection connect(InetSocketAddress broker) throws Exception {
            return new JmsConnectionFactory(
                            "amqp://" + authority(broker) + "?jms.closeTimeout=1000&jms.connectTimeout=120000")
                    .createConnection();
        }
    },
    OPENWIRE(61616) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) throws Exception {
            return jmsSender(connect(broker), to);
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) throws Exception {
            return jmsReceiver(connect(broker), from);
        }

        private jakarta.jms.Connection connect(InetSocketAddress broker) throws Exception {
            return new ActiveMQConnectionFactory(
                            "tcp://" + authority(broker) + "?jms.closeTimeout=1000&jms.watchTopicAdvisories=false")
                    .createConnection();
        }
    },
    ARTEMIS(61616) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) throws Exception {
            return jmsSender(connect(broker), to);
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) throws Exception {
            return jmsReceiver(connect(broker), from);
        }

        private jakarta.jms.Connection connect(InetSocketAddress broker) throws Exception {
            return new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                            "tcp://" + authority(broker) + "?callTimeout=" + Program.PATIENCE.toMillis())
                    .createConnection();
        }
    },
    STOMP(61613) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) throws IOException {
            RawStomp client = RawStomp.connect(broker);
            return new Sender(body -> client.call("SEND", body, header(to, "")), client);
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) throws IOException {
            RawStomp client = RawStomp.connect(broker);
            client.call(
                    "SUBSCRIBE", "id:1", "ack:client-individual", "prefetch-count:100", header(from, ";from=earliest"));
            client.setPatience(0);
            return new Receiver(
                    () -> {
                        RawStomp.Frame next = client.message();
                        client.write("ACK", new byte[0], "id:" + next.headers().get("ack"));
                        return next.body();
                    },
                    client);
        }

        private String header(Address address, String logOptions) {
            return "destination:/" + address.toString().replace("://", "/")
                    + (address instanceof Address.Log ? logOptions : "");
        }
    },
    AMQP_0_9_1(5672) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) throws Exception {
            Channel channel = rabbitChannel(broker);
            channel.confirmSelect();
            return new Sender(
                    body -> {
                        channel.basicPublish(
                                to instanceof Topic ? "amq.topic" : "",
                                to.name(),
                                MessageProperties.MINIMAL_PERSISTENT_BASIC,
                                body);
                        if (!channel.waitForConfirms(Program.PATIENCE.toMillis())) {
                            throw new IOException("the broker refused it");
                        }
                    },
                    () -> channel.getConnection().abort(1_000));
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) throws Exception {
            Channel channel = rabbitChannel(broker);
            String queue = from.name();
            if (from instanceof Topic) {
                queue = channel.queueDeclare().getQueue();
                channel.queueBind(queue, "amq.topic", from.name());
            }
            BlockingQueue<com.rabbitmq.client.Delivery> arrived = new LinkedBlockingQueue<>();
            channel.basicQos(100);
            channel.basicConsume(queue, false, (tag, delivery) -> arrived.add(delivery), tag -> {});
            return new Receiver(
                    () -> {
                        com.rabbitmq.client.Delivery next;
                        while ((next = arrived.poll(100, TimeUnit.MILLISECONDS)) == null) {
                            if (!channel.isOpen()) {
                                throw channel.getCloseReason();
                            }
                        }
                        channel.basicAck(next.getEnvelope().getDeliveryTag(), false);
                        return next.getBody();
                    },
                    () -> channel.getConnection().abort(1_000));
        }
    },
    KAFKA(9092) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) {
            return kafkaSender(broker, to, "none");
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) {
            KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                    Map.of(
                            "bootstrap.servers",
                            authority(broker),
                            "auto.offset.reset",
                            "earliest",
                            "enable.metrics.push",
                            false),
                    new ByteArrayDeserializer(),
                    new ByteArrayDeserializer());
            consumer.assign(consumer.partitionsFor(from.name()).stream()
                    .map(partition -> new TopicPartition(from.name(), partition.partition()))
                    .toList());
            Queue<byte[]> arrived = new ArrayDeque<>();
            return new Receiver(
                    () -> {
                        synchronized (consumer) {
                            while (arrived.isEmpty()) {
                                consumer.poll(Duration.ofSeconds(1)).forEach(record -> arrived.add(record.value()));
                            }
                            return arrived.remove();
                        }
                    },
                    () -> {
                        consumer.wakeup();
                        synchronized (consumer) {
                            consumer.close(CloseOptions.timeout(Duration.ZERO));
                        }
                    });
        }
    },
    REST(8080) {
        @Override
        Sender sender(InetSocketAddress broker, Address to) {
            String path = to instanceof Topic
                    ? "topics/%s"
                    : to instanceof Address.Log ? "logs/%s/records" : "queues/%s/messages";
            return new Sender(
                    body -> {
                        HttpURLConnection request = open(broker, "POST", path.formatted(to.name()));
                        request.setRequestProperty("Content-Type", "application/octet-stream");
                        request.setDoOutput(true);
                        request.getOutputStream().write(body);
                        answer(request).readAllBytes();
                    },
                    () -> {});
        }

        @Override
        Receiver receiver(InetSocketAddress broker, Address from) throws IOException {
            return from instanceof Address.Queue ? poll(broker, from) : follow(broker, from);
        }

        private Receiver poll(InetSocketAddress broker, Address queue) {
            java.util.concurrent.atomic.AtomicBoolean closed = new java.util.concurrent.atomic.AtomicBoolean();
            return new Receiver(
                    () -> {
                        while (!closed.get()) {
                            HttpURLConnection request =
                                    open(broker, "POST", "queues/" + queue.name() + "/receive?wait=1s&lease=20s");
                            byte[] body = answer(request).readAllBytes();
                            if (request.getResponseCode() == 200) {
                                String receipt = request.getHeaderField("Crossdock-Receipt");
                                open(broker, "POST", "queues/" + queue.name() + "/receipts/" + receipt + "/ack")
                                        .getResponseCode();
                                return body;
                            }
                        }
                        throw new IOException("closed");
                    },
                    () -> closed.set(true));
        }

        private Receiver follow(InetSocketAddress broker, Address from) throws IOException {
            java.net.http.HttpResponse<InputStream> answer;
            try {
                answer = Nodes.HTTP.send(
                        java.net.http.HttpRequest.newBuilder(uri(
                                        broker,
                                        from instanceof Topic
                                                ? "topics/" + from.name()
                                                : "logs/" + from.name() + "/events?from=earliest"))
                                .build(),
                        java.net.http.HttpResponse.BodyHandlers.ofInputStream());
            } catch (InterruptedException e) {
                throw new IOException(e);
            }
            BufferedReader events = new BufferedReader(new InputStreamReader(answer.body(), UTF_8), 1 << 16);
            return new Receiver(
                    () -> {
                        for (String line = events.readLine(); line != null; line = events.readLine()) {
                            int start = line.indexOf(BODY_FIELD);
                            if (line.startsWith("data: ") && start >= 0) {
                                start += BODY_FIELD.length();
                                return Base64.getDecoder().decode(line.substring(start, line.indexOf('"', start)));
                            }
                        }
                        throw new IOException("the stream has ended");
                    },
                    answer.body());
        }

        private URI uri(InetSocketAddress broker, String path) {
            return URI.create("http://" + authority(broker) + "/v1/" + path);
        }

        private HttpURLConnection open(InetSocketAddress broker, String method, String path) throws IOException {
            HttpURLConnection request =
                    (HttpURLConnection) uri(broker, path).toURL().openConnection(Proxy.NO_PROXY);
            request.setRequestMethod(method);
            request.setReadTimeout((int) Program.PATIENCE.toMillis());
            return request;
        }

        private InputStream answer(HttpURLConnection request) throws IOException {
            if (request.getResponseCode() >= 300) {
                throw new IOException(new String(request.getErrorStream().readAllBytes(), UTF_8));
            }
            return request.getInputStream();
        }
    };

    static final List<Carrier> WITH_QUEUES = List.of(MQTT, AMQP_1_0, OPENWIRE, ARTEMIS, STOMP, AMQP_0_9_1, REST);
    private static final String BODY_FIELD = "\"bodyBase64\":\"";

    /** Sending returns once the broker has acknowledged the message, and throws if it has not. */
    record Sender(Door.Use<byte[]> send, AutoCloseable connection) implements AutoCloseable {
        void send(byte[] body) throws Exception {
            send.run(body);
        }

        @Override
        public void close() {
            closeQuietly(connection);
        }
    }

    /** It has subscribed by the time that it is made. Taking a body waits for one, and throws if the connection ends. */
    record Receiver(java.util.concurrent.Callable<byte[]> bodies, AutoCloseable connection) implements AutoCloseable {
        /** Throws unless the body is intact. */
        int nextNumber() throws Exception {
            return Payload.numberOf(bodies.call());
        }

        @Override
        public void close() {
            closeQuietly(connection);
        }
    }

    final int port;

    Carrier(int port) {
        this.port = port;
    }

    abstract Sender sender(InetSocketAddress broker, Address to) throws Exception;

    /** A log is read from its start. */
    abstract Receiver receiver(InetSocketAddress broker, Address from) throws Exception;

    InetSocketAddress at(String host) {
        return new InetSocketAddress(host, port);
    }

    private static void closeQuietly(AutoCloseable connection) {
        try {
            connection.close();
        } catch (Exception alreadyBroken) {
            System.out.println("Closing failed: " + alreadyBroken);
        }
    }

    private static String authority(InetSocketAddress broker) {
        return broker.getHostString() + ":" + broker.getPort();
    }

    static Channel rabbitChannel(InetSocketAddress broker) throws Exception {
        com.rabbitmq.client.ConnectionFactory factory = new com.rabbitmq.client.ConnectionFactory();
        factory.setHost(broker.getHostString());
        factory.setPort(broker.getPort());
        factory.setAutomaticRecoveryEnabled(false);
        factory.setHandshakeTimeout((int) Program.PATIENCE.toMillis());
        return factory.newConnection().createChannel();
    }

    static Sender kafkaSender(InetSocketAddress broker, Address to, String compression) {
        KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                Map.of(
                        "bootstrap.servers",
                        authority(broker),
                        "max.request.size",
                        70 << 20,
                        "buffer.memory",
                        70 << 20,
                        "linger.ms",
                        0,
                        "compression.type",
                        compression,
                        "enable.metrics.push",
                        false),
                new ByteArraySerializer(),
                new ByteArraySerializer());
        return new Sender(
                body -> producer.send(new ProducerRecord<>(to.name(), body)).get(),
                () -> producer.close(Duration.ZERO));
    }

    private static Destination destination(Session session, Address address, String logOptions) throws Exception {
        if (address instanceof Address.Log) {
            return session.createTopic("$log/" + address.name() + logOptions);
        }
        return address instanceof Topic ? session.createTopic(address.name()) : session.createQueue(address.name());
    }

    private static Sender jmsSender(jakarta.jms.Connection connection, Address to) throws Exception {
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        MessageProducer producer = session.createProducer(destination(session, to, ""));
        return new Sender(
                body -> {
                    BytesMessage message = session.createBytesMessage();
                    message.writeBytes(body);
                    // With a time to live, each delivery gets a header of its own.
                    producer.send(message, jakarta.jms.DeliveryMode.PERSISTENT, 4, TimeUnit.DAYS.toMillis(1));
                },
                connection);
    }

    private static Receiver jmsReceiver(jakarta.jms.Connection connection, Address from) throws Exception {
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        MessageConsumer consumer = session.createConsumer(destination(session, from, ";from=earliest"));
        connection.start();
        return new Receiver(
                () -> {
                    if (!(consumer.receive() instanceof BytesMessage message)) {
                        throw new IOException("the consumer has closed");
                    }
                    byte[] body = new byte[(int) message.getBodyLength()];
                    message.readBytes(body);
                    return body;
                },
                connection);
    }
}
