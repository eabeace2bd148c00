package io.crossdock.api.admin;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who reads a queue, and what holds it up.
 *
 * @param findings sentences for an operator; none if nothing does
 * @param omittedConsumers those beyond the ones that hold most
 */
public record QueueReport(List<String> findings, List<Reader> consumers, int omittedConsumers) {
    /** Whether a consumer can take a message now, or why not. */
    public enum State {
        READY,
        NO_CREDIT,
        SOCKET_FULL,
        STANDBY,
        DETACHED,
        HOLDS_TOO_MANY
    }

    /**
     * A consumer. One that is detached still holds deliveries, as an HTTP client with a lease does.
     *
     * @param client null if its session has ended
     * @param heldKeys some of the keys that are with it, those with most messages behind them first
     */
    public record Reader(
            @Nullable Party client,
            State state,
            long credit,
            @Nullable String selector,
            int priority,
            long unsettled,
            @Nullable Unsettled oldestUnsettled,
            List<HeldKey> heldKeys) {
        public Reader of(@Nullable Party party) {
            return new Reader(party, state, credit, selector, priority, unsettled, oldestUnsettled, heldKeys);
        }
    }

    /** A delivery, with the id by which a browse shows its message. */
    public record Unsettled(String id, long ageMillis, int failures, boolean inTransaction) {}

    /** A key, and roughly how many messages are known to wait behind it. */
    public record HeldKey(String key, int waiting) {}
}
