package io.crossdock.core.engine.journal;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.memory.Heap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Appends frames to the newest segment, on the journal's writer thread. A segment holds one region, or one frame that
 * is larger than a region. A segment is synced before the next one gets a frame.
 */
final class SegmentWriter implements Closeable {
    private static final long MAX_COPIED_BYTES = Heap.idleBufferBytes() / 2;

    private final JournalFolder folder;
    private final Frames frames;
    private final Spares spares;
    private final Consumer<Journal.Span> sealed;
    private final ByteBuf scratch = Unpooled.buffer();
    private @Nullable DiskFile file;
    private long region;
    private long endPosition;
    private long syncedPosition;
    private long nextFramePosition;
    private int syncsInSegment;

    /** Continues from a synced position, and tells {@code sealed} of each segment that it finishes. */
    SegmentWriter(
            JournalFolder folder,
            Frames frames,
            Spares spares,
            long region,
            long position,
            Consumer<Journal.Span> sealed) {
        this.folder = folder;
        this.frames = frames;
        this.spares = spares;
        this.sealed = sealed;
        this.region = region;
        endPosition = position;
        syncedPosition = position;
        nextFramePosition = position;
    }

    long endPosition() {
        return endPosition;
    }

    Journal.Committed append(ByteBuf batch, boolean sync) throws IOException {
        if (!batch.isReadable()) {
            if (sync && syncedPosition < endPosition) {
                requireNonNull(file).sync();
                syncedPosition = endPosition;
            }
            return new Journal.Committed(endPosition, endPosition);
        }
        int sizeBytes = Frames.sizeBytes(batch.readableBytes());
        DiskFile target = file != null ? file : openSegment();
        long used = nextFramePosition - folder.start(region);
        if (used > 0 && used + sizeBytes > folder.regionBytes()) {
            target = roll(target);
        }
        long position = nextFramePosition;
        long offset = position - folder.start(region);
        for (ByteBuffer part : frames.frame(scratch, position, syncedPosition, batch, sizeBytes <= MAX_COPIED_BYTES)
                .nioBuffers()) {
            int partBytes = part.remaining();
            target.write(offset, part);
            offset += partBytes;
        }
        endPosition = position + sizeBytes;
        nextFramePosition = endPosition;
        if (sync) {
            target.sync();
            syncedPosition = endPosition;
            // Prewriting doubles what is written, which pays only when syncs are small and many.
            if (++syncsInSegment % 256 == 0) {
                spares.prepareOne();
            }
        }
        return new Journal.Committed(position + Frames.HEADER_BYTES, endPosition);
    }

    private DiskFile roll(DiskFile full) throws IOException {
        if (syncedPosition < endPosition) {
            full.sync();
            syncedPosition = endPosition;
        }
        Journal.Span span = new Journal.Span(region, folder.region(endPosition - 1) + 1, full.size());
        close();
        sealed.accept(span);
        region = span.endRegion();
        nextFramePosition = folder.start(region);
        syncsInSegment = 0;
        spares.moveTo(folder.file(region, JournalFolder.SEGMENT));
        return openSegment();
    }

    private DiskFile openSegment() throws IOException {
        DiskFile opened = folder.disk().openOrCreate(folder.file(region, JournalFolder.SEGMENT));
        file = opened;
        folder.disk().syncFolder(folder.path());
        return opened;
    }

    @Override
    public void close() throws IOException {
        DiskFile open = file;
        file = null;
        if (open != null) {
            open.close();
        }
    }
}
