package io.crossdock.benchmarks;

import java.util.Locale;

/** The ratio of our figure to the reference's that a workload aims for: a floor for rates, a ceiling for costs. */
record Target(Metric metric, double ratio) {
    boolean isMetBy(double measuredRatio) {
        return metric.higherIsBetter() ? measuredRatio >= ratio : measuredRatio <= ratio;
    }

    String describe() {
        return String.format(Locale.ROOT, "%s %.2f", metric.higherIsBetter() ? ">=" : "<=", ratio);
    }
}
