package io.crossdock.core.engine.shard;

import io.crossdock.api.log.Codecs;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.Journal;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.log.remote.RemoteStorage;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.MemoryBudget;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * How a node stores things.
 *
 * @param journals opens the journal in a folder
 * @param workers gives the threads of a folder
 * @param cacheBytes for each of the shards that the folder was made with. Those that are added share the same total.
 * @param namespaceShareBytes the disk quota of a namespace that sets none
 */
public record Storage(
        Disk disk,
        BiFunction<String, Workers, Journal> journals,
        Function<String, Workers> workers,
        FreeSpace space,
        Pressure pressure,
        MemoryBudget memory,
        MessageCodec messages,
        Codecs codecs,
        long cacheBytes,
        long queueShareBytes,
        long namespaceShareBytes,
        long checkpointMillis,
        RemoteStorage remote) {
    public CatalogReplica newCatalog(TurnLoop loop) {
        Workers threads = workers.apply(CatalogReplica.FOLDER);
        return new CatalogReplica(
                loop, journals.apply(CatalogReplica.FOLDER, threads), threads, space, checkpointMillis);
    }
}
