package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.journal.Journal;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.log.store.SegmentFiles;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.replication.ClientSessions;
import java.io.Closeable;
import java.io.IOException;

/** This node's copy of a shard: a single-threaded state machine on one loop. {@link ShardLeader} decides what enters it. */
public final class Shard implements Closeable {
    final String folder;
    final Storage storage;
    final Workers workers;
    final Journal journal;
    final SegmentFiles files;
    final ShardState state;
    private final Replica<JournalRecord> replica;
    private volatile Runnable onDamage = () -> {};

    public Shard(int index, TurnLoop loop, Storage storage) {
        this.storage = storage;
        folder = folder(index);
        workers = storage.workers().apply(folder);
        journal = storage.journals().apply(folder, workers);
        files = new SegmentFiles(
                storage.disk(), folder + "/logs", loop, workers, storage.space(), storage.pressure(), this::damaged);
        state = new ShardState(journal.regionBits(), files, storage.memory());
        replica = new Replica<>(folder, loop, journal, state, workers, storage.space(), storage.checkpointMillis());
    }

    public static String folder(int index) {
        return "shard-" + index;
    }

    /** Blocks, so call it before the loop starts to use the shard. */
    public void recover() throws IOException {
        storage.disk().createFolder(folder);
        storage.disk().createFolder(folder + "/logs");
        replica.recover();
        state.logs.recovered();
        state.queues.spreadWith(step -> replica.loop().schedule(0, () -> {
            if (replica.failure() == null) {
                step.run();
                state.reportSize();
            }
        }));
    }

    /** Runs the task, on any thread, when something that the state needs turns out to be damaged. */
    public void onDamage(Runnable task) {
        onDamage = task;
    }

    /** In a cluster a replica whose disk is slow falls behind in the replicated log, and the others go on without it. */
    public void leavePacingToReplication() {
        files.leavePacingToOwner();
    }

    /** Whether it should be given no batch until it has written more of its logs' files. Any thread may ask. */
    public boolean isBehind() {
        return files.isBehind();
    }

    void damaged() {
        onDamage.run();
    }

    /**
     * A single node syncs a definition before a shard uses it. If the definitions have lost their end even so, its ids
     * would be given out again, and old messages would turn up in new queues.
     */
    public void checkDefined(long lastId) throws Corruption {
        if (highestId() > lastId) {
            throw new Corruption(
                    CatalogReplica.FOLDER, folder + " holds a queue or log that came after its last record");
        }
    }

    /** The highest id of a queue or log that it holds. */
    public long highestId() {
        return Math.max(state.queues.highestId(), state.logs.highestId());
    }

    /** What it stores about a cluster's nodes. */
    public ClientSessions sessions() {
        return state.sessions;
    }

    public Replica<JournalRecord> replica() {
        return replica;
    }

    /** Call it only once the shard's worker threads are idle. */
    @Override
    public void close() throws IOException {
        state.releaseMemory();
        journal.close();
        files.close();
    }
}
