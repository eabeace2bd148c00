package io.crossdock.core.engine.catalog;

import io.crossdock.api.QueueSpec;
import java.util.function.Supplier;

/**
 * Picks shards for the names of one namespace. What clients store follows its name's slot, and so spreads over shards that are
 * added. Locks, services and the state of those services stay on the name's home shard, so no move interrupts them.
 */
public record Placement(Supplier<Layout> layouts, long namespace) {
    /** As it is in a new data folder. */
    public Placement(int shards, long namespace) {
        this(() -> Layout.founding(shards), namespace);
    }

    public Layout layout() {
        return layouts.get();
    }

    public int shards() {
        return layout().shards();
    }

    /** For a resident queue, a retained topic, or a new queue or log. */
    public int of(String name) {
        return layout().shardOf(namespace, name);
    }

    public int homeOf(String name) {
        return layout().homeOf(namespace, name);
    }

    /** For stored state. A group with a reserved name belongs to the queue of that name, and shares its slot. */
    public int ofGroup(String name) {
        return name.startsWith(QueueSpec.RESERVED_PREFIX) ? of(name) : homeOf(name);
    }

    public int slotOf(String name) {
        return layout().slotOf(namespace, name);
    }

    /** The group of a log has its cursors beside its queue, and both stay at home. */
    int ofQueue(QueueSpec queue) {
        return queue.scope() == QueueSpec.Scope.LOG_GROUP ? homeOf(queue.name()) : of(queue.name());
    }

    int ofPartition(String log, int partition) {
        return (of(log) + partition) % shards();
    }
}
