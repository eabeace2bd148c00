package io.crossdock.mqtt.bridge;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Violation;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Bridges to other MQTT brokers. */
public final class MqttConnector implements Connector {
    static final String VERSION = "version";
    static final String CLIENT_ID = "clientId";

    private static final Pattern LIST = Pattern.compile("[,;]\\s");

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
        if (target.remote().matches("(?s)(topic|queue|log)://.*")) {
            throw Refusal.invalid(
                    "remote: MQTT has no scheme; give a topic such as a/#, or another Crossdock's $queue/NAME");
        }
        if (!target.remote().startsWith(TopicNames.LOG_PREFIX)
                && LIST.matcher(target.remote()).find()) {
            throw Refusal.invalid(
                    "remote: " + Text.quote(target.remote()) + " looks like a list; define a bridge for each topic");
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
    public @Nullable TopicFilter subscription(Target target) {
        return filter(target.remote());
    }

    /** Returns null if the remote is another Crossdock's queue or log. */
    static @Nullable TopicFilter filter(String remote) {
        String plain = remote.replaceFirst("^\\$share/[^/]+/", "");
        return plain.startsWith(TopicNames.QUEUE_PREFIX) || plain.startsWith(TopicNames.LOG_PREFIX)
                ? null
                : TopicNames.filter(plain);
    }

    @Override
    public Link openOutbound(AdapterHost host, Target target, Events events) {
        return new BridgePublisher(host, target, events).start();
    }

    @Override
    public Link openInbound(AdapterHost host, Target target, InboundEvents events) {
        return new BridgeSubscriber(host, target, events).start();
    }
}
