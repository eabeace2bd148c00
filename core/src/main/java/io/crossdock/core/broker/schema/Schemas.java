package io.crossdock.core.broker.schema;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds messages to the schemas of their topics, and of the queues and logs that they would enter. Any loop may call it. */
public final class Schemas {

    private static final int MAX_ON_LOOP_BYTES = 64 << 10;

    /** Where a message still goes, and the dead letters that it leaves, each addressed as the original was. */
    public record Screened(Route route, Map<QueueDefinition, Message> deadLetters) {}

    private record Rules(Map<String, Settings> from, List<SchemaRule> all) {}

    private final Catalog catalog;
    private final Function<Loop, Executor> workers;
    private volatile Rules rules = new Rules(Map.of(), List.of());

    public Schemas(Catalog catalog, Function<Loop, Executor> workers) {
        this.catalog = catalog;
        this.workers = workers;
    }

    @SuppressWarnings("ReferenceEquality")
    private List<SchemaRule> rules() {
        Map<String, Settings> defined = catalog.resources().all(SchemaKind.NAME);
        Rules known = rules;
        if (known.from() != defined) {
            List<SchemaRule> old = known.all();
            List<SchemaRule> all = new ArrayList<>();
            defined.forEach((name, settings) -> all.add(old.stream()
                    .filter(rule -> rule.name.equals(name) && rule.settings.equals(settings))
                    .findAny()
                    .orElseGet(() -> new SchemaRule(name, settings))));
            known = new Rules(defined, all);
            rules = known;
        }
        return known.all();
    }

    public boolean any() {
        return !rules().isEmpty();
    }

    public List<SchemaRule> ofLog(Address.Log log) {
        return any() ? rules().stream().filter(rule -> log.equals(rule.guarded)).toList() : List.of();
    }

    private boolean applies(SchemaRule rule, Message message, Route route) {
        TopicFilter topics = rule.topics;
        if (topics != null) {
            return Stream.concat(Stream.of(message.address()), route.named().stream())
                    .anyMatch(address -> address instanceof Topic topic && topics.matches(topic));
        }
        String name = requireNonNull(rule.guarded).name();
        if (rule.guarded instanceof Address.Log) {
            return route.logs().stream().anyMatch(log -> log.name().equals(name));
        }
        QueueDefinition queue = catalog.queue(name);
        return queue != null
                && route.queues().stream()
                        .anyMatch(group -> Arrays.stream(group.ids()).anyMatch(id -> id == queue.id()));
    }

    /**
     * Checks on another thread the messages that would hold up a loop. The result is complete at once if there are
     * none.
     */
    public Future<?> prejudge(Loop loop, List<Message> messages, Function<Message, Route> routes) {
        List<Runnable> checks = new ArrayList<>();
        boolean slow = false;
        long sizeBytes = 0;
        for (Message message : messages) {
            Route route = routes.apply(message);
            for (SchemaRule rule : rules()) {
                if (applies(rule, message, route)) {
                    checks.add(() -> rule.fault(message));
                    sizeBytes += message.sizeBytes();
                    slow |= !rule.isCompiled() || sizeBytes > MAX_ON_LOOP_BYTES;
                }
            }
        }
        return !slow
                ? Future.succeededFuture()
                : Calls.offLoop(loop, workers.apply(loop), () -> {
                    checks.forEach(Runnable::run);
                    return checks;
                });
    }

    /**
     * A rule on a topic keeps the message from every subscriber, and one on a queue or log only from that.
     *
     * @param mayRefuse false if the sender has already been confirmed, so that every failure is a dead letter
     */
    public Screened screen(Message message, Route route, boolean mayRefuse, long nowMillis) {
        Route left = route;
        Map<QueueDefinition, Message> deadLetters = new LinkedHashMap<>();
        for (SchemaRule rule : rules()) {
            String fault = applies(rule, message, route) ? rule.fault(message).orElse(null) : null;
            if (fault == null) {
                continue;
            }
            QueueDefinition grave = catalog.queue(rule.deadLetterQueue);
            if (mayRefuse && rule.refuses) {
                throw Refusal.invalid(fault);
            } else if (grave == null) {
                throw Refusal.invalid(
                        fault + ", and its dead-letter queue " + Text.quote(rule.deadLetterQueue) + " was deleted");
            }
            deadLetters.putIfAbsent(
                    grave,
                    deadLetter(route.addressed(message), fault, nowMillis).build());
            left = without(left, rule.guarded);
        }
        return new Screened(left, deadLetters);
    }

    /** The queues in which the message would leave a dead letter. */
    public LongStream deadLetterQueueIds(Message message, Route route) {
        return rules().stream()
                .filter(rule ->
                        applies(rule, message, route) && rule.fault(message).isPresent())
                .flatMap(rule -> Stream.ofNullable(catalog.queue(rule.deadLetterQueue)))
                .mapToLong(QueueDefinition::id);
    }

    /** The dead letter names no queue that it came from, so a redrive cannot carry it past the schema. */
    public static Message.Builder deadLetter(Message message, String detail, long nowMillis) {
        return message.toBuilder()
                .expiresAtMillis(0)
                .deliverAtMillis(0)
                .retain(false)
                .annotations(List.of(
                        new Property("deadLetterReason", "invalid"),
                        new Property("deadLetterDetail", detail),
                        new Property("deadLetterTime", nowMillis)));
    }

    private Route without(Route route, @Nullable Address guarded) {
        if (guarded == null) {
            return Route.NOWHERE;
        }
        if (guarded instanceof Address.Log) {
            return route.withLogs(log -> !log.name().equals(guarded.name()));
        }
        QueueDefinition queue = catalog.queue(guarded.name());
        return queue == null ? route : route.withoutQueues(Set.of(queue.id()));
    }

    /** Whether it fails a rule on its topic, so that it is not retained either. */
    public boolean stops(Message message) {
        return any()
                && rules().stream()
                        .anyMatch(rule -> applies(rule, message, Route.NOWHERE)
                                && rule.fault(message).isPresent());
    }

    /** Adds the dead letters of a message that fails a schema to the work, and returns where it still goes. */
    public Route screen(Message message, Route route, boolean mayRefuse, Work work, long nowMillis) {
        if (!any()) {
            return route;
        }
        Screened screened = screen(message, route, mayRefuse, nowMillis);
        screened.deadLetters()
                .forEach((queue, letter) -> work.add(queue.shard(), new Op.Enqueue(letter, new long[] {queue.id()})));
        return screened.route();
    }
}
