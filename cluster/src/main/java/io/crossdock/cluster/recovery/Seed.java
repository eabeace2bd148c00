package io.crossdock.cluster.recovery;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.ratis.StoppedReplica;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.shard.Shard;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A single node's data folder, from which a cluster can begin. If it came from another cluster, through a backup or a
 * recovery, it still holds that cluster's members and its places in that cluster's Raft logs.
 */
public final class Seed {
    private static final String CLUSTER_ID_FILE = "recovered";

    private Seed() {}

    /** Drops what an earlier cluster left. It blocks, and can be repeated after a crash. */
    public static void detach(NodeResources resources) throws IOException {
        for (int index = 0; index < resources.folder().storedShards(); index++) {
            try (StoppedReplica<Shard> shard = StoppedReplica.shard(resources, index, true)) {
                shard.unstamp();
            }
        }
        try (StoppedReplica<CatalogReplica> definitions = StoppedReplica.definitions(resources, true)) {
            definitions.call(
                    copy -> ClusterMetadata.of(copy.catalog()).members().isEmpty()
                            ? Future.succeededFuture()
                            : dropMembers(copy, 0));
            definitions.unstamp();
        }
    }

    /** Call it on the definitions' loop. The next cluster's incarnations come after the given one, and after any stored. */
    static Future<Void> dropMembers(CatalogReplica definitions, long incarnation) {
        long last =
                Math.max(incarnation, ClusterMetadata.of(definitions.catalog()).lastIncarnation());
        return store(
                definitions,
                new DefinitionChange.ClusterMetadataChanged(
                        ClusterMetadata.detached(last).encode()));
    }

    static Future<Void> store(CatalogReplica definitions, DefinitionChange change) {
        BatchAccumulator<DefinitionChange> accumulator = definitions.replica().lead(null, () -> {});
        accumulator.append(change);
        return accumulator.synced();
    }

    /** The id that a recovery has chosen for the cluster that this folder founds, or else an empty text. */
    public static String clusterId(DataFolder folder) throws IOException {
        Path file = folder.root().resolve(CLUSTER_ID_FILE);
        return Files.exists(file) ? Files.readString(file) : "";
    }

    static void setClusterId(DataFolder folder, String id) throws IOException {
        folder.disk().replace(".", CLUSTER_ID_FILE, Unpooled.copiedBuffer(id, UTF_8));
    }
}
