package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Durable state that belongs to the session's protocol. It is held in memory too, so keep values small. */
public interface StateStore {
    /** Sees every write to the group that began earlier. It is empty for an unknown group. */
    Future<Map<String, byte[]>> read(String group);

    /** Every group. It fails if any shard is away, so prefer {@link #readShard}. */
    Future<Map<String, Map<String, byte[]>>> readAll();

    /** The groups of one shard. */
    Future<Map<String, Map<String, byte[]>>> readShard(int shard);

    /** At most so many groups of one shard: the first whose names follow {@code after}, or with null the very first. */
    Future<Map<String, Map<String, byte[]>>> readShard(int shard, @Nullable String after, int limit);

    /** Atomic and synced. It is not held back by a full disk, and does not wait behind the session's publishes. */
    Future<Void> write(List<StateChange> changes);
}
