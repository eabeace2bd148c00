package io.crossdock.api;

/**
 * A queue and what it holds. The last three figures count from the broker's start.
 *
 * @param effective its settings over the defaults that apply to it
 * @param oldestAgeMillis roughly how long its oldest message has been in it; a restart may set that back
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
        long deadLettered) {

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
                deadLettered);
    }

    public long messages() {
        return ready + inFlight + delayed;
    }
}
