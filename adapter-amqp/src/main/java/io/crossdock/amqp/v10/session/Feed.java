package io.crossdock.amqp.v10.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.address.SourceFilters;
import io.crossdock.amqp.v10.address.Termini;
import io.crossdock.amqp.v10.codec.Capabilities;
import io.crossdock.api.Address;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.api.kit.JmsSubscription;
import io.crossdock.api.kit.RabbitAddress;
import io.crossdock.api.kit.StreamOffsets;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.TerminusDurability;
import org.apache.qpid.protonj2.types.messaging.TerminusExpiryPolicy;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.jspecify.annotations.Nullable;

/** Turns a link's source into a consumer, and fills in the source that the broker answers with. */
final class Feed {
    private static final Symbol COPY = Symbol.valueOf("copy");
    private static final Symbol PRIORITY = Symbol.valueOf("priority");

    private final Peer peer;
    private final Attach attach;
    private final CreditWindow window;
    private final Source answer = new Source();
    private @Nullable String dynamicNode;
    private boolean takesMessages = true;

    Feed(Peer peer, Attach attach, CreditWindow window) {
        this.peer = peer;
        this.attach = attach;
        this.window = window;
    }

    /** May throw a refusal. */
    Future<Void> open() {
        return attach.getSource() == null ? resume() : open(attach.getSource());
    }

    /** The source as the broker has set it up. */
    Source source() {
        return answer;
    }

    /** False for a browser or a reader of a log, whose settlements do nothing. */
    boolean takesMessages() {
        return takesMessages;
    }

    Future<Void> close(Settlement unsettled, Ending ending) {
        return deleteDynamicNode(window.close(unsettled, ending == Ending.LINK_CLOSED));
    }

    /** Stops deliveries now, and settles those that are still unsettled once the hold has ended. */
    Future<Void> detach(Settlement unsettled, Future<Void> hold) {
        Future<Void> detached = window.detach();
        hold.onComplete(ended -> peer.connection().finishFirst(window.close(unsettled)));
        return deleteDynamicNode(detached);
    }

    private Future<Void> deleteDynamicNode(Future<Void> after) {
        String node = dynamicNode;
        return node == null
                ? after
                : after.eventually(() -> peer.temporaryNodes().delete(node));
    }

    private Future<Void> open(Source asked) {
        boolean topic = Capabilities.markTopic(asked.getCapabilities());
        answer.setAddress(asked.getAddress())
                .setDynamic(asked.isDynamic())
                .setDefaultOutcome(asked.getDefaultOutcome())
                .setOutcomes(asked.getOutcomes())
                .setCapabilities(Capabilities.supported(asked.getCapabilities()));
        if (asked.isDynamic()) {
            return peer.temporaryNodes().create(topic).compose(node -> {
                dynamicNode = node.name();
                answer.setAddress(node.name());
                return open(asked, Addresses.node(node.name(), topic));
            });
        }
        if (asked.getAddress() == null) {
            throw Refusal.invalid("a source needs an address, unless it is dynamic");
        }
        RabbitAddress rabbit = RabbitAddress.parse(asked.getAddress());
        if (rabbit != null && rabbit.exchange() != null) {
            return bind(asked, rabbit.exchange(), rabbit.key());
        }
        List<Addresses.Node> nodes = new Termini(peer.broker()).nodes(asked.getAddress(), topic);
        if (nodes.size() == 1) {
            return open(asked, nodes.get(0));
        }
        return nodes.stream().allMatch(node -> node.kind() == Addresses.Kind.TOPIC)
                ? subscribe(
                        asked, nodes.stream().map(Addresses.Node::name).toList(), filters(asked, Addresses.Kind.TOPIC))
                : merge(asked, nodes);
    }

    /** As in RabbitMQ, the link gets a queue of its own that is bound to the exchange. */
    private Future<Void> bind(Source asked, String exchange, String key) {
        refuseSubscription(
                asked, "an exchange has no durable or shared subscriptions; bind a queue to it, or use topic://");
        String selector = filters(asked, Addresses.Kind.QUEUE).selector();
        return window.open(ConsumerSource.exchange(new Address.Exchange(exchange, key), selector));
    }

    private Future<Void> merge(Source asked, List<Addresses.Node> nodes) {
        ConsumerOptions options =
                options(asked, filters(asked, Addresses.Kind.QUEUE).selector());
        if (!takesMessages
                || nodes.stream()
                        .anyMatch(node ->
                                node.kind() != Addresses.Kind.QUEUE && node.kind() != Addresses.Kind.QUEUE_PATTERN)) {
            throw Refusal.unsupported(
                    "one link can consume several queues or several topics; to browse or mix them, or for logs, open a link for each");
        }
        List<String> names = new ArrayList<>();
        List<Predicate<String>> patterns = new ArrayList<>();
        for (Addresses.Node node : nodes) {
            if (node.kind() == Addresses.Kind.QUEUE) {
                names.add(node.name());
            } else {
                patterns.add(requireNonNull(ActiveMqNames.queuePattern(node.name())));
            }
        }
        return window.open(ConsumerSource.queues(names, patterns, options));
    }

    private SourceFilters filters(Source asked, Addresses.Kind kind) {
        SourceFilters filters = new SourceFilters(asked.getFilter(), kind);
        answer.setFilter(filters.applied());
        if (filters.selector() != null) {
            peer.broker().checkSelector(filters.selector());
        }
        return filters;
    }

