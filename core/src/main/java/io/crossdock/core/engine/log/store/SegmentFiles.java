package io.crossdock.core.engine.log.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.OpenFile;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.Heap;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The segment files of a shard's logs. A committed batch is safe in the journal, so it is written here without a sync,
 * and the files are synced before each checkpoint. Replay writes the same bytes to the same place again. All file work
 * runs in order on the reader thread, so a read sees every earlier write. Small batches are handed to that thread in
 * bulk, since waking it costs more than writing one.
 */
public final class SegmentFiles implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentFiles.class);
    private static final int MAX_OPEN_FILES = 256;
    private static final long MAX_UNWRITTEN_BYTES = 16 * Heap.idleBufferBytes();

    private static final int MAX_GATHERED_BYTES = 256 << 10;

    /** Without a batch, the bytes are indexed when they are first read. */
    private record Write(
            String name,
            long position,
            ByteBuf bytes,
            @Nullable RecordBatch batch) {}

    /** Reads a segment on the reader thread. */
    @FunctionalInterface
    public interface Reading<T> {
        T read(BatchReader batches) throws IOException;
    }

    private final Disk disk;
    private final String folder;
    private final Loop loop;
    private final Workers workers;
    private final FreeSpace space;
    private final Pressure pressure;
    private final Runnable onDamage;
    private final AtomicLong unwrittenBytes = new AtomicLong();
    private final ArrayDeque<Write> unwritten = new ArrayDeque<>();
    private final Set<String> unsynced = new HashSet<>();
    private final Map<String, DiskFile> open = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<String, SegmentIndex> indexes = new HashMap<>();
    private volatile boolean behind;
    private volatile boolean paced;
    private volatile boolean refused;

    /** Not yet handed to the reader thread. Owned by the loop. */
    private List<Write> gathered = new ArrayList<>();

    private long gatheredBytes;

    /** Recovery does the work on its own thread. */
    private Executor thread = Runnable::run;

    public SegmentFiles(
            Disk disk,
            String folder,
            Loop loop,
            Workers workers,
            FreeSpace space,
            Pressure pressure,
            Runnable onDamage) {
        this.disk = disk;
        this.onDamage = onDamage;
        this.folder = folder;
        this.loop = loop;
        this.workers = workers;
        this.space = space;
        this.pressure = pressure;
    }

    void write(String name, long position, RecordBatch batch) {
        write(new Write(name, position, batch.bytes().slice(0, batch.sizeBytes()), batch));
    }

    void write(String name, long position, ByteBuf bytes) {
        write(new Write(name, position, bytes, null));
    }

    private void write(Write write) {
        if (unwrittenBytes.addAndGet(write.bytes().readableBytes()) > MAX_UNWRITTEN_BYTES) {
            updatePressure();
        }
        gathered.add(write);
        gatheredBytes += (write.batch() == null ? write.bytes() : write.batch().bytes()).capacity();
        if (gatheredBytes >= MAX_GATHERED_BYTES) {
            handOver();
        }
    }

    private void handOver() {
        if (!gathered.isEmpty()) {
            List<Write> writes = gathered;
            gathered = new ArrayList<>();
            gatheredBytes = 0;
            thread.execute(() -> {
                unwritten.addAll(writes);
                tryToFlush();
            });
        }
    }

    private <T> Future<T> afterWrites(Callable<T> work) {
        handOver();
        return Calls.offLoop(loop, thread, work).andThen(done -> {
            if (done.cause() instanceof Corruption) {
                onDamage.run();
            }
        });
    }

    private synchronized void updatePressure() {
        behind = true; // First, so that a write which ends meanwhile calls this again.
        behind = unwrittenBytes.get() > MAX_UNWRITTEN_BYTES;
        pressure.holdAll(this, behind && !paced);
    }

    /** From now on its owner writes only while {@link #isBehind} is false, so publishers need not be held back. */
    public void leavePacingToOwner() {
        paced = true;
        updatePressure();
    }

    /** A full disk does not count, since only further batches can free it. Any thread may ask. */
    public boolean isBehind() {
        return behind && !refused;
    }

    void delete(String name) {
        handOver();
        thread.execute(() -> {
            for (Write dropped : unwritten.stream()
                    .filter(write -> write.name().equals(name))
                    .toList()) {
                written(dropped);
            }
            unwritten.removeIf(write -> write.name().equals(name));
            unsynced.remove(name);
            indexes.remove(name);
            try {
                DiskFile file = open.remove(name);
                if (file != null) {
                    file.close();
                }
                disk.delete(path(name));
            } catch (IOException e) {
                LOG.warn("Cannot delete {}: {}", path(name), e.toString());
            }
        });
    }

    /** What a full disk refuses stays in memory, and holds up checkpoints, until it fits. */
    private void tryToFlush() {
        try {
            flush();
            refused = false;
        } catch (IOException e) {
            refused = true;
            space.writeFailed(e);
        }
    }

    private void flush() throws IOException {
        for (Write write = unwritten.peek(); write != null; write = unwritten.peek()) {
            unsynced.add(write.name());
            file(write.name(), true).write(write.position(), write.bytes().nioBuffer());
            if (write.batch() != null) {
                index(write.name()).add(write.position(), write.batch(), true);
            }
            written(unwritten.remove());
        }
    }

    private void written(Write write) {
        unwrittenBytes.addAndGet(-write.bytes().readableBytes());
        if (behind) {
            updatePressure();
        }
    }

    /** Starts at the place that {@code start} picks from the index. */
    public <T> Future<T> read(Segment segment, Function<SegmentIndex, BatchReader.Place> start, Reading<T> reading) {
        return afterWrites(() -> {
            String name = segment.fileName();
            tryToFlush();
            long sizeBytes = segment.sizeBytes();
            if (unwritten.stream().anyMatch(write -> write.name().equals(name) && write.position() < sizeBytes)) {
                throw Refusal.busy("the disk is full, so the log's newest file cannot be read yet");
            }
            DiskFile file = file(name, false);
            SegmentIndex index = index(name);
            BatchReader unindexed = new BatchReader(file, path(name), segment, index.end());
            try {
                while (unindexed.hasNext()) {
                    RecordBatch header = unindexed.peek();
                    index.add(unindexed.position(), header, unindexed.isIntact(header));
                    unindexed.skip(header);
                }
            } catch (Corruption e) {
                LOG.debug("Indexed up to the damage; a read that reaches it reports it", e);
            }
            return reading.read(new BatchReader(file, path(name), segment, start.apply(index)));
        });
    }

    /** Completes once the files hold every batch so far, so that another thread can read them. */
    public Future<Void> flushed() {
        return afterWrites(() -> {
                    flush();
                    return true;
                })
                .mapEmpty();
    }

    /** Opens files for copying. Takes their sizes by name. */
    Future<List<OpenFile>> open(Map<String, Long> sizes) {
        return afterWrites(() -> {
            flush();
            Map<String, Long> byPath = new HashMap<>();
            sizes.forEach((name, sizeBytes) -> byPath.put(path(name), sizeBytes));
            return OpenFile.all(disk, byPath);
        });
    }

    public Disk disk() {
        return disk;
    }

    public String folder() {
        return folder;
    }

    /** Makes every batch so far durable. */
    public Future<Void> sync() {
        return afterWrites(() -> {
                    try {
                        flush();
                    } catch (IOException e) {
                        space.writeFailed(e);
                        throw e;
                    }
                    List<String> names = List.copyOf(unsynced);
                    unsynced.clear();
                    return names;
                })
                .compose(names -> Calls.offLoop(loop, workers.housekeeper(), () -> sync(names))
                        .onFailure(failure -> thread.execute(() -> unsynced.addAll(names))))
                .mapEmpty();
    }

    private int sync(List<String> names) throws IOException {
        for (String name : names) {
            try (DiskFile file = disk.open(path(name))) {
                file.sync();
            } catch (NoSuchFileException trimmed) {
                LOG.debug("Retention took {} before its sync", name);
            }
        }
        if (!names.isEmpty()) {
            disk.syncFolder(folder);
        }
        return names.size();
    }

    /** Takes the sizes that the state expects, by name. */
    void recovered(Map<String, Long> expected) throws IOException {
        handOver();
        Map<String, Long> found = new HashMap<>(disk.list(folder));
        for (Map.Entry<String, Long> file : expected.entrySet()) {
            Long sizeBytes = found.remove(file.getKey());
            boolean pending = unwritten.stream().anyMatch(write -> write.name().equals(file.getKey()));
            if (!pending && (sizeBytes == null || sizeBytes < file.getValue())) {
                throw new Corruption(
                        path(file.getKey()), sizeBytes == null ? 0 : sizeBytes, "it is missing or cut short");
            }
        }
        found.keySet().stream().filter(name -> name.endsWith(".log")).forEach(this::delete);
        thread = workers.reader();
    }

    private SegmentIndex index(String name) {
        return indexes.computeIfAbsent(name, unused -> new SegmentIndex());
    }

    private DiskFile file(String name, boolean create) throws IOException {
        DiskFile file = open.get(name);
        if (file == null) {
            if (open.size() >= MAX_OPEN_FILES) {
                requireNonNull(open.remove(open.keySet().iterator().next())).close();
            }
            file = create ? disk.openOrCreate(path(name)) : disk.open(path(name));
            open.put(name, file);
        }
        return file;
    }

    private String path(String name) {
        return folder + "/" + name;
    }

    /** Call it only once the reader thread has stopped. */
    @Override
    public void close() throws IOException {
        for (DiskFile file : open.values()) {
            file.close();
        }
        open.clear();
    }
}
