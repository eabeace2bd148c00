package io.crossdock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.embed.Crossdock;
import io.vertx.core.Future;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** What a start with declarations does to what was changed meanwhile, and to what has left them. */
class DeclarationsTest {
    private final Logger logger = (Logger) LoggerFactory.getLogger("io.crossdock.core.broker.admin.FileSection");
    private final ListAppender<ILoggingEvent> logged = new ListAppender<>();
    private Crossdock broker;

    @TempDir
    Path data;

    @BeforeEach
    void listen() {
        logged.start();
        logger.addAppender(logged);
    }

    @AfterEach
    void stop() {
        logger.detachAppender(logged);
        broker.close();
    }

    private void start(UnaryOperator<Crossdock.Builder> file) {
        if (broker != null) {
            broker.close();
        }
        logged.list.clear();
        broker = file.apply(Crossdock.builder().data(data).queue("always")).start();
    }

    private <T> T read(Function<Session, T> question) {
        return broker.call(session -> Future.succeededFuture(question.apply(session)));
    }

    private QueueSpec queue() {
        return read(session -> session.queues().find("q"));
    }

    private LogSpec log(String name) {
        return read(session -> session.logs().find(name));
    }

    @Test
    void whatTheFileDoesNotStateIsLeftAloneAndEachOverwriteIsLogged() {
        Map<String, Object> hook = Map.of("queue", "always", "url", "http://127.0.0.1:1/");
        UnaryOperator<Crossdock.Builder> file = builder -> builder.declare("queues", "q", Map.of("maxDeliveries", "3"))
                .declare("logs", "unstated", Map.of("partitions", "2"))
                .declare("logs", "stated", Map.of("retention", "1d"))
                .declare("webhooks", "hook", hook);
        start(file);
        broker.call(session -> session.queues().configure("q", Settings.NONE.with(QueueSettings.PAUSED, true)));
        broker.call(session -> AdminSession.of(session)
                .resources()
                .define("webhooks", "hook", Map.of("queue", "always", "url", hook.get("url"), "paused", true)));
        for (String name : List.of("stated", "unstated")) {
            LogSpec longer = log(name).with(LogSettings.RETENTION, Duration.ofDays(30));
            broker.call(session -> session.logs().define(longer));
        }

        start(file);

        assertThat(queue().settings().values()).isEqualTo(Map.of("paused", "true", "maxDeliveries", "3"));
        assertThat(broker.call(session -> AdminSession.of(session).resources().describe("webhooks", "hook"))
                        .settings())
                .containsEntry("paused", "true");
        assertThat(log("unstated").settings().get(LogSettings.RETENTION)).hasDays(30);
        assertThat(log("stated").settings().get(LogSettings.RETENTION)).hasDays(1);
        assertThat(logged.list).singleElement().asString().contains("retention", "stated", "30d", "1d");
    }

    @Test
    void aFieldThatLeavesTheFileGoesUnlessItWasChangedSinceOrKeepsData() {
        start(file -> file.declare(
                        "queues", "q", Map.of("maxDeliveries", "3", "maxBytes", "1MiB", "topics", List.of("a/#")))
                .declare("logs", "l", Map.of("retention", "30d", "compacted", "true")));
        broker.call(session -> session.queues().configure("q", Settings.NONE.with(QueueSettings.MAX_DELIVERIES, 5)));

        start(file -> file.declare("queues", "q", Map.of()).declare("logs", "l", Map.of()));

        assertThat(queue().settings().values()).isEqualTo(Map.of("maxDeliveries", "5"));
        assertThat(queue().subscriptions()).isEmpty();
        assertThat(log("l").settings().values())
                .containsEntry("retention", "30d")
                .containsEntry("compacted", "true");
    }

    @Test
    void defaultsAndBindingsThatLeaveTheFileGoAndOthersStay() {
        start(file -> file.declare("queueDefaults", "jobs.*", Map.of("messageTtl", "1m"))
                .declare("bindings", "amq.direct", targets("stays", "leaves"))
                .declare("bindings", "amq.fanout", targets("")));
        broker.call(
                session -> session.queues().defineDefaults("own.*", Settings.NONE.with(QueueSettings.PAUSED, true)));

        broker.call(session -> session.queues().declare(QueueSpec.named("own")));
        broker.call(
                session -> session.exchanges().bind(ExchangeBinding.of("amq.direct", new Address.Queue("own"), "own")));

        start(file -> file.declare("bindings", "amq.direct", targets("stays")));

        assertThat(read(session -> session.queues().defaults().keySet()).toArray())
                .containsExactly("own.*");
        assertThat(broker.call(session -> session.exchanges().bindings("amq.fanout"))
                        .size())
                .isZero();
        assertThat(broker.call(session -> session.exchanges().bindings("amq.direct")).stream()
                        .map(ExchangeBinding::key))
                .containsExactlyInAnyOrder("stays", "own");
    }

    private static Map<String, Object> targets(String... keys) {
        return Map.of(
                "targets",
                Arrays.stream(keys)
                        .map(key -> Map.of("to", "queue://always", "key", key))
                        .toList());
    }
}
