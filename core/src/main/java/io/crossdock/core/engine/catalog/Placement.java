package io.crossdock.core.engine.catalog;

/**
 * Picks shards for the names of one namespace. A queue and the state group of the same name share one, so they change
 * atomically. The namespace's id shifts them, so that a name which every namespace uses is spread too.
 */
public record Placement(int shards, long namespace) {
    public int of(String name) {
        return slotOf(name) / (1_024 / shards);
    }

    public int slotOf(String name) {
        int each = 1_024 / shards;
        int slots = each * shards;
        // String.hashCode is specified, so stored placements stay valid. The multiplier spreads similar names.
        return (int) ((((((name.hashCode() * 0x9e3779b9L) & 0xffffffffL) * slots) >>> 32) + namespace * each) % slots);
    }

    int ofPartition(String log, int partition) {
        return (of(log) + partition) % shards;
    }
}
