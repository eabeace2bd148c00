package io.crossdock.core.engine.table;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * A sorted set of immutable rows, kept in pages that are copied on write. A snapshot shares its pages with the table, so
 * taking one costs a reference for each page, and any thread may read it. The table itself is owned by one loop, and must
 * not change while it is being iterated over.
 *
 * <p>A lookup takes a probe, which is a row that has only its key filled in.
 */
public final class Table<R> implements Iterable<R> {
    static final int PAGE_ROWS = 256;

    private final Comparator<R> order;
    private final List<TablePage<R>> pages = new ArrayList<>();
    private int size;
    private int lastChanged;

    public Table(Comparator<R> order) {
        this.order = order;
    }

    public int size() {
        return size;
    }

    public @Nullable R get(R probe) {
        if (pages.isEmpty()) {
            return null;
        }
        TablePage<R> page = pages.get(pageOf(probe));
        int index = page.search(probe, order);
        return index < 0 ? null : page.row(index);
    }

    /** Returns the row that it has replaced. */
    public @Nullable R put(R row) {
        if (pages.isEmpty()) {
            pages.add(new TablePage<>());
        }
        int number = pageOf(row);
        lastChanged = number;
        int index = pages.get(number).search(row, order);
        if (index >= 0) {
            return changeable(number).replace(index, row);
        }
        insert(number, -index - 1, row);
        size++;
        return null;
    }

    private void insert(int number, int index, R row) {
        if (pages.get(number).size() < PAGE_ROWS) {
            changeable(number).insert(index, row);
            return;
        }
        // Rows that come in order leave their pages full.
        int kept = index == PAGE_ROWS && number == pages.size() - 1 ? PAGE_ROWS : PAGE_ROWS / 2;
        TablePage<R> upper =
                kept == PAGE_ROWS ? new TablePage<>() : changeable(number).splitAt(kept);
        pages.add(number + 1, upper);
        if (index < kept) {
            pages.get(number).insert(index, row);
        } else {
            upper.insert(index - kept, row);
        }
    }

    public @Nullable R remove(R probe) {
        int number = pageOf(probe);
        int index = pages.isEmpty() ? -1 : pages.get(number).search(probe, order);
        if (index < 0) {
            return null;
        }
        TablePage<R> page = changeable(number);
        R old = page.remove(index);
        size--;
        if (page.size() == 0) {
            pages.remove(number);
        } else if (number > 0 && page.size() + pages.get(number - 1).size() <= PAGE_ROWS / 2) {
            changeable(number - 1).append(pages.remove(number));
        }
        return old;
    }

    private TablePage<R> changeable(int number) {
        TablePage<R> page = pages.get(number);
        if (page.isShared) {
            page = page.copy();
            pages.set(number, page);
        }
        return page;
    }

    /** The last page whose first row is not after the probe, or else the first. */
    private int pageOf(R probe) {
        int low = 0;
        int high = pages.size() - 1;
        // Ids come in order, and a broadcast visits them in order, so the page is mostly the one that was changed last.
        int hint = lastChanged;
        if (hint <= high && hint > 0 && order.compare(pages.get(hint).row(0), probe) <= 0) {
            if (hint == high || order.compare(pages.get(hint + 1).row(0), probe) > 0) {
                return hint;
            }
            low = hint + 1;
        }
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (order.compare(pages.get(middle).row(0), probe) <= 0) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    /** The pages from the one in which the probe would be. */
    public List<TablePage<R>> pagesFrom(R probe) {
        return Collections.unmodifiableList(pages.subList(pageOf(probe), pages.size()));
    }

    /** The rows that are not before the probe. */
    public Iterable<R> from(R probe) {
        int number = pageOf(probe);
        int found = pages.isEmpty() ? 0 : pages.get(number).search(probe, order);
        return () -> new Rows<>(pages, number, found < 0 ? -found - 1 : found);
    }

    @Override
    public Iterator<R> iterator() {
        return new Rows<>(pages, 0, 0);
    }

    /** Adds a page of a checkpoint, whose rows come after all others. */
    public void restore(TablePage<R> page) {
        page.isShared = true;
        pages.add(page);
        size += page.size();
    }

    public Snapshot<R> snapshot() {
        pages.forEach(page -> page.isShared = true);
        return new Snapshot<>(List.copyOf(pages));
    }

    /** The rows as they were at one moment. A page that has not changed since an earlier snapshot is the same object. */
    public record Snapshot<R>(List<TablePage<R>> pages) implements Iterable<R> {
        @Override
        public Iterator<R> iterator() {
            return new Rows<>(pages, 0, 0);
        }
    }

    private static final class Rows<R> implements Iterator<R> {
        private final List<TablePage<R>> pages;
        private int number;
        private int index;

        Rows(List<TablePage<R>> pages, int number, int index) {
            this.pages = pages;
            this.number = number;
            this.index = index;
        }

        @Override
        public boolean hasNext() {
            if (number < pages.size() && index == pages.get(number).size()) {
                number++;
                index = 0;
            }
            return number < pages.size();
        }

        @Override
        public R next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            return pages.get(number).row(index++);
        }
    }
}
