package io.crossdock.mqtt;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import java.util.List;

/** Bridges to other MQTT brokers. */
final class MqttConnector implements Connector {
    static final String VERSION = "version";
    static final String CLIENT_ID = "clientId";

    @Override
    public List<String> schemes() {
        return List.of("mqtt", "mqtts");
    }

    @Override
    public void check(Target target) {
        target.allowOptions(VERSION, CLIENT_ID);
        if (target.url().getHost() == null) {
            throw Refusal.invalid("url: it must look like mqtt://HOST:PORT");
        }
        if (!List.of("5", "3.1.1").contains(target.options().getOrDefault(VERSION, "5"))) {
            throw Refusal.invalid("options: version must be 5 or 3.1.1");
        }
        try {
            TopicNames.checkFilter(target.remote());
        } catch (Violation bad) {
            throw Refusal.invalid("remote: " + bad.getMessage());
        }
        if (!target.inbound() && target.remote().contains("+")) {
            throw Refusal.invalid("remote: a bridge publishes to one topic, or below one that ends in /#");
        }
    }

    @Override
    public Link open(AdapterHost host, Target target, Events events) {
        return MqttBridgeLink.open(host, target, events);
    }
}
