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

/** The feed of one {@link FeedSubscription}. Its packet ids are not stored, so a persistent session gets QoS 2 by {@link Handovers}. */
abstract class NamedFeed extends Feed {

    private final boolean persistent;
    FeedSubscription subscription;

    NamedFeed(Peer peer, Outbox outbox, FeedSubscription subscription, boolean persistent) {
        super(peer, outbox, Math.min(outbox.window(), peer.options().prefetch()));
        this.subscription = subscription;
        this.persistent = persistent;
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

    /** A reader of a log has only a place in it, which cannot say that one record was received. */
    static int maxQos(String filter) {
        return filter.startsWith(TopicNames.LOG_PREFIX) ? 1 : 2;
    }

    /** Queues and logs store a message of any QoS, so theirs is delivered at the subscription's QoS. */
    static int flags(FeedSubscription subscription, Message message) {
        return subscription.isShare()
                ? SubscriptionTags.flags(subscription.tag(), message)
                : SubscriptionTags.qos(subscription.tag()) << 1;
    }

    static WireMessage wire(FeedSubscription subscription, Message message) {
        WireMessage wire = WireMessage.of(message);
        return Outbox.checked(
                subscription.isShare()
                        ? wire
                        : wire.renamed(Topic.of(TopicNames.escapeWildcards(subscription.text())), message.address()));
    }

    @Override
    void offer(Delivery delivery, Message message) {
        WireMessage wire = wire(subscription, message);
        int flags = flags(subscription, message);
        SessionFeed session = outbox.sessionFeed();
        if (flags >> 1 == 2 && session != null) {
            session.handovers().add(this, delivery, message);
        } else {
            outbox.deliver(wire, flags, SubscriptionTags.ids(subscription.tag()), new Outbox.Source(this, delivery));
        }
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
