package io.crossdock.mqtt.bridge;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Connector.Arrival;
import io.crossdock.api.Digests;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttTopicSubscription;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.mqtt.messages.MqttConnAckMessage;
import io.vertx.mqtt.messages.MqttPublishMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An inbound bridge's link to an MQTT broker, whose session never expires. MQTT cannot list a session's subscriptions,
 * so the state of each filter is stored here: requested, granted in a certain session, or unsubscribed.
 */
final class BridgeSubscriber extends MqttBridgeLink {
    private static final String FILTER = Connector.LASTING_PREFIX + "filter/";
    private static final String ASKED = "asked";
    private static final String ENDED = "ended";

    private final Connector.InboundEvents events;
    private final String session;
    private final Map<String, String> filters = new HashMap<>();
    private final @Nullable TopicFilter current;
    private final List<TopicFilter> former;
    private final Promise<Integer> granted = Promise.promise();
    private final Promise<Void> unsubscribed = Promise.promise();

    BridgeSubscriber(AdapterHost host, Connector.Target target, Connector.InboundEvents events) {
        super(host, target, events);
        this.events = events;
        session = Digests.fingerprint(target.url(), target.options().get(MqttConnector.CLIENT_ID));
        events.remembered().forEach((key, state) -> {
            if (key.startsWith(FILTER)) {
                filters.put(key.substring(FILTER.length()), state);
            }
        });
        current = MqttConnector.filter(target.remote());
        former = filters.keySet().stream()
                .filter(filter -> !filter.equals(target.remote()))
                .flatMap(filter -> Stream.ofNullable(MqttConnector.filter(filter)))
                .toList();
        client.publishHandler(this::take);
        client.subscribeCompletionHandler(
                ack -> granted.tryComplete(ack.grantedQoSLevels().get(0) & 0xff));
        client.unsubscribeCompletionHandler(id -> unsubscribed.tryComplete());
    }

    /** It subscribes only when it must, since an MQTT 3 broker would send its retained messages again. */
    @Override
    void connected(MqttConnAckMessage ack) {
        boolean known = session.equals(filters.get(target.remote()));
        if (known && !ack.isSessionPresent()) {
            events.warn(
                    "sessionsLost",
                    "the other broker has lost the bridge's session, and with it any messages that waited there");
        }
        Future<?> subscribed = known && ack.isSessionPresent() ? Futures.done() : subscribe();
        subscribed
                .compose(done -> endOthers())
                .onFailure(why -> {
                    opened.tryFail(why);
                    events.failed(why);
                })
                .onSuccess(done -> opened.tryComplete());
    }

    private Future<?> subscribe() {
        MqttSubscriptionOption option = new MqttSubscriptionOption(
                MqttQoS.AT_LEAST_ONCE,
                false,
                true,
                MqttSubscriptionOption.RetainedHandlingPolicy.SEND_AT_SUBSCRIBE_IF_NOT_YET_EXISTS);
        return events.remember(FILTER + target.remote(), ASKED)
                .compose(stored -> v5
                        ? client.subscribe(
                                List.of(new MqttTopicSubscription(target.remote(), option)),
                                MqttProperties.NO_PROPERTIES)
                        : client.subscribe(target.remote(), 1))
                .compose(sent -> granted.future())
                .compose(code -> {
                    if (code >= FIRST_ERROR_CODE) {
                        return Future.failedFuture(
                                "the other broker refused the subscription with code 0x" + Integer.toHexString(code));
                    }
                    if (code == 0) {
                        events.warn(
                                "downgrades", "the other broker grants only QoS 0, so it keeps nothing for the bridge");
                    }
                    return events.remember(FILTER + target.remote(), session);
                });
    }

    private Future<?> endOthers() {
        List<String> others = filters.keySet().stream()
                .filter(filter -> !filter.equals(target.remote()) && !ENDED.equals(filters.get(filter)))
                .toList();
        return others.isEmpty()
                ? Futures.done()
                : client.unsubscribe(others)
                        .compose(sent -> unsubscribed.future())
                        .compose(done -> Future.all(others.stream()
                                .map(filter -> events.remember(FILTER + filter, ENDED))
                                .toList()));
    }

    private void take(MqttPublishMessage publish) {
        // A backlog may keep the answer to SUBSCRIBE from being read, and that must not count as a failure to start.
        opened.tryComplete();
        Runnable stored = publish.qosLevel() == MqttQoS.AT_MOST_ONCE ? () -> {} : publish::ack;
        Message message;
        try {
            message = BridgedMessages.read(publish, System.currentTimeMillis());
        } catch (Refusal unreadable) {
            events.received(Arrival.unreadable(publish.payload().getBytes(), unreadable.detail(), stored));
            return;
        }
        Arrival arrival = Arrival.of(message, message.duplicateId(), stored);
        boolean leftOver = message.address() instanceof Topic topic
                && current != null
                && !current.matches(topic)
                && former.stream().anyMatch(filter -> filter.matches(topic));
        events.received(
                leftOver
                        ? arrival.withFault("it waited under an earlier remote, and " + Text.quote(publish.topicName())
                                + " is not within this one")
                        : arrival);
    }

    @Override
    public Future<?> send(Message message, String remote) {
        throw new IllegalStateException("an inbound link sends nothing");
    }
}
