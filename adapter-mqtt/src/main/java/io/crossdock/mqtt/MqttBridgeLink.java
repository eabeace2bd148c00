package io.crossdock.mqtt;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Field;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttTopicSubscription;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.mqtt.MqttClient;
import io.vertx.mqtt.MqttClientOptions;
import io.vertx.mqtt.messages.MqttConnAckMessage;
import io.vertx.mqtt.messages.MqttPublishMessage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntConsumer;

/** A bridge's connection to an MQTT broker, at QoS 1. An inbound one has a session that never expires. Owned by one loop. */
final class MqttBridgeLink implements Connector.Link {
    private static final long NEVER_EXPIRES = 0xffff_ffffL;
    private static final int FIRST_ERROR_CODE = 0x80;

    /** A bad topic or payload. Any other refusal, such as a quota, may pass. */
    private static final Set<Integer> FINAL_CODES = Set.of(0x90, 0x99);

    /** MQTT 3 has no way to tell how many a broker takes at once. This is Mosquitto's default. */
    private static final int V3_IN_FLIGHT = 20;

    private final AdapterHost host;
    private final Connector.Target target;
    private final boolean v5;
    private final MqttClient client;
    private final Promise<Void> opened = Promise.promise();
    private final Map<Integer, Promise<Void>> unconfirmed = new HashMap<>();
    private final ArrayDeque<IntConsumer> unsent = new ArrayDeque<>();
    private int maxInFlight = V3_IN_FLIGHT;
    private long maxPacketBytes = Long.MAX_VALUE;
    private boolean mayRetain = true;
    private int lastPacketId;
    private boolean closed;

