package io.crossdock.core.engine.journal;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.SyncFailure;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A journal in one folder. Appends run on the writer; checkpoints and trims come from one other thread. */
public final class LocalJournal implements Journal {
    private static final long FIRST_REGION = 1;
    /** Copying a region takes up to twice its size in memory, so the journals of a process take turns. */
    private static final Object COPYING = new Object();

    private final JournalFolder folder;
    private final Frames frames;
    private final FreeSpace space;
    private final Executor writerThread;
    private final Spares spares;
    private final ConcurrentNavigableMap<Long, Long> sealedBytes = new ConcurrentSkipListMap<>();
    private final NavigableSet<Long> fileRegions = new ConcurrentSkipListSet<>();
    private final Set<Long> keptRegions = ConcurrentHashMap.newKeySet();

    /** Keeps a segment from being reused under a reader. */
    private final ReadWriteLock files = new ReentrantReadWriteLock();

    private volatile long checkpointPosition;
    private @Nullable SegmentWriter writer;

    public LocalJournal(Disk disk, String path, int regionBits, long salt, FreeSpace space, Workers workers) {
        this.folder = new JournalFolder(disk, path, regionBits);
        this.frames = new Frames(salt);
        this.space = space;
        this.writerThread = workers.writer();
        this.spares = new Spares(folder, space, workers.housekeeper());
    }

    @Override
    public void recover(Recovery into) throws IOException {
        folder.disk().createFolder(folder.path());
        folder.disk().syncFolder(folder.path());
        NavigableMap<Long, Long> segments = folder.list(JournalFolder.SEGMENT);
        NavigableMap<Long, Long> kept = folder.list(JournalFolder.KEPT);
        CheckpointFile checkpoint = CheckpointFile.read(folder);
        checkpointPosition = checkpoint == null ? folder.start(FIRST_REGION) : checkpoint.position();
        long region = checkpoint == null ? FIRST_REGION : folder.region(checkpointPosition - 1);
        if (checkpoint != null) {
            // A frame that is larger than a region ends in a region without a file.
            Map.Entry<Long, Long> holder = segments.floorEntry(region);
            if (holder == null || folder.start(holder.getKey()) + holder.getValue() < checkpointPosition) {
                throw new Corruption(folder.file(region, JournalFolder.SEGMENT), 0, "it is missing or cut short");
            }
            region = holder.getKey();
            into.restore(checkpoint.state());
        }
        SegmentReplay replay = new SegmentReplay(folder, frames, into, region, checkpointPosition);
        replay.run(segments.tailMap(region, true).keySet());

        for (long unused : segments.tailMap(replay.region(), false).keySet()) {
            folder.disk().delete(folder.file(unused, JournalFolder.SEGMENT));
        }
        for (long copied : kept.keySet()) {
            folder.disk().delete(folder.file(copied, JournalFolder.SEGMENT));
        }
        removeDrafts();
        sealedBytes.putAll(segments.headMap(replay.region(), false));
        sealedBytes.putAll(kept);
        keptRegions.addAll(kept.keySet());
        fileRegions.addAll(sealedBytes.keySet());
        fileRegions.add(replay.region());
        spares.recover();
        writer = new SegmentWriter(folder, frames, spares, replay.region(), replay.endPosition(), this::rolled);
    }

    private void rolled(Span sealed) {
        fileRegions.add(sealed.endRegion());
        sealedBytes.put(sealed.region(), sealed.sizeBytes());
    }

    private void removeDrafts() throws IOException {
        for (String name : folder.disk().list(folder.path()).keySet()) {
            if (name.endsWith(".draft")) {
                folder.disk().delete(folder.path() + "/" + name);
            }
        }
    }

    @Override
    public void append(ByteBuf batch, boolean sync, Consumer<Result> result) {
        writerThread.execute(() -> result.accept(write(batch, sync)));
    }

    private Result write(ByteBuf batch, boolean sync) {
        try {
            return requireNonNull(writer).append(batch, sync);
        } catch (SyncFailure | RuntimeException | OutOfMemoryError e) {
            return new Unknown(e);
        } catch (IOException e) {
            space.writeFailed(e);
            return new Refused(e);
        }
    }

    @Override
    public List<Fetched> read(List<Extent> records) throws IOException {
        List<Fetched> found = new ArrayList<>(records.size());
        files.readLock().lock();
        try {
            while (found.size() < records.size()) {
                long region = fileRegion(records.get(found.size()));
                int end = found.size() + 1;
                while (end < records.size() && fileRegion(records.get(end)) == region) {
                    end++;
                }
                found.addAll(RegionReader.read(
                        folder, region, keptRegions.contains(region), records.subList(found.size(), end)));
            }
        } finally {
            files.readLock().unlock();
        }
        return found;
    }

