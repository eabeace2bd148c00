package io.crossdock.amqp.v091.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.amqp.v091.codec.Strings;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import java.util.List;
import java.util.stream.Stream;
import org.apache.qpid.protonj2.engine.Link;
import org.apache.qpid.protonj2.types.messaging.Target;

/** Bridges to RabbitMQ and other brokers of AMQP 0-9-1. */
public final class RabbitConnector implements Connector {
    static final String VIRTUAL_HOST = "virtualHost";
    static final String ROUTING_KEY = "routingKey";
    static final String QUEUE = "queue://";
    static final String STREAM = "stream://";

    /** Sends each message to the exchange that it was published to. */
    static final String OWN_EXCHANGE = "*";

    @Override
    public List<String> schemes() {
        return List.of("amqp091", "amqp091s");
    }

    @Override
    public void check(Target target) {
        target.allowOptions(VIRTUAL_HOST, ROUTING_KEY);
        if (target.url().getHost() == null || !target.url().getRawPath().matches("/?")) {
            throw Refusal.invalid(
                    "url: it must look like amqp091://HOST:PORT, with any virtual host in the option virtualHost");
        } else if (target.inbound() && !target.remote().matches("(?s)(queue|stream)://.+")) {
            throw Refusal.invalid("remote: it must be queue://NAME or stream://NAME");
        } else if (!target.inbound() && !target.remote().matches("(?s)(queue|stream|exchange)://.*[^#]")) {
            throw Refusal.invalid(
                    "remote: it must be queue://NAME, exchange://NAME, or exchange://* for each message's own");
        } else if (target.options().containsKey(ROUTING_KEY) && !target.remote().startsWith("exchange://")) {
            throw Refusal.invalid("options: routingKey is for a bridge to an exchange");
        }
        Stream.concat(Stream.of(name(target.remote())), target.options().values().stream())
                .forEach(RabbitConnector::checkShort);
    }

    static String name(String remote) {
        return remote.substring(remote.indexOf("://") + 3);
    }

    static String checkShort(String text) {
        if (text.getBytes(UTF_8).length > Strings.MAX_SHORT_BYTES) {
            throw Refusal.invalid("a name or a routing key is over AMQP 0-9-1's 255 bytes");
        }
        return text;
    }

    @Override
    public boolean addsIds() {
        return false;
    }

    @Override
    public Link openOutbound(AdapterHost host, Target target, Events events) {
        return new RabbitPublisher(host, target, events).start();
    }

    @Override
    public Link openInbound(AdapterHost host, Target target, InboundEvents events) {
        return new RabbitConsumer(host, target, events).start();
    }
}
