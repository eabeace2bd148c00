package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replays the frames after a checkpoint, and finds the journal's end. Each frame says how far the journal was synced
 * before it. If a later frame shows that the place where replay stopped had been synced, that is corruption, and nothing
 * is touched. Otherwise what follows is a torn tail: it is copied aside and blanked, so that it cannot come back.
 */
final class SegmentReplay {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentReplay.class);

    private final JournalFolder folder;
    private final Frames frames;
    private final Journal.Recovery into;
    private long region;
    private long position;

    SegmentReplay(JournalFolder folder, Frames frames, Journal.Recovery into, long region, long position) {
        this.folder = folder;
        this.frames = frames;
        this.into = into;
        this.region = region;
        this.position = position;
    }

    /** The region that holds the last frame. */
    long region() {
        return region;
    }

    long endPosition() {
        return position;
    }

    /** Takes the regions of the segments from the checkpoint's on. */
    void run(Collection<Long> regions) throws IOException {
        Map<Long, Integer> tornFrom = new TreeMap<>();
        for (long next : regions) {
            try (DiskFile file = folder.disk().open(path(next))) {
                ByteBuf bytes = file.read(0, Math.toIntExact(file.size()));
                int end = replay(next, bytes, !tornFrom.isEmpty());
                if (hasFramesFrom(next, bytes, end)) {
                    tornFrom.put(next, end);
                }
                // After a crash of the process alone, what was replayed may be only in the page cache.
                file.sync();
            }
        }
        for (Map.Entry<Long, Integer> torn : tornFrom.entrySet()) {
            setAside(torn.getKey(), torn.getValue());
        }
    }

    /** Returns the index after the last frame that it replayed. */
    private int replay(long next, ByteBuf bytes, boolean afterTear) throws Corruption {
        long start = folder.start(next);
        int index = next == region ? (int) (position - start) : 0;
        if (index > bytes.writerIndex()) {
            throw new Corruption(path(next), bytes.writerIndex(), "it ends before its checkpoint");
        }
        while (!afterTear) {
            Frames.Frame frame = frames.read(bytes, index, start + index);
            if (frame == null) {
                break;
            }
            checkNothingSyncedIsMissing(frame);
            int sizeBytes = Frames.sizeBytes(frame.batch().readableBytes());
            into.replay(frame.batch(), start + index + Frames.HEADER_BYTES);
            index += sizeBytes;
            region = next;
            position = start + index;
        }
        return index;
    }

    private boolean hasFramesFrom(long next, ByteBuf bytes, int from) throws Corruption {
        boolean found = false;
        long start = folder.start(next);
        for (int index = from; index < bytes.writerIndex(); index += Frames.ALIGNMENT) {
            if (Frames.isBegun(bytes, index, start + index)) {
                found = true;
                Frames.Frame frame = frames.read(bytes, index, start + index);
                if (frame != null) {
                    checkNothingSyncedIsMissing(frame);
                }
            }
        }
        return found;
    }

    private void checkNothingSyncedIsMissing(Frames.Frame later) throws Corruption {
        if (later.syncedPosition() > position) {
            throw new Corruption(path(region), position - folder.start(region), "synced data is missing or altered");
        }
    }

    private void setAside(long torn, int from) throws IOException {
        try (DiskFile file = folder.disk().open(path(torn))) {
            ByteBuf tail = file.read(from, Math.toIntExact(file.size() - from));
            try {
                folder.disk().replace(folder.path(), "torn-tail", tail);
            } catch (IOException e) {
                LOG.warn("Cannot keep a copy of a torn tail: {}", e.toString());
            }
            LOG.warn("Set aside a torn write, which was never synced, at offset {} of {}", from, path(torn));
            for (int index = 0; index < tail.writerIndex(); index += Frames.ALIGNMENT) {
                if (Frames.isBegun(tail, index, folder.start(torn) + from + index)) {
                    file.writeZeros((long) from + index, Long.BYTES);
                }
            }
            file.sync();
        }
    }

    private String path(long of) {
        return folder.file(of, JournalFolder.SEGMENT);
    }
}
