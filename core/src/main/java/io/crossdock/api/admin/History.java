package io.crossdock.api.admin;

import java.util.List;

/**
 * Rates and depths at equal steps of time. Each value is the mean of the step that ends at its time.
 *
 * @param lastAtMillis the time of each series' last value
 * @param completeAtMillis earlier values lack the share of a node that had not begun to record them
 * @param series a figure that was zero throughout is left out
 */
public record History(long stepMillis, long lastAtMillis, long completeAtMillis, List<Series> series) {
    /** The first two are messages a second, and the others are messages in queues. */
    public enum Figure {
        RECEIVED,
        DELIVERED,
        READY,
        IN_FLIGHT,
        DELAYED
    }

    /** The protocol is empty for a depth, and for one queue's rates. */
    public record Series(Figure figure, String protocol, List<Double> values) {}
}
