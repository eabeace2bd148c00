package io.crossdock.api.admin;

import java.util.Comparator;
import java.util.List;

/**
 * An open connection, or an HTTP request that is under way.
 *
 * @param memoryBytes its input and output, with the whole of each message that it shares with other clients
 */
public record ConnectionStatus(
        Party client,
        long connectedAtMillis,
        boolean tls,
        int subscriptions,
        long unsentBytes,
        boolean blocked,
        long memoryBytes,
        boolean waitsForMemory) {
    /** Some connections, how many matched in all, and the memory budget of each node. */
    public record Page(List<ConnectionStatus> connections, long total, List<MemoryUse> memory) {}

    /** Which come first: the oldest, or those that hold most. */
    public enum Order {
        AGE,
        MEMORY;

        public Comparator<ConnectionStatus> comparator() {
            return Comparator.<ConnectionStatus>comparingLong(each -> this == MEMORY ? -each.memoryBytes() : 0)
                    .thenComparingLong(ConnectionStatus::connectedAtMillis)
                    .thenComparing(each -> each.client().connection());
        }
    }
}
