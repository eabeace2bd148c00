package io.crossdock.core.engine.move;

import io.crossdock.api.Refusal;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ResidentCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.write.Op;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Finds where an operation or a command belongs now, whatever was true when it was addressed. So a route, a consumer or a
 * transaction may keep a shard's number for as long as it likes. The definitions loop changes it, and any thread reads it.
 */
public final class Locations {
    private static final int REMEMBERED_EPOCHS = 128;

    private final Supplier<Layout> layouts;
    private final Map<Long, Layout> byEpoch = new ConcurrentHashMap<>();

    /** The catalog's queues that have moved while this node served, and those whose id is a resident's. */
    private final Map<Long, Integer> queues = new ConcurrentHashMap<>();

    Locations(Supplier<Layout> layouts) {
        this.layouts = layouts;
    }

    void remember(Layout layout) {
        byEpoch.putIfAbsent(layout.epoch(), layout);
        byEpoch.remove(layout.epoch() - REMEMBERED_EPOCHS);
    }

    public void setQueue(long queueId, int shard) {
        queues.put(queueId, shard);
    }

    public void forgetQueue(long queueId) {
        queues.remove(queueId);
    }

    /** Whether nothing has ever moved, so that every address holds. */
    boolean areFixed() {
        return layouts.get().version() == 0;
    }

    boolean isTakenBy(Move move, long queueId) {
        return move.takes(queueId, ResidentIds.contains(queueId) && !queues.containsKey(queueId));
    }

    int ofQueue(long queueId, int addressed) {
        Integer known = queues.get(queueId);
        return known != null
                ? known
                : ResidentIds.contains(queueId) ? layouts.get().slots()[ResidentIds.slotOf(queueId)] : addressed;
    }

    private int ofGroup(String group, int addressed) {
        Layout layout = layouts.get();
        int slot = StoredState.slotOf(group, layout);
        return slot < 0 ? addressed : layout.slots()[slot];
    }

    int of(Command<?> command, int addressed) {
        if (areFixed()) {
            return addressed;
        } else if (command instanceof Command.ForQueue named) {
            return ofQueue(named.queueId(), addressed);
        } else if (command instanceof StoreCommand.ReadState read) {
            return ofGroup(read.group(), addressed);
        } else if (command instanceof ResidentCommand.Find find) {
            return layouts.get().shardOf(find.namespace(), find.name());
        } else if (command instanceof ResidentCommand.Begin begin) {
            return layouts.get().slots()[begin.slot()];
        }
        return command instanceof ResidentCommand.Create create ? layouts.get().slots()[create.slot()] : addressed;
    }

    /** Whether every operation is on the right shard. */
    boolean holds(List<Op> ops, int addressed) {
        for (int i = 0; i < ops.size(); i++) {
            Op op = ops.get(i);
            if (op instanceof Op.Enqueue enqueue) {
                for (long queueId : enqueue.queueIds()) {
                    if (ofQueue(queueId, addressed) != addressed) {
                        return false;
                    }
                }
            } else if (op instanceof Op.Match match
                    ? match.epoch() != layouts.get().epoch()
                    : of(op, addressed) != addressed) {
                return false;
            }
        }
        return true;
    }

    private int of(Op op, int addressed) {
        if (op instanceof Op.Accept accept) {
            return ofQueue(accept.queueId(), addressed);
        } else if (op instanceof Op.Move move) {
            return ofQueue(move.removal().queueId(), addressed);
        } else if (op instanceof Op.Retain retain) {
            return layouts.get()
                    .shardOf(retain.namespace(), retain.message().address().name());
        }
        return op instanceof Op.Change change ? ofGroup(change.change().group(), addressed) : addressed;
    }

    /** Returns the same map if nothing in it has moved. It throws a refusal if the work can no longer be done. */
    public Map<Integer, List<Op>> of(Map<Integer, List<Op>> work) {
        if (areFixed() || work.entrySet().stream().allMatch(part -> holds(part.getValue(), part.getKey()))) {
            return work;
        }
        Map<Integer, List<Op>> located = new LinkedHashMap<>();
        work.forEach((addressed, ops) -> ops.forEach(op -> split(
                op,
                addressed,
                (shard, part) -> located.computeIfAbsent(shard, unused -> new ArrayList<>())
                        .add(part))));
        return located;
    }

    private void split(Op op, int addressed, BiConsumer<Integer, Op> taker) {
        if (op instanceof Op.Enqueue enqueue) {
            Arrays.stream(enqueue.queueIds())
                    .boxed()
                    .collect(Collectors.groupingBy(id -> ofQueue(id, addressed), TreeMap::new, Collectors.toList()))
                    .forEach((shard, ids) -> taker.accept(
                            shard,
                            new Op.Enqueue(
                                    enqueue.message(),
                                    ids.stream().mapToLong(id -> id).toArray())));
        } else if (op instanceof Op.Match match) {
            Layout then = byEpoch.get(match.epoch());
            if (then == null) {
                throw Refusal.busy("its shard has changed too often meanwhile");
            }
            Layout now = layouts.get();
            now.split(match.slots().length == 0 ? then.slotsOf(addressed) : BitSet.valueOf(match.slots()))
                    .forEach((shard, slots) -> taker.accept(
                            shard,
                            new Op.Match(
                                    match.message(),
                                    match.namespace(),
                                    match.publisher(),
                                    match.log(),
                                    now.epoch(),
                                    slots.toLongArray())));
        } else if (op instanceof Op.Move && of(op, addressed) != addressed) {
            throw Refusal.gone("the queue has a new leader, which decides anew");
        } else {
            taker.accept(of(op, addressed), op);
        }
    }
}
