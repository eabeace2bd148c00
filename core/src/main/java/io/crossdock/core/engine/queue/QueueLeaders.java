package io.crossdock.core.engine.queue;

import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Overview;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.WriteResult;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueStates;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.resident.Residents;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The queues that a shard serves. A resident queue gets its leader when it is looked up here. */
public final class QueueLeaders {
    private static final Logger LOG = LoggerFactory.getLogger(QueueLeaders.class);

    /** A message for more queues than this is stored apart from their list. */
    private static final int MAX_INLINE_TARGETS = 32;

    public final ResidentLeaders residents;

    private final QueueHost host;
    private final QueueStates states;
    private final Map<Long, QueueLeader> leaders = new HashMap<>();

    /** The function gives the neighbours of a namespace, unless that is unknown or deleted. */
    public QueueLeaders(
            QueueHost host,
            QueueStates states,
            Residents stored,
            LongFunction<QueueHost.@Nullable Neighbours> namespaces) {
        this.host = host;
        this.states = states;
        residents = new ResidentLeaders(host, states, stored, namespaces, leaders);
    }

    public @Nullable QueueLeader find(long queueId) {
        assert host.loop().isCurrent() : "a queue is used off its loop";
        QueueLeader leader = leaders.get(queueId);
        return leader != null ? leader : residents.wake(queueId);
    }

    /** Stores one record for all these queues. A queue that refuses does not keep the message from the others. */
    public void enqueue(Message message, long[] queueIds, boolean mayRefuse, long nowMillis, WriteResult result) {
        store(message, nowMillis, admit(message, queueIds, mayRefuse, nowMillis, result), List.of());
    }

    /** As the other, for resident queues. Returns whether any of them are idle. */
    public boolean enqueue(Audience audience, Message message, boolean mayRefuse, long nowMillis, WriteResult result) {
        Refusal crowded = mayRefuse ? residents.checkLeaders(audience) : null;
        if (crowded != null) {
            result.refused(crowded);
        }
        List<QueueChange.Target> targets =
                crowded != null ? List.of() : admit(message, audience.led(), mayRefuse, nowMillis, result);
        List<QueueChange.Spread> spreads = audience.idle().isEmpty()
                ? List.of()
                : residents.admit(audience, message, mayRefuse, nowMillis, result);
        store(message, nowMillis, targets, spreads);
        return !spreads.isEmpty();
    }

    /** See {@link QueueStates#whenSpread}. A leader that stops waits no longer. */
    public void whenSpread(Runnable task) {
        if (host.accumulator().failure() == null) {
            states.whenSpread(task);
        } else {
            task.run();
        }
    }

    private List<QueueChange.Target> admit(
            Message message, long[] queueIds, boolean mayRefuse, long nowMillis, WriteResult result) {
        List<QueueChange.Target> targets = new ArrayList<>(queueIds.length);
        for (long queueId : queueIds) {
            QueueLeader queue = find(queueId);
            if (queue == null) {
                continue;
            }
            Refusal full = mayRefuse ? queue.overflow.check(1, message.sizeBytes()) : null;
            QueueChange.Target letter = full == null ? null : queue.intake.admitRefused(message);
            if (letter != null) {
                targets.add(letter);
            }
            full = full == null && mayRefuse ? queue.intake.checkMemory(message) : full;
            if (full != null) {
                result.refused(full);
                continue;
            }
            QueueChange.Target target = queue.intake.admit(message, nowMillis);
            result.routed(target == null);
            if (target != null) {
                targets.add(target);
            }
            if (queue.policy().durable()) {
                host.accumulator().requireSync();
            }
        }
        return targets;
    }

    private void store(
            Message message, long nowMillis, List<QueueChange.Target> targets, List<QueueChange.Spread> spreads) {
        if (targets.isEmpty() && spreads.isEmpty()) {
            return;
        }
        BatchAccumulator<JournalRecord> accumulator = host.accumulator();
        accumulator.expect(message.sizeBytes());
        if (spreads.isEmpty() && targets.size() <= MAX_INLINE_TARGETS) {
            accumulator.append(QueueChange.Enqueued.of(nowMillis, targets, message));
            return;
        }
        accumulator.append(new QueueChange.Body(message));
        if (!targets.isEmpty()) {
            accumulator.append(new QueueChange.Listed(new QueueChange.Enqueued(nowMillis, targets, 0, message)));
        }
        spreads.forEach(accumulator::append);
    }

    /** As the other, for resident queues. */
    public @Nullable Refusal checkMemory(Audience audience, Message message) {
        Refusal full = residents.checkLeaders(audience);
        full = full != null ? full : residents.checkIdle(audience);
        return full != null ? full : checkMemory(message, audience.led());
    }

