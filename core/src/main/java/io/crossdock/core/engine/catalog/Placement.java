package io.crossdock.core.engine.catalog;

/**
 * Picks shards for the names of one namespace. A queue and the state group of the same name share one, so they change
 * atomically. The namespace's id shifts them, so that a name which every namespace uses is spread too.
 */
public record Placement(int shards, long namespace) {
    public int of(String name) {
        // String.hashCode is specified, so stored placements stay valid. The multiplier spreads similar names.
        return (int) ((((((name.hashCode() * 0x9e3779b9L) & 0xffffffffL) * shards) >>> 32) + namespace) % shards);
    }

    int ofPartition(String log, int partition) {
        return (of(log) + partition) % shards;
    }
}
