package io.crossdock.cluster.ratis;

import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.storage.OwnerOnly;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's Ratis server and its groups. The Raft log makes a batch durable, so a replica's own journal is synced
 * only for checkpoints.
 */
public final class Replication implements Closeable {
    public static final String FOLDER = "raft";

    private static final Logger LOG = LoggerFactory.getLogger(Replication.class);
    private static final long MIN_SEGMENT_BYTES = 1 << 20;
    private static final long PREALLOCATED_BYTES = 64 << 10;
    private static final long MAX_SEGMENT_BYTES = 8 << 20;

    public final Group<CatalogReplica> definitions;

    /** It grows by {@link #shard}, as does the next. */
    public final List<Group<Shard>> shards = new CopyOnWriteArrayList<>();

    /** Indexed by the group's number. */
    public final List<Group<?>> groups = new CopyOnWriteArrayList<>();

    private final List<? extends TurnLoop> loops;

    final int self;
    final Path root;
    final Storage storage;
    final Network network;
    final RaftTransport transport;
    final RaftServer server;

    /** No group is open at first. */
    public Replication(NodeResources resources, Network network) throws IOException {
        this.network = network;
        self = network.self().node();
        root = resources.folder().root();
        storage = resources.storage();
        long electionMillis =
                resources.settings().get(ClusterSettings.ELECTION_TIMEOUT).toMillis();
        long keepLogBytes = resources.settings().get(ClusterSettings.CATCH_UP_LOG);
        transport = new RaftTransport(network, (int) (3 * electionMillis));
        Files.createDirectories(root.resolve(FOLDER), OwnerOnly.folder(root));
        RaftProperties properties =
                properties(electionMillis, keepLogBytes, resources.folder().storedShards() + 1);
        // Ratis would open every group that it finds and hide the failures, so it starts on an empty folder.
        RaftServerConfigKeys.setStorageDir(
                properties, List.of(root.resolve(FOLDER).resolve("none").toFile()));
        server = RaftServer.newBuilder()
                .setServerId(Division.peer(self))
                .setProperties(properties)
                .setParameters(transport.asParameters())
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setStateMachineRegistry(id -> groups.stream()
                        .filter(group -> group.division.id.equals(id))
                        .findFirst()
                        .orElseThrow()
                        .newStateMachine(keepLogBytes))
                .build();
        RaftServerConfigKeys.setStorageDir(
                server.getProperties(), List.of(root.resolve(FOLDER).toFile()));
        definitions =
                new Group<>(GroupKind.definitions(storage, resources.loops().get(0)), this);
        loops = resources.loops();
        groups.add(definitions);
        transport.add(definitions);
        shard(resources.folder().storedShards() - 1);
        server.start();
        network.serve(Network.Purpose.COPY, connection -> Copying.serve(network, connection, groups));
    }

    /** The group of a shard, which is closed if this is the first mention of it. It does not block. */
    public synchronized Group<Shard> shard(int index) {
        while (shards.size() <= index) {
            Group<Shard> group =
                    new Group<>(GroupKind.shard(storage, Node.loopOfShard(loops, shards.size()), shards.size()), this);
            transport.add(group);
            shards.add(group);
            groups.add(group);
        }
        return shards.get(index);
    }

