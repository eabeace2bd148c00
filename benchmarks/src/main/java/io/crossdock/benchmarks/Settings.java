package io.crossdock.benchmarks;

import java.time.Duration;

/**
 * How long to measure, and how many messages the backlog workload stores.
 *
 * @param rate the messages a second of a paced workload, or 0
 */
record Settings(Duration warmUp, Duration window, int windows, long backlog, double rate) {}
