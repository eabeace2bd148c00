package io.crossdock.mqtt.delivery;

import io.crossdock.api.CloseReason;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Refusal;
import io.crossdock.api.Subscription;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.ReasonCode;
import io.vertx.core.Future;

/** The topic subscriptions of a session that ends with its connection. Nothing is stored, at any QoS. */
record LiveSubscriptions(LiveSubscriber subscriber, Outbox outbox, Peer.Hangup hangup) implements TopicSubscriptions {
    @Override
    public Future<Void> subscribe(Subscription subscription, Packet.RetainHandling retainHandling) {
        if (retainHandling.sendsRetained(subscriber.subscribe(subscription))) {
            // A client that stayed connected would take the silence to mean that nothing is retained.
            subscriber
                    .replayRetained(subscription)
                    .onFailure(failure -> hangup.disconnect(
                            ReasonCode.UNSPECIFIED_ERROR,
                            CloseReason.REFUSED,
                            "the retained messages could not be read: "
                                    + Refusal.from(failure).detail()));
        }
        return subscriber.established();
    }

    @Override
    public Future<Boolean> unsubscribe(String id) {
        return Future.succeededFuture(subscriber.unsubscribe(id));
    }

    @Override
    public void updatePause() {
        subscriber.pauseReplay(outbox.isPaused());
    }
}
