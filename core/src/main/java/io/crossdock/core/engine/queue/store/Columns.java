package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.Objects;

/** The entries of a page, which are only ever appended. A column that is all zero takes no memory. */
public final class Columns {
    private static final long[] ZEROS = {};

    private final long firstId;
    private int count;
    private long[] positions = new long[4];
    private int[] sizes = new int[4];
    private long[] fanOuts = ZEROS;
    private long[] expiries = ZEROS;
    private long[] deliveryTimes = ZEROS;
    private long[] keyHashes = ZEROS;

    Columns(long firstId) {
        this.firstId = firstId;
    }

    /** A queue that came from another shard has no entries for the messages that were gone by then. */
    void add(Entry entry) {
        while (firstId + count < entry.id()) {
            addRow(new Entry(firstId + count, new Extent(entry.record().position(), 0), 0, 0, 0));
        }
        addRow(entry);
    }

    private void addRow(Entry entry) {
        if (count == positions.length) {
            positions = Arrays.copyOf(positions, count * 2);
            sizes = Arrays.copyOf(sizes, count * 2);
        }
        positions[count] = entry.record().position();
        sizes[count] = entry.record().sizeBytes();
        fanOuts = put(fanOuts, entry.record().fanOutBytes());
        expiries = put(expiries, entry.expiresAtMillis());
        deliveryTimes = put(deliveryTimes, entry.deliverAtMillis());
        keyHashes = put(keyHashes, entry.keyHash());
        count++;
    }

    private long[] put(long[] column, long value) {
        if (value == 0) {
            return column;
        }
        long[] grown = count < column.length ? column : Arrays.copyOf(column, positions.length);
        grown[count] = value;
        return grown;
    }

    public Entry get(long id) {
        int row = Objects.checkIndex((int) (id - firstId), count);
        return new Entry(id, record(row), at(expiries, row), at(deliveryTimes, row), at(keyHashes, row));
    }

    private Extent record(int row) {
        return new Extent(positions[row], sizes[row], (int) at(fanOuts, row));
    }

    private static long at(long[] column, int row) {
        return row < column.length ? column[row] : 0;
    }

    void write(ByteBuf out) {
        Binary.writeNumber(out, firstId);
        Binary.writeNumber(out, count);
        for (int row = 0; row < count; row++) {
            Binary.writeNumber(out, positions[row] - (row == 0 ? 0 : positions[row - 1]));
            Binary.writeNumber(out, record(row).packedSizes());
            Binary.writeNumber(out, at(expiries, row));
            Binary.writeNumber(out, at(deliveryTimes, row));
            Binary.writeNumber(out, at(keyHashes, row));
        }
    }

    static Columns read(ByteBuf in) {
        Columns columns = new Columns(Binary.readNumber(in));
        long position = 0;
        for (int left = Binary.readInt(in); left > 0; left--) {
            position += Binary.readNumber(in);
            columns.add(new Entry(
                    columns.firstId + columns.count,
                    Extent.unpack(position, Binary.readNumber(in)),
                    Binary.readNumber(in),
                    Binary.readNumber(in),
                    Binary.readNumber(in)));
        }
        return columns;
    }
}
