package io.crossdock.core.engine.catalog;

/** Picks shards for names. A queue and the state group of the same name share one, so they change atomically. */
public record Placement(int shards) {
    public int of(String name) {
        // String.hashCode is specified, so stored placements stay valid. The multiplier spreads similar names.
        return (int) ((((name.hashCode() * 0x9e3779b9L) & 0xffffffffL) * shards) >>> 32);
    }

    int ofPartition(String log, int partition) {
        return (of(log) + partition) % shards;
    }
}
