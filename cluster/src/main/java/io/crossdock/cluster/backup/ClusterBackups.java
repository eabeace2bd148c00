package io.crossdock.cluster.backup;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.LocalMember;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.Journals;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.journal.FrozenFiles;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Takes snapshots of the cluster for this node's backups, and gives its shards to those of other nodes. */
public final class ClusterBackups {
    /** Long enough for an election. */
    private static final long PATIENCE_MILLIS = 15_000;

    private static final long RETRY_MILLIS = 500;
    private static final long CATCH_UP_MILLIS = 1_000;

    private final LocalMember member;
    private final Supplier<Nodes.Status> survey;
    private final BackupService service;

    /** The survey may block. */
    public ClusterBackups(
            Transport transport, LocalMember member, Supplier<Nodes.Status> survey, BooleanSupplier stoodDown) {
        this.member = member;
        this.survey = survey;
        service = new BackupService(transport, member.replication.shards, stoodDown);
    }

    /** What a standby follows. */
    public Journals journals(String clusterId) {
        return new ClusterJournals(clusterId, member, service, this::shardsByLeader);
    }

    public Future<Backup.Snapshot> snapshot(Loop from) {
        return Calls.offLoop(from, task -> Threads.start("cluster-backup", task), this::take);
    }

    private Backup.Snapshot take() throws IOException {
        for (long deadlineMillis = Threads.nowMillis() + PATIENCE_MILLIS; ; Threads.pause(RETRY_MILLIS)) {
            try {
                return attempt();
            } catch (IOException | Refusal e) {
                if (Threads.nowMillis() > deadlineMillis) {
                    throw Refusal.unavailable("a backup needs every shard, but " + e.getMessage());
                }
            }
        }
    }

    private Backup.Snapshot attempt() throws IOException {
        ClusterSnapshot snapshot = new ClusterSnapshot(service, shardsByLeader());
        try {
            snapshot.take(this::freezeDefinitions);
            return snapshot;
        } catch (IOException | RuntimeException e) {
            snapshot.close();
            throw e;
        }
    }

    private Map<Integer, Set<Integer>> shardsByLeader() throws IOException {
        List<Nodes.Shard> groups = survey.get().shards();
        Map<Integer, Set<Integer>> byLeader = new TreeMap<>();
        for (int index = 0; index < groups.size() - 1; index++) {
            Nodes.Shard shard = groups.get(index + 1);
            if (shard.leader() == 0) {
                throw new IOException(shard.name() + " has no leader");
            }
            byLeader.computeIfAbsent(shard.leader(), node -> new TreeSet<>()).add(index);
        }
        return byLeader;
    }

    /** The controller's version covers every definition that the held shards rely on. Every node has the definitions. */
    private FrozenFiles freezeDefinitions() throws IOException {
        long version = member.control.askController(new Request.Read()).version();
        CatalogReplica definitions = member.replication.definitions.copy();
        long deadlineMillis = Threads.nowMillis() + CATCH_UP_MILLIS;
        while (definitions == null || definitions.catalog().version() < version) {
            if (Threads.nowMillis() > deadlineMillis) {
                throw new IOException("this node is behind with the definitions");
            }
            Threads.pause(1);
        }
        Replica<?> replica = definitions.replica();
        return Blocking.on(replica.loop(), replica::freezeAlone);
    }
}
