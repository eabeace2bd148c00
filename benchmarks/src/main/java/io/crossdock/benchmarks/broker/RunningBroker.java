package io.crossdock.benchmarks.broker;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A broker that someone else started. */
public record RunningBroker(
        InetSocketAddress listener, @Nullable BrokerProcess process) implements Broker {
    @Override
    public InetSocketAddress address(Protocol protocol) {
        return listener;
    }
}
