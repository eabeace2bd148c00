package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A message on its way into a crowd of idle queues. Its record has been applied, but adding it to all of them at once would
 * hold up the loop. So they get it some at a time, and any that is used meanwhile gets it first.
 */
final class Spreading {
    final QueueChange.Spread spread;
    final Extent record;

    private final BitSet done = new BitSet();
    private int cursor;
    private @Nullable PackedQueue lastBefore;
    private @Nullable PackedQueue lastAfter;

    Spreading(QueueChange.Spread spread, Extent record) {
        this.spread = spread;
        this.record = record;
    }

    /** Whether the queue was still to get the message. It now counts as having it. */
    boolean take(long queueId) {
        int index = Arrays.binarySearch(spread.queueIds(), queueId);
        if (index < 0 || done.get(index)) {
            return false;
        }
        done.set(index);
        return true;
    }

    /** Takes the next queue, or returns {@link Ids#NONE}. */
    long takeNext() {
        cursor = done.nextClearBit(cursor);
        if (cursor == spread.queueIds().length) {
            return Ids.NONE;
        }
        done.set(cursor);
        return spread.queueIds()[cursor];
    }

    /** The queue with this message added. Queues that were alike stay so, which leaves the collector far less to copy. */
    PackedQueue addTo(PackedQueue row, ByteBuf scratch) {
        if (lastBefore != null && lastAfter != null && row.holdsTheSameAs(lastBefore)) {
            return row.holdingTheSameAs(lastAfter);
        }
        lastBefore = row;
        lastAfter = row.with(spread, record, scratch);
        return lastAfter;
    }

    void write(ByteBuf out) {
        spread.write(out);
        record.write(out);
        Binary.writeBytes(out, done.toByteArray());
    }

    static Spreading read(ByteBuf in) {
        Spreading read = new Spreading((QueueChange.Spread) QueueChange.read(in), Extent.read(in));
        read.done.or(BitSet.valueOf(Binary.readBytes(in)));
        return read;
    }
}
