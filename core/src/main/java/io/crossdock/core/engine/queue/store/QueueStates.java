package io.crossdock.core.engine.queue.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.LiveRecords;
import io.crossdock.core.engine.journal.StoredTable;
import io.crossdock.core.engine.table.Table;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a shard's queues. A resident queue that no leader or consumer is using is kept as a {@link PackedQueue}.
 * Replicas may differ in which queues are packed, but never in what those hold.
 */
public final class QueueStates {
    private static final int SPREAD_AT_ONCE = 1_024;
    private static final int MAX_SPREADING = 16;

    /** What the packed queues of one namespace hold together. */
    public static final class Totals {
        public long messages;
        public long sizeBytes;
        public long expiring;
    }

    private final Map<Long, QueueState> queues = new HashMap<>();
    private final Table<PackedQueue> packed = new Table<>((one, other) -> Long.compare(one.id(), other.id()));
    private final ArrayDeque<Spreading> spreading = new ArrayDeque<>();
    private final List<Runnable> awaitingSpread = new ArrayList<>();
    private final ByteBuf scratch = Unpooled.buffer();
    private final int regionBits;
    private final LongFunction<@Nullable Totals> residents;

    /** The message to which the records that follow in its batch refer. */
    private Extent lastBody = new Extent(0, 0);

    private long heapBytes;
    private @Nullable Executor later;
    private LongConsumer onOutgrown = id -> {};

    /** The function gives the totals of a resident queue's namespace, and null for any other queue. */
    public QueueStates(int regionBits, LongFunction<@Nullable Totals> residents) {
        this.regionBits = regionBits;
        this.residents = residents;
    }

    /** From now on a message for a crowd is spread in steps, which this runs on the shard's loop. */
    public void spreadWith(Executor loop) {
        later = loop;
    }

    /** Tells a leader of each idle queue that has passed its limit, or has become too long to be packed. */
    public void onOutgrown(LongConsumer listener) {
        onOutgrown = listener;
    }

    /** Unpacks the queue if need be. One without records is empty. */
    public QueueState get(long queueId) {
        catchUp(queueId);
        return unpacked(queueId);
    }

    /** For reading only. A packed queue stays so, and this gives a copy. Null for a queue without records. */
    public @Nullable QueueState peek(long queueId) {
        catchUp(queueId);
        PackedQueue row = packed(queueId);
        return row != null ? row.unpack(regionBits) : queues.get(queueId);
    }

    private QueueState unpacked(long queueId) {
        QueueState queue = queues.get(queueId);
        if (queue == null) {
            PackedQueue row = packed.remove(PackedQueue.probe(queueId));
            count(row, -1);
            queue = row == null ? new QueueState(regionBits) : row.unpack(regionBits);
            queues.put(queueId, queue);
            heapBytes += queue.resize();
        }
        return queue;
    }

    /** Packs a resident queue, if nothing uses it. */
    public void pack(long queueId) {
        QueueState queue = ResidentIds.contains(queueId) ? queues.get(queueId) : null;
        Totals totals =
                queue != null && queue.observer == null && PackedQueue.fits(queue) ? residents.apply(queueId) : null;
        if (queue != null && totals != null) {
            queues.remove(queueId);
            heapBytes -= queue.heapBytes();
            if (queue.hasHadMessages()) {
                put(PackedQueue.of(queueId, totals, queue));
            }
        }
    }

    private void put(PackedQueue row) {
        count(packed.put(row), -1);
        count(row, 1);
    }

    private void count(@Nullable PackedQueue row, long sign) {
        if (row != null) {
            heapBytes += sign * row.heapBytes();
            row.totals().messages += sign * row.messages();
            row.totals().sizeBytes += sign * row.sizeBytes();
            row.totals().expiring += row.earliestExpiryMillis() == 0 ? 0 : sign;
        }
    }

    public boolean isUnpacked(long queueId) {
        return queues.containsKey(queueId);
    }