    private Future<Void> open(Source asked, Addresses.Node node) {
        SourceFilters filters = filters(asked, node.kind());
        return switch (node.kind()) {
            case QUEUE -> consume(asked, new Address.Queue(node.name()), filters.selector());
            case QUEUE_PATTERN -> merge(asked, List.of(node));
            case LOG, STREAM -> follow(asked, node, filters);
            case TOPIC -> subscribe(asked, List.of(node.name()), filters);
        };
    }

    private Future<Void> consume(Source asked, Address queue, @Nullable String selector) {
        return window.open(ConsumerSource.queue(queue.name(), options(asked, selector)))
                .compose(opened -> ActiveMqNames.bindVirtualTopic(
                        queue.name(), peer.broker().queues()));
    }

    private ConsumerOptions options(Source asked, @Nullable String selector) {
        ConsumerOptions options = ConsumerOptions.DEFAULT.withSelector(selector);
        if (COPY.equals(asked.getDistributionMode())) {
            takesMessages = false;
            answer.setDistributionMode(COPY);
            options = options.withMode(ConsumerOptions.Mode.BROWSE);
        } else if (Capabilities.has(asked.getCapabilities(), Capabilities.EXCLUSIVE)) {
            options = options.withMode(ConsumerOptions.Mode.EXCLUSIVE);
        } else if (Capabilities.has(asked.getCapabilities(), Capabilities.SINGLE_ACTIVE)) {
            options = options.withMode(ConsumerOptions.Mode.SINGLE_ACTIVE);
        }
        if (attach.getProperties() != null && attach.getProperties().get(PRIORITY) instanceof Number priority) {
            options = options.withPriority(priority.intValue());
        }
        return options;
    }

    private Future<Void> follow(Source asked, Addresses.Node log, SourceFilters filters) {
        refuseSubscription(asked, "a log has no durable or shared subscriptions; read it with ;group=NAME");
        LogQuery query =
                LogQuery.parse(log.name(), peer.broker().loop().nowMillis()).and(filters.selector());
        Object offset = filters.streamOffset();
        Future<LogStart> start = offset == null
                ? Future.succeededFuture(query.from())
                : StreamOffsets.start(peer.broker(), query.log(), offset);
        if (start == null) {
            throw Refusal.invalid(
                    "rabbitmq:stream-offset-spec must be first, last, next, an offset, a timestamp or an age such as 12h");
        }
        return start.compose(
                from -> window.open(ConsumerSource.log(query.withFrom(from), log.kind() == Addresses.Kind.LOG)));
    }

    private void refuseSubscription(Source asked, String why) {
        if (Capabilities.has(asked.getCapabilities(), Capabilities.SHARED) || (peer.jms() && isDurable(asked))) {
            throw Refusal.unsupported(why);
        }
    }

    private Future<Void> subscribe(Source asked, List<String> topics, SourceFilters filters) {
        topics.forEach(peer.temporaryNodes()::checkMaySubscribe);
        boolean shared = Capabilities.has(asked.getCapabilities(), Capabilities.SHARED);
        boolean durable = isDurable(asked);
        List<TopicFilter> parsed = topics.stream().map(Addresses::filter).toList();
        List<Subscription> wanted =
                JmsSubscription.topics(peer.broker(), parsed, filters.selector(), filters.noLocal(), shared);
        answer.setDistributionMode(COPY);
        if (!shared && !durable) {
            return window.open(ConsumerSource.topics(wanted));
        }
        if (durable) {
            answer.setDurable(asked.getDurable()).setExpiryPolicy(TerminusExpiryPolicy.NEVER);
        }
        boolean global = shared && Capabilities.has(asked.getCapabilities(), Capabilities.GLOBAL);
        JmsSubscription named = new JmsSubscription(peer.broker(), subscriptionName(), global, durable);
        return window.open(ConsumerSource.subscription(named, wanted));
    }

    /** An attach with no source asks for the durable subscription of the link's name, often just to close it. */
    private Future<Void> resume() {
        boolean global = Capabilities.has(attach.getDesiredCapabilities(), Capabilities.GLOBAL);
        JmsSubscription subscription = new JmsSubscription(peer.broker(), subscriptionName(), global, true);
        return subscription.stored().compose(stored -> resume(subscription, stored));
    }

    private Future<Void> resume(JmsSubscription subscription, List<Subscription> stored) {
        if (stored.isEmpty()) {
            throw Refusal.notFound("there is no durable subscription " + Text.quote(attach.getName()));
        }
        answer.setAddress(Addresses.spell(stored.get(0).filter(), peer.jms()))
                .setCapabilities(Capabilities.TOPIC)
                .setDistributionMode(COPY)
                .setDurable(TerminusDurability.UNSETTLED_STATE)
                .setExpiryPolicy(TerminusExpiryPolicy.NEVER);
        return window.open(ConsumerSource.subscription(subscription, stored));
    }

    /** Link names must differ, so the links of a shared subscription add a bar and a suffix to its name. */
    private String subscriptionName() {
        return attach.getName().split("\\|", 2)[0];
    }

    private static boolean isDurable(Source source) {
        return source.getDurable() != null && source.getDurable() != TerminusDurability.NONE;
    }
}
