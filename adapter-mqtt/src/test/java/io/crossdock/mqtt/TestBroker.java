package io.crossdock.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.fixtures.Brokers;
import io.crossdock.mqtt.codec.PropertyId;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/** A broker for one test, started on first use. An error in its log fails the test. */
final class TestBroker implements BeforeEachCallback, AfterEachCallback {
    private final ListAppender<ILoggingEvent> log = new ListAppender<>();
    private final List<AutoCloseable> clients = new ArrayList<>();
    private Settings settings =
            Settings.NONE.with(BrokerSettings.FREE_PORTS, true).with(BrokerSettings.RESERVE, 0L);
    private Path folder;
    private Path data;
    private Brokers broker;

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        folder = Files.createTempDirectory("crossdock-mqtt");
        data = folder.resolve("data");
        log.start();
        rootLogger().addAppender(log);
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        try {
            for (AutoCloseable client : clients) {
                client.close();
            }
        } finally {
            stop();
            rootLogger().detachAppender(log);
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        }
        assertThat(log.list).noneMatch(event -> event.getLevel().isGreaterOrEqual(Level.ERROR));
    }

    private static ch.qos.logback.classic.Logger rootLogger() {
        return (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("ROOT");
    }

    <T> TestBroker with(Setting<T> setting, T value) {
        settings = settings.with(setting, value);
        return this;
    }

    private Brokers running() {
        if (broker == null) {
            broker = Brokers.start(settings.with(BrokerSettings.DATA, data.toString()));
        }
        return broker;
    }

    private void stop() {
        if (broker != null) {
            broker.close();
            broker = null;
        }
    }

    void restart() {
        stop();
        running();
    }

    /** Goes on from a copy of the files as they are now, so nothing that a clean stop would store is there. */
    void crashAndRestart() throws IOException {
        Path copy = Files.createTempDirectory(folder, "crash").resolve("data");
        try (Stream<Path> files = Files.walk(data)) {
            for (Path file : files.toList()) {
                Files.copy(file, copy.resolve(data.relativize(file)));
            }
        }
        data = copy;
        restart();
    }

    int port(String listener) {
        return running().port(listener);
    }

    <T> T call(Function<Session, Future<T>> action) {
        return running().call(action);
    }

    Outcome publish(Message message) {
        return call(session -> Future.future(done -> session.publish(message, done::complete)));
    }

    QueueStatus queue(String name) {
        return call(session -> session.queues().describe(name));
    }

    void define(QueueSpec queue) {
        running().call(session -> session.queues().define(queue));
    }

    boolean hasQueue(String name) {
        return call(session -> session.queues().lookUp(name).map(Optional::isPresent));
    }

    List<Message> browse(String queue) {
        return call(session -> session.queues().browse(queue, -1, 1_000, null)).stream()
                .map(QueuedMessage::message)
                .toList();
    }

    /** Defines a queue that keeps a copy of what is published on these topics. */
    void capture(String queue, String filter) {
        call(session -> session.queues()
                .define(QueueSpec.named(queue).withSubscriptions(List.of(Subscription.of(TopicFilter.parse(filter))))));
    }

    long counter(String name) {
        return running().counters().getOrDefault(name, 0L);
    }

    <T extends AutoCloseable> T closing(T client) {
        clients.add(client);
        return client;
    }

    WireClient socket() {
        return closing(new WireClient(port("mqtt")));
    }

    /** An MQTT 5 client whose session ends with its connection. */
    WireClient live(String clientId) {
        return connect(WireClient.v5(clientId).cleanSession(true));
    }

    /** An MQTT 5 client that resumes its session, and keeps it for an hour. */
    WireClient persistent(String clientId) {
        return connect(WireClient.v5(clientId).properties(WireClient.number(PropertyId.SESSION_EXPIRY, 3_600)));
    }

    WireClient connect(MqttMessageBuilders.ConnectBuilder connect) {
        WireClient client = socket();
        assertThat(client.connect(connect)).as("the CONNACK's code").isZero();
        return client;
    }
}
