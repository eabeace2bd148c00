package io.crossdock.cluster.ratis;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.engine.replication.LeadershipListener;
import io.crossdock.core.engine.replication.ReplicatedLog;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One Raft group on this node, which is the definitions or a shard: its log, its replica and its leadership. A group is
 * closed until the cluster metadata places it here. A stored log opens as suspect, and takes part in Raft only once
 * {@link #checkLog} passes. An open group restores its replica if that is unusable. With a usable replica it begins a
 * {@link LeaderEpoch} whenever Ratis elects it. {@link #delete} makes it closed again.
 */
public final class Group<C extends Closeable> implements ReplicatedLog<C> {
    private static final Logger LOG = LoggerFactory.getLogger(Group.class);
    private static final long CLOSE_MILLIS = 60_000;
    private static final long BAD_COPY_PAUSE_MILLIS = 2_000;

    public final Division division;
    final LocalReplica<C> copy;
    final ExecutorService thread;
    private final GroupKind<C> kind;
    private final Replication replication;
    private final AtomicBoolean restoring = new AtomicBoolean();
    private volatile boolean suspect;
    private volatile @Nullable RaftStateMachine stateMachine;
    private volatile @Nullable LeadershipListener<C> listener;

    // Owned by the loop.
    private @Nullable LeaderEpoch<C> epoch;
    private long lastSequence;

    Group(GroupKind<C> kind, Replication replication) {
        this.kind = kind;
        this.replication = replication;
        division = new Division(replication.server, kind.number());
        copy = new LocalReplica<>(kind, replication.storage, replication.root);
        thread = Threads.single(kind.folder() + "-raft");
    }

    public int number() {
        return kind.number();
    }

    public String name() {
        return kind.folder();
    }

    /** Returns null while this node has no usable replica. */
    public @Nullable C copy() {
        return copy.usable();
    }

    public long appliedIndex() {
        C usable = copy();
        return usable == null ? -1 : kind.replicaOf(usable).stamp().index();
    }

    @Override
    public long leadingTerm() {
        return division.leadingTerm();
    }

    @Override
    public Future<Boolean> confirmLead() {
        return division.confirmLead();
    }

    @Override
    public void setListener(@Nullable LeadershipListener<C> next) {
        listener = next;
        reconsider();
    }

    Path logFolder() {
        return replication
                .root
                .resolve(Replication.FOLDER)
                .resolve(division.id.getUuid().toString());
    }

    RaftStateMachine newStateMachine(long keepLogBytes) {
        RaftStateMachine next = new RaftStateMachine(this, keepLogBytes);
        stateMachine = next;
        return next;
    }

    /** Blocks. Only the nodes that found the group pass any voters. A listener follows the log, and never votes. */
    public void open(List<Integer> firstVoters, boolean asListener) throws IOException {
        division.listens = asListener;
        division.open(firstVoters, !Files.exists(logFolder()));
        maintain();
    }

    /** For a shard that was added to this cluster: while there is no replica to copy, an empty one follows the log from its start. */
    public void beginEmpty() {
        if (division.isOpen() && !suspect && copy() == null && restoring.compareAndSet(false, true)) {
            thread.execute(() -> {
                try {
                    copy.openFromStart();
                    if (copy() == null) {
                        restoreCopy();
                    }
                } catch (IOException e) {
                    LOG.debug("Cannot begin {} from the start of its log: {}", name(), e.getMessage());
                } finally {
                    restoring.set(false);
                }
            });
        }
    }

    /** Call it before opening a stored log. The group neither votes nor takes entries until {@link #checkLog} passes. */
    public void suspect() {
        suspect = true;
    }

    boolean isSuspect() {
        return suspect;
    }

    /** Returns false if the replica is ahead of the log, which shows that the log has lost its end. */
    public boolean checkLog() {
        suspect = appliedIndex() > division.lastIndex();
        return !suspect;
    }

    /** Completes once this node has tried to open the replica from its own files. */
    public CompletableFuture<Void> openOwnFiles() {
        return CompletableFuture.runAsync(this::openCopy, thread);
    }

    /** Repairs what has failed: reopens a dead log, and restores the replica. It blocks, and is called often. */
    public void maintain() throws IOException {
        if (division.hasDied()) {
            closeLog();
            division.open(List.of(), false);
        }
        RaftStateMachine current = stateMachine;
        if (current != null && current.isMarkerDue()) {
            division.advanceMarker();
        }
        reconsider();
        if (division.isOpen() && !suspect && copy() == null && restoring.compareAndSet(false, true)) {
            CompletableFuture.runAsync(this::restoreCopy, thread).whenComplete((done, failure) -> {
                if (failure != null) {
                    LOG.warn("Could not restore this node's replica of {}, and will try again", name(), failure);
                }
                restoring.set(false);
            });
        }
    }

    private void openCopy() {
        try {
            copy.openOnce(division.voters().equals(Set.of(replication.self)));
        } catch (IOException e) {
            LOG.warn(
                    "This node's replica of {} is damaged, and will be copied from another node: {}",
                    name(),
                    e.getMessage());
        }
    }

    private void restoreCopy() {
        if (!division.isOpen()) {
            return;
        }
        openCopy();
        List<Integer> sources = new ArrayList<>(division.voters());
        sources.remove((Integer) replication.self);
        // The order is random, since one source may have damage that it does not know of.
        Collections.shuffle(sources);
        for (Iterator<Integer> next = sources.iterator(); copy() == null && next.hasNext(); ) {
            int source = next.next();
            try {
                Copying.Listing arrived = Copying.fetch(
                        replication.network,
                        source,
                        new Copying.Wanted(number(), copy.neededIndex()),
                        copy.fetchFolder());
                // A replica that is ahead of the log would make the log look truncated.
                while (division.lastIndex() < arrived.index()) {
                    if (!division.isOpen()) {
                        return;
                    }
                    Threads.pause(20);
                }
                install(source, arrived);
            } catch (IOException | Refusal e) {
                LOG.debug("Cannot copy {} from node {}: {}", name(), source, e.toString());
            }
        }
    }

    private void install(int source, Copying.Listing arrived) {
        try {
            copy.installFetched();
            long sizeBytes = arrived.files().values().stream().reduce(0L, Long::sum);
            LOG.info("Copied {} from node {}: {} bytes", name(), source, sizeBytes);
        } catch (IOException e) {
            LOG.warn("The copy of {} from node {} is of no use: {}", name(), source, e.getMessage());
            Threads.pause(BAD_COPY_PAUSE_MILLIS);
        }
    }

    /** Blocks until the term and the vote that Ratis has stored would survive a power cut. */
    void syncVote() throws IOException {
        RaftStateMachine current = stateMachine;
        if (current == null) {
            throw new IOException(name() + " is not open");
        }
        current.syncVote();
    }

    /** Runs on Ratis's thread. */
    void committed(Entries.Batch batch, BooleanSupplier closing) {

        try {
            copy.write(batch, () -> closing.getAsBoolean() || division.hasDied(), () -> {
                if (epoch != null) {
                    epoch.applied(batch.stamp());
                }
            });
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted before a committed batch was stored", e);
        }
    }

    /** Ends the leader epoch if its term, replica or listener has changed, and begins one if this node now leads. */
    @SuppressWarnings("ReferenceEquality")
    void reconsider() {
        kind.loop().execute(() -> {
            long term = division.leadingTerm();
            C usable = copy();
            LeadershipListener<C> wanted = listener;
            LeaderEpoch<C> last = epoch;
            if (last != null) {
                if (last.term() == term && last.copy == usable && last.listener == wanted) {
                    return;
                }
                last.end();
                kind.replicaOf(last.copy).resign();
            }
            epoch = term < 0 || usable == null ? null : new LeaderEpoch<>(this, term, usable, wanted);
        });
    }

    long nextSequence() {
        return ++lastSequence;
    }

    private void closeLog() throws IOException {
        Optional.ofNullable(stateMachine).ifPresent(RaftStateMachine::stopApplying);
        division.close();
        stateMachine = null;
        reconsider();
    }

    public void delete() throws IOException {
        closeLog();
        Folders.delete(logFolder());
        Threads.await(
                thread.submit(() -> {
                    copy.delete();
                    return true;
                }),
                CLOSE_MILLIS);
    }

    void close() throws IOException {
        closeLog();
        var closed = thread.submit(() -> {
            copy.close();
            return true;
        });
        thread.shutdown();
        Threads.await(closed, CLOSE_MILLIS);
    }
}
