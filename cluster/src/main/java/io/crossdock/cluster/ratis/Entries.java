package io.crossdock.cluster.ratis;

import io.crossdock.core.engine.journal.Stamp;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;

/**
 * Splits batches into Raft entries, since Ratis refuses large ones, and joins them again. An entry holds a format (1
 * byte), whether the batch deletes files (1), the proposer's term (8) and sequence (8), the piece's number (4), the
 * batch's length (4), and the piece.
 */
final class Entries {
    static final int PIECE_BYTES = 2 << 20;

    private static final byte FORMAT = 1;
    private static final int HEADER_BYTES = 26;

    /** The bytes begin with room for the stamp. */
    record Batch(Stamp stamp, ByteBuf bytes, boolean deletesFiles) {}

    private @Nullable ByteBuf begun;
    private long begunTerm;
    private long begunSequence;
    private int nextPiece;

    static List<ByteString> split(long term, long sequence, ByteBuf batch, boolean deletesFiles) {
        List<ByteString> pieces = new ArrayList<>(1);
        int length = batch.readableBytes();
        for (int done = 0; done < length || pieces.isEmpty(); done += PIECE_BYTES) {
            ByteBuffer entry = ByteBuffer.allocate(HEADER_BYTES + Math.min(PIECE_BYTES, length - done));
            entry.put(FORMAT)
                    .put((byte) (deletesFiles ? 1 : 0))
                    .putLong(term)
                    .putLong(sequence)
                    .putInt(pieces.size())
                    .putInt(length);
            batch.getBytes(batch.readerIndex() + done, entry);
            pieces.add(UnsafeByteOperations.unsafeWrap(entry.array()));
        }
        return pieces;
    }

    /** Returns the batch that this entry completes. An entry that was logged in a later term than its own is ignored. */
    @Nullable
    Batch add(long logTerm, long index, ByteString data) {
        ByteBuffer entry = data.asReadOnlyByteBuffer();
        if (entry.get() != FORMAT) {
            throw new IllegalStateException("entry " + index + " of the Raft log has a newer format");
        }
        boolean deletesFiles = entry.get() != 0;
        long term = entry.getLong();
        long sequence = entry.getLong();
        int piece = entry.getInt();
        int sizeBytes = Stamp.SIZE_BYTES + entry.getInt();
        if (term != logTerm) {
            return null;
        }
        if (piece == 0) {
            begun = Unpooled.wrappedBuffer(new byte[sizeBytes]).writerIndex(Stamp.SIZE_BYTES);
            begunTerm = term;
            begunSequence = sequence;
            nextPiece = 0;
        }
        ByteBuf bytes = begun;
        if (bytes == null || term != begunTerm || sequence != begunSequence || piece != nextPiece) {
            return null;
        }
        nextPiece++;
        if (bytes.writeBytes(entry).isWritable()) {
            return null;
        }
        begun = null;
        return new Batch(new Stamp(term, index, sequence), bytes, deletesFiles);
    }
}
