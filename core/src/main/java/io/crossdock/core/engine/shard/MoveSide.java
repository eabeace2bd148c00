package io.crossdock.core.engine.shard;

import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.Page;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueState;
import io.crossdock.core.engine.retained.RetainedChange;
import io.crossdock.core.engine.state.StateChanged;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.write.Op;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A shard's part in a {@link Move}, as the one that gives or the one that takes. Owned by the shard's loop. */
final class MoveSide {
    private static final int MAX_UNSTORED_PAGES = 2;
    private static final int RECORDS_IN_STEP = 1_024;
    private static final long DEAD_LETTER_POLL_MILLIS = 5;
    private static final int DEAD_LETTER_POLLS = 200;

    private final ShardLeader shard;
    private @Nullable Export export;

    MoveSide(ShardLeader shard) {
        this.shard = shard;
    }

    /** A command may come late, from a mover that has been replaced. */
    private Move require(long moveId, Predicate<Move> stage) {
        Move move = shard.host.layout().move();
        if (move == null || move.id() != moveId || !stage.test(move)) {
            throw Refusal.gone("the move has been given up");
        }
        return move;
    }

    /** Only the leader that began the copy knows what the other shard has. */
    Future<Parcel> read(long moveId, boolean first, boolean lastRound) {
        Move move = require(moveId, Move::mayCopy);
        Export current = first ? new Export(shard, move) : export;
        if (current == null || current.moveId != moveId) {
            throw Refusal.unavailable("another node took over the shard meanwhile");
        } else if (move.queueId() != 0 && shard.queues.peek(move.queueId()) == null) {
            throw Refusal.gone("the queue was deleted");
        }
        export = current;
        return current.next(lastRound);
    }

    /** Completes once the dead letters of the queues that move have left. One that stayed would be delivered again. */
    Future<Void> awaitDeadLetters(long moveId) {
        List<QueueLeader> moving = shard.queues.movedBy(require(moveId, Move::mayCopy));
        int[] polls = {0};
        return Calls.repeat(() -> {
            if (moving.stream().noneMatch(QueueLeader::isDeadLettering)) {
                return Future.succeededFuture(false);
            }
            return ++polls[0] > DEAD_LETTER_POLLS
                    ? Future.failedFuture(Refusal.busy("it is busy with dead letters"))
                    : Calls.after(shard.loop, DEAD_LETTER_POLL_MILLIS).map(true);
        });
    }

    /** Call it once every node's consumers have departed. Returns the timed leases, which no node holds. */
    Future<List<Standing>> seal(long moveId) {
        return shard.accumulator.synced().map(done -> {
            Move move = require(moveId, each -> each.phase() == Move.Phase.SEALED);
            if (shard.transactions.holds(op -> touches(move, op))) {
                throw Refusal.busy("a prepared transaction holds a part of it");
            }
            return shard.queues.movedBy(move).stream()
                    .flatMap(queue -> queue.departTimed().stream())
                    .toList();
        });
    }

    private boolean touches(Move move, Op op) {
        Layout layout = shard.host.layout();
        if (op instanceof Op.Enqueue enqueue) {
            return Arrays.stream(enqueue.queueIds()).anyMatch(id -> move.takes(id, ResidentIds.contains(id)));
        } else if (op instanceof Op.Remove remove) {
            return move.takes(
                    remove.removal().queueId(),
                    ResidentIds.contains(remove.removal().queueId()));
        } else if (op instanceof Op.Retain retain) {
            return move.slots()
                    .get(layout.slotOf(
                            retain.namespace(), retain.message().address().name()));
        } else if (op instanceof Op.Change change) {
            int slot = StoredState.slotOf(change.change().group(), layout);
            return slot >= 0 && move.slots().get(slot);
        }
        return op instanceof Op.Match && !move.slots().isEmpty();
    }

