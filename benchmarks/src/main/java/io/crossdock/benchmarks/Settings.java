package io.crossdock.benchmarks;

import java.time.Duration;

/** How long to measure, and how many messages the backlog workload stores. */
record Settings(Duration warmUp, Duration window, int windows, long backlog) {}
