package io.crossdock.cluster.ratis;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.engine.journal.FrozenFiles;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.journal.Stamp;
import io.crossdock.core.engine.shard.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's replica of one group. It is unusable until it has opened with sound files that reach back to where the
 * Raft log can be replayed. It becomes unusable again when a write fails, damage shows, or Ratis installs a snapshot
 * that is ahead of it. Another node's files then replace it, but only once they have arrived whole. Opening and closing
 * block, and run on the group's thread.
 */
final class LocalReplica<C extends Closeable> {
    private static final Logger LOG = LoggerFactory.getLogger(LocalReplica.class);
    private static final long MAX_UNWRITTEN_BYTES = 16 << 20;
    private static final long BATCH_WEIGHT_BYTES = 1_024;
    private static final long CLOSE_MILLIS = 10_000;

    /** A replica up to this size is verified whole at each start. */
    private static final long MAX_CHECKED_BYTES = 256 << 20;

    private final GroupKind<C> kind;
    private final Storage storage;
    private final Path folder;

    /** The open replica, which may have become unusable. */
    private @Nullable C opened;

    private volatile @Nullable C usable;
    private boolean tried;
    private Stamp lastWritten = Stamp.NONE;
    private long neededIndex = -1;
    private long unwrittenBytes;

    LocalReplica(GroupKind<C> kind, Storage storage, Path root) {
        this.kind = kind;
        this.storage = storage;
        this.folder = root.resolve(kind.folder());
    }

    @Nullable
    C usable() {
        return usable;
    }

    long checkpointedIndex() {
        C copy = usable;
        return copy == null ? -1 : kind.replicaOf(copy).checkpointed().index();
    }

    synchronized boolean isBehind() {
        C copy = usable;
        return copy == null
                || unwrittenBytes >= MAX_UNWRITTEN_BYTES
                || kind.behind().test(copy);
    }

    synchronized void requireUpTo(long index) {
        neededIndex = Math.max(neededIndex, index);
        if (lastWritten.index() < index) {
            usable = null;
        }
    }

    synchronized long neededIndex() {
        return Math.max(0, neededIndex);
    }

    /** Waits for a usable replica with room. A batch that it already has, or that was proposed twice, is skipped. */
    synchronized void write(Entries.Batch batch, BooleanSupplier giveUp, Runnable applied) throws InterruptedException {
        while (isBehind() && !giveUp.getAsBoolean()) {
            wait(usable == null ? 100 : 2);
        }
        C copy = usable;
        Stamp next = batch.stamp();
        if (copy == null
                || giveUp.getAsBoolean()
                || next.index() <= lastWritten.index()
                || (next.term() == lastWritten.term() && next.sequence() <= lastWritten.sequence())) {
            return;
        }
        lastWritten = next;
        neededIndex = next.index();
        long weightBytes = batch.bytes().readableBytes() + BATCH_WEIGHT_BYTES;
        unwrittenBytes += weightBytes;
        kind.loop()
                .execute(() -> kind.replicaOf(copy).follow(next, batch.bytes(), batch.deletesFiles(), failure -> {
                    written(weightBytes);
                    if (failure == null) {
                        applied.run();
                    } else {
                        markUnusable(copy);
                    }
                }));
    }

    private synchronized void written(long weightBytes) {
        unwrittenBytes -= weightBytes;
        notifyAll();
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void markUnusable(@Nullable C copy) {
        if (usable == copy) {
            usable = null;
        }
    }

    /**
     * Opens the replica from this node's own files, on the first call only.
     *
     * @param alone whether this node is the only voter, so that files without a stamp are the group's initial state
     */
    void openOnce(boolean alone) throws IOException {
        if (!tried) {
            tried = true;
            restoreReplaced();
            if (alone || Files.exists(folder)) {
                open(alone ? -1 : 0, !alone && Folders.sizeBytes(folder) <= MAX_CHECKED_BYTES);
            }
        }
    }

    /** Opens the files that are here, or none, as a state to which the whole log can be applied. */
    void openFromStart() throws IOException {
        if (usable == null) {
            tried = true;
            close();
            restoreReplaced();
            open(-1, Files.exists(folder));
        }
    }

    private void open(long leastIndex, boolean thorough) throws IOException {
        AtomicReference<C> self = new AtomicReference<>();
        C copy;
        try {
            copy = kind.opener().open(thorough, () -> markUnusable(self.get()));
        } catch (RuntimeException e) {
            throw new IOException(e.toString(), e);
        }
        self.set(copy);
        opened = copy;
        Folders.delete(replaced());
        Replica<?> replica = kind.replicaOf(copy);
        synchronized (this) {
            if (replica.stamp().index() >= Math.max(leastIndex, neededIndex)) {
                kind.loop().execute(replica::start);
                lastWritten = replica.stamp();
                usable = copy;
                notifyAll();
            }
        }
    }

    Path fetchFolder() {
        return folder.resolveSibling(kind.folder() + ".copy");
    }

    /** Verifies the fetched files whole, or one node's damage could spread to all. The old files stay until then. */
    void installFetched() throws IOException {
        close();
        restoreReplaced();
        Files.createDirectories(folder);
        Files.move(folder, replaced());
        Files.move(fetchFolder(), folder);
        Folders.sync(requireNonNull(folder.toAbsolutePath().getParent()));
        try {
            open(0, true);
        } finally {
            restoreReplaced();
        }
    }

    private Path replaced() {
        return folder.resolveSibling(kind.folder() + ".replaced");
    }

    private void restoreReplaced() throws IOException {
        if (Files.exists(replaced())) {
            Folders.delete(folder);
            Files.move(replaced(), folder);
        }
    }

    /** Any thread may call it. */
    FrozenFiles freeze() throws IOException {
        C copy = usable;
        if (copy == null) {
            throw new IOException("this node has no copy of " + kind.folder() + " to give");
        }
        Replica<?> replica = kind.replicaOf(copy);
        return Blocking.on(kind.loop(), replica::freezeAlone);
    }

    void close() throws IOException {
        C copy = opened;
        opened = null;
        markUnusable(copy);
        if (copy != null) {
            Blocking.upTo(CLOSE_MILLIS, kind.loop(), kind.replicaOf(copy)::close);
            Folders.awaitIdle(storage.workers().apply(kind.folder()));
            copy.close();
        }
    }

    void delete() throws IOException {
        close();
        Folders.delete(fetchFolder());
        Folders.delete(folder);
        synchronized (this) {
            lastWritten = Stamp.NONE;
            neededIndex = -1;
        }
        LOG.info("Deleted this node's replica of {}, which has moved", kind.folder());
    }
}
