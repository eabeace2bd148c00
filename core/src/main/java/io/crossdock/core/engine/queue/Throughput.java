package io.crossdock.core.engine.queue;

import io.crossdock.api.admin.Overview;

/** Counts a queue's messages in and out, with their rates over the last whole period of at least five seconds. */
final class Throughput {
    private static final long PERIOD_MILLIS = 5_000;

    long arrived;
    long delivered;
    float arrivalRate;
    float deliveryRate;
    private long periodStartMillis;
    private long arrivedBefore;
    private long deliveredBefore;
    private long arrivedSampled;
    private long deliveredSampled;

    /** Call it in each turn in which the counts change, and before the rates are read. */
    void advance(long steadyMillis) {
        long millis = steadyMillis - periodStartMillis;
        if (millis >= PERIOD_MILLIS) {
            arrivalRate = (arrived - arrivedBefore) * 1e3f / (float) millis;
            deliveryRate = (delivered - deliveredBefore) * 1e3f / (float) millis;
            arrivedBefore = arrived;
            deliveredBefore = delivered;
            periodStartMillis = steadyMillis;
        }
    }

    Activity sample(Overview.Depth depth) {
        Activity activity = new Activity(depth, arrived - arrivedSampled, delivered - deliveredSampled);
        arrivedSampled = arrived;
        deliveredSampled = delivered;
        return activity;
    }
}
