package io.crossdock.api;

/** How a publish ended. */
public sealed interface Outcome permits Outcome.Accepted, Refusal {
    /**
     * The message is stored wherever it must be.
     *
     * @param routed whether any subscriber, queue or log matched
     * @param duplicate whether a queue had seen its id, and so did not take it again
     * @param partition where it went, if it was sent to a log by name; otherwise -1
     * @param offset its offset in that partition; otherwise -1
     */
    record Accepted(boolean routed, boolean duplicate, int partition, long offset) implements Outcome {
        public static final Accepted ROUTED = new Accepted(true, false, -1, -1);
        public static final Accepted UNROUTED = new Accepted(false, false, -1, -1);
    }
}