    /** Null unless the queue is packed. It may lack a message that is still being spread. */
    public @Nullable PackedQueue packed(long queueId) {
        return packed.get(PackedQueue.probe(queueId));
    }

    /** The packed queues from this id on. */
    public Iterable<PackedQueue> packedFrom(long queueId) {
        return packed.from(PackedQueue.probe(queueId));
    }

    /** The highest id from the catalog, or zero. */
    public long highestId() {
        return queues.keySet().stream()
                .mapToLong(id -> id)
                .filter(id -> !ResidentIds.contains(id))
                .max()
                .orElse(0);
    }

    /** Those of the queues that are not packed. */
    public Set<Long> ids() {
        return Set.copyOf(queues.keySet());
    }

    public void apply(QueueChange change, long position, int sizeBytes) {
        if (change instanceof QueueChange.Enqueued enqueued) {
            add(enqueued, new Extent(position, sizeBytes, enqueued.fanOutBytes()));
        } else if (change instanceof QueueChange.Removed removed) {
            QueueState queue = get(removed.queueId());
            queue.remove(removed.id(), removed.record());
            changed(removed.queueId(), queue);
        } else if (change instanceof QueueChange.Returned returned) {
            QueueState queue = get(returned.queueId());
            queue.returned(returned.id(), returned.attempts());
            changed(returned.queueId(), queue);
        } else if (change instanceof QueueChange.PageStored stored) {
            get(stored.queueId()).pageStored(stored.page(), new Extent(position, sizeBytes));
        } else if (change instanceof QueueChange.UseChanged use) {
            get(use.queueId()).useChanged(use);
            pack(use.queueId());
        } else if (change instanceof QueueChange.Counted counted) {
            QueueState queue = get(counted.queueId());
            queue.counted(counted.counts());
            changed(counted.queueId(), queue);
        } else if (change instanceof QueueChange.Dropped dropped) {
            drop(dropped.queueId());
        } else if (change instanceof QueueChange.Body) {
            lastBody = new Extent(position, sizeBytes);
        } else if (change instanceof QueueChange.Listed listed) {
            add(listed.enqueued(), lastBody);
        } else if (change instanceof QueueChange.Imported imported) {
            for (QueueChange.Copy copy : imported.copies()) {
                QueueState queue = get(copy.queueId());
                queue.addCopy(copy, lastBody);
                changed(copy.queueId(), queue);
            }
        } else if (change instanceof QueueChange.Arrived arrived) {
            QueueState queue = get(arrived.queueId());
            queue.importRest(Unpooled.wrappedBuffer(arrived.rest()));
            changed(arrived.queueId(), queue);
        } else if (change instanceof QueueChange.Spread spread) {
            begin(new Spreading(spread, lastBody));
        }
    }

    private void add(QueueChange.Enqueued enqueued, Extent record) {
        for (QueueChange.Target target : enqueued.targets()) {
            QueueState queue = get(target.queueId());
            queue.add(target, enqueued, record);
            changed(target.queueId(), queue);
        }
    }

    private void changed(long queueId, QueueState queue) {
        heapBytes += queue.resize();
        if (queue.observer == null) {
            pack(queueId);
        }
    }

    public void drop(long queueId) {
        spreading.forEach(each -> each.take(queueId));
        QueueState queue = queues.remove(queueId);
        heapBytes -= queue == null ? 0 : queue.heapBytes();
        count(packed.remove(PackedQueue.probe(queueId)), -1);
    }

    private void begin(Spreading next) {
        if (next.spread.queueIds().length <= SPREAD_AT_ONCE || later == null) {
            for (long queueId : next.spread.queueIds()) {
                catchUp(queueId);
                arrive(queueId, next);
            }
            return;
        }
        spreading.add(next);
        if (spreading.size() == 1) {
            later.execute(this::spreadSome);
        } else if (spreading.size() > MAX_SPREADING) {
            spreadFirst(Integer.MAX_VALUE);
        }
    }

