package io.crossdock.mqtt;

import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Subscription;
import io.vertx.core.Future;

/** The topic subscriptions of a session that ends with its connection. Nothing is stored, at any QoS. */
record LiveSubscriptions(LiveSubscriber subscriber) implements TopicSubscriptions {
    @Override
    public Future<Void> subscribe(Subscription subscription, Packet.RetainHandling retainHandling) {
        if (retainHandling.sendsRetained(subscriber.subscribe(subscription))) {
            subscriber.replayRetained(subscription);
        }
        return subscriber.established();
    }

    @Override
    public Future<Boolean> unsubscribe(String id) {
        return Future.succeededFuture(subscriber.unsubscribe(id));
    }

    @Override
    public void pause(boolean paused) {
        subscriber.pauseReplay(paused);
    }
}
