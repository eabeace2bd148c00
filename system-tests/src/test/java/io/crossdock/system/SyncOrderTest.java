package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.MessageProperties;
import io.crossdock.fixtures.RawStomp;
import io.crossdock.system.Door.Login;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Session;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs the broker under strace, and checks that each acknowledgement is written to its socket only after the message was
 * written to a journal and that file was synced. The protocols send at the same time, so that they share syncs. They then
 * send to a queue and a log that are not durable, and there the check must object.
 */
class SyncOrderTest {
    private static final int MESSAGES = 12;

    /** A kind of acknowledgement, with the bytes that mark it. */
    private enum Ack {
        MQTT_PUBACK("mqtt", "^\\x40\\x02"),
        MQTT_PUBREC("mqtt", "^\\x50\\x02"),
        AMQP_DISPOSITION("amqp", "\\x00\\x53\\x15"),
        AMQP_COMMIT("amqp", "\\x00\\x53\\x15"),
        RABBIT_CONFIRM("amqp", "\\x00\\x3c\\x00\\x50"),
        RABBIT_COMMIT("amqp", "\\x00\\x5a\\x00\\x15"),
        OPENWIRE_RESPONSE("openwire", "(?s)^.{4}\\x1e"),
        OPENWIRE_COMMIT("openwire", "(?s)^.{4}\\x1e"),
        // A grant of credits may come first in the same write.
        ARTEMIS_RESPONSE("openwire", "\\x00\\x00\\x00\\x11\\x15"),
        ARTEMIS_COMMIT("openwire", "\\x00\\x00\\x00\\x11\\x15"),
        STOMP_RECEIPT("stomp", "^RECEIPT"),
        STOMP_COMMIT("stomp", "^RECEIPT"),
        KAFKA_PRODUCE("kafka", ""),
        REST_STATUS("http", "^HTTP/1.1 2");

        final String listener;
        final Pattern bytes;

        Ack(String listener, String bytes) {
            this.listener = listener;
            this.bytes = Pattern.compile(bytes);
        }
    }

    private record Sent(Ack ack, String text, Instant from, Instant until) {}

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final Login login = new Login(broker::port, null, null);

    @Test
    void noAcknowledgementLeavesBeforeItsSync() throws Exception {
        Path file = broker.folder().resolve("trace");
        broker.setVariable("JAVA_OPTS", Nodes.QUICK_START);
        broker.runUnder(SyscallTrace.command(file));
        List<Sent> durable;
        List<Sent> unsynced;
        Program strace = broker.start("--set=storage.shards=2");
        try {
            durable = new Round("durable", true).send();
            unsynced = new Round("unsynced", false).send();
        } finally {
            strace.handle().children().forEach(ProcessHandle::destroyForcibly);
            strace.exitCode();
        }

        SyscallTrace trace = new SyscallTrace(file);
        assertThat(durable).hasSize(MESSAGES * Ack.values().length).noneMatch(sent -> isEarly(sent, trace));
        assertThat(durable)
                .as("messages that went to both shards")
                .anyMatch(sent -> trace.syncsOf(sent.text).size() == 2);
        Map<Ack, Long> caught = unsynced.stream()
                .filter(sent -> isEarly(sent, trace))
                .collect(Collectors.groupingBy(Sent::ack, Collectors.counting()));
        System.out.println("early acknowledgements without syncs: " + caught);
        assertThat(caught).containsOnlyKeys(Ack.values());
    }

    private boolean isEarly(Sent sent, SyscallTrace trace) {
        int answer = trace.answer(broker.port(sent.ack.listener), sent.ack.bytes, sent.from, sent.until);
        Map<Path, Integer> syncs = trace.syncsOf(sent.text);
        return syncs.isEmpty() || syncs.values().stream().anyMatch(synced -> synced > answer);
    }

    /** Messages on the topic of its name, which feeds queues. Kafka has a log instead. */
    private final class Round {
        private final String name;
        private final Queue<Sent> sent = new ConcurrentLinkedQueue<>();

        Round(String name, boolean durable) throws Exception {
            this.name = name;
            broker.rest("PUT", "/v1/logs/log-" + name, "{\"durable\": %s}".formatted(durable));
            // A transaction over several shards is synced in any case.
            for (int queue = 0; queue < (durable ? 4 : 1); queue++) {
                broker.rest(
                        "PUT",
                        "/v1/queues/" + name + queue,
                        "{\"durable\": %s, \"topics\": [\"%s\"]}".formatted(durable, name));
            }
        }

