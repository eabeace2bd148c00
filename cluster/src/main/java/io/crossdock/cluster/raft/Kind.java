package io.crossdock.cluster.raft;

import io.crossdock.core.definitions.CatalogReplica;
import io.crossdock.core.journal.Replica;
import io.crossdock.core.loop.TurnLoop;
import io.crossdock.core.shard.Shard;
import io.crossdock.core.shard.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Function;

/**
 * What a group replicates.
 *
 * @param number zero for the definitions, and one more than its index for a shard
 */
record Kind<C extends Closeable>(
        int number, String folder, TurnLoop loop, Opener<C> opener, Function<C, Replica<?>> replica) {
    /** Recovers it from its files, blocking. Damage that shows only later is to be reported. */
    @FunctionalInterface
    interface Opener<C> {
        C open(Runnable onDamage) throws IOException;
    }

    static Kind<CatalogReplica> definitions(Storage storage, TurnLoop loop) {
        return new Kind<>(
                0,
                CatalogReplica.FOLDER,
                loop,
                onDamage -> {
                    CatalogReplica definitions = storage.newCatalog(loop);
                    definitions.replica().recover();
                    return definitions;
                },
                CatalogReplica::replica);
    }

    static Kind<Shard> shard(Storage storage, TurnLoop loop, int index) {
        return new Kind<>(
                index + 1,
                Shard.folder(index),
                loop,
                onDamage -> {
                    Shard shard = new Shard(index, loop, storage);
                    shard.recover();
                    shard.onDamage(onDamage);
                    return shard;
                },
                Shard::replica);
    }

    Replica<?> replicaOf(C copy) {
        return replica.apply(copy);
    }
}
