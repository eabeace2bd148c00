package io.crossdock.jms.delivery;

import io.crossdock.api.Address;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsSubscription;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.JmsError;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.jspecify.annotations.Nullable;

/** Opens what stands behind a consumer's destination, and removes what it made when the consumer ends. */
final class Sources {
    private final Peer peer;
    private final JmsConsumer owner;
    private final ConsumerInfo info;
    private final @Nullable String selector;
    private final Map<String, Source> byName = new LinkedHashMap<>();
    private final Set<Source> matched = new HashSet<>();
    private final List<Runnable> watches = new ArrayList<>(0);

    Sources(Peer peer, JmsConsumer owner, ConsumerInfo info) {
        this.peer = peer;
        this.owner = owner;
        this.info = info;
        selector = info.getSelector() == null || info.getSelector().isBlank() ? null : info.getSelector();
    }

    Collection<Source> all() {
        return byName.values();
    }

    /** A copy, since a call on one window can end its source. */
    List<CreditWindow> windows() {
        List<CreditWindow> windows = new ArrayList<>(byName.size());
        for (Source source : byName.values()) {
            windows.add(source.window);
        }
        return windows;
    }

    Future<Void> open() {
        Future<Void> opened = Futures.attempt(this::checkSelector);
        List<ActiveMQDestination> topics = new ArrayList<>();
        for (ActiveMQDestination part : JmsDestinations.parts(info.getDestination())) {
            if (part.isQueue()) {
                opened = opened.compose(unused -> openQueue(part));
            } else if (JmsDestinations.isLog(part)) {
                opened = opened.compose(unused -> follow(part));
            } else {
                topics.add(part);
            }
        }
        return topics.isEmpty() ? opened : opened.compose(unused -> subscribe(topics));
    }

    private Future<Void> checkSelector() {
        try {
            if (selector != null) {
                peer.broker().checkSelector(selector);
            }
            return Future.succeededFuture();
        } catch (Refusal refusal) {
            throw new JmsError("InvalidSelectorException", refusal.detail());
        }
    }

    private Future<Void> openQueue(ActiveMQDestination destination) {
        Queues queues = peer.broker().queues();
        String name = JmsDestinations.resolve(destination, queues).name();

        Predicate<String> pattern = JmsDestinations.queuePattern(destination);
        if (pattern == null || ActiveMqNames.isVirtualTopicQueue(name)) {
            return consume(name, destination, true).compose(unused -> ActiveMqNames.bindVirtualTopic(name, queues));
        }
        if (!info.isBrowser()) {
            watches.add(queues.watch(pattern, (queue, exists) -> {
                if (exists) {
                    consumeMatch(queue);
                }
            }));
        }
        return Futures.forEach(queues.list().stream().map(QueueSpec::name).filter(pattern), this::consumeMatch);
    }

    /** A wildcard passes over a queue that this user may not read, that is exclusive, or that has just gone. */
    private Future<Void> consumeMatch(String name) {
        return consume(name, JmsDestinations.of(new Address.Queue(name)), false).otherwiseEmpty();
    }

    private Future<Void> consume(String name, ActiveMQDestination shownAs, boolean named) {
        if (byName.containsKey(name)) {
            return Future.succeededFuture();
        }
        ConsumerOptions.Mode mode = info.isBrowser()
                ? ConsumerOptions.Mode.BROWSE
                : info.isExclusive() ? ConsumerOptions.Mode.SINGLE_ACTIVE : ConsumerOptions.Mode.COMPETE_KEEPING_KEYS;
        ConsumerOptions options = new ConsumerOptions(mode, selector, info.getPriority(), 0, named);
        Source source = new Source(peer, owner, name, shownAs);
        if (!named) {
            matched.add(source);
        }
        return add(name, source, ConsumerSource.queue(name, options));
    }

    private Future<Void> follow(ActiveMQDestination destination) {
        if (info.isDurable() || info.getDestination().isComposite()) {
            throw JmsError.unsupported("a log in a durable subscription or a composite consumer; give it from=OFFSET");
        }
        String spelled = JmsDestinations.name(destination).substring(JmsNames.LOG_PREFIX.length());
        LogQuery query = LogQuery.parse(spelled, peer.nowMillis()).and(selector);
        String name = JmsNames.LOG_PREFIX + query.log();
        return add(name, new Source(peer, owner, name, null), ConsumerSource.log(query, true));
    }

    private Future<Void> subscribe(List<ActiveMQDestination> topics) {
        List<TopicFilter> filters = new ArrayList<>();
        for (ActiveMQDestination topic : topics) {
            if (topic.isTemporary()) {
                peer.temporaries()
                        .checkMaySubscribe(JmsDestinations.address(topic).name());
            }
            filters.add(JmsDestinations.filter(topic));
        }
        List<Subscription> wanted = JmsSubscription.topics(peer.broker(), filters, selector, info.isNoLocal(), false);
        String name = info.isDurable() ? "$durable/" + info.getSubscriptionName() : "$topics/" + UUID.randomUUID();
        ConsumerSource from = info.isDurable()
                ? ConsumerSource.subscription(
                        new JmsSubscription(peer.broker(), info.getSubscriptionName(), false, true), wanted)
                : info.isRetroactive() ? ConsumerSource.topicsWithRetained(wanted) : ConsumerSource.topics(wanted);
        return add(name, new Source(peer, owner, name, null), from);
    }

    private Future<Void> add(String name, Source source, ConsumerSource from) {
        byName.put(name, source);
        return source.window.open(from).onFailure(refused -> remove(source)).onSuccess(opened -> owner.refill());
    }

    /** Returns whether the consumer can go on without this source, as it can if a wildcard matched it. */
    boolean remove(Source source) {
        byName.values().remove(source);
        source.window.close(Settlement.RELEASE);
        return matched.remove(source);
    }

    /** Any delivery that is still unsettled came back from a branch that another connection rolled back. */
    Future<Void> close() {
        watches.forEach(Runnable::run);
        List<CreditWindow> open = windows();
        byName.clear();
        return Futures.settled(
                open.stream().map(window -> window.close(Settlement.FAIL)).toList());
    }
}
