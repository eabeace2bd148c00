package io.crossdock.amqp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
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
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.fixtures.Brokers;
import io.vertx.core.Future;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.slf4j.LoggerFactory;

/** A broker in the test's own process. An error that it logs fails the test. */
public final class TestBroker implements AutoCloseable {
    private final Logger log = (Logger) LoggerFactory.getLogger("io.crossdock");
    private final ListAppender<ILoggingEvent> logged = new ListAppender<>();
    private Settings settings;
    private Brokers broker;

    public TestBroker(Path data) {
        logged.start();
        log.addAppender(logged);
        settings = Settings.NONE
                .with(BrokerSettings.DATA, data.toString())
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L);
        broker = Brokers.start(settings);
    }

    public void restart() {
        broker.close();
        broker = Brokers.start(settings);
    }

    public <T> void restartWith(Setting<T> setting, T value) {
        settings = settings.with(setting, value);
        restart();
    }

    public int port() {
        return broker.port("amqp");
    }

    public int httpPort() {
        return broker.port("http");
    }

    public <T> T call(Function<Session, Future<T>> action) {
        return broker.call(action);
    }

    public <T> T call(String namespace, Function<Session, Future<T>> action) {
        return broker.call(namespace, action);
    }

    public void declare(QueueSpec spec) {
        call(session -> session.queues().declare(spec));
    }

    /** Publishes as another protocol would. */
    public void publish(Message message) {
        Outcome outcome = call(session -> Future.future(done -> session.publish(message, done::complete)));
        assertThat(outcome).isInstanceOf(Outcome.Accepted.class);
    }

    public List<Message> browse(String queue) {
        return call(session -> session.queues().browse(queue, -1, 1_000, null)).stream()
                .map(QueuedMessage::message)
                .toList();
    }

    public List<String> queueNames() {
        return call(session -> Future.succeededFuture(
                session.queues().list().stream().map(QueueSpec::name).toList()));
    }

    public QueueStatus status(String queue) {
        return call(session -> session.queues().describe(queue));
    }

    public void awaitDepth(String queue, long messages) {
        until(() -> queueNames().contains(queue) && status(queue).messages() == messages);
    }

    /** Waits until a count that has begun to grow stands still, and returns it. */
    public static long plateau(LongSupplier count) {
        AtomicLong last = new AtomicLong();
        await().during(Duration.ofMillis(500)).atMost(Duration.ofMinutes(1)).until(() -> {
            long now = count.getAsLong();
            return last.getAndSet(now) == now && now > 0;
        });
        return last.get();
    }

    public static void until(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(20))
                .until(condition);
    }

    @Override
    public void close() {
        broker.close();
        log.detachAppender(logged);
        assertThat(logged.list).noneMatch(event -> event.getLevel().equals(Level.ERROR));
    }
}
