package io.crossdock.mqtt.delivery;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Subscription;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.store.FeedSubscription;
import io.vertx.core.Future;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A subscription to {@code $share/GROUP/FILTER}: one of the consumers of the group's queue (4.8.2). */
final class ShareFeed extends NamedFeed {
    ShareFeed(Peer peer, Outbox outbox, FeedSubscription subscription, boolean persistent) {
        super(peer, outbox, subscription, persistent);
    }

    @Override
    Future<Void> open() {
        String name = subscription.text();
        String[] parts = name.split("/", 3);
        if (parts.length < 3 || parts[1].isEmpty() || TopicNames.hasWildcard(parts[1])) {
            throw Refusal.invalid("a shared subscription is $share/GROUP/FILTER, with no wildcard in GROUP");
        }
        if (FeedSubscription.isFeed(parts[2])) {
            throw Refusal.invalid("$share/ takes a topic filter; consumers of a $queue/ already share its messages");
        }
        Subscription topics = Subscription.of(TopicNames.filter(parts[2]), subscription.selector());
        QueueSpec spec = peer.options()
                .subscriptionQueue(name)
                .withScope(QueueSpec.Scope.SHARED)
                .withSubscriptions(List.of(topics));
        Queues queues = peer.session().queues();
        return peer.groups()
                .join(name, peer.clientId())
                .compose(ignored -> queues.declare(spec))
                .compose(created -> {
                    checkSelector(queues.find(name));
                    return window.open(ConsumerSource.queue(name, ConsumerOptions.DEFAULT.withCreate(false)));
                });
    }

    private void checkSelector(@Nullable QueueSpec group) {
        if (group != null
                && group.subscriptions().stream()
                        .anyMatch(shared -> !Objects.equals(shared.selector(), subscription.selector()))) {
            throw Refusal.conflict("all members of a shared group must give the same selector");
        }
    }

    @Override
    Future<Void> left() {
        return peer.groups().leave(subscription.text(), peer.clientId());
    }
}
