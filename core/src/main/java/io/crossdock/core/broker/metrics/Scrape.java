package io.crossdock.core.broker.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.LinkedHashMap;
import java.util.Map;

/** The figures of one scrape. They go into a registry of their own, so a queue that is gone leaves no series behind. */
final class Scrape {
    private record Series(String name, String help, boolean counter, Tags labels) {}

    private final Map<Series, Double> values;
    private final Tags labels;

    Scrape() {
        this(new LinkedHashMap<>(), Tags.empty());
    }

    private Scrape(Map<Series, Double> values, Tags labels) {
        this.values = values;
        this.labels = labels;
    }

    /** The same scrape, with one more label on each figure that is added through the result. */
    Scrape with(String label, String value) {
        return new Scrape(values, labels.and(label, value));
    }

    /** Values with the same name and labels add up. */
    void gauge(String name, String help, Number value) {
        values.merge(new Series(name, help, false, labels), value.doubleValue(), Double::sum);
    }

    void greatest(String name, String help, Number value) {
        values.merge(new Series(name, help, false, labels), value.doubleValue(), Math::max);
    }

    void counter(String name, String help, Number value) {
        values.merge(new Series(name, help, true, labels), value.doubleValue(), Double::sum);
    }

    String print() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        values.forEach((series, value) -> {
            String name = "crossdock." + series.name();
            if (series.counter()) {
                FunctionCounter.builder(name, value, Double::doubleValue)
                        .description(series.help())
                        .tags(series.labels())
                        .register(registry);
            } else {
                Gauge.builder(name, value, Double::doubleValue)
                        .description(series.help())
                        .tags(series.labels())
                        .register(registry);
            }
        });
        try {
            return registry.scrape();
        } finally {
            registry.close();
            // The registry holds the values weakly.
            java.lang.ref.Reference.reachabilityFence(values);
        }
    }
}
