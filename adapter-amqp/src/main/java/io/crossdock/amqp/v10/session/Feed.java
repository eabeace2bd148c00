package io.crossdock.amqp.v10.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.address.RabbitAddress;
import io.crossdock.amqp.v10.address.SourceFilters;
import io.crossdock.amqp.v10.address.Termini;
import io.crossdock.amqp.v10.codec.Capabilities;
import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsSubscription;
import io.crossdock.api.kit.StreamOffsets;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.TerminusDurability;
import org.apache.qpid.protonj2.types.messaging.TerminusExpiryPolicy;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.jspecify.annotations.Nullable;

/**
 * What stands behind the source of a link: a queue, a log, or a queue that subscribes to a topic. It makes what the
 * source needs, and removes it again when the link ends.
 */
final class Feed {
    private static final Symbol COPY = Symbol.valueOf("copy");
    private static final Symbol PRIORITY = Symbol.valueOf("priority");

    private final Peer peer;
    private final Attach attach;
    private final Source answer = new Source();
    private final List<String> temporaryNames = new ArrayList<>(1);
    private @Nullable JmsSubscription named;
    private @Nullable Consumer consumer;
    private boolean takesMessages = true;

    Feed(Peer peer, Attach attach) {
        this.peer = peer;
        this.attach = attach;
    }

    /** May throw a refusal. */
    Future<Consumer> open(Receiver receiver) {
        Source asked = attach.getSource();
        return (asked == null ? resume(receiver) : open(asked, receiver)).map(opened -> consumer = opened);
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
        Consumer opened = consumer;
        return leave(opened == null ? Future.succeededFuture() : opened.close(unsettled), ending);
    }

    /** Ends deliveries now, and settles those that are still unsettled once the hold has ended. */
    Future<Void> detach(Settlement unsettled, Future<Void> hold) {
        Consumer opened = requireNonNull(consumer);
        Future<Void> cancelled = opened.cancel();
        hold.onComplete(ended -> peer.connection().finishFirst(opened.close(unsettled)));
        return leave(cancelled, Ending.ORDERLY);
    }

    private Future<Void> leave(Future<Void> stopped, Ending ending) {
        Future<Void> closed = stopped;
        JmsSubscription subscription = named;
        if (subscription != null) {
            closed = closed.transform(unused -> subscription.left(ending == Ending.LINK_CLOSED));
        }
        for (String name : temporaryNames) {
            closed = closed.eventually(() -> peer.temporaryNodes().delete(name));
        }
        return closed;
    }

    private Future<Consumer> open(Source asked, Receiver receiver) {
        boolean topic = Capabilities.markTopic(asked.getCapabilities());
        answer.setAddress(asked.getAddress())
                .setDynamic(asked.isDynamic())
                .setDefaultOutcome(asked.getDefaultOutcome())
                .setOutcomes(asked.getOutcomes())
                .setCapabilities(Capabilities.supported(asked.getCapabilities()));
        if (asked.isDynamic()) {
            return peer.temporaryNodes().create(topic).compose(node -> {
                temporaryNames.add(node.name());
                answer.setAddress(node.name());
                return open(asked, Addresses.node(node.name(), topic), receiver);
            });
        }
        if (asked.getAddress() == null) {
            throw Refusal.invalid("a source needs an address, unless it is dynamic");
        }
        RabbitAddress rabbit = RabbitAddress.parse(asked.getAddress());
        if (rabbit != null && rabbit.exchange() != null) {
            return bind(asked, rabbit.exchange(), rabbit.key(), receiver);
        }
        List<Addresses.Node> nodes = new Termini(peer.broker()).nodes(asked.getAddress(), topic);
        if (nodes.size() == 1) {
            return open(asked, nodes.get(0), receiver);
        }
        return nodes.stream().allMatch(node -> node.kind() == Addresses.Kind.TOPIC)
                ? subscribe(
                        asked,
                        nodes.stream().map(Addresses.Node::name).toList(),
                        filters(asked, Addresses.Kind.TOPIC),
                        receiver)
                : merge(asked, nodes, receiver);
    }

    /** As in RabbitMQ, the link gets a queue of its own that is bound to the exchange. */
    private Future<Consumer> bind(Source asked, String exchange, String key, Receiver receiver) {
        refuseSubscription(
                asked, "an exchange has no durable or shared subscriptions; bind a queue to it, or use topic://");
        String selector = filters(asked, Addresses.Kind.QUEUE).selector();
        return peer.temporaryNodes().createSubscriber(List.of()).compose(name -> {
            temporaryNames.add(name);
            return peer.broker()
                    .exchanges()
                    .bind(ExchangeBinding.of(exchange, new Address.Queue(name), key))
                    .compose(bound -> peer.broker()
                            .queues()
                            .consume(name, ConsumerOptions.DEFAULT.withSelector(selector), receiver));
        });
    }

