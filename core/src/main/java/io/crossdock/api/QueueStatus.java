package io.crossdock.api;

/**
 * A queue and what it holds. The figures from {@code expired} on count from when its leader began.
 *
 * @param effective its settings over the defaults that apply to it
 * @param oldestAgeMillis roughly how long its oldest message has been in it; a restart may set that back
 * @param arrivalRate messages each second, over the last five seconds or so, as is {@code deliveryRate}
 */
public record QueueStatus(
        QueueSpec spec,
        Settings effective,
        long ready,
        long inFlight,
        long delayed,
        long sizeBytes,
        long oldestAgeMillis,
        int consumers,
        long expired,
        long dropped,
        long deadLettered,
        long arrived,
        long delivered,
        double arrivalRate,
        double deliveryRate) {
    /** A status without throughput. */
    public QueueStatus(
            QueueSpec spec,
            Settings effective,
            long ready,
            long inFlight,
            long delayed,
            long sizeBytes,
            long oldestAgeMillis,
            int consumers,
            long expired,
            long dropped,
            long deadLettered) {
        this(
                spec,
                effective,
                ready,
                inFlight,
                delayed,
                sizeBytes,
                oldestAgeMillis,
                consumers,
                expired,
                dropped,
                deadLettered,
                0,
                0,
                0,
                0);
    }

    public QueueStatus withSpec(QueueSpec other) {
        return new QueueStatus(
                other,
                effective,
                ready,
                inFlight,
                delayed,
                sizeBytes,
                oldestAgeMillis,
                consumers,
                expired,
                dropped,
                deadLettered,
                arrived,
                delivered,
                arrivalRate,
                deliveryRate);
    }

    public long messages() {
        return ready + inFlight + delayed;
    }
}
