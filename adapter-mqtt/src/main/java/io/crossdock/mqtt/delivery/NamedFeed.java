package io.crossdock.mqtt.delivery;

import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.StateChange;
import io.crossdock.api.Topic;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.WireMessage;
import io.crossdock.mqtt.store.FeedSubscription;
import io.crossdock.mqtt.store.StoredSession;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** The feed of one {@link FeedSubscription}. Its deliveries have QoS 1 at most, and packet ids that are not stored. */
abstract class NamedFeed extends Feed {
    static final int MAX_QOS = 1;

    private final Topic subscribedTopic;
    private final boolean persistent;
    FeedSubscription subscription;

    NamedFeed(Peer peer, Outbox outbox, FeedSubscription subscription, boolean persistent) {
        super(peer, outbox, Math.min(outbox.window(), peer.options().prefetch()));
        this.subscription = subscription;
        this.persistent = persistent;
        subscribedTopic = Topic.of(TopicNames.escapeWildcards(subscription.text()));
    }

    static NamedFeed of(Peer peer, Outbox outbox, FeedSubscription subscription, boolean persistent) {
        if (subscription.isShare()) {
            return new ShareFeed(peer, outbox, subscription, persistent);
        }
        return subscription.text().startsWith(TopicNames.QUEUE_PREFIX)
                ? new QueueFeed(peer, outbox, subscription, persistent)
                : new LogFeed(peer, outbox, subscription, persistent);
    }

    /** Opens the consumer. A refusal may be thrown, or may fail the future. */
    abstract Future<Void> open();

    /** Called when the subscription has ended, by an UNSUBSCRIBE or with its session. */
    Future<Void> left() {
        return Futures.done();
    }

    /** Queues and logs store a message of any QoS, so it is delivered at the subscription's QoS. */
    @Override
    void offer(Delivery delivery, Message message) {
        WireMessage wire = Outbox.checked(WireMessage.of(message).renamed(subscribedTopic, message.address()));
        int flags = SubscriptionTags.qos(subscription.tag()) << 1;
        outbox.deliver(wire, flags, SubscriptionTags.ids(subscription.tag()), new Outbox.Source(this, delivery));
    }

    final boolean isPersistent() {
        return persistent;
    }

    Future<Void> save() {
        return write(subscription.toBytes());
    }

    Future<Void> forget() {
        return write(null);
    }

    private Future<Void> write(byte @Nullable [] value) {
        return persistent
                ? peer.store(new StateChange(peer.sessionName(), StoredSession.FEED_KEY + subscription.text(), value))
                : Futures.done();
    }
}
