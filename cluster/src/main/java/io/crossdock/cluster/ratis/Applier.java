package io.crossdock.cluster.ratis;

import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.util.LifeCycle;

/** Hands what Ratis has committed to a group's copy. It lasts for as long as Ratis has the group open. */
final class Applier extends BaseStateMachine {
    private static final CompletableFuture<org.apache.ratis.protocol.Message> DONE =
            CompletableFuture.completedFuture(org.apache.ratis.protocol.Message.EMPTY);

    private final Group<?> group;
    private final Markers markers;
    private final Entries entries = new Entries();
    private volatile boolean closing;

    Applier(Group<?> group, long keepLogBytes) {
        this.group = group;
        this.markers = new Markers(keepLogBytes);
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId id, RaftStorage storage) throws IOException {
        super.initialize(server, id, storage);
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

    /** It blocks while the copy is being fetched or is behind; the log meanwhile goes on taking entries. */
    @Override
    public CompletableFuture<org.apache.ratis.protocol.Message> applyTransaction(TransactionContext transaction) {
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
    public CompletableFuture<org.apache.ratis.protocol.Message> query(org.apache.ratis.protocol.Message request) {
        return DONE;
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

    /** Lets Ratis close it. Entries are dropped from now on, and replayed when the group opens again. */
    void stopApplying() {
        closing = true;
    }
}
