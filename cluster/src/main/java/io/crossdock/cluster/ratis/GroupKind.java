package io.crossdock.cluster.ratis;

import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.ShardInspection;
import io.crossdock.core.engine.shard.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What a group replicates.
 *
 * @param number zero for the definitions, and one more than its index for a shard
 */
record GroupKind<C extends Closeable>(
        int number,
        String folder,
        TurnLoop loop,
        Opener<C> opener,
        Function<C, Replica<?>> replica,
        Predicate<C> behind) {
    /** Recovers a replica from its files, and blocks. Without {@code thorough}, damage may be reported only later. */
    @FunctionalInterface
    interface Opener<C> {
        C open(boolean thorough, Runnable onDamage) throws IOException;
    }

    static GroupKind<CatalogReplica> definitions(Storage storage, TurnLoop loop) {
        return new GroupKind<>(
                0,
                CatalogReplica.FOLDER,
                loop,
                (thorough, onDamage) -> {
                    CatalogReplica definitions = storage.newCatalog(loop);
                    definitions.replica().recover();
                    return definitions;
                },
                CatalogReplica::replica,
                definitions -> false);
    }

    static GroupKind<Shard> shard(Storage storage, TurnLoop loop, int index) {
        return new GroupKind<>(
                index + 1,
                Shard.folder(index),
                loop,
                (thorough, onDamage) -> {
                    if (thorough) {
                        inspect(storage, loop, index);
                    }
                    Shard shard = new Shard(index, loop, storage);
                    shard.leavePacingToReplication();
                    shard.recover();
                    shard.onDamage(onDamage);
                    return shard;
                },
                Shard::replica,
                Shard::isBehind);
    }

    static void inspect(Storage storage, TurnLoop loop, int index) throws IOException {
        try (ShardInspection shard = new ShardInspection(index, loop, storage)) {
            Corruption damage = shard.recover();
            if (damage != null) {
                throw damage;
            }
            Optional<String> problem = Stream.concat(
                            shard.damagedMessages().stream(),
                            shard.damagedLogs().stream()
                                    .map(log -> log.path() + " is damaged at offset " + log.position()))
                    .findFirst();
            Folders.awaitIdle(storage.workers().apply(Shard.folder(index)));
            if (problem.isPresent()) {
                throw new IOException(problem.get());
            }
        }
    }

    Replica<?> replicaOf(C copy) {
        return replica.apply(copy);
    }
}
