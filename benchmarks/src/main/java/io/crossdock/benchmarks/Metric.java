package io.crossdock.benchmarks;

import java.util.Locale;

/** A row of the report. */
enum Metric {
    RATE("Delivered, messages/s", "%,.0f"),
    FILL_RATE("Accepted, messages/s", "%,.0f"),
    LATENCY_MEDIAN("Latency, median, us", "%,.1f"),
    LATENCY_P99("Latency, p99, us", "%,.1f"),
    LATENCY_P999("Latency, p99.9, us", "%,.1f"),
    CPU("Broker CPU per message, us", "%,.3f"),
    GENERATOR_CPU("Generator CPU per message, us", "%,.3f"),
    READY("Start until ready, ms", "%,.0f"),
    PAUSE("Longest pause in confirms, ms", "%,.0f"),
    LOGIN_PAUSE("In logins, ms", "%,.0f"),
    SUBSCRIBE_PAUSE("In subscribing, ms", "%,.0f"),
    NEW_QUEUE_PAUSE("In making queues, ms", "%,.0f"),
    GROUP_PAUSE("In Kafka groups' commits, ms", "%,.0f"),
    HOME_TOPIC_PAUSE("In home topics, ms", "%,.0f"),
    BYSTANDER_PAUSE("A bystander's longest pause, ms", "%,.1f"),
    SESSION_RATE("Sessions made a second", "%,.0f"),
    SESSION_HEAP("Live heap for each session, B", "%,.0f"),
    MEMORY("Resident memory, MiB", "%,.0f"),
    MEMORY_GROWTH("Its growth over the windows, MiB", "%,.0f"),
    LIVE_HEAP("Live heap, MiB", "%,.1f"),
    LIVE_HEAP_ADDED("Of that, for the clients, MiB", "%,.1f");

    final String label;
    private final String pattern;

    Metric(String label, String pattern) {
        this.label = label;
        this.pattern = pattern;
    }

    boolean higherIsBetter() {
        return this == RATE || this == FILL_RATE || this == SESSION_RATE;
    }

    String format(double value) {
        return String.format(Locale.ROOT, pattern, value);
    }
}
