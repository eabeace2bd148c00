package io.crossdock.core.engine.table;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Some consecutive rows of a {@link Table}. They never change once a snapshot shares the page. */
public final class TablePage<R> {
    /** Where a checkpoint has stored a page. */
    public record Location(long file, int offset, int sizeBytes) {}

    /** Only the thread that writes checkpoints uses it. */
    public @Nullable Location storedAt;

    /** Bits in which the table's owner may summarise the keys. They are dropped whenever a key is added. */
    public long @Nullable [] summary;

    boolean isShared;

    private @Nullable Object[] rows;
    private int size;

    TablePage() {
        rows = new Object[4];
    }

    /** The rows must be in order. */
    public TablePage(List<R> rows) {
        this(rows.toArray(), rows.size());
    }

    private TablePage(@Nullable Object[] rows, int size) {
        this.rows = rows;
        this.size = size;
    }

    public int size() {
        return size;
    }

    @SuppressWarnings("unchecked")
    public R row(int index) {
        return (R) requireNonNull(rows[index]);
    }

    /** Answers as {@link Arrays#binarySearch} does. */
    @SuppressWarnings("unchecked")
    int search(R probe, Comparator<R> order) {
        return Arrays.binarySearch((R[]) rows, 0, size, probe, order);
    }

    TablePage<R> copy() {
        TablePage<R> copy = new TablePage<>(rows.clone(), size);
        copy.summary = summary;
        return copy;
    }

    R replace(int index, R row) {
        R old = row(index);
        rows[index] = row;
        return old;
    }

    void insert(int index, R row) {
        if (size == rows.length) {
            rows = Arrays.copyOf(rows, Math.min(Table.PAGE_ROWS, size + size / 2 + 1));
        }
        System.arraycopy(rows, index, rows, index + 1, size - index);
        rows[index] = row;
        size++;
        summary = null;
    }

    R remove(int index) {
        R old = row(index);
        System.arraycopy(rows, index + 1, rows, index, --size - index);
        rows[size] = null;
        return old;
    }

    /** Gives the rows from this index on to a new page. */
    TablePage<R> splitAt(int index) {
        TablePage<R> upper = new TablePage<>(Arrays.copyOfRange(rows, index, size), size - index);
        rows = Arrays.copyOf(rows, index);
        size = index;
        return upper;
    }

    void append(TablePage<R> next) {
        rows = Arrays.copyOf(rows, size + next.size);
        System.arraycopy(next.rows, 0, rows, size, next.size);
        size += next.size;
        summary = null;
    }
}