    private MqttBridgeLink(AdapterHost host, Connector.Target target, boolean tls) {
        this.host = host;
        this.target = target;
        v5 = target.options().getOrDefault(MqttConnector.VERSION, "5").equals("5");
        MqttClientOptions options = new MqttClientOptions()
                .setClientId(target.options().getOrDefault(MqttConnector.CLIENT_ID, target.id()))
                .setCleanSession(!target.inbound())
                .setAutoAck(false)
                .setAutoServerRedirect(false)
                .setMaxInflightQueue(0xffff)
                .setMaxMessageSize(host.limits().messageBytes() + host.limits().propertiesBytes())
                .setSsl(tls)
                .setHostnameVerificationAlgorithm("HTTPS");
        if (v5) {
            options.setVersion(5);
            options.setTopicAliasMaximum(0);
            options.setReceiveMaximum(target.window());
            options.setSessionExpireInterval(target.inbound() ? NEVER_EXPIRES : 0);
        }
        if (!target.user().isEmpty()) {
            options.setUsername(target.user()).setPassword(target.password());
        }
        if (!target.trust().isEmpty()) {
            options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(target.trust())));
        }
        client = MqttClient.create(host.vertx(), options);
    }

    static Connector.Link open(AdapterHost host, Connector.Target target, Connector.Events events) {
        boolean tls = target.url().getScheme().equals("mqtts");
        MqttBridgeLink link = new MqttBridgeLink(host, target, tls);
        link.listen(events);
        link.client
                .connect(target.port(tls ? 8883 : 1883), target.url().getHost())
                .onSuccess(link::connected)
                .onFailure(link.opened::tryFail);
        return link;
    }

    private void listen(Connector.Events events) {
        client.exceptionHandler(events::failed);
        client.closeHandler(gone -> events.failed(new IOException("the connection was lost")));
        client.disconnectMessageHandler(
                bye -> events.failed(new IOException("the other broker disconnected: " + bye.code())));
        client.publishHandler(publish -> take(publish, events));
        if (v5) {
            client.publishAckMessageHandler(ack -> confirmed(
                    ack.messageId(), ack.code().value() & 0xff, ack.code().name()));
        } else {
            client.publishCompletionHandler(id -> confirmed(id, 0, ""));
        }
        client.subscribeCompletionHandler(ack -> {
            int code = ack.grantedQoSLevels().get(0) & 0xff;
            if (code >= FIRST_ERROR_CODE) {
                opened.tryFail("the other broker refused the subscription with code 0x" + Integer.toHexString(code));
            }
            opened.tryComplete();
        });
    }

    private void connected(MqttConnAckMessage ack) {
        if (closed) {
            client.disconnect();
            return;
        }
        if (v5) {
            maxInFlight = Objects.requireNonNullElse(ack.receiveMaximum(), target.window());
            maxPacketBytes = Objects.requireNonNullElse(ack.maximumPacketSize(), Long.MAX_VALUE);
            mayRetain = !Boolean.FALSE.equals(ack.retainAvailable());
        }
        if (!target.inbound()) {
            opened.tryComplete();
        } else if (v5) {
            MqttSubscriptionOption option = new MqttSubscriptionOption(
                    MqttQoS.AT_LEAST_ONCE,
                    false,
                    true,
                    MqttSubscriptionOption.RetainedHandlingPolicy.SEND_AT_SUBSCRIBE_IF_NOT_YET_EXISTS);
            client.subscribe(List.of(new MqttTopicSubscription(target.remote(), option)), MqttProperties.NO_PROPERTIES)
                    .onFailure(opened::tryFail);
        } else {
            client.subscribe(target.remote(), 1).onFailure(opened::tryFail);
        }
    }

    private static void take(MqttPublishMessage publish, Connector.Events events) {
        Message message = BridgedMessages.read(publish, System.currentTimeMillis());
        events.received(
                message, message.duplicateId(), publish.qosLevel() == MqttQoS.AT_MOST_ONCE ? () -> {} : publish::ack);
    }

    @Override
    public Future<?> opened() {
        return opened.future();
    }

    @Override
    public Future<?> send(Message message, String remote) {
        String topic = TopicNames.escape(remote);
        byte[] body = WireMessage.of(message).payload();
        long sizeBytes = (long) body.length + message.content().propertiesSizeBytes() + topic.length();
        if (!Fields.isString(topic) || sizeBytes > maxPacketBytes) {
            throw Refusal.invalid("its topic is not legal in MQTT, or it is larger than the other broker takes");
        }
        List<Field> dropped = (v5 ? MqttMappings.V5 : MqttMappings.V3)
                .dropped(message).stream()
                        .filter(field -> field != Field.MESSAGE_ID)
                        .toList();
        host.conversions().count(message.origin(), (v5 ? MqttMappings.V5 : MqttMappings.V3).protocol(), dropped);
        MqttProperties properties =
                v5 ? BridgedMessages.properties(message, System.currentTimeMillis()) : MqttProperties.NO_PROPERTIES;
        Promise<Void> confirmed = Promise.promise();
        unsent.add(packetId -> {
            unconfirmed.put(packetId, confirmed);
            client.publish(
                            packetId,
                            topic,
                            Buffer.buffer(body),
                            MqttQoS.AT_LEAST_ONCE,
                            false,
                            mayRetain && message.retain(),
                            properties)
                    .onFailure(confirmed::tryFail);
        });
        flush();
        return confirmed.future();
    }

    private void flush() {
        while (!unsent.isEmpty() && unconfirmed.size() < maxInFlight) {
            do {
                lastPacketId = lastPacketId % 0xffff + 1;
            } while (unconfirmed.containsKey(lastPacketId));
            unsent.remove().accept(lastPacketId);
        }
    }

    private void confirmed(int packetId, int code, String reason) {
        Promise<Void> waiting = unconfirmed.remove(packetId);
        if (waiting != null && code < FIRST_ERROR_CODE) {
            waiting.tryComplete();
        } else if (waiting != null) {
            String text = "the other broker refused a message: " + reason;
            waiting.tryFail(FINAL_CODES.contains(code) ? Refusal.invalid(text) : new IOException(text));
        }
        flush();
    }

    @Override
    public Future<?> close() {
        closed = true;
        unsent.clear();
        return client.isConnected() ? client.disconnect() : Future.succeededFuture();
    }
}
