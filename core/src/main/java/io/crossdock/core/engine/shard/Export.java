package io.crossdock.core.engine.shard;

import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.store.Columns;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.crossdock.core.engine.queue.store.Page;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueState;
import io.crossdock.core.engine.resident.ResidentChange;
import io.crossdock.core.engine.resident.Residents;
import io.crossdock.core.engine.retained.RetainedChange;
import io.crossdock.core.engine.retained.RetainedMessages;
import io.crossdock.core.engine.state.StateChanged;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what moves away from a shard, in rounds, on the shard's loop. Each round sends the messages that have come since the one
 * before, and names those that have gone. The last, in which nothing changes any more, adds the definitions, the stored state
 * and the rest of each queue.
 */
final class Export {
    private static final int PARCEL_BYTES = 512 << 10;
    private static final int PARCEL_ITEMS = 4_096;

    final long moveId;

    private final ShardLeader shard;
    private final Move move;

    /** By queue and page, the bits of the messages that the other shard has. */
    private final Map<Long, Map<Long, BitSet>> copied = new HashMap<>();

    /** By namespace and topic, the retained messages that it has. */
    private final Map<List<Object>, RetainedMessages.Row> copiedRetained = new LinkedHashMap<>();

    /** What is left of this round. Each step adds to a parcel, and answers whether it has ended. */
    private final ArrayDeque<Step> steps = new ArrayDeque<>();

    private interface Step {
        boolean addTo(Draft parcel);
    }

    /** A parcel whose messages are still to be read. */
    private static final class Draft {
        /** In the order of their positions, which within each queue is that of their ids. */
        final Map<Extent, List<QueueChange.Copy>> messages = new TreeMap<>(Comparator.comparingLong(Extent::position));

        final List<RetainedMessages.Row> retained = new ArrayList<>();
        final List<byte[]> records = new ArrayList<>();
        final Map<Long, long[]> gone = new TreeMap<>();
        long sizeBytes;
        int items;

        /** A page of an index that must be loaded before the step can go on. */
        @Nullable
        Page awaited;

        void add(JournalRecord record) {
            byte[] bytes = Binary.encode(record::write);
            records.add(bytes);
            count(bytes.length);
        }

        void count(long moreBytes) {
            sizeBytes += moreBytes;
            items++;
        }

        boolean isFull() {
            return awaited != null || sizeBytes >= PARCEL_BYTES || items >= PARCEL_ITEMS;
        }
    }

    Export(ShardLeader shard, Move move) {
        this.shard = shard;
        this.move = move;
        moveId = move.id();
    }

    Future<Parcel> next(boolean lastRound) {
        Future<?> planned =
                steps.isEmpty() ? Holding.find(shard, move).map(found -> plan(found, lastRound)) : Futures.done();
        return planned.compose(ready -> {
            Draft draft = new Draft();
            while (!steps.isEmpty() && !draft.isFull()) {
                if (steps.element().addTo(draft)) {
                    steps.remove();
                }
            }
            Page awaited = draft.awaited;
            Future<?> loaded = awaited == null
                    ? Futures.done()
                    : shard.store
                            .columns(awaited)
                            .recover(failure ->
                                    awaited.isEmpty() ? Future.succeededFuture() : Future.failedFuture(failure));
            return read(draft).compose(parcel -> loaded.map(parcel));
        });
    }

    private boolean plan(Holding found, boolean lastRound) {
        found.queues().forEach(queueId -> steps.add(new Messages(queueId)));
        Set<Long> left = new TreeSet<>(copied.keySet());
        found.queues().forEach(left::remove);
        left.forEach(queueId -> once(parcel -> {
            copied.remove(queueId);
            parcel.add(new QueueChange.Dropped(queueId));
        }));
        planRetained(found.retained());
        if (lastRound) {
            found.queues().forEach(queueId -> once(parcel -> addRest(queueId, parcel)));
            for (String group : found.groups()) {
                once(parcel -> shard.state
                        .stored
                        .view(group)
                        .forEach((key, value) -> parcel.add(new StateChanged(StateChange.put(group, key, value)))));
            }
        }
        return true;
    }

    private void once(Consumer<Draft> step) {
        steps.add(parcel -> {
            step.accept(parcel);
            return true;
        });
    }

    private void planRetained(List<RetainedMessages.Row> rows) {
        Map<List<Object>, RetainedMessages.Row> earlier = new LinkedHashMap<>(copiedRetained);
        copiedRetained.clear();
        for (RetainedMessages.Row row : rows) {
            List<Object> key = List.of(row.namespace(), row.topic());
            copiedRetained.put(key, row);
            if (!row.equals(earlier.remove(key))) {
                once(parcel -> {
                    parcel.retained.add(row);
                    parcel.count(row.sizeBytes());
                });
            }
        }
        earlier.values()
                .forEach(row -> once(parcel ->
                        parcel.add(new RetainedChange.Cleared(row.namespace(), row.topic(), Long.MAX_VALUE))));
    }

