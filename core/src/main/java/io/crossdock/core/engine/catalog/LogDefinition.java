package io.crossdock.core.engine.catalog;

import io.crossdock.api.LogSpec;
import java.util.List;

/**
 * A log as it is defined now. Its id is never reused.
 *
 * @param shards the shard of each partition
 */
public record LogDefinition(long id, List<Integer> shards, Owner owner, LogSpec spec) {
    public String name() {
        return spec.name();
    }

    public boolean isStream() {
        return spec.isStream();
    }

    public int partitions() {
        return shards.size();
    }
}
