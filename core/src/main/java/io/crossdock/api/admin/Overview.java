package io.crossdock.api.admin;

import java.util.Comparator;
import java.util.List;

/** The cluster's totals. Counts of messages begin when a node starts, so they fall when one leaves. */
public record Overview(
        long atMillis, int nodes, List<Protocol> protocols, Depth queued, int queues, int logs, List<Depth> deepest) {
    /** What the clients of one protocol do. */
    public record Protocol(String name, long connections, long received, long delivered, long unmatched) {
        public Protocol plus(Protocol other) {
            return new Protocol(
                    name,
                    connections + other.connections,
                    received + other.received,
                    delivered + other.delivered,
                    unmatched + other.unmatched);
        }
    }

    /** What one queue holds, or with an empty name what several do. */
    public record Depth(String name, long ready, long inFlight, long delayed, int consumers) {
        public static final Depth NONE = new Depth("", 0, 0, 0, 0);
        public static final Comparator<Depth> DEEPEST_FIRST =
                Comparator.comparingLong(Depth::messages).reversed().thenComparing(Depth::name);

        public Depth plus(Depth other) {
            return new Depth(
                    "",
                    ready + other.ready,
                    inFlight + other.inFlight,
                    delayed + other.delayed,
                    consumers + other.consumers);
        }

        public long messages() {
            return ready + inFlight + delayed;
        }
    }
}