    private static RaftProperties properties(long electionMillis, long keepLogBytes, int groups) {
        RaftProperties all = new RaftProperties();
        RaftConfigKeys.Rpc.setType(all, new RaftTransport.Type());
        RaftServerConfigKeys.Rpc.setTimeoutMin(all, millis(electionMillis));
        RaftServerConfigKeys.Rpc.setTimeoutMax(all, millis(2 * electionMillis));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(all, millis(electionMillis / 4));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(all, millis(electionMillis));
        RaftServerConfigKeys.Rpc.setSleepTime(all, millis(100));
        RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(all, millis(electionMillis));
        RaftServerConfigKeys.LeaderElection.setMemberMajorityAdd(all, true);
        RaftServerConfigKeys.Read.setOption(all, RaftServerConfigKeys.Read.Option.LINEARIZABLE);
        // Ratis would close itself after a long pause, but a paused node must be able to come back.
        RaftServerConfigKeys.setCloseThreshold(all, TimeDuration.valueOf(3_650, TimeUnit.DAYS));
        RaftServerConfigKeys.RetryCache.setExpiryTime(all, millis(1_000));

        // FollowerCalls orders the appends, and Ratis would make each wait for the sync of the one before.
        RaftServerConfigKeys.Log.setAppendEntriesComposeEnabled(all, false);
        // Entries that only record the commit index would double the syncs.
        RaftServerConfigKeys.Log.setLogMetadataEnabled(all, false);
        // Each group keeps three segments in the heap, and all groups together get an eighth of the heap.
        long affordableBytes = Math.max(MIN_SEGMENT_BYTES, Runtime.getRuntime().maxMemory() / 8 / groups / 3);
        long segmentBytes = Math.min(
                affordableBytes,
                Math.max(Entries.PIECE_BYTES + (1 << 20), Math.min(MAX_SEGMENT_BYTES, keepLogBytes / 4)));
        RaftServerConfigKeys.Log.setSegmentSizeMax(all, SizeInBytes.valueOf(segmentBytes));
        RaftServerConfigKeys.Log.setSegmentCacheNumMax(all, 2);
        RaftServerConfigKeys.Log.setSegmentCacheSizeMax(
                all, SizeInBytes.valueOf(2 * Math.min(MAX_SEGMENT_BYTES, affordableBytes)));
        // Ratis fills the room ahead with zeros. That speeds the sync of small entries, but has large ones written
        // twice.
        RaftServerConfigKeys.Log.setPreallocatedSize(all, SizeInBytes.valueOf(PREALLOCATED_BYTES));
        RaftServerConfigKeys.Log.Appender.setBufferByteLimit(all, SizeInBytes.valueOf(Entries.PIECE_BYTES + 4_096));
        RaftServerConfigKeys.Log.setWriteBufferSize(all, SizeInBytes.valueOf(Entries.PIECE_BYTES + 8_192));
        RaftServerConfigKeys.Log.setPurgeUptoSnapshotIndex(all, true);
        RaftServerConfigKeys.Log.setPurgeGap(all, 1);
        RaftServerConfigKeys.Snapshot.setRetentionFileNum(all, 2);
        return all;
    }

    private static TimeDuration millis(long millis) {
        return TimeDuration.valueOf(millis, TimeUnit.MILLISECONDS);
    }

    /** Blocks, and throws unless a single node's data is sound enough for others to copy. */
    public static void checkSeed(NodeResources resources) throws IOException {
        for (int index = 0; index < resources.folder().storedShards(); index++) {
            GroupKind.inspect(resources.storage(), resources.loops().get(0), index);
        }
    }

    /**
     * Has each group that a dead node led elect another leader now, rather than after a time-out. One voter of each runs, so
     * that no vote is split. If it loses, the time-out still follows.
     */
    public void replaceLeader(int gone) {
        for (Group<?> group : groups) {
            List<Integer> others = group.division.voters().stream()
                    .filter(voter -> voter != gone)
                    .toList();
            if (group.division.leader() == gone
                    && group.copy() != null
                    && others.indexOf(self) == group.number() % Math.max(1, others.size())) {
                group.division.runForElection(gone);
            }
        }
    }

    /** The groups that have a Raft log on this node's disk. */
    public List<Group<?>> stored() {
        return groups.stream().filter(group -> Files.exists(group.logFolder())).toList();
    }

    @Override
    public void close() throws IOException {
        // The groups close in parallel, since Ratis takes up to a second for each.
        groups.stream()
                .map(group -> Threads.start(group.name() + "-closing", () -> {
                    try {
                        group.close();
                    } catch (IOException e) {
                        LOG.warn("Cannot close {}: {}", group.name(), e.getMessage());
                    }
                }))
                .toList()
                .forEach(Threads::join);
        server.close();
    }
}
