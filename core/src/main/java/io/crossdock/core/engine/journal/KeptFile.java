package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * The live records of a region that was otherwise reclaimed: a count (4 bytes), each record's position (8) and size (4),
 * a CRC-32C of that table (4), the records.
 */
final class KeptFile {
    private static final int ROW_BYTES = 12;

    private final long[] positions;
    private final long[] offsets;

    private KeptFile(long[] positions, long[] offsets) {
        this.positions = positions;
        this.offsets = offsets;
    }

    static ByteBuf encode(List<Extent> extents, List<ByteBuf> records) {
        int sizeBytes = 8
                + extents.stream()
                        .mapToInt(extent -> ROW_BYTES + extent.sizeBytes())
                        .sum();
        ByteBuf out = Unpooled.buffer(sizeBytes).writeInt(extents.size());
        extents.forEach(extent -> out.writeLong(extent.position()).writeInt(extent.sizeBytes()));
        out.writeInt(Binary.checksum(out, 0, out.writerIndex()));
        records.forEach(out::writeBytes);
        return out;
    }

    static KeptFile readTable(DiskFile file, String path) throws IOException {
        ByteBuf head = file.read(0, 4);
        int count = head.readableBytes() < 4 ? -1 : head.readInt();
        if (count < 0 || 8 + (long) count * ROW_BYTES > file.size()) {
            throw new Corruption(path, 0, "its table is cut short");
        }
        int tableBytes = 4 + count * ROW_BYTES;
        ByteBuf table = file.read(0, tableBytes + 4).skipBytes(4);
        if (table.getInt(tableBytes) != Binary.checksum(table, 0, tableBytes)) {
            throw new Corruption(path, 0, "its table fails its checksum");
        }
        KeptFile kept = new KeptFile(new long[count], new long[count]);
        long offset = tableBytes + 4L;
        for (int i = 0; i < count; i++) {
            kept.positions[i] = table.readLong();
            kept.offsets[i] = offset;
            offset += table.readInt();
        }
        return kept;
    }

    /** Where the record is in the file, or -1. */
    long offset(long position) {
        int index = Arrays.binarySearch(positions, position);
        return index < 0 ? -1 : offsets[index];
    }
}
