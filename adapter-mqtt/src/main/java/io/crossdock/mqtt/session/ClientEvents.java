package io.crossdock.mqtt.session;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.mqtt.config.MqttSettings;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Publishes an event when a client of one namespace connects or disconnects, if anything subscribes to those. Any loop may call it. */
final class ClientEvents {
    private static final Message CONNECTED = probe("connected");
    private static final Message DISCONNECTED = probe("disconnected");

    private final AdapterHost host;
    private final LongAdder dropped;
    private final Map<Loop, Session> sessions = new ConcurrentHashMap<>();

    ClientEvents(AdapterHost host) {
        this.host = host;
        dropped = host.counter("mqtt.events.dropped");
    }

    private static Message probe(String event) {
        return Message.to(Topic.of("$SYS/events/" + event), Content.text("")).build();
    }

    void connected(Session client, boolean sessionPresent) {
        publish(CONNECTED, client, "sessionPresent", sessionPresent);
    }

    void disconnected(Session client, String reason) {
        publish(DISCONNECTED, client, "reason", reason);
    }

    /** A full queue of events must not hold clients up, so then the event is dropped. */
    private void publish(Message probe, Session client, String field, Object value) {
        Session system = sessions.computeIfAbsent(client.loop(), unused -> host.system(MqttSettings.PROTOCOL));
        system.refuseWhenBlocked();
        Futures.attempt(() -> {
                    if (!system.exchanges().reaches(probe)) {
                        return Future.succeededFuture();
                    } else if (system.isCongested()) {
                        throw Refusal.busy("too many events are unconfirmed");
                    }
                    long nowMillis = client.loop().nowMillis();
                    byte[] body = Values.json(new TreeMap<>(Map.of(
                            "clientId",
                            client.client().id(),
                            "user",
                            client.user(),
                            "address",
                            client.client().remoteAddress(),
                            "at",
                            Instant.ofEpochMilli(nowMillis).toString(),
                            field,
                            value)));
                    Content content =
                            new Content(BodyKind.TEXT, body, "application/json", List.of(), null, null, null, null);
                    return system.publish(Message.to(probe.address(), content)
                            .origin(MqttSettings.PROTOCOL)
                            .timestampMillis(nowMillis)
                            .build());
                })
                .onFailure(refused -> dropped.increment());
    }
}
