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
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Hop;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.trace.Spans;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.LongFunction;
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
    private final LongFunction<@Nullable Schemas> others;
    private volatile Rules rules = new Rules(Map.of(), List.of());

    /** {@code others} gives the schemas of another namespace, which hold for what a share takes there. */
    public Schemas(Catalog catalog, Function<Loop, Executor> workers, LongFunction<@Nullable Schemas> others) {
        this.others = others;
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

    /** Whether any message might have to be checked. */
    public boolean any() {
        return !rules().isEmpty() || catalog.shares().any();
    }

    public List<SchemaRule> ofLog(Address.Log log) {
        if (!any()) {
            return List.of();
        }
        Share loan = catalog.loan(log);
        Schemas lender = loan == null ? null : others.apply(loan.from.id());
        return Stream.concat(guarding(log), loan == null || lender == null ? Stream.of() : lender.guarding(loan.lent()))
                .toList();
    }

    private Stream<SchemaRule> guarding(Address address) {
        return rules().stream().filter(rule -> address.equals(rule.guarded));
    }

    private Stream<SchemaRule> applying(Message message, Route route) {
        return rules().stream().filter(rule -> applies(rule, message, route));
    }

    /** A namespace that has just been deleted checks nothing. */
    private Optional<Schemas> at(Hop hop) {
        return Optional.ofNullable(others.apply(hop.namespace()));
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
            List<Map.Entry<SchemaRule, Message>> due = new ArrayList<>();
            applying(message, route).forEach(rule -> due.add(Map.entry(rule, message)));
            for (Hop hop : route.hops()) {
                at(hop).stream()
                        .flatMap(there -> there.applying(hop.message(), hop.route()))
                        .forEach(rule -> due.add(Map.entry(rule, hop.message())));
            }
            for (Map.Entry<SchemaRule, Message> check : due) {
                checks.add(() -> check.getKey().fault(check.getValue()));
                sizeBytes += message.sizeBytes();
                slow |= !check.getKey().isCompiled() || sizeBytes > MAX_ON_LOOP_BYTES;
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
            QueueDefinition grave = grave(rule);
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
        List<Hop> hops = new ArrayList<>();
        for (Hop hop : left.hops()) {
            // Those who are only shown a topic cannot refuse its sender, whereas a queue or a log that is lent can.
            boolean refuses = mayRefuse && !(hop.message().address() instanceof Topic);
            Screened there = at(hop).map(schemas -> schemas.screen(hop.message(), hop.route(), refuses, nowMillis))
                    .orElse(new Screened(hop.route(), Map.of()));
            there.deadLetters().forEach(deadLetters::putIfAbsent);
            hops.add(
                    there.route().equals(hop.route())
                            ? hop
                            : new Hop(hop.via(), hop.from(), hop.namespace(), hop.message(), there.route()));
        }
        return new Screened(hops.equals(left.hops()) ? left : left.withHops(hops), deadLetters);
    }

    private @Nullable QueueDefinition grave(SchemaRule rule) {
        QueueDefinition queue = catalog.queue(rule.deadLetterQueue);
        return queue == null || catalog.loan(new Address.Queue(queue.name())) != null ? null : queue;
    }

    /** The queues in which the message would leave a dead letter. */
    public LongStream deadLetterQueueIds(Message message, Route route) {
        return LongStream.concat(
                applying(message, route)
                        .filter(rule -> rule.fault(message).isPresent())
                        .flatMap(rule -> Stream.ofNullable(grave(rule)))
                        .mapToLong(QueueDefinition::id),
                route.hops().stream()
                        .flatMapToLong(hop -> at(hop).stream()
                                .flatMapToLong(there -> there.deadLetterQueueIds(hop.message(), hop.route()))));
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
        return !rules().isEmpty()
                && applying(message, Route.NOWHERE)
                        .anyMatch(rule -> rule.fault(message).isPresent());
    }

    /** Adds the dead letters of a message that fails a schema to the work, and returns where it still goes. */
    public Route screen(Message message, Route route, boolean mayRefuse, Work work, long nowMillis, Spans spans) {
        if (!any()) {
            return route;
        }
        Screened screened = screen(message, route, mayRefuse, nowMillis);
        screened.deadLetters().forEach((queue, letter) -> {
            work.add(queue.shard(), new Op.Enqueue(letter, new long[] {queue.id()}));
            // A letter may be for a queue of another namespace, which this one's spans must not name.
            if (spans.isOn() && queue.equals(catalog.queue(queue.name()))) {
                spans.failedSchema(letter, queue.name());
            }
        });
        return screened.route();
    }
}
