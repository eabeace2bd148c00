package io.crossdock.cluster.standby;

import io.crossdock.cluster.ratis.Folders;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.storage.SiteTerm;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.catalog.ResourceCatalog;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The open copy of a standby: the definitions and each shard, with no leader. One thread uses it, and every method blocks. */
final class Replicas implements Closeable {
    /** A full disk refuses a write for as long as it is full. */
    private static final long PATIENCE_MILLIS = 60_000;

    private final NodeResources resources;
    private final Storage storage;
    private final CatalogReplica definitions;
    private final List<Shard> shards = new ArrayList<>();
    private final List<Replica<?>> recovered = new ArrayList<>();

    /** The folder's format must be the primary's by now. */
    Replicas(NodeResources resources) throws IOException {
        this.resources = resources;
        storage = resources.storage();
        definitions = storage.newCatalog(resources.loops().get(0));
    }

    /** Reads the term of a folder that nothing has open. */
    static SiteTerm storedTerm(NodeResources resources) throws IOException {
        try (CatalogReplica stored =
                resources.storage().newCatalog(resources.loops().get(0))) {
            stored.replica().recover();
            return SiteTerm.of(stored.catalog());
        }
    }

    /** Close it if this fails, too. */
    void recover() throws IOException {
        definitions.replica().recover();
        start(definitions.replica());
        replica(resources.folder().storedShards());
    }

    private void start(Replica<?> replica) {
        replica.loop().execute(replica::start);
        recovered.add(replica);
    }

    /** A shard that the primary has added begins empty. */
    private Replica<?> replica(int journal) throws IOException {
        while (recovered.size() <= journal) {
            Shard shard = new Shard(shards.size(), Node.loopOfShard(resources.loops(), shards.size()), storage);
            shards.add(shard);
            shard.leavePacingToReplication();
            shard.recover();
            start(shard.replica());
        }
        return recovered.get(journal);
    }

    List<Long> positions() {
        return recovered.stream().map(replica -> replica.tail.endPosition()).toList();
    }

    SiteTerm term() {
        return SiteTerm.of(definitions.catalog());
    }

    /** Brings the copy to the spool's cut, if there is one. It can be repeated after a crash. */
    void apply(Spool spool) throws IOException {
        if (!spool.isFull()) {
            return;
        }
        spool.read((journal, shipment) -> {
            Replica<?> replica = replica(journal);
            Threads.await(replica.loop(), PATIENCE_MILLIS, () -> replica.tail.copy(shipment));
            while (journal > 0 && shards.get(journal - 1).isBehind()) {
                Threads.pause(1);
            }
        });
        for (Replica<?> replica : recovered) {
            Threads.await(replica.loop(), PATIENCE_MILLIS, replica.tail::sync);
        }
        spool.clear();
    }

    void store(SiteTerm term) throws IOException {
        Threads.await(definitions.replica().loop(), PATIENCE_MILLIS, () -> {
            BatchAccumulator<DefinitionChange> accumulator =
                    definitions.replica().lead(null, () -> {});
            accumulator.append(ResourceCatalog.defined(SiteTerm.KIND, SiteTerm.NAME, term.stored()));
            return accumulator.synced();
        });
    }

    @Override
    public void close() throws IOException {
        for (Replica<?> replica : recovered) {
            Blocking.upTo(PATIENCE_MILLIS, replica.loop(), replica::close);
        }
        Folders.awaitIdle(storage.workers().apply(CatalogReplica.FOLDER));
        definitions.close();
        for (int index = 0; index < shards.size(); index++) {
            Folders.awaitIdle(storage.workers().apply(Shard.folder(index)));
            shards.get(index).close();
        }
    }
}
