package io.crossdock.cluster.ratis;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;

/** Ratis's state machine, which applies committed entries to the local replica while the group is open. */
final class RaftStateMachine extends BaseStateMachine {
    private static final CompletableFuture<Message> DONE = CompletableFuture.completedFuture(Message.EMPTY);

    private final Group<?> group;
    private final SnapshotMarkers markers;
    private final Entries entries = new Entries();
    private volatile @Nullable LogFolder logFolder;
    private volatile boolean closing;

    RaftStateMachine(Group<?> group, long keepLogBytes) {
        this.group = group;
        this.markers = new SnapshotMarkers(keepLogBytes);
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId id, RaftStorage storage) throws IOException {
        super.initialize(server, id, storage);
        logFolder = new LogFolder(storage.getStorageDir().getCurrentDir().toPath());
        markers.storage.init(storage);
        reinitialize();
    }

    @Override
    public void pause() {
        if (getLifeCycle().compareAndTransition(LifeCycle.State.RUNNING, LifeCycle.State.PAUSING)) {
            getLifeCycle().transition(LifeCycle.State.PAUSED);
        }
    }

    @Override
    public void reinitialize() throws IOException {
        getLifeCycle()
                .startAndTransition(
                        () -> {
                            TermIndex marker = markers.load();
                            setLastAppliedTermIndex(marker);
                            group.copy.requireUpTo(marker.getIndex());
                        },
                        IOException.class);
    }

    @Override
    public StateMachineStorage getStateMachineStorage() {
        return markers.storage;
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        return markers.latest();
    }

    /** Blocks while the replica is being fetched or is behind. The Raft log goes on taking entries meanwhile. */
    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto entry = transaction.getLogEntry();
        Entries.Batch batch = entries.add(
                entry.getTerm(),
                entry.getIndex(),
                entry.getStateMachineLogEntry().getLogData());
        if (batch != null) {
            markers.logged(batch.stamp(), batch.bytes().readableBytes());
            group.committed(batch, () -> closing);
        }
        updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
        return DONE;
    }

    @Override
    public CompletableFuture<Message> query(Message request) {
        return DONE;
    }

    /** Ratis calls it on the log's own thread, and waits for it before it counts any entry as stored. */
    @Override
    public CompletableFuture<Void> flush(long index) {
        try {
            requireNonNull(logFolder).syncAll();
            return CompletableFuture.completedFuture(null);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    void syncVote() throws IOException {
        LogFolder folder = logFolder;
        if (folder == null || closing) {
            throw new IOException(group.name() + " is not open");
        }
        folder.syncVote();
    }

    @Override
    public void close() throws IOException {
        super.close();
        if (logFolder != null) {
            logFolder.close();
        }
    }

    boolean isMarkerDue() {
        return markers.isDue(group.copy.checkpointedIndex());
    }

    @Override
    public long takeSnapshot() throws IOException {
        return markers.advance(group.copy.checkpointedIndex());
    }

    @Override
    public void notifyLeaderReady() {
        group.reconsider();
    }

    @Override
    public void notifyNotLeader(Collection<TransactionContext> pending) {
        group.reconsider();
    }

    /** Unblocks Ratis so that it can close the group. Later entries are dropped, and replayed at the next opening. */
    void stopApplying() {
        closing = true;
    }
}
