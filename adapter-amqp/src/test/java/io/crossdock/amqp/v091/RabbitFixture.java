package io.crossdock.amqp.v091;

import static io.crossdock.amqp.TestBroker.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.GetResponse;
import com.rabbitmq.client.ShutdownSignalException;
import io.crossdock.amqp.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A new broker for each test, and a channel of RabbitMQ's Java client. */
abstract class RabbitFixture {
    static final int PATIENCE_SECONDS = 20;

    /** What one consumer has been sent. */
    static final class Inbox {
        final BlockingQueue<Delivery> deliveries = new LinkedBlockingQueue<>();
        final CompletableFuture<String> cancelled = new CompletableFuture<>();
        String tag;

        Delivery next() throws InterruptedException {
            Delivery delivery = deliveries.poll(PATIENCE_SECONDS, SECONDS);
            assertThat(delivery).as("a delivery").isNotNull();
            return delivery;
        }

        List<String> texts(int count) throws InterruptedException {
            List<String> texts = new ArrayList<>();
            while (texts.size() < count) {
                texts.add(new String(next().getBody(), UTF_8));
            }
            return texts;
        }
    }

    TestBroker broker;
    Channel channel;
    private final List<Connection> connections = new ArrayList<>();

    @BeforeEach
    void startBroker(@TempDir Path data) throws Exception {
        broker = new TestBroker(data);
        reconnect();
    }

    @AfterEach
    void stopBroker() {
        connections.forEach(Connection::abort);
        broker.close();
    }

    ConnectionFactory factory() {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(broker.port());
        factory.setAutomaticRecoveryEnabled(false);
        factory.setChannelRpcTimeout(PATIENCE_SECONDS * 1_000);
        return factory;
    }

    Channel open(ConnectionFactory factory) throws Exception {
        Connection connection = factory.newConnection();
        connections.add(connection);
        return connection.createChannel();
    }

    /** A channel on a connection of its own. */
    Channel open() throws Exception {
        return open(factory());
    }

    void reconnect() throws Exception {
        channel = open();
    }

    void queue(String name) throws IOException {
        queue(name, Map.of());
    }

    void queue(String name, Map<String, Object> arguments) throws IOException {
        channel.queueDeclare(name, true, false, false, arguments);
    }

    void boundQueue(String name, String exchange, String key) throws IOException {
        queue(name);
        channel.queueBind(name, exchange, key);
    }

    static AMQP.BasicProperties.Builder properties() {
        return new AMQP.BasicProperties.Builder();
    }

    void publish(String exchange, String key, String text) throws IOException {
        publish(exchange, key, properties(), text);
    }

    void publish(String exchange, String key, AMQP.BasicProperties.Builder properties, String text) throws IOException {
        channel.basicPublish(exchange, key, properties.build(), text.getBytes(UTF_8));
    }

    void send(String queue, String... texts) throws IOException {
        for (String text : texts) {
            publish("", queue, text);
        }
    }

    /** Takes all that a queue holds now. */
    List<String> drain(String queue) throws IOException {
        List<String> texts = new ArrayList<>();
        for (GetResponse got = channel.basicGet(queue, true); got != null; got = channel.basicGet(queue, true)) {
            texts.add(new String(got.getBody(), UTF_8));
        }
        return texts;
    }

    Inbox consume(String queue) throws IOException {
        return consume(channel, queue, false, Map.of());
    }

    static Inbox consume(Channel on, String queue, boolean noAck, Map<String, Object> arguments) throws IOException {
        Inbox inbox = new Inbox();
        inbox.tag = on.basicConsume(
                queue, noAck, arguments, (tag, delivery) -> inbox.deliveries.add(delivery), inbox.cancelled::complete);
        return inbox;
    }

    /** Expects the action to close the channel or its connection, and then opens another. */
    void assertCloses(int code, String text, ThrowingCallable action) throws Exception {
        Throwable thrown = catchThrowable(action);
        if (thrown != null && channel.isOpen()) {
            throw new AssertionError("the client failed by itself", thrown);
        }
        until(() -> !channel.isOpen());
        ShutdownSignalException signal = channel.getCloseReason();
        assertThat(signal.isHardError()).as(signal.getMessage()).isEqualTo(code >= AMQP.FRAME_ERROR);
        assertThat(signal.getReason().toString()).contains("reply-code=" + code, text);
        reconnect();
    }
}
