package io.crossdock.jms;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.crossdock.api.Content;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Settings;
import io.crossdock.fixtures.Brokers;
import io.vertx.core.Future;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** A broker in this process for each test, and ActiveMQ's client. An error that the broker logs fails the test. */
abstract class JmsFixture {
    static final long PATIENCE_MILLIS = 20_000;
    static final String PULL = "jms.prefetchPolicy.all=0";
    static final String NO_DELAY =
            "jms.redeliveryPolicy.initialRedeliveryDelay=0&jms.redeliveryPolicy.redeliveryDelay=0";

    Brokers broker;
    final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final ListAppender<ILoggingEvent> events = new ListAppender<>();
    private Settings settings;

    @BeforeEach
    void start(@TempDir Path folder) {
        events.start();
        ((Logger) LoggerFactory.getLogger("io.crossdock")).addAppender(events);
        settings = new Settings(Map.of("data", folder.toString(), "freePorts", "true", "storage.reserve", "0"));
        broker = Brokers.start(settings);
    }

    @AfterEach
    void stop() throws Exception {
        while (!opened.isEmpty()) {
            try {
                opened.pop().close();
            } catch (JMSException alreadyBroken) {
                // Several tests break their connections.
            }
        }
        broker.close();
        ((Logger) LoggerFactory.getLogger("io.crossdock")).detachAppender(events);
        assertThat(events.list).extracting(ILoggingEvent::getLevel).doesNotContain(Level.ERROR);
    }

    void restart(Map<String, String> changes) {
        broker.close();
        settings = new Settings(changes).over(settings);
        broker = Brokers.start(settings);
    }

    int port() {
        return broker.port("openwire");
    }

    String url(String options) {
        return "tcp://127.0.0.1:" + port() + (options.isEmpty() ? "" : "?" + options);
    }

    ActiveMQConnection connectTo(String url) throws JMSException {
        ActiveMQConnection connection = (ActiveMQConnection) new ActiveMQConnectionFactory(url).createConnection();
        opened.push(connection);
        connection.start();
        return connection;
    }

    ActiveMQConnection connect(String options) throws JMSException {
        return connectTo(url(options));
    }

    Session session() throws JMSException {
        return session("", Session.AUTO_ACKNOWLEDGE);
    }

    Session session(String options, int mode) throws JMSException {
        return connect(options).createSession(mode == Session.SESSION_TRANSACTED, mode);
    }

    static Queue queue(String name) {
        return new ActiveMQQueue(name);
    }

    static Topic topic(String name) {
        return new ActiveMQTopic(name);
    }

    static void send(Session session, Destination to, String... texts) throws JMSException {
        try (MessageProducer producer = session.createProducer(to)) {
            for (String text : texts) {
                producer.send(session.createTextMessage(text));
            }
        }
    }

    static Message next(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receive(PATIENCE_MILLIS);
        assertThat(message).isNotNull();
        return message;
    }

    static List<String> texts(MessageConsumer consumer, int count) throws JMSException {
        List<String> texts = new ArrayList<>();
        while (texts.size() < count) {
            texts.add(((TextMessage) next(consumer)).getText());
        }
        return texts;
    }

    static String[] numbers(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
    }

    void declare(QueueSpec spec) {
        broker.call(core -> core.queues().declare(spec));
    }

    void publish(io.crossdock.api.Message.Builder message) {
        Outcome outcome = broker.call(core -> Future.future(done -> core.publish(message.build(), done::complete)));
        assertThat(outcome).isInstanceOf(Outcome.Accepted.class);
    }

    List<Content> stored(String queue) {
        return broker.call(core -> core.queues().browse(queue, -1, 10_000, null)).stream()
                .map(queued -> queued.message().content())
                .toList();
    }

    List<String> storedTexts(String queue) {
        return stored(queue).stream()
                .map(content -> new String(content.body(), UTF_8))
                .toList();
    }

    List<String> queues() {
        return broker.call(core -> Future.succeededFuture(core.queues().list())).stream()
                .map(QueueSpec::name)
                .toList();
    }

    QueueStatus status(String queue) {
        return broker.call(core -> core.queues().describe(queue));
    }

    void awaitDepth(String queue, long messages) {
        eventually(() -> queues().contains(queue) && status(queue).messages() == messages);
    }

    static void eventually(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofMillis(PATIENCE_MILLIS))
                .until(condition);
    }
}