    private void spreadSome() {
        spreadFirst(SPREAD_AT_ONCE);
        if (!spreading.isEmpty()) {
            requireNonNull(later).execute(this::spreadSome);
            return;
        }
        List<Runnable> due = List.copyOf(awaitingSpread);
        awaitingSpread.clear();
        due.forEach(Runnable::run);
    }

    private void spreadFirst(int limit) {
        Spreading first = spreading.element();
        for (int i = 0; i < limit; i++) {
            long queueId = first.takeNext();
            if (queueId == Ids.NONE) {
                spreading.remove();
                return;
            }
            arrive(queueId, first);
        }
    }

    /** Runs the task once every queue has each message that was applied so far. */
    public void whenSpread(Runnable task) {
        if (spreading.isEmpty()) {
            task.run();
        } else {
            awaitingSpread.add(task);
        }
    }

    private void catchUp(long queueId) {
        if (!spreading.isEmpty()) {
            for (Spreading each : spreading) {
                if (each.take(queueId)) {
                    arrive(queueId, each);
                }
            }
        }
    }

    private void arrive(long queueId, Spreading message) {
        QueueChange.Spread spread = message.spread;
        PackedQueue row = packed(queueId);
        if (row == null && !queues.containsKey(queueId)) {
            Totals totals = residents.apply(queueId);
            if (totals == null) {
                return;
            }
            row = PackedQueue.empty(queueId, totals);
        }
        if (row != null && row.messages() < PackedQueue.MAX_MESSAGES) {
            row = message.addTo(row, scratch);
            put(row);
            if (row.messages() > spread.maxMessages() || row.sizeBytes() > spread.maxBytes()) {
                onOutgrown.accept(queueId);
            }
            return;
        }
        QueueState queue = unpacked(queueId);
        queue.addPlain(
                spread.lane(), spread.atMostOnce(), message.record, spread.expiresAtMillis(), spread.nowMillis());
        heapBytes += queue.resize();
        if (queue.observer == null) {
            onOutgrown.accept(queueId);
        }
    }

    /** Roughly what the queues keep in memory for their messages. */
    public long heapBytes() {
        return heapBytes;
    }

    public void reportLive(LiveRecords live) {
        queues.values().forEach(queue -> queue.pages.values().forEach(page -> page.report(live)));
        spreading.forEach(each -> live.add(each.record));
        Table.Snapshot<PackedQueue> rows = packed.snapshot();
        live.addAll(taker -> rows.forEach(row -> row.forEachRecord(regionBits, taker)));
    }

    /** The table of the resident queues' definitions must be restored before this one. */
    public StoredTable<PackedQueue> table() {
        return new StoredTable<>(packed, PackedQueue::write, in -> {
            long id = Binary.readNumber(in);
            PackedQueue row = PackedQueue.read(id, requireNonNull(residents.apply(id)), in);
            count(row, 1);
            return row;
        });
    }

    public void write(ByteBuf out) {
        Binary.writeAll(out, queues.entrySet(), queue -> {
            Binary.writeNumber(out, queue.getKey());
            queue.getValue().write(out);
        });
    }

    public void read(ByteBuf in) {
        Binary.repeat(in, () -> {
            QueueState queue = get(Binary.readNumber(in));
            queue.read(in);
            heapBytes += queue.resize();
        });
    }

    public void writeFigures(ByteBuf out) {
        Binary.writeAll(out, queues.entrySet(), queue -> {
            Binary.writeNumber(out, queue.getKey());
            queue.getValue().writeFigures(out);
        });
    }

    public void readFigures(ByteBuf in) {
        Binary.repeat(in, () -> unpacked(Binary.readNumber(in)).readFigures(in));
    }

    public void writeSpreading(ByteBuf out) {
        Binary.writeAll(out, spreading, each -> each.write(out));
    }

    public void readSpreading(ByteBuf in) {
        Binary.repeat(in, () -> {
            spreading.add(Spreading.read(in));
            spreadFirst(Integer.MAX_VALUE);
        });
    }
}
