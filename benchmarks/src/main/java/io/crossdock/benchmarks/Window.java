package io.crossdock.benchmarks;

import io.crossdock.benchmarks.broker.BrokerProcess;
import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One measured stretch of time, which starts when it is constructed. */
final class Window {
    private final BrokerProcess generator =
            new BrokerProcess(ProcessHandle.current().pid());
    private final @Nullable BrokerProcess broker;
    private final long startNanos = System.nanoTime();
    private final long generatorCpuMicros;
    private final long brokerCpuMicros;

    Window(@Nullable BrokerProcess broker) throws IOException {
        this.broker = broker;
        generatorCpuMicros = generator.cpuMicros();
        brokerCpuMicros = broker == null ? 0 : broker.cpuMicros();
    }

    double perSecond(long messages) {
        return messages * 1e9 / (System.nanoTime() - startNanos);
    }

    /** Adds this window's samples, and returns its rate. */
    double end(long delivered, Figures figures) throws IOException {
        if (delivered == 0) {
            throw new BenchmarkFailure("no message arrived in a whole window");
        }
        double rate = perSecond(delivered);
        figures.add(Metric.RATE, rate);
        figures.add(Metric.GENERATOR_CPU, (double) (generator.cpuMicros() - generatorCpuMicros) / delivered);
        if (broker != null) {
            figures.add(Metric.CPU, (double) (broker.cpuMicros() - brokerCpuMicros) / delivered);
            figures.add(Metric.MEMORY, broker.residentMib());
        }
        return rate;
    }
}