    /** Stores a parcel. Storing it again changes nothing. */
    Future<Void> write(long moveId, Parcel parcel) {
        require(moveId, Move::mayCopy);
        Set<Long> grown = new TreeSet<>();
        for (byte[] bytes : parcel.records()) {
            JournalRecord record = shard.state.decode(Unpooled.wrappedBuffer(bytes));
            shard.accumulator.append(new Verbatim(bytes, record));
            if (record instanceof QueueChange.Imported imported) {
                imported.copies().forEach(copy -> grown.add(copy.queueId()));
            }
        }
        return shard.accumulator
                .synced()
                .compose(stored ->
                        Calls.forEach(parcel.gone().entrySet(), gone -> remove(moveId, gone.getKey(), gone.getValue())))
                .compose(removed -> {
                    require(moveId, Move::mayCopy);
                    grown.forEach(this::storeFullPages);
                    return parcel.gone().isEmpty() ? shard.accumulator.applied() : shard.accumulator.synced();
                });
    }

    private Future<?> remove(long moveId, long queueId, long[] ids) {
        QueueState queue = shard.state.queues.peek(queueId);
        Map<Long, List<Long>> byPage =
                Arrays.stream(ids).boxed().collect(Collectors.groupingBy(Ids::page, TreeMap::new, Collectors.toList()));
        return Calls.forEach(byPage.entrySet(), gone -> {
            Page page = queue == null ? null : queue.pages.get(gone.getKey());
            return queue == null || page == null
                    ? Futures.done()
                    : shard.store.columns(page).map(columns -> {
                        require(moveId, Move::mayCopy);
                        gone.getValue().stream()
                                .filter(queue::isLive)
                                .forEach(id -> shard.accumulator.append(new QueueChange.Removed(
                                        queueId, id, columns.get(id).record())));
                        return true;
                    });
        });
    }

    /** As a queue's leader does, so that a long backlog takes no more memory here than it did there. */
    private void storeFullPages(long queueId) {
        QueueState queue = shard.state.queues.peek(queueId);
        if (queue == null || queue.pages.size() <= MAX_UNSTORED_PAGES) {
            return;
        }
        LongPredicate isTaken = queue.presentNow();
        for (Page page : queue.pages.values()) {
            if (!page.isStored() && isTaken.test(page.firstId() + Ids.PAGE_SLOTS - 1)) {
                shard.accumulator.append(new QueueChange.PageStored(queueId, page.number, page.columns));
            }
        }
    }

    /** Deletes what this shard holds of the move and does not own. */
    Future<Void> clear(long moveId) {
        Move move = require(moveId, each -> each.phase() == Move.Phase.CLEARING);
        export = null;
        if (!move.slots().isEmpty()
                && shard.host.layout().owns(shard.host.index, move.slots().nextSetBit(0))) {
            return Futures.done();
        }
        return Holding.find(shard, move)
                .compose(found -> {
                    Stream<Long> undefined = shard.state.queues.ids().stream()
                            .filter(id -> move.takes(id, ResidentIds.contains(id)))
                            .sorted();
                    Iterator<JournalRecord> records = Stream.<Stream<? extends JournalRecord>>of(
                                    Stream.concat(found.queues().stream(), undefined)
                                            .distinct()
                                            .filter(id -> shard.queues.peek(id) == null)
                                            .map(QueueChange.Dropped::new),
                                    found.retained().stream()
                                            .map(row -> new RetainedChange.Cleared(
                                                    row.namespace(), row.topic(), Long.MAX_VALUE)),
                                    found.groups().stream().map(group -> new StateChanged(StateChange.clear(group))))
                            .<JournalRecord>flatMap(part -> part)
                            .toList()
                            .iterator();
                    return Calls.repeat(() -> {
                        require(moveId, each -> true);
                        for (int i = 0; i < RECORDS_IN_STEP && records.hasNext(); i++) {
                            shard.accumulator.append(records.next());
                        }
                        return shard.accumulator.synced().map(done -> records.hasNext());
                    });
                })
                .onSuccess(done -> shard.queues.residents.slotsMoved());
    }
}