    @Override
    public long endPosition() {
        return requireNonNull(writer).endPosition();
    }

    @Override
    public ByteBuf readBatches(long fromPosition, long toPosition) throws IOException {
        long from = Math.max(fromPosition, folder.start(FIRST_REGION));
        files.readLock().lock();
        try {
            long region = Objects.requireNonNullElse(fileRegions.floor(folder.region(from - 1)), FIRST_REGION);
            ByteBuf found = readFrames(region, from, toPosition, -1);
            // The batch may not have fitted its predecessor's segment.
            Long next = fileRegions.higher(folder.region(from - 1));
            return found.isReadable() || next == null ? found : readFrames(next, folder.start(next), toPosition, from);
        } finally {
            files.readLock().unlock();
        }
    }

    private ByteBuf readFrames(long region, long from, long to, long predecessorEnd) throws IOException {
        if (from >= to || !fileRegions.contains(region) || keptRegions.contains(region)) {
            return Unpooled.EMPTY_BUFFER;
        }
        try (DiskFile file = folder.disk().open(folder.file(region, JournalFolder.SEGMENT))) {
            return Shipment.read(frames, file, from - folder.start(region), from, to, predecessorEnd);
        }
    }

    private long fileRegion(Extent record) {
        return Objects.requireNonNullElse(fileRegions.floor(folder.region(record.position())), FIRST_REGION);
    }

    @Override
    public void checkpoint(long position, ByteBuf state) throws IOException {
        new CheckpointFile(position, state).write(folder);
        checkpointPosition = position;
    }

    @Override
    public PageFiles pages() {
        return new PageFiles(folder);
    }

    @Override
    public int regionBits() {
        return folder.regionBits();
    }

    @Override
    public List<Span> sealedSpans() {
        return sealedBytes.entrySet().stream()
                .map(file ->
                        new Span(file.getKey(), requireNonNull(fileRegions.higher(file.getKey())), file.getValue()))
                .filter(span -> folder.start(span.endRegion()) < checkpointPosition)
                .toList();
    }

    @Override
    public void trim(long region, List<Extent> keep) throws IOException {
        long oldBytes = requireNonNull(sealedBytes.get(region));
        if (!keep.isEmpty()) {
            synchronized (COPYING) {
                keep(region, keep, oldBytes);
            }
            return;
        }
        files.writeLock().lock();
        try {
            if (keptRegions.remove(region)) {
                folder.disk().delete(folder.file(region, JournalFolder.KEPT));
            } else {
                spares.recycle(folder.file(region, JournalFolder.SEGMENT), oldBytes);
            }
            sealedBytes.remove(region);
            fileRegions.remove(region);
        } finally {
            files.writeLock().unlock();
        }
    }

    private void keep(long region, List<Extent> records, long oldBytes) throws IOException {
        ByteBuf kept = copy(records);
        files.writeLock().lock();
        try {
            folder.disk().replace(folder.path(), JournalFolder.name(region, JournalFolder.KEPT), kept);
            sealedBytes.put(region, (long) kept.readableBytes());
            if (keptRegions.add(region)) {
                spares.recycle(folder.file(region, JournalFolder.SEGMENT), oldBytes);
            }
        } finally {
            files.writeLock().unlock();
        }
    }

    private ByteBuf copy(List<Extent> keep) throws IOException {
        List<ByteBuf> records = new ArrayList<>();
        for (Fetched fetched : read(keep)) {
            ByteBuf record = fetched.record();
            if (record == null) {
                throw new Corruption(folder.path(), keep.get(records.size()).position(), fetched.problem());
            }
            records.add(record);
        }
        return KeptFile.encode(keep, records);
    }

    @Override
    public List<OpenFile> freeze() throws IOException {
        Map<String, Long> sizes = new TreeMap<>();
        folder.disk().list(folder.path()).forEach((name, sizeBytes) -> {
            if (name.equals(JournalFolder.CHECKPOINT)
                    || name.endsWith(JournalFolder.KEPT)
                    || name.endsWith(JournalFolder.PAGES)) {
                sizes.put(folder.path() + "/" + name, sizeBytes);
            }
        });
        long endPosition = requireNonNull(writer).endPosition();
        folder.list(JournalFolder.SEGMENT)
                .forEach((region, sizeBytes) -> sizes.put(
                        folder.file(region, JournalFolder.SEGMENT),
                        Math.max(0, Math.min(sizeBytes, endPosition - folder.start(region)))));
        List<OpenFile> files = OpenFile.all(folder.disk(), sizes);
        spares.pin(1);
        return files;
    }

    @Override
    public void thaw() {
        spares.pin(-1);
    }

    @Override
    public void close() throws IOException {
        if (writer != null) {
            writer.close();
        }
    }
}
