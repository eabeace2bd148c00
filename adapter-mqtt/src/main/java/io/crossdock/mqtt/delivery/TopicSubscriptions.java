package io.crossdock.mqtt.delivery;

import io.crossdock.api.Subscription;
import io.crossdock.mqtt.codec.Packet;
import io.vertx.core.Future;

/** A session's subscriptions to topics. All of them take one path, live or through its queue, so order holds. */
interface TopicSubscriptions {
    Future<Void> subscribe(Subscription subscription, Packet.RetainHandling retainHandling);

    /** Gives whether there was such a subscription. */
    Future<Boolean> unsubscribe(String id);

    /** Pauses or resumes with the outbox. */
    void updatePause();
}
