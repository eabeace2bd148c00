package io.crossdock.core.engine.shard;

import java.util.List;
import java.util.Map;

/**
 * The next part of what moves from one shard to another.
 *
 * @param records encoded, for the new shard's journal
 * @param gone by queue, the messages of earlier parcels that have been removed since
 * @param endsRound whether the copy is now as the old shard was when this round began
 */
public record Parcel(List<byte[]> records, Map<Long, long[]> gone, boolean endsRound) {
    public long sizeBytes() {
        return records.stream().mapToLong(record -> record.length).sum()
                + gone.values().stream()
                        .mapToLong(ids -> (long) Long.BYTES * ids.length)
                        .sum();
    }
}