    private Future<Consumer> merge(Source asked, List<Addresses.Node> nodes, Receiver receiver) {
        ConsumerOptions options =
                options(asked, filters(asked, Addresses.Kind.QUEUE).selector());
        if (!takesMessages
                || nodes.stream()
                        .anyMatch(node ->
                                node.kind() != Addresses.Kind.QUEUE && node.kind() != Addresses.Kind.QUEUE_PATTERN)) {
            throw new Refusal(
                    Reason.UNSUPPORTED,
                    "one link can consume several queues or several topics; to browse or mix them, or for logs, open a link for each");
        }
        Queues queues = peer.broker().queues();
        MergedQueues merged = new MergedQueues(queues, options, receiver);
        consumer = merged;
        Future<Void> opened = Future.succeededFuture();
        for (Addresses.Node node : nodes) {
            opened = opened.compose(earlier -> node.kind() == Addresses.Kind.QUEUE_PATTERN
                    ? merged.addMatching(requireNonNull(ActiveMqNames.queuePattern(node.name())))
                    : merged.add(node.name()).compose(added -> ActiveMqNames.bindVirtualTopic(node.name(), queues)));
        }
        return opened.map(merged);
    }

    private SourceFilters filters(Source asked, Addresses.Kind kind) {
        SourceFilters filters = new SourceFilters(asked.getFilter(), kind);
        answer.setFilter(filters.applied());
        if (filters.selector() != null) {
            peer.broker().checkSelector(filters.selector());
        }
        return filters;
    }

    private Future<Consumer> open(Source asked, Addresses.Node node, Receiver receiver) {
        SourceFilters filters = filters(asked, node.kind());
        return switch (node.kind()) {
            case QUEUE -> consume(asked, new Address.Queue(node.name()), filters.selector(), receiver);
            case QUEUE_PATTERN -> merge(asked, List.of(node), receiver);
            case LOG, STREAM -> follow(asked, node, filters, receiver);
            case TOPIC -> subscribe(asked, List.of(node.name()), filters, receiver);
        };
    }

    private Future<Consumer> consume(Source asked, Address queue, @Nullable String selector, Receiver receiver) {
        Queues queues = peer.broker().queues();
        return queues.consume(queue.name(), options(asked, selector), receiver).compose(opened -> {
            // It must be closed even if the binding is refused.
            consumer = opened;
            return ActiveMqNames.bindVirtualTopic(queue.name(), queues).map(opened);
        });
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

    private Future<Consumer> follow(Source asked, Addresses.Node log, SourceFilters filters, Receiver receiver) {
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
                from -> peer.broker().logs().follow(query.withFrom(from), log.kind() == Addresses.Kind.LOG, receiver));
    }

    private void refuseSubscription(Source asked, String why) {
        if (Capabilities.has(asked.getCapabilities(), Capabilities.SHARED) || (peer.jms() && isDurable(asked))) {
            throw new Refusal(Reason.UNSUPPORTED, why);
        }
    }

    private Future<Consumer> subscribe(Source asked, List<String> topics, SourceFilters filters, Receiver receiver) {
        topics.forEach(peer.temporaryNodes()::checkMaySubscribe);
        boolean shared = Capabilities.has(asked.getCapabilities(), Capabilities.SHARED);
        boolean durable = isDurable(asked);
        List<Subscription> subscriptions = IntStream.range(0, topics.size())
                .mapToObj(index -> new Subscription(
                        JmsSubscription.ID + (index == 0 ? "" : "-" + index),
                        Addresses.filter(topics.get(index)),
                        filters.selector(),
                        filters.noLocal() ? peer.broker().client().id() : null,
                        shared ? JmsSubscription.SHARED_TAG : 0))
                .toList();
        answer.setDistributionMode(COPY);
        if (!shared && !durable) {
            return peer.temporaryNodes().createSubscriber(subscriptions).compose(name -> {
                temporaryNames.add(name);
                return peer.broker().queues().consume(name, ConsumerOptions.DEFAULT, receiver);
            });
        }
        if (durable) {
            answer.setDurable(asked.getDurable()).setExpiryPolicy(TerminusExpiryPolicy.NEVER);
        }
        boolean global = shared && Capabilities.has(asked.getCapabilities(), Capabilities.GLOBAL);
        named = new JmsSubscription(peer.broker(), subscriptionName(), global, durable);
        return named.join(subscriptions, receiver);
    }

    /** An attach with no source asks for the durable subscription of the link's name, often just to close it. */
    private Future<Consumer> resume(Receiver receiver) {
        boolean global = Capabilities.has(attach.getDesiredCapabilities(), Capabilities.GLOBAL);
        JmsSubscription subscription = new JmsSubscription(peer.broker(), subscriptionName(), global, true);
        List<Subscription> stored = subscription.stored();
        if (stored.isEmpty()) {
            throw new Refusal(Reason.NOT_FOUND, "there is no durable subscription " + Text.quote(attach.getName()));
        }
        answer.setAddress(Addresses.spell(stored.get(0).filter(), peer.jms()))
                .setCapabilities(Capabilities.TOPIC)
                .setDistributionMode(COPY)
                .setDurable(TerminusDurability.UNSETTLED_STATE)
                .setExpiryPolicy(TerminusExpiryPolicy.NEVER);
        named = subscription;
        return subscription.join(stored, receiver);
    }

    /** Link names must differ, so the links of a shared subscription add a bar and a suffix to its name. */
    private String subscriptionName() {
        return attach.getName().split("\\|", 2)[0];
    }

    private static boolean isDurable(Source source) {
        return source.getDurable() != null && source.getDurable() != TerminusDurability.NONE;
    }
}
