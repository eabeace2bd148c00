package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/** Walks the batches of a segment file through a window, so that small ones do not cost a read each. */
public final class BatchReader {
    public static final int WINDOW_BYTES = 128 << 10;

    private final DiskFile file;
    private final String path;
    private final long endPosition;
    private ByteBuf window = Unpooled.EMPTY_BUFFER;
    private long windowPosition;
    private long position;
    private long dueOffset;

    /** A position in a file, with the offset that is expected there. */
    public record Place(long position, long offset) {
        public static final Place START = new Place(0, 0);
    }

    public BatchReader(DiskFile file, String path, Segment segment, Place from) {
        this.file = file;
        this.path = path;
        position = from.position();
        dueOffset = Math.max(from.offset(), segment.baseOffset());
        endPosition = segment.sizeBytes();
    }

    public boolean hasNext() {
        return position < endPosition;
    }

    long position() {
        return position;
    }

    /** The next batch's header alone. */
    public RecordBatch peek() throws IOException {
        RecordBatch header = new RecordBatch(slice(RecordBatch.HEADER_BYTES));
        if (header.sizeBytes() < RecordBatch.HEADER_BYTES || header.sizeBytes() > endPosition - position) {
            throw new Corruption(path, position, "a batch has an impossible length");
        }
        if (!header.follows(dueOffset)) {
            throw new Corruption(path, position, "a batch has the wrong offset or version");
        }
        return header;
    }

    void skip(RecordBatch header) {
        position += header.sizeBytes();
        dueOffset = header.nextOffset();
    }

    /** Moves to the first batch that ends after this offset. */
    public void skipTo(long offset) throws IOException {
        Place skipped = null;
        while (hasNext() && peek().nextOffset() <= offset) {
            skipped = new Place(position, dueOffset);
            skip(peek());
        }
        if (skipped != null && (!hasNext() || peek().baseOffset() > offset)) {
            // Either compaction took the offset, or damage made its batch seem to end before it.
            position = skipped.position();
            dueOffset = skipped.offset();
            take(peek());
        }
    }

    boolean isIntact(RecordBatch header) throws IOException {
        return new RecordBatch(slice(header.sizeBytes())).isIntact();
    }

    public RecordBatch take(RecordBatch header) throws IOException {
        if (!isIntact(header)) {
            throw new Corruption(path, position, "a batch fails its checksum");
        }
        ByteBuf bytes = slice(header.sizeBytes()).setInt(RecordBatch.LEADER_EPOCH, RecordBatch.NO_EPOCH);
        skip(header);
        return new RecordBatch(bytes);
    }

    private ByteBuf slice(int length) throws IOException {
        if (position < windowPosition || position + length > windowPosition + window.writerIndex()) {
            windowPosition = position;
            // With the next header, so that a run of large batches is not read twice.
            long wantedBytes = Math.max((long) length + RecordBatch.HEADER_BYTES, WINDOW_BYTES);
            window = file.read(position, (int) Math.min(wantedBytes, endPosition - position));
            if (window.writerIndex() < length) {
                throw new Corruption(path, position, "it is cut short");
            }
        }
        return window.slice((int) (position - windowPosition), length);
    }
}
