package io.crossdock.benchmarks;

import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.BrokerProcess;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.load.Load;
import java.net.InetSocketAddress;
import org.HdrHistogram.Histogram;

/** Warms a broker up under constant traffic, samples it in windows, then checks that nothing is missing. */
record SteadyLoad(Protocol protocol, Traffic traffic) implements Scenario {
    interface Traffic {
        void start(InetSocketAddress address, Load load) throws Exception;
    }

    @Override
    public Figures run(Broker.Starter starter, Settings settings) throws Exception {
        try (Broker broker = starter.start("")) {
            return measure(broker, settings);
        }
    }

    Figures measure(Broker broker, Settings settings) throws Exception {
        Figures figures = new Figures();
        BrokerProcess process = broker.process();
        try (Load load = new Load()) {
            if (settings.rate() > 0) {
                load.pace(settings.rate());
            }
            traffic.start(broker.address(protocol), load);
            load.runFor(settings.warmUp());
            double warmMib = process == null ? 0 : process.residentMib();
            for (int number = 1; number <= settings.windows(); number++) {
                load.latencyNanos().reset();
                long deliveredBefore = load.delivered();
                Window window = new Window(process);
                load.runFor(settings.window());
                double rate = window.end(load.delivered() - deliveredBefore, figures);
                addLatency(load.latencyNanos().getIntervalHistogram(), figures);
                System.err.println("  window " + number + ": " + Metric.RATE.format(rate) + " messages/s");
            }
            if (process != null) {
                figures.add(Metric.MEMORY_GROWTH, process.residentMib() - warmMib);
            }
            load.finish();
        }
        return figures;
    }

    private static void addLatency(Histogram nanos, Figures figures) {
        if (nanos.getTotalCount() > 0) {
            figures.add(Metric.LATENCY_MEDIAN, nanos.getValueAtPercentile(50) / 1e3);
            figures.add(Metric.LATENCY_P99, nanos.getValueAtPercentile(99) / 1e3);
            figures.add(Metric.LATENCY_P999, nanos.getValueAtPercentile(99.9) / 1e3);
        }
    }
}
