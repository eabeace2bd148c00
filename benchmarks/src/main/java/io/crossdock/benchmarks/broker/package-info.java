/** Starts, stops and observes the broker under test. */
@NullMarked
package io.crossdock.benchmarks.broker;

import org.jspecify.annotations.NullMarked;
