package io.crossdock.benchmarks;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The samples of one run. A metric's figure is the median of its samples. */
final class Figures {
    private final Map<Metric, List<Double>> samples = new EnumMap<>(Metric.class);

    void add(Metric metric, double sample) {
        samples.computeIfAbsent(metric, unused -> new ArrayList<>()).add(sample);
    }

    boolean has(Metric metric) {
        return samples.containsKey(metric);
    }

    double median(Metric metric) {
        List<Double> sorted =
                Objects.requireNonNull(samples.get(metric)).stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
