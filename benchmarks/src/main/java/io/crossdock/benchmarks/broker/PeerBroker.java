package io.crossdock.benchmarks.broker;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;

/** Another broker, installed, started and stopped by the {@code peer} script. */
public final class PeerBroker implements Broker {
    private final String script;
    private final String name;
    private final String startOutput;
    private final BrokerProcess process;
    private final Thread stopOnExit = new Thread(this::stop);

    public PeerBroker(Path checkout, String name) throws IOException {
        this.script = checkout.resolve("benchmarks/peer").toString();
        this.name = name;
        startOutput = Commands.run(script, "start", name);
        Runtime.getRuntime().addShutdownHook(stopOnExit);
        process = new BrokerProcess(Commands.number("(?m)^(\\d+)$", Commands.run(script, "pid", name)));
    }

    @Override
    public InetSocketAddress address(Protocol protocol) {
        String line = protocol.name().toLowerCase(Locale.ROOT) + " 127.0.0.1:";
        if (!startOutput.contains(line)) {
            throw new BenchmarkFailure(name + " does not serve " + protocol);
        }
        return new InetSocketAddress(
                InetAddress.getLoopbackAddress(), (int) Commands.number(line + "(\\d+)", startOutput));
    }

    @Override
    public BrokerProcess process() {
        return process;
    }

    @Override
    public Duration timeToReady() {
        return Duration.ofMillis(Commands.number("ready in (\\d+) ms", startOutput));
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(stopOnExit);
        stop();
    }

    private void stop() {
        try {
            Commands.run(script, "stop", name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
