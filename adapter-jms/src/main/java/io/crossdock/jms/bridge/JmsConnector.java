package io.crossdock.jms.bridge;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.JmsNames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Bridges to any JMS provider, whose jars are in {@code plugins/NAME}. Its options are the JNDI environment. */
public final class JmsConnector implements Connector {
    /** The option that gives the connection factory's JNDI name. */
    static final String FACTORY = "connectionFactory";

    @Override
    public List<String> schemes() {
        return List.of("jms");
    }

    @Override
    public void check(Target target) {
        if (!target.remote().matches("(?s)(queue|topic|jndi)://.+")) {
            throw Refusal.invalid("remote: it must be queue://NAME, topic://NAME or jndi://NAME");
        }
        if (!target.options().containsKey("java.naming.factory.initial")) {
            throw Refusal.invalid("options: java.naming.factory.initial must name the provider's JNDI factory");
        }
        if (!target.trust().isEmpty()) {
            throw Refusal.invalid("trust: a JMS provider takes its TLS settings in its own options");
        }
    }

    @Override
    public @Nullable TopicFilter subscription(Target target) {
        return target.remote().startsWith("topic://")
                ? JmsNames.filter(target.remote().substring("topic://".length()), TopicFilter.Level::parse)
                : null;
    }

    @Override
    public Link openOutbound(AdapterHost host, Target target, Events events) {
        return new BridgeProducer(host, target, events).start();
    }

    @Override
    public Link openInbound(AdapterHost host, Target target, InboundEvents events) {
        return new BridgeConsumer(host, target, events).start();
    }
}
