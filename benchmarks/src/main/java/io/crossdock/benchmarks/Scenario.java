package io.crossdock.benchmarks;

import io.crossdock.benchmarks.broker.Broker;

/** Starts a broker, works it and measures it. */
interface Scenario {
    Figures run(Broker.Starter starter, Settings settings) throws Exception;
}
