package io.crossdock.core.engine.queue.consumer;

import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.Page;
import io.crossdock.core.engine.queue.store.QueueState;
import io.crossdock.core.engine.selector.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Which live messages can be delivered. One is available unless it is held (by a consumer, a transaction, or a change
 * that has not yet committed), delayed, or parked behind its key. A cursor finds the next by scanning bitmaps.
 */
public final class Backlog {
    public final IdSet held = new IdSet();
    public final IdSet delayed = new IdSet();
    public final IdSet parked = new IdSet();
    private final QueueState state;
    private final List<Cursor> cursors = new ArrayList<>();
    private long heldBytes;
    private boolean lifo;

    public Backlog(QueueState state) {
        this.state = state;
    }

    public long waitingMessages() {
        return state.messages() - held.size();
    }

    public long waitingBytes() {
        return state.sizeBytes() - heldBytes;
    }

    public void setLifo(boolean value) {
        if (lifo != value) {
            lifo = value;
            rewind();
        }
    }

    /** Ascending ranks are the order of delivery. The function is its own inverse: the rank of a rank is the id. */
    public long rank(long id) {
        return lifo ? id ^ Ids.SEQUENCE_MASK : id;
    }

    public Cursor openCursor(@Nullable String text, @Nullable Selector selector, boolean personal) {
        Cursor cursor = personal
                ? null
                : cursors.stream()
                        .filter(open -> !open.personal && Objects.equals(open.text, text))
                        .findFirst()
                        .orElse(null);
        if (cursor == null) {
            cursor = new Cursor(text, selector);
            cursor.personal = personal;
            cursors.add(cursor);
        }
        cursor.consumers++;
        return cursor;
    }

    public void closeCursor(Cursor cursor) {
        if (--cursor.consumers == 0) {
            cursors.remove(cursor);
        }
    }

    public boolean hasSelectiveCursor() {
        return cursors.stream().anyMatch(Cursor::isSelective);
    }

    void rewind() {
        cursors.forEach(cursor -> cursor.from = 0);
    }

    /** Moves the cursors back, so that they look at this message again. */
    public void notice(long id) {
        for (int i = 0; i < cursors.size(); i++) {
            Cursor cursor = cursors.get(i);
            cursor.from = Math.min(cursor.from, rank(id));
        }
    }

    public void hold(long id, Extent record) {
        if (held.add(id)) {
            heldBytes += record.chargedBytes();
        }
        delayed.remove(id);
        parked.remove(id);
    }

    public void release(long id, Extent record) {
        if (held.remove(id)) {
            heldBytes -= record.chargedBytes();
            notice(id);
        }
    }

    public void removed(long id, Extent record) {
        if (held.remove(id)) {
            heldBytes -= record.chargedBytes();
        }
        delayed.remove(id);
        parked.remove(id);
        for (int i = 0; i < cursors.size(); i++) {
            cursors.get(i).unwanted.remove(id);
        }
    }

    /** Moves the cursor to its next available message, and returns that or {@link Ids#NONE}. */
    public long next(Cursor cursor) {
        while (cursor.from != Cursor.END) {
            long from = rank(cursor.from);
            Page page = state.pageOf(from);
            long found = page == null ? Ids.NONE : nextInPage(page, from, cursor);
            if (found != Ids.NONE) {
                cursor.from = rank(found);
                return found;
            }
            cursor.from = rankOfPageAfter(from);
        }
        return Ids.NONE;
    }

    private long rankOfPageAfter(long id) {
        if (!lifo) {
            Long next = state.pages.higherKey(Ids.page(id));
            return next == null ? Cursor.END : next << Ids.PAGE_BITS;
        }
        Long older = state.pages.lowerKey(Ids.page(id));
        if (older != null && Ids.lane(older << Ids.PAGE_BITS) == Ids.lane(id)) {
            return rank((older << Ids.PAGE_BITS) + Ids.PAGE_SLOTS - 1);
        }
        Long nextLane = state.pages.ceilingKey(Ids.page(Ids.firstInLane(Ids.lane(id) + 1)));
        return nextLane == null ? Cursor.END : Ids.firstInLane(Ids.lane(nextLane << Ids.PAGE_BITS));
    }

    /** The first message of the page, at or past this id in the order of delivery, that the cursor may take. */
    public long nextInPage(Page page, long from, Cursor cursor) {
        long[] heldBits = held.bits(page.number);
        long[] delayedBits = delayed.bits(page.number);
        long[] parkedBits = parked.bits(page.number);
        long[] unwantedBits = cursor.unwanted.bits(page.number);
        long mask = lifo ? -1L >>> ~from : -1L << from;
        for (int word = Ids.slot(from) / Long.SIZE; word >= 0 && word < Ids.PAGE_WORDS; word += lifo ? -1 : 1) {
            long bits = page.live[word]
                    & ~(heldBits[word] | delayedBits[word] | parkedBits[word] | unwantedBits[word])
                    & mask;
            if (bits != 0) {
                int bit = lifo ? Long.SIZE - 1 - Long.numberOfLeadingZeros(bits) : Long.numberOfTrailingZeros(bits);
                return page.firstId() + (long) word * Long.SIZE + bit;
            }
            mask = -1L;
        }
        return Ids.NONE;
    }

    /** The oldest message of the lowest priority that is not held. */
    public long leastWanted() {
        Long last = state.pages.isEmpty() ? null : state.pages.lastKey();
        while (last != null) {
            long laneStart = Ids.page(Ids.firstInLane(Ids.lane(last << Ids.PAGE_BITS)));
            for (Page page : state.pages.subMap(laneStart, true, last, true).values()) {
                long[] heldBits = held.bits(page.number);
                for (int word = 0; word < Ids.PAGE_WORDS; word++) {
                    long bits = page.live[word] & ~heldBits[word];
                    if (bits != 0) {
                        return page.firstId() + (long) word * Long.SIZE + Long.numberOfTrailingZeros(bits);
                    }
                }
            }
            last = state.pages.lowerKey(laneStart);
        }
        return Ids.NONE;
    }
}
