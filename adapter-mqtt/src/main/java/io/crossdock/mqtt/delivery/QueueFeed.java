package io.crossdock.mqtt.delivery;

import io.crossdock.api.Address;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.store.FeedSubscription;
import io.vertx.core.Future;

/** A subscription to {@code $queue/NAME}: one of the queue's competing consumers. */
final class QueueFeed extends NamedFeed {

    QueueFeed(Peer peer, Outbox outbox, FeedSubscription subscription, boolean persistent) {
        super(peer, outbox, subscription, persistent);
    }

    @Override
    Future<Void> open() {
        String spelled = subscription.text().substring(TopicNames.QUEUE_PREFIX.length());
        if (TopicNames.hasWildcard(spelled)) {
            throw new Violation(
                    ReasonCode.WILDCARD_SUBSCRIPTIONS_NOT_SUPPORTED,
                    "$queue/ takes one queue's name, not a filter; write + and # in a name as %2B and %23");
        }
        String name = new Address.Queue(TopicNames.unescape(spelled)).name();
        if (name.startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.forbidden("queues whose names start with $ belong to other clients");
        }
        ConsumerOptions options = ConsumerOptions.DEFAULT.withSelector(subscription.selector());
        return window.open(ConsumerSource.queue(name, options));
    }

    @Override
    Settlement whenRefused() {
        return Settlement.FAIL;
    }
}