        List<Sent> send() throws Exception {
            List<Callable<Void>> clients = Stream.<Door.Use<Round>>of(
                            Round::mqtt,
                            Round::amqp,
                            Round::rabbit,
                            Round::openWire,
                            Round::artemis,
                            Round::stomp,
                            Round::kafka,
                            Round::rest)
                    .<Callable<Void>>map(client -> () -> {
                        client.run(this);
                        return null;
                    })
                    .toList();
            ExecutorService threads = Executors.newCachedThreadPool();
            try {
                for (Future<Void> client : threads.invokeAll(clients)) {
                    client.get();
                }
            } finally {
                threads.shutdownNow();
            }
            return new ArrayList<>(sent);
        }

        /** The sender returns once it is acknowledged. Its first message is left out, since it may also set things up. */
        private void repeat(Ack ack, Door.Use<String> sender) throws Exception {
            sender.run("first");
            for (int i = 0; i < MESSAGES; i++) {
                String text = "<" + name + " " + ack + " " + i + ">";
                Instant from = Instant.now();
                sender.run(text);
                sent.add(new Sent(ack, text, from, Instant.now()));
            }
        }

        private void mqtt() throws Exception {
            Door.mqtt(login, client -> {
                repeat(Ack.MQTT_PUBACK, text -> client.publish(name, text.getBytes(UTF_8), 1, false));
                repeat(Ack.MQTT_PUBREC, text -> client.publish(name, text.getBytes(UTF_8), 2, false));
            });
        }

        private void amqp() throws Exception {
            jms(new JmsConnectionFactory("amqp://" + login.address("amqp")), Ack.AMQP_DISPOSITION, Ack.AMQP_COMMIT);
        }

        private void openWire() throws Exception {
            jms(
                    new ActiveMQConnectionFactory("tcp://" + login.address("openwire")),
                    Ack.OPENWIRE_RESPONSE,
                    Ack.OPENWIRE_COMMIT);
        }

        private void artemis() throws Exception {
            jms(Door.ARTEMIS.factory(login), Ack.ARTEMIS_RESPONSE, Ack.ARTEMIS_COMMIT);
        }

        private void stomp() throws Exception {
            try (RawStomp client =
                    RawStomp.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), login.port("stomp")))) {
                repeat(Ack.STOMP_RECEIPT, text -> client.send("/topic/" + name, text));
                repeat(Ack.STOMP_COMMIT, text -> {
                    client.write("BEGIN", new byte[0], "transaction:t");
                    client.write("SEND", text.getBytes(UTF_8), "destination:/topic/" + name, "transaction:t");
                    client.call("COMMIT", "transaction:t");
                });
            }
        }

        private void jms(ConnectionFactory factory, Ack plain, Ack commit) throws Exception {
            try (var connection = factory.createConnection()) {
                for (Ack ack : List.of(plain, commit)) {
                    Session session = connection.createSession(ack == commit, Session.AUTO_ACKNOWLEDGE);
                    var producer = session.createProducer(session.createTopic(name));
                    repeat(ack, text -> {
                        // As bytes, since Artemis's client writes text in UTF-16, in which the trace would not find it.
                        var message = session.createBytesMessage();
                        message.writeBytes(text.getBytes(UTF_8));
                        producer.send(message);
                        if (ack == commit) {
                            session.commit();
                        }
                    });
                }
            }
        }

        private void rabbit() throws Exception {
            try (var connection = new Login(broker::port, "guest", "guest").rabbit()) {
                Channel confirmed = connection.createChannel();
                confirmed.confirmSelect();
                repeat(Ack.RABBIT_CONFIRM, text -> {
                    publish(confirmed, text);
                    confirmed.waitForConfirmsOrDie();
                });
                Channel transacted = connection.createChannel();
                transacted.txSelect();
                repeat(Ack.RABBIT_COMMIT, text -> {
                    publish(transacted, text);
                    transacted.txCommit();
                });
            }
        }

        private void publish(Channel channel, String text) throws Exception {
            channel.basicPublish("amq.topic", name, MessageProperties.PERSISTENT_BASIC, text.getBytes(UTF_8));
        }

        private void kafka() throws Exception {
            try (var producer = new KafkaProducer<>(login.kafka(), new StringSerializer(), new StringSerializer())) {
                repeat(
                        Ack.KAFKA_PRODUCE,
                        text -> producer.send(new ProducerRecord<>("log-" + name, text))
                                .get());
            }
        }

        private void rest() throws Exception {
            repeat(Ack.REST_STATUS, text -> broker.rest("POST", "/v1/topics/" + name, text));
        }
    }
}
