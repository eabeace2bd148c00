package io.crossdock.amqp.v10.bridge;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.JmsNames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Bridges to other AMQP 1.0 brokers. */
public record AmqpConnector(AmqpFormat format) implements Connector {
    /** What the remote address is, for brokers that tell queues from topics by a capability. */
    static final String CAPABILITY = "capability";

    static final String VIRTUAL_HOST = "virtualHost";

    /** Where a new bridge starts in a stream. */
    static final String FIRST_OFFSET = "firstOffset";

    static final String TOPIC = "topic://";

    @Override
    public List<String> schemes() {
        return List.of("amqp", "amqps");
    }

    @Override
    public void check(Target target) {
        target.allowOptions(CAPABILITY, VIRTUAL_HOST, FIRST_OFFSET);
        if (!target.options().getOrDefault(FIRST_OFFSET, "0").matches("\\d{1,18}")) {
            throw Refusal.invalid("options: firstOffset must be a number");
        }
        if (target.url().getHost() == null) {
            throw Refusal.invalid("url: it must look like amqp://HOST:PORT");
        }
    }

    @Override
    public @Nullable TopicFilter subscription(Target target) {
        return filter(target);
    }

    static boolean isTopic(Target target) {
        return target.remote().startsWith(TOPIC)
                || "topic".equals(target.options().get(CAPABILITY));
    }

    static @Nullable TopicFilter filter(Target target) {
        return isTopic(target) ? Addresses.filter(target.remote().replaceFirst("^" + TOPIC, "")) : null;
    }

    /** Another Crossdock's log is read through a group, since a reader without one has no place to go on from. */
    static String source(Target target) {
        String remote = target.remote();
        boolean isLog = remote.startsWith("log://") || remote.startsWith(JmsNames.LOG_PREFIX);
        return isLog && !remote.contains(";group=") ? remote + ";group=" + target.id() : remote;
    }

    @Override
    public Link openOutbound(AdapterHost host, Target target, Events events) {
        return new BridgeSender(host, format, target, events).start();
    }

    @Override
    public Link openInbound(AdapterHost host, Target target, InboundEvents events) {
        return new BridgeReceiver(host, format, target, events).start();
    }
}
