package io.crossdock.api.kit;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Receiver;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a consumer reads. An adapter parses its protocol's address into one of these, and opens it with {@link
 * CreditWindow#open}. A source serves one consumer.
 */
@FunctionalInterface
public interface ConsumerSource {
    /** Creates the queue that the consumer needs, if any, and attaches the consumer with no credit. */
    Future<Consumer> open(Session session, Receiver receiver);

    /** Removes what {@link #open} created, even if that failed half way. Only unsubscribing removes durable state. */
    default Future<Void> cleanUp(Session session, boolean unsubscribe) {
        return Futures.done();
    }

    static ConsumerSource queue(String name, ConsumerOptions options) {
        return (session, receiver) -> session.queues().consume(name, options, receiver);
    }

    /** Several queues under one credit: the named ones, and all that match a pattern now or later. */
    static ConsumerSource queues(List<String> names, List<Predicate<String>> patterns, ConsumerOptions options) {
        return (session, receiver) -> new MergedQueues(session, options, receiver).open(names, patterns);
    }

    static ConsumerSource log(LogQuery query, boolean create) {
        return (session, receiver) -> session.logs().follow(query, create, receiver);
    }

    /** Topics behind one temporary queue, so that a message which matches several of them arrives once. */
    static ConsumerSource topics(List<Subscription> subscriptions) {
        return new SubscriberQueue(subscriptions, null, null);
    }

    /** As {@link #topics}, and it starts with their retained messages. */
    static ConsumerSource topicsWithRetained(List<Subscription> subscriptions) {
        return new SubscriberQueue(subscriptions, null, null).withRetained();
    }

    /** An exchange behind a temporary queue, which is bound to it with the address's key. */
    static ConsumerSource exchange(Address.Exchange exchange, @Nullable String selector) {
        return new SubscriberQueue(List.of(), exchange, selector);
    }

    /** A durable or shared subscription, which is created or replaced as JMS specifies. */
    static ConsumerSource subscription(JmsSubscription subscription, List<Subscription> topics) {
        return new ConsumerSource() {
            @Override
            public Future<Consumer> open(Session session, Receiver receiver) {
                return subscription.join(topics, receiver);
            }

            @Override
            public Future<Void> cleanUp(Session session, boolean unsubscribe) {
                return subscription.leave(unsubscribe);
            }
        };
    }
}