    private void addRest(long queueId, Draft parcel) {
        QueueState queue = shard.state.queues.peek(queueId);
        QueueLeader leader = shard.queues.peek(queueId);
        if (queue != null) {
            parcel.add(new QueueChange.Arrived(
                    queueId,
                    queue.exportRest(leader != null ? leader.delivered() : queue.isInUse() ? null : List.of())));
        }
        Residents.Row resident = move.queueId() == 0 ? shard.state.residents.find(queueId) : null;
        if (resident != null) {
            parcel.add(new ResidentChange.Defined(resident.whole()));
        } else if (move.queueId() == 0) {
            parcel.add(new QueueChange.Dropped(queueId));
        }
    }

    /** One queue's part of a round. It ends with the messages that were there when it began, or a busy queue's never would. */
    private final class Messages implements Step {
        private final long queueId;
        private @Nullable LongPredicate present;
        private long nextPage;

        Messages(long queueId) {
            this.queueId = queueId;
        }

        @Override
        public boolean addTo(Draft parcel) {
            QueueState queue = shard.state.queues.peek(queueId);
            parcel.count(0);
            if (queue == null) {
                return true;
            }
            LongPredicate wanted = present != null ? present : queue.presentNow();
            present = wanted;
            Map<Long, BitSet> sent = copied.computeIfAbsent(queueId, unused -> new TreeMap<>());
            for (Page page : queue.pages.tailMap(nextPage, true).values()) {
                nextPage = page.number;
                if (!addNew(queue, page, wanted, sent.computeIfAbsent(page.number, unused -> new BitSet()), parcel)) {
                    return false;
                }
            }
            nextPage = Long.MAX_VALUE;
            return addGone(queue, sent, parcel);
        }

        private boolean addNew(QueueState queue, Page page, LongPredicate wanted, BitSet sent, Draft parcel) {
            BitSet fresh = BitSet.valueOf(page.live);
            fresh.andNot(sent);
            for (int slot = fresh.nextSetBit(0);
                    slot >= 0 && wanted.test(page.firstId() + slot);
                    slot = fresh.nextSetBit(slot + 1)) {
                Columns columns = page.columns;
                parcel.awaited = columns == null ? page : null;
                if (columns == null || parcel.isFull()) {
                    return false;
                }
                Entry entry = columns.get(page.firstId() + slot);
                List<QueueChange.Copy> copies =
                        parcel.messages.computeIfAbsent(entry.record(), unused -> new ArrayList<>(1));
                parcel.count(copies.isEmpty() ? entry.record().sizeBytes() : 0);
                copies.add(queue.copyOf(queueId, entry));
                sent.set(slot);
            }
            return true;
        }

        private boolean addGone(QueueState queue, Map<Long, BitSet> sent, Draft parcel) {
            LongStream.Builder gone = LongStream.builder();
            Iterator<Map.Entry<Long, BitSet>> pages = sent.entrySet().iterator();
            for (int count = 0; pages.hasNext() && count < PARCEL_ITEMS; ) {
                Map.Entry<Long, BitSet> next = pages.next();
                Page page = queue.pages.get(next.getKey());
                BitSet removed = (BitSet) next.getValue().clone();
                removed.andNot(page == null ? new BitSet() : BitSet.valueOf(page.live));
                removed.stream().forEach(slot -> gone.add((next.getKey() << Ids.PAGE_BITS) + slot));
                count += removed.cardinality();
                next.getValue().andNot(removed);
                if (next.getValue().isEmpty()) {
                    pages.remove();
                }
            }
            long[] ids = gone.build().toArray();
            if (ids.length > 0) {
                parcel.gone.put(queueId, ids);
                parcel.items += ids.length;
            }
            return !pages.hasNext();
        }
    }

    /** A message that cannot be read must have been removed meanwhile, and its space reclaimed. */
    private Future<Parcel> read(Draft draft) {
        List<Extent> extents = Stream.concat(
                        draft.messages.keySet().stream(),
                        draft.retained.stream().map(RetainedMessages.Row::record))
                .toList();
        boolean endsRound = steps.isEmpty();
        return shard.store.read(extents).map(all -> {
            Iterator<MessageStore.Loaded> loaded = all.iterator();
            List<JournalRecord> records = new ArrayList<>();
            for (List<QueueChange.Copy> copies : draft.messages.values()) {
                Message message =
                        unlessGone(loaded.next(), () -> copies.stream().anyMatch(this::isLive));
                if (message != null) {
                    records.add(new QueueChange.Body(message));
                    records.add(new QueueChange.Imported(copies));
                }
            }
            for (RetainedMessages.Row row : draft.retained) {
                Message message = unlessGone(loaded.next(), () -> shard.state.retained.isCurrent(row));
                if (message != null) {
                    records.add(
                            new RetainedChange.Retained(row.namespace(), row.topic(), row.expiresAtMillis(), message));
                }
            }
            return new Parcel(
                    Stream.concat(records.stream().map(record -> Binary.encode(record::write)), draft.records.stream())
                            .toList(),
                    draft.gone,
                    endsRound);
        });
    }

    private boolean isLive(QueueChange.Copy copy) {
        QueueState queue = shard.state.queues.peek(copy.queueId());
        return queue != null && queue.isLive(copy.id());
    }

    private @Nullable Message unlessGone(MessageStore.Loaded loaded, BooleanSupplier isNeeded) {
        if (loaded.message() == null && isNeeded.getAsBoolean()) {
            shard.store.reportDamage();
            throw Refusal.unavailable("a message cannot be read: " + loaded.problem());
        }
        return loaded.message();
    }
}
