package io.crossdock.core.engine.catalog;

import io.crossdock.api.LogSpec;
import java.util.List;

/**
 * A log as it is defined now. Its id is never reused.
 *
 * @param shards the shard of each partition
 * @param spec what is in effect, with the defaults by pattern
 * @param stated what it was defined with, which is what is stored
 */
public record LogDefinition(long id, List<Integer> shards, Owner owner, LogSpec spec, LogSpec stated) {
    public LogDefinition(long id, List<Integer> shards, Owner owner, LogSpec stated) {
        this(id, shards, owner, stated, stated);
    }

    LogDefinition withSpec(LogSpec effective) {
        return new LogDefinition(id, shards, owner, effective, stated);
    }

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
