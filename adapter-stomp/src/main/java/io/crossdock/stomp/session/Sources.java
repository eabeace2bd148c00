package io.crossdock.stomp.session;

import io.crossdock.api.Address;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.JmsSubscription;
import io.crossdock.api.kit.StreamOffsets;
import io.crossdock.stomp.codec.Frame;
import io.crossdock.stomp.message.Destination;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns a SUBSCRIBE frame into what its consumer reads. */
record Sources(Peer peer, Addresses addresses) {
    /** Call it once {@link Addresses#prepare} is done. */
    Future<ConsumerSource> of(Frame frame) {
        Session broker = peer.broker();
        String given = frame.header("selector");
        String selector = given == null || given.isBlank() ? null : given;
        if (selector != null) {
            broker.checkSelector(selector);
        }
        List<Destination> parts = addresses.parts(frame.required("destination"));
        Destination first = parts.get(0);
        if (parts.stream().allMatch(part -> part.kind() == Destination.Kind.TOPIC)) {
            return topics(frame, parts.stream().map(Destination::filter).toList(), selector);
        } else if (parts.size() > 1 || addresses.pattern(first) != null) {
            return Future.succeededFuture(merged(frame, parts, selector));
        } else if (first.kind() == Destination.Kind.LOG) {
            return Future.succeededFuture(ConsumerSource.log(
                    LogQuery.parse(first.name(), broker.loop().nowMillis()).and(selector), true));
        }
        Address address = addresses.address(first);
        if (address instanceof Topic temporary) {
            addresses.checkMaySubscribe(temporary);
            return Future.succeededFuture(
                    ConsumerSource.topics(List.of(Subscription.of(TopicFilter.exactly(temporary), selector))));
        } else if (address instanceof Address.Exchange exchange) {
            return bound(frame, exchange, selector);
        } else if (addresses.isStream(address)) {
            return stream(frame, address.name(), selector);
        }
        ConsumerSource queue = ConsumerSource.queue(address.name(), options(frame, selector));
        return Future.succeededFuture((session, receiver) -> queue.open(session, receiver)
                .compose(consumer -> ActiveMqNames.bindVirtualTopic(address.name(), session.queues())
                        .map(consumer)));
    }

    private static ConsumerOptions options(Frame frame, @Nullable String selector) {
        ConsumerOptions.Mode mode = frame.flag("browser")
                ? ConsumerOptions.Mode.BROWSE
                : frame.flag("activemq.exclusive") ? ConsumerOptions.Mode.SINGLE_ACTIVE : ConsumerOptions.Mode.COMPETE;
        int priority = (int) frame.number(0, "activemq.priority", "x-priority", "consumer-priority");
        return ConsumerOptions.DEFAULT.withMode(mode).withSelector(selector).withPriority(priority);
    }

    private ConsumerSource merged(Frame frame, List<Destination> parts, @Nullable String selector) {
        List<String> names = new ArrayList<>();
        List<Predicate<String>> patterns = new ArrayList<>();
        for (Destination part : parts) {
            Predicate<String> pattern = addresses.pattern(part);
            if (part.kind() != Destination.Kind.QUEUE || frame.flag("browser")) {
                throw Refusal.unsupported(
                        "one subscription can read several queues or several topics; to browse or mix them, subscribe to each");
            } else if (pattern == null) {
                names.add(addresses.address(part).name());
            } else {
                patterns.add(pattern);
            }
        }
        return ConsumerSource.queues(names, patterns, options(frame, selector));
    }

    private Future<ConsumerSource> topics(Frame frame, List<TopicFilter> filters, @Nullable String selector) {
        Session broker = peer.broker();
        String queue = frame.header("x-queue-name");
        if (queue != null) {
            return named(
                    frame,
                    queue,
                    () -> Futures.forEach(
                            filters.stream(),
                            filter -> broker.queues().subscribe(queue, Subscription.of(filter), false)),
                    selector);
        }
        JmsSubscription durable = durable(frame);
        boolean shared = durable != null && subscriptionName(frame) == null;
        List<Subscription> wanted =
                JmsSubscription.topics(broker, filters, selector, frame.flag("activemq.noLocal", "no-local"), shared);
        return Future.succeededFuture(
                durable == null ? ConsumerSource.topics(wanted) : ConsumerSource.subscription(durable, wanted));
    }

    private Future<ConsumerSource> bound(Frame frame, Address.Exchange exchange, @Nullable String selector) {
        String queue = frame.header("x-queue-name");
        if (queue != null) {
            ExchangeBinding binding = ExchangeBinding.of(exchange.name(), new Address.Queue(queue), exchange.key());
            return named(frame, queue, () -> peer.broker().exchanges().bind(binding), selector);
        } else if (durable(frame) != null) {
            throw Refusal.unsupported("a durable subscription to an exchange needs the header x-queue-name");
        }
        return Future.succeededFuture(ConsumerSource.exchange(exchange, selector));
    }

    /** RabbitMQ deletes a queue that is not meant to last with its last consumer. Here it gets a minute. */
    private Future<ConsumerSource> named(
            Frame frame, String queue, Supplier<Future<?>> binding, @Nullable String selector) {
        Settings settings = Addresses.settings(frame);
        if (!"false".equalsIgnoreCase(frame.header("auto-delete")) && !frame.flag("persistent")) {
            settings = settings.over(Settings.NONE.with(QueueSettings.EXPIRES_AFTER, Duration.ofMinutes(1)));
        }
        return peer.broker()
                .queues()
                .declare(QueueSpec.named(queue).withSettings(settings))
                .compose(declared -> binding.get())
                .map(ConsumerSource.queue(queue, options(frame, selector)));
    }

    private Future<ConsumerSource> stream(Frame frame, String log, @Nullable String selector) {
        String text = Objects.requireNonNullElse(frame.header("x-stream-offset"), "next");
        Object from = text.matches("offset=\\d{1,18}")
                ? Long.valueOf(text.substring("offset=".length()))
                : text.matches("timestamp=\\d{1,12}")
                        ? Instant.ofEpochSecond(Long.parseLong(text.substring("timestamp=".length())))
                        : text;
        Future<LogStart> start = StreamOffsets.start(peer.broker(), log, from);
        if (start == null) {
            throw Refusal.invalid("x-stream-offset must be first, last, next, offset=NUMBER or timestamp=SECONDS");
        }
        return start.map(found -> ConsumerSource.log(LogQuery.of(log, found).and(selector), false));
    }

    private static @Nullable String subscriptionName(Frame frame) {
        return frame.header("activemq.subscriptionName", "durable-subscription-name");
    }

    /** The durable subscription that a SUBSCRIBE or UNSUBSCRIBE names: a client's own as in ActiveMQ, or anybody's as in RabbitMQ. */
    @Nullable
    JmsSubscription durable(Frame frame) {
        String name = subscriptionName(frame);
        if (name != null && !peer.named()) {
            throw Refusal.invalid("a durable subscription by name needs the header client-id in CONNECT");
        } else if (name != null) {
            return new JmsSubscription(peer.broker(), name, false, true);
        }
        boolean lasting = frame.flag("persistent")
                || (frame.flag("durable") && "false".equalsIgnoreCase(frame.header("auto-delete")));
        return lasting ? new JmsSubscription(peer.broker(), frame.required("id"), true, true) : null;
    }
}
