package io.crossdock.core.log;

import io.crossdock.core.disk.Corruption;
import io.crossdock.core.disk.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/** Walks the batches of a segment file through a window, so that small ones do not cost a read each. */
final class BatchReader {
    private static final int WINDOW_BYTES = 128 << 10;

    private final DiskFile file;
    private final String path;
    private final long endPosition;
    private ByteBuf window = Unpooled.EMPTY_BUFFER;
    private long windowPosition;
    private long position;

    BatchReader(DiskFile file, String path, long position, long endPosition) {
        this.file = file;
        this.path = path;
        this.position = position;
        this.endPosition = endPosition;
    }

    boolean hasNext() {
        return position < endPosition;
    }

    long position() {
        return position;
    }

    /** The next batch's header alone. */
    RecordBatch peek() throws IOException {
        RecordBatch header = new RecordBatch(slice(RecordBatch.HEADER_BYTES));
        if (header.sizeBytes() < RecordBatch.HEADER_BYTES || header.sizeBytes() > endPosition - position) {
            throw new Corruption(path, position, "a batch has an impossible length");
        }
        return header;
    }

    void skip(RecordBatch header) {
        position += header.sizeBytes();
    }

    /** Moves to the first batch that ends after this offset. */
    void skipTo(long offset) throws IOException {
        while (hasNext() && peek().nextOffset() <= offset) {
            skip(peek());
        }
    }

    RecordBatch take(RecordBatch header) throws IOException {
        RecordBatch batch = new RecordBatch(slice(header.sizeBytes()));
        if (!batch.isIntact()) {
            throw new Corruption(path, position, "a batch fails its checksum");
        }
        skip(header);
        return batch;
    }

    private ByteBuf slice(int length) throws IOException {
        if (position + length > windowPosition + window.writerIndex()) {
            windowPosition = position;
            window = file.read(position, (int) Math.min(Math.max(length, WINDOW_BYTES), endPosition - position));
            if (window.writerIndex() < length) {
                throw new Corruption(path, position, "it is cut short");
            }
        }
        return window.slice((int) (position - windowPosition), length);
    }
}
