package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Roughly when a queue's messages arrived, from a mark on the first message of each second. A message that the first
 * release stored has no mark, and counts from the first mark or query after the upgrade.
 */
public final class Arrivals {
    private static final long MARK_MILLIS = 1_000;
    private static final int MAX_MARKS = 512;

    private final NavigableMap<Long, Long> millisById = new TreeMap<>();
    private long sinceMillis;
    private long lastMillis;
    private long lastId = Ids.NONE;

    void added(long id, long nowMillis, boolean wasEmpty) {
        if (nowMillis - lastMillis < MARK_MILLIS && Ids.lane(id) == Ids.lane(lastId)) {
            return;
        }
        if (wasEmpty) {
            millisById.clear();
        }
        Map.Entry<Long, Long> mark = markOf(id);
        if (mark == null || nowMillis - mark.getValue() >= MARK_MILLIS) {
            millisById.put(id, nowMillis);
            lastMillis = nowMillis;
        }
        lastId = id;
        sinceMillis = sinceMillis == 0 ? nowMillis : sinceMillis;
        if (millisById.size() > MAX_MARKS) {
            thin(nowMillis);
        }
    }

    /** Keeps marks a few percent of their age apart, so an age is too high by that much at most. */
    private void thin(long nowMillis) {
        int lane = -1;
        long keptMillis = 0;
        for (Iterator<Map.Entry<Long, Long>> marks = millisById.entrySet().iterator(); marks.hasNext(); ) {
            Map.Entry<Long, Long> mark = marks.next();
            if (Ids.lane(mark.getKey()) == lane && mark.getValue() - keptMillis < (nowMillis - mark.getValue()) / 16) {
                marks.remove();
            } else {
                lane = Ids.lane(mark.getKey());
                keptMillis = mark.getValue();
            }
        }
    }

    public long oldestAgeMillis(QueueState state, long nowMillis) {
        sinceMillis = sinceMillis == 0 ? nowMillis : sinceMillis;
        return Math.max(0, nowMillis - oldestMillis(state));
    }

    /** Counts the messages that have no mark from this time. */
    void since(long timeMillis) {
        sinceMillis = timeMillis;
    }

    long oldestMillis(QueueState state) {
        long oldestMillis = Long.MAX_VALUE;
        Map.Entry<Long, Page> next = state.pages.firstEntry();
        while (next != null) {
            Page page = next.getValue();
            if (page.isEmpty()) {
                next = state.pages.higherEntry(page.number);
            } else {
                long id = page.firstId() + BitSet.valueOf(page.live).nextSetBit(0);
                Map.Entry<Long, Long> mark = markOf(id);
                oldestMillis = Math.min(oldestMillis, mark == null ? sinceMillis : mark.getValue());
                next = state.pages.ceilingEntry(Ids.page(Ids.firstInLane(Ids.lane(id) + 1)));
            }
        }
        return oldestMillis;
    }

    /** Leaves out the marks of messages that have gone. */
    void write(ByteBuf out, QueueState state) {
        Binary.writeNumber(out, sinceMillis);
        List<Map.Entry<Long, Long>> marks = state.messages() == 0
                ? List.of()
                : millisById.entrySet().stream()
                        .filter(mark -> mayCoverAny(mark.getKey(), state))
                        .toList();
        Binary.writeAll(out, marks, mark -> {
            Binary.writeNumber(out, mark.getKey());
            Binary.writeNumber(out, mark.getValue());
        });
    }

    private boolean mayCoverAny(long markId, QueueState state) {
        Long page = state.pages.ceilingKey(Ids.page(markId));
        Long nextMark = millisById.higherKey(markId);
        return page != null && (nextMark == null || page <= Ids.page(nextMark));
    }

    void read(ByteBuf in) {
        sinceMillis = Binary.readNumber(in);
        millisById.clear();
        Binary.repeat(in, () -> millisById.put(Binary.readNumber(in), Binary.readNumber(in)));
    }

    private Map.@Nullable Entry<Long, Long> markOf(long id) {
        Map.Entry<Long, Long> mark = millisById.floorEntry(id);
        return mark != null && Ids.lane(mark.getKey()) == Ids.lane(id) ? mark : null;
    }
}
