package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.disk.FreeSpace;
import java.io.IOException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Files that are ready to become segments. Syncing a write into blocks that exist takes about half as long as syncing an
 * append, so reclaimed segments are reused, and a busy journal prewrites one if it has none. Any thread may call it.
 */
final class Spares {
    private static final Logger LOG = LoggerFactory.getLogger(Spares.class);
    private static final int MAX_SPARES = 3;

    private final JournalFolder folder;
    private final FreeSpace space;
    private final Executor background;
    private final ConcurrentLinkedQueue<Long> ready = new ConcurrentLinkedQueue<>();
    private final AtomicLong nextNumber = new AtomicLong();
    private final AtomicBoolean prewriting = new AtomicBoolean();
    private final AtomicInteger pins = new AtomicInteger();

    Spares(JournalFolder folder, FreeSpace space, Executor background) {
        this.folder = folder;
        this.space = space;
        this.background = background;
    }

    void recover() throws IOException {
        for (long number : folder.list(JournalFolder.SPARE).keySet()) {
            ready.add(number);
            nextNumber.set(number + 1);
        }
    }

    /** Renames a spare to this path, if there is one. */
    void moveTo(String path) throws IOException {
        Long number = ready.poll();
        if (number != null) {
            folder.disk().rename(folder.file(number, JournalFolder.SPARE), path);
        }
    }

    /** While there are pins, segments are deleted rather than reused, since a copy may be reading them. */
    void pin(int change) {
        pins.addAndGet(change);
    }

    void recycle(String path, long sizeBytes) throws IOException {
        if (pins.get() > 0 || ready.size() >= (space.isLow() ? 1 : MAX_SPARES) || sizeBytes > folder.regionBytes()) {
            folder.disk().delete(path);
            return;
        }
        long number = nextNumber.getAndIncrement();
        folder.disk().rename(path, folder.file(number, JournalFolder.SPARE));
        ready.add(number);
    }

    void prepareOne() {
        if (ready.isEmpty() && !space.isLow() && prewriting.compareAndSet(false, true)) {
            background.execute(() -> {
                prewrite();
                prewriting.set(false);
            });
        }
    }

    private void prewrite() {
        long number = nextNumber.getAndIncrement();
        try (DiskFile file = folder.disk().openOrCreate(folder.file(number, JournalFolder.SPARE))) {
            file.writeZeros(0, folder.regionBytes());
            file.sync();
        } catch (IOException e) {
            LOG.debug("Cannot prewrite a segment; what was written still serves", e);
        }
        ready.add(number);
    }
}
