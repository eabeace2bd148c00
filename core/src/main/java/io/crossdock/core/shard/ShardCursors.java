package io.crossdock.core.shard;

import io.crossdock.api.StateChange;
import java.nio.ByteBuffer;
import java.util.Map;

/** How the cursors that follow logs are kept in stored state: a group with an offset for each partition. */
public final class ShardCursors {
    private ShardCursors() {}

    /** Kept on each partition's own shard, where retention waits for it. */
    public static String homeGroup(long logId) {
        return "core/home/" + logId;
    }

    public static Op put(String group, int partition, long offset) {
        return new Op.Change(StateChange.put(
                group,
                String.valueOf(partition),
                ByteBuffer.allocate(Long.BYTES).putLong(offset).array()));
    }

    /** Zero if there is none. */
    public static long offset(Map<String, byte[]> group, int partition) {
        byte[] stored = group.get(String.valueOf(partition));
        return stored == null ? 0 : ByteBuffer.wrap(stored).getLong();
    }
}
