package io.crossdock.api;

/**
 * A queue and what it holds. {@code expired}, {@code dropped} and {@code deadLettered} count from when it was made, and the
 * figures after them from when its leader began.
 *
 * @param effective its settings over the defaults that apply to it
 * @param oldestAgeMillis roughly how long its oldest message has been in it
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
