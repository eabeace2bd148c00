package io.crossdock.core.engine.journal;

import io.netty.buffer.ByteBuf;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/**
 * An ordered store of batches of records. Positions are logical: they only grow, and a record keeps its position when it
 * is moved. Space is reclaimed by region, a fixed range of positions. All but {@link #append} blocks.
 */
public interface Journal extends Closeable {
    /** How an append ended. */
    sealed interface Result {}

    /** The batch's first record is at {@code position}, and recovery from {@code endPosition} starts after the batch. */
    record Committed(long position, long endPosition) implements Result {}

    /** The batch was not stored, and may be offered again. */
    record Refused(IOException cause) implements Result {}

    /** Only recovery can tell whether the batch was stored. */
    record Unknown(Throwable cause) implements Result {}

    /** Receives a journal's checkpoint, and then each batch after it. */
    interface Recovery {
        void restore(ByteBuf checkpoint) throws IOException;

        void replay(ByteBuf batch, long position);
    }

    /** Call it before any other method. Whatever it replays is synced when it returns. */
    void recover(Recovery into) throws IOException;

    /** Appends one batch at a time. The result comes on any thread, and frees the buffer. An empty batch takes no room. */
    void append(ByteBuf batch, boolean sync, Consumer<Result> result);

    /** Reads records. Those that are damaged or reclaimed come back as such. */
    List<Fetched> read(List<Extent> records) throws IOException;

    /** Where the last batch ends. Ask only between appends. */
    long endPosition();

    /**
     * The batches between two ends of batches, up to about a MiB, in the form of {@link Shipment}. Any thread may call it. The
     * result is empty if the first is no longer there.
     */
    ByteBuf readBatches(long fromPosition, long toPosition) throws IOException;

    /** Stores the state as of a synced position, after which earlier batches are no longer replayed. */
    void checkpoint(long position, ByteBuf state) throws IOException;

    /** The files to which checkpoints refer for their tables. */
    PageFiles pages();

    /** The region of a position is the position shifted right by this. */
    int regionBits();

    /** The unit of reclaiming: a region, and those up to {@code endRegion} that a large batch may reach into. */
    record Span(long region, long endRegion, long sizeBytes) {}

    /** The spans before the checkpoint. */
    List<Span> sealedSpans();

    /** Reclaims all of the sealed span at a region but these records, which are distinct and in order. */
    void trim(long region, List<Extent> keep) throws IOException;

    /** Opens the journal's files for copying, between appends and checkpoints. No file is reused until {@link #thaw}. */
    List<OpenFile> freeze() throws IOException;

    void thaw();
}
