package io.crossdock.core.engine.shard;

import io.crossdock.api.StateChange;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.write.Op;
import java.nio.ByteBuffer;
import java.util.Map;

/** How the cursors that follow logs are kept in stored state: as a group, with an offset for each partition. */
public final class ShardCursors {
    /** Followed by a log's id, this names the group that tells retention how far all bridges have read. */
    public static final String HOLD_PREFIX = "core/hold/";

    private ShardCursors() {}

    /** The first offset of a partition that retention must keep. */
    public static long needed(StoredState stored, PartitionId partition) {
        Map<String, byte[]> held = stored.view(HOLD_PREFIX + partition.logId());
        long home = offset(stored.view(homeGroup(partition.logId())), partition.index());
        return held.isEmpty() ? home : Math.min(home, offset(held, partition.index()));
    }

    /** The group of a home topic's cursors. It is on each partition's own shard, whose retention waits for it. */
    public static String homeGroup(long logId) {
        return "core/home/" + logId;
    }

    public static Op put(String group, int partition, long offset) {
        byte[] value = ByteBuffer.allocate(Long.BYTES).putLong(offset).array();
        return new Op.Change(StateChange.put(group, String.valueOf(partition), value));
    }

    /** Zero if there is none. */
    public static long offset(Map<String, byte[]> group, int partition) {
        byte[] stored = group.get(String.valueOf(partition));
        return stored == null ? 0 : ByteBuffer.wrap(stored).getLong();
    }
}
