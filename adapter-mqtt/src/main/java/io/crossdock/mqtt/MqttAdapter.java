package io.crossdock.mqtt;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Futures;
import io.crossdock.api.Setting;
import io.crossdock.api.ShardService;
import io.crossdock.mqtt.bridge.MqttConnector;
import io.crossdock.mqtt.codec.MqttMappings;
import io.crossdock.mqtt.config.MqttSettings;
import io.crossdock.mqtt.session.MqttConnection;
import io.crossdock.mqtt.session.MqttServer;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/** Serves MQTT 3.1, 3.1.1 and 5 over TCP and WebSocket. */
public final class MqttAdapter implements Adapter {

    @Override
    public String name() {
        return MqttSettings.PROTOCOL;
    }

    @Override
    public List<Setting<?>> settings() {
        return MqttSettings.all();
    }

    @Override
    public List<Connector> connectors() {
        return List.of(new MqttConnector());
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        MqttServer started = MqttServer.of(host);

        host.conversions().serve(MqttMappings.V5);
        host.conversions().serve(MqttMappings.V3);
        host.listen(
                MqttSettings.LISTENER,
                connection -> new MqttConnection(started, MqttSettings.LISTENER.name(), connection));
        if (host.settings().get(MqttSettings.WEB_SOCKET)) {
            host.serveWebSocket(
                    "/mqtt",
                    List.of("mqtt", "mqttv3.1"),
                    connection -> new MqttConnection(started, "http", connection));
        }
        return Futures.done();
    }

    @Override
    public Optional<ShardService> newService(AdapterHost namespace, int shard) {
        return Optional.of(MqttServer.of(namespace).newService(shard));
    }
}