    /** Why the heap has no room for what one of these queues would remember of the message, or null. */
    public @Nullable Refusal checkMemory(Message message, long[] queueIds) {
        return existing(queueIds)
                .map(queue -> queue.intake.checkMemory(message))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Why the queue cannot take this much more, or null if it can. */
    public @Nullable Refusal checkRoom(long queueId, int messages, long sizeBytes) {
        QueueLeader queue = find(queueId);
        return queue == null ? null : queue.overflow.check(messages, sizeBytes);
    }

    /** Counts a prepared send against the limits of its queues. Negative figures give the room back. */
    public void reserve(long[] queueIds, int messages, long sizeBytes) {
        existing(queueIds).forEach(queue -> queue.overflow.pending(messages, sizeBytes));
    }

    /** Holds a message for a prepared transaction, until {@link #resolve}. */
    public void prepare(Removal removal) {
        existing(removal.queueId()).forEach(queue -> queue.leases.prepare(removal));
    }

    public void resolve(Removal removal, boolean commit) {
        QueueLeader queue = find(removal.queueId());
        if (queue != null) {
            queue.leases.resolve(removal, commit);
        }
    }

    private Stream<QueueLeader> existing(long... queueIds) {
        return Arrays.stream(queueIds).mapToObj(this::find).filter(Objects::nonNull);
    }

    public void define(QueueDefinition definition, QueueHost.Neighbours neighbours) {
        assert host.loop().isCurrent() : "a queue is used off its loop";
        QueueLeader known = leaders.get(definition.id());
        residents.release(definition.id());
        if (known != null) {
            known.redefine(definition);
        } else {
            leaders.put(definition.id(), new QueueLeader(host, neighbours, definition, states.get(definition.id())));
        }
    }

    public void drop(long queueId) {
        assert host.loop().isCurrent() : "a queue is used off its loop";
        QueueLeader leader = find(queueId);
        leaders.remove(queueId);
        residents.dropping(queueId);
        if (leader != null) {
            noteLoss(leader);
            leader.stop(Refusal.gone("the queue " + Text.quote(leader.name()) + " was deleted"));
        }
        host.accumulator().append(new QueueChange.Dropped(queueId));
    }

    /** Temporary queues end with messages all the time, so they are only counted. */
    private static void noteLoss(QueueLeader deleted) {
        long messages = deleted.backlog.waitingMessages();
        deleted.discarded(deleted.use.hasExpired() ? Discards.Cause.UNUSED_QUEUE : Discards.Cause.DELETED, messages);
        if (messages > 0 && deleted.definition().spec().kind() != QueueSpec.Kind.TEMPORARY) {
            LOG.info("The queue {} was deleted with {} waiting messages", Text.quote(deleted.name()), messages);
        }
    }

    /** Forgets the consumers that pass the test, and takes back what they held unless it is prepared. */
    public void abandon(LongPredicate consumerIds) {
        leaders.values().forEach(leader -> leader.abandon(consumerIds));
    }

    /** Finishes deletions that a crash cut short. Later ids may belong to queues that this node has yet to hear of. */
    public void dropUndefined(long lastId) {
        states.ids().stream()
                .filter(id -> (id <= lastId || ResidentIds.contains(id))
                        && !leaders.containsKey(id)
                        && !residents.exists(id)
                        && !isComing(id))
                .sorted()
                .forEach(this::drop);
    }

    private boolean isComing(long queueId) {
        Move move = host.layout().get().move();
        return move != null
                && move.mayCopy()
                && move.to() == host.shard()
                && move.takes(queueId, ResidentIds.contains(queueId));
    }

    /** The leaders that there are now. */
    public Collection<QueueLeader> all() {
        return Collections.unmodifiableCollection(leaders.values());
    }

    /** Null for a queue that has no leader now. */
    public @Nullable QueueLeader peek(long queueId) {
        return leaders.get(queueId);
    }

    /** Those of the queues that move which have leaders. */
    public List<QueueLeader> movedBy(Move move) {
        return move.queueId() != 0
                ? Stream.ofNullable(leaders.get(move.queueId())).toList()
                : leaders.values().stream()
                        .filter(leader ->
                                move.takes(leader.id(), leader.definition().isResident()))
                        .toList();
    }

    /** The queue is now another shard's, and its consumers have gone there. */
    public void giveUp(long queueId) {
        QueueLeader leader = leaders.remove(queueId);
        residents.forget(queueId);
        if (leader != null) {
            leader.stop(Refusal.unavailable("the queue " + Text.quote(leader.name()) + " has moved to another shard"));
        }
    }

    public void layoutChanged(Layout before, Layout now) {
        residents.layoutChanged();
        Move move = now.move();
        Move earlier = before.move();
        if (move == null
                || earlier == null
                || move.phase() == earlier.phase()
                || (move.from() != host.shard() && move.to() != host.shard())) {
            return;
        }
        if (move.phase() == Move.Phase.FLIPPED && move.from() == host.shard()) {
            movedBy(move).forEach(leader -> giveUp(leader.id()));
        } else if (move.phase() == Move.Phase.CLEARING) {
            movedBy(move).forEach(QueueLeader::thaw);
            if (move.queueId() == 0) {
                residents.slotsMoved();
            }
        }
    }

    /** The deepest queues that hold anything, and then the sum of the others. */
    public List<Overview.Depth> depths(long namespace, int limit) {
        List<Overview.Depth> all = leaders.values().stream()
                .filter(queue -> queue.neighbours.namespace() == namespace)
                .map(QueueLeader::depth)
                .collect(Collectors.toList());
        all.addAll(residents.depths(namespace, limit));
        List<Overview.Depth> depths = new ArrayList<>(all.stream()
                .filter(each -> each.messages() > 0 && !each.name().isEmpty())
                .sorted(Overview.Depth.DEEPEST_FIRST)
                .limit(limit)
                .toList());
        Set<Overview.Depth> named = Set.copyOf(depths);
        depths.add(
                all.stream().filter(each -> !named.contains(each)).reduce(Overview.Depth.NONE, Overview.Depth::plus));
        return depths;
    }

    public void stop(Refusal why) {
        residents.stop();
        leaders.values().forEach(leader -> leader.stop(why));
        leaders.clear();
    }
}
