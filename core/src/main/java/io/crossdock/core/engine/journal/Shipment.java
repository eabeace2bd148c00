package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Batches of one journal on their way to a standby. Each is the position at which it ends (8 bytes), its length (4) and its bytes. */
public final class Shipment {
    private static final int USUAL_BYTES = 1 << 20;
    private static final int LENGTH_INDEX = 16;

    record Batch(long endPosition, ByteBuf bytes) {}

    private Shipment() {}

    /**
     * Reads the frames from an offset of a segment, as far as they are whole.
     *
     * @param predecessorEnd for the first frame of a segment, where the frame before it must have ended; otherwise -1
     */
    static ByteBuf read(Frames frames, DiskFile file, long offset, long from, long to, long predecessorEnd)
            throws IOException {
        ByteBuf window = file.read(offset, (int) Math.min(USUAL_BYTES, to - from));
        if (window.writerIndex() >= Frames.HEADER_BYTES && Frames.isBegun(window, 0, from)) {
            int firstBytes = Frames.sizeBytes(window.getInt(LENGTH_INDEX));
            window = firstBytes > window.writerIndex() && firstBytes <= to - from
                    ? file.read(offset, firstBytes)
                    : window;
        }
        ByteBuf out = Unpooled.buffer(window.writerIndex());
        int index = 0;
        for (Frames.Frame frame = frames.read(window, 0, from);
                frame != null;
                frame = frames.read(window, index, from + index)) {
            // A segment is synced before the next one begins, so this shows that no segment between them is missing.
            if (index == 0 && predecessorEnd >= 0 && frame.syncedPosition() != predecessorEnd) {
                break;
            }
            index += Frames.sizeBytes(frame.batch().readableBytes());
            out.writeLong(from + index).writeInt(frame.batch().readableBytes()).writeBytes(frame.batch());
        }
        return out;
    }

    static List<Batch> batches(ByteBuf shipment) {
        List<Batch> batches = new ArrayList<>();
        for (ByteBuf in = shipment.duplicate(); in.isReadable(); ) {
            batches.add(new Batch(in.readLong(), in.readSlice(in.readInt())));
        }
        return batches;
    }

    /** Where the last of them ends. */
    public static long endPosition(ByteBuf shipment) {
        List<Batch> batches = batches(shipment);
        return batches.get(batches.size() - 1).endPosition();
    }
}
