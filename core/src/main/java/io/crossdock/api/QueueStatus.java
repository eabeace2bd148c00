package io.crossdock.api;

/**
 * A queue and what it holds. The last three figures count from the broker's start.
 *
 * @param effective its settings over the defaults that apply to it
 */
public record QueueStatus(
        QueueSpec spec,
        Settings effective,
        long ready,
        long inFlight,
        long delayed,
        long sizeBytes,
        int consumers,
        long expired,
        long dropped,
        long deadLettered) {

    public long messages() {
        return ready + inFlight + delayed;
    }
}
