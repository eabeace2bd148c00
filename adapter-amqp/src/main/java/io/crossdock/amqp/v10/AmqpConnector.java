package io.crossdock.amqp.v10;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import java.util.List;

/** Bridges to other AMQP 1.0 brokers. */
record AmqpConnector(AmqpFormat format) implements Connector {
    /** What the remote address is, for brokers that tell queues from topics by a capability. */
    static final String CAPABILITY = "capability";

    static final String VIRTUAL_HOST = "virtualHost";

    @Override
    public List<String> schemes() {
        return List.of("amqp", "amqps");
    }

    @Override
    public void check(Target target) {
        target.allowOptions(CAPABILITY, VIRTUAL_HOST);
        if (target.url().getHost() == null) {
            throw Refusal.invalid("url: it must look like amqp://HOST:PORT");
        }
    }

    @Override
    public Link open(AdapterHost host, Target target, Events events) {
        return AmqpBridgeLink.open(host, format, target, events);
    }
}
