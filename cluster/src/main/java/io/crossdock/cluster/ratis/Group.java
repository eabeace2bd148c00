package io.crossdock.cluster.ratis;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.transport.Threads;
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

/** The definitions or one shard on this node, whether or not the node holds it now: its Raft log, its copy and its lead. */
public final class Group<C extends Closeable> {
    private static final Logger LOG = LoggerFactory.getLogger(Group.class);
    private static final long CLOSE_MILLIS = 60_000;
    private static final long BAD_COPY_PAUSE_MILLIS = 2_000;

    public final Division division;
    final LocalCopy<C> copy;
    final ExecutorService thread;
    private final Kind<C> kind;
    private final Replication replication;
    private final AtomicBoolean tending = new AtomicBoolean();
    private volatile boolean suspect;
    private volatile @Nullable Applier applier;
    private volatile @Nullable LeadershipListener<C> listener;

    // Owned by the loop.
    private @Nullable LeaderEpoch<C> epoch;
    private long lastSequence;

    Group(Kind<C> kind, Replication replication) {
        this.kind = kind;
        this.replication = replication;
        division = new Division(replication.server, kind.number());
        copy = new LocalCopy<>(kind, replication.storage, replication.root);
        thread = Threads.single(kind.folder() + "-raft");
    }

    public int number() {
        return kind.number();
    }

    public String name() {
        return kind.folder();
    }

    /** Null while it has none that is of use. */
    public @Nullable C copy() {
        return copy.usable();
    }

    public long appliedIndex() {
        C usable = copy();
        return usable == null ? -1 : kind.replicaOf(usable).stamp().index();
    }

    /** Null has it lead no more. */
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

    Applier newApplier(long keepLogBytes) {
        Applier next = new Applier(this, keepLogBytes);
        applier = next;
        return next;
    }

    /** Blocks. The voters are given only by the node that founds the cluster. */
    public void open(List<Integer> firstVoters) throws IOException {
        division.open(firstVoters, !Files.exists(logFolder()));
        tend();
    }

    /** Before it opens a log that was stored. It then neither votes nor takes entries until {@link #checkLog} passes. */
    public void suspect() {
        suspect = true;
    }

    boolean isSuspect() {
        return suspect;
    }

    /** False if its copy has what its log has forgotten, which shows that the log was cut short. */
    public boolean checkLog() {
        suspect = appliedIndex() > division.lastIndex();
        return !suspect;
    }

    /** Completes once its own files have been tried. */
    public CompletableFuture<Void> tried() {
        return CompletableFuture.runAsync(this::openCopy, thread);
    }

    /** Blocks, and is called often. */
    public void tend() throws IOException {
        if (division.hasDied()) {
            closeLog();
            division.open(List.of(), false);
        }
        Applier current = applier;
        if (current != null && current.isMarkerDue()) {
            division.advanceMarker();
        }
        reconsider();
        if (division.isOpen() && !suspect && copy() == null && tending.compareAndSet(false, true)) {
            CompletableFuture.runAsync(this::restoreCopy, thread).whenComplete((done, failure) -> {
                if (failure != null) {
                    LOG.warn("Could not restore this node's replica of {}, and will try again", name(), failure);
                }
                tending.set(false);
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
        // In no fixed order, since one may have damage that it does not know of.
        Collections.shuffle(sources);
        for (Iterator<Integer> next = sources.iterator(); copy() == null && next.hasNext(); ) {
            int source = next.next();
            try {
                Copying.Listing arrived = Copying.fetch(
                        replication.network, source, new Copying.Wanted(number(), copy.neededIndex()), copy.draft());
                // A copy that is ahead of the log would look like a log that has lost its end.
                while (division.lastIndex() < arrived.index()) {
                    if (!division.isOpen()) {
                        return;
                    }
                    Threads.pause(20);
                }
                if (!takeDraft(source)) {
                    continue;
                }
                long sizeBytes = arrived.files().values().stream()
                        .mapToLong(size -> size)
                        .sum();
                LOG.info("Copied {} from node {}: {} bytes", name(), source, sizeBytes);
            } catch (IOException | Refusal e) {
                LOG.debug("Cannot copy {} from node {}: {}", name(), source, e.toString());
            }
        }
    }

    private boolean takeDraft(int source) {
        try {
            copy.takeDraft();
            return true;
        } catch (IOException e) {
            LOG.warn("The copy of {} from node {} is of no use: {}", name(), source, e.getMessage());
            Threads.pause(BAD_COPY_PAUSE_MILLIS);
            return false;
        }
    }

    /** On Ratis's thread. */
    void committed(Entries.Batch batch, BooleanSupplier closing) {
        if (number() == 0) {
            replication.lines.tellOfCommit(division.id);
        }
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

    /** Begins or ends a spell of leading, if that is due. */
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
        Optional.ofNullable(applier).ifPresent(Applier::stopApplying);
        division.close();
        applier = null;
        reconsider();
    }

    /** Blocks. */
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
        java.util.concurrent.Future<Boolean> closed = thread.submit(() -> {
            copy.close();
            return true;
        });
        thread.shutdown();
        Threads.await(closed, CLOSE_MILLIS);
    }
}
