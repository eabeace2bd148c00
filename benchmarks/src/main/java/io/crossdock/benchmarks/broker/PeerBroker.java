package io.crossdock.benchmarks.broker;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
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
        try {
            startOutput = Commands.run(script, "start", name);
        } catch (BenchmarkFailure failed) {
            // Some of a cluster's nodes may run. One that was running before is not ours to stop.
            if (!String.valueOf(failed.getMessage()).contains("already running")) {
                stop();
            }
            throw failed;
        }
        Runtime.getRuntime().addShutdownHook(stopOnExit);
        List<BrokerProcess> nodes = Commands.run(script, "pid", name)
                .lines()
                .map(pid -> new BrokerProcess(Long.parseLong(pid)))
                .toList();
        process = new BrokerProcess(nodes.get(0).pid(), nodes.subList(1, nodes.size()));
    }

    @Override
    public InetSocketAddress address(Protocol protocol) {
        return addresses(protocol).get(0);
    }

    @Override
    public List<InetSocketAddress> addresses(Protocol protocol) {
        String start = protocol.name().toLowerCase(Locale.ROOT) + " 127.0.0.1:";
        if (!startOutput.contains(start)) {
            throw new BenchmarkFailure(name + " does not serve " + protocol);
        }
        return startOutput
                .lines()
                .filter(line -> line.startsWith(start))
                .map(line -> new InetSocketAddress(
                        InetAddress.getLoopbackAddress(), Integer.parseInt(line.substring(start.length()))))
                .toList();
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
