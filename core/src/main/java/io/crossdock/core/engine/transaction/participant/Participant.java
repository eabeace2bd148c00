package io.crossdock.core.engine.transaction.participant;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.queue.Audience;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.QueueLeaders;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.engine.write.Writes;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Commits, prepares and resolves transactions on the node that leads a shard. Owned by the shard's loop. */
public final class Participant {
    private final Writes writes;
    private final BatchAccumulator<JournalRecord> accumulator;
    private final QueueLeaders queues;
    private final PreparedTransactions prepared;
    private final MessageCodec messages;
    private final long leaderEpoch;
    private final Predicate<String> hasEnded;

    /** Transactions whose outcome is on its way to the journal. A second request must not apply it again. */
    private final Set<String> resolving = new HashSet<>();

    /** {@code hasEnded} takes the id of a run of the broker. */
    public Participant(
            Writes writes,
            PreparedTransactions prepared,
            MessageCodec messages,
            long leaderEpoch,
            Predicate<String> hasEnded) {
        this.hasEnded = hasEnded;
        this.writes = writes;
        this.accumulator = writes.accumulator();
        this.queues = writes.queues();
        this.prepared = prepared;
        this.messages = messages;
        this.leaderEpoch = leaderEpoch;
    }

    /** Holds again what the transactions that were prepared under an earlier leader need. */
    public void start() {
        prepared.byId.keySet().forEach(transaction -> hold(preparedOps(transaction)));
    }

    /** Commits in one phase. Throws a refusal unless all the operations can be done. */
    public void commit(List<Op> ops, Confirmation confirmation) {
        writes.commit(check(ops), confirmation);
    }

    /** Once this has succeeded, nothing can keep the transaction from committing here. */
    public Future<Void> prepare(String transaction, List<Op> ops) {
        List<Op> checked = check(ops);
        byte[] encoded = OpCodec.encode(checked);
        accumulator.expect(encoded.length);
        accumulator.append(new TransactionChange.Prepared(transaction, encoded));
        hold(checked);
        Future<Void> synced = accumulator.synced();
        accumulator.allowCut();
        return synced;
    }

    /** Returns the messages to announce. Unknown transactions are ignored, since not every shard takes part in each. */
    public Future<List<Message>> resolve(String transaction, boolean commit) {
        if (!prepared.byId.containsKey(transaction)) {
            return Future.succeededFuture(List.of());
        }
        if (!resolving.add(transaction)) {
            return accumulator.applied().map(List.of());
        }
        List<Op> ops = preparedOps(transaction);
        reserve(ops, -1);
        List<Message> announced = new ArrayList<>();
        accumulator.append(new TransactionChange.Resolved(transaction));
        for (Op op : ops) {
            if (commit && op instanceof Op.Announce announce) {
                announced.add(announce.message());
            } else if (!commit && op instanceof Op.Remove remove) {
                queues.resolve(remove.removal(), false);
            }
        }
        Future<List<Message>> synced = accumulator
                .synced()
                .andThen(done -> resolving.remove(transaction))
                .map(announced);
        if (commit) {
            writes.commit(ops, outcome -> {});
        }
        return synced;
    }

    /** Whether any transaction that is prepared here has such an operation. */
    public boolean holds(Predicate<Op> test) {
        return prepared.byId.keySet().stream()
                .flatMap(id -> preparedOps(id).stream())
                .anyMatch(test);
    }

    /** Returns what was read from these groups of stored state, or throws if it may be about to change. */
    public <T> T unlessInDoubt(Predicate<String> groups, T read) {
        checkNotInDoubt(op ->
                op instanceof Op.Change change && groups.test(change.change().group()));
        return read;
    }

    /**
     * A transaction whose run has ended may have committed, and yet be prepared here until its deciding shard has been
     * asked. Whoever has taken over that run's work must not build on what the transaction changes until then.
     */
    private void checkNotInDoubt(Predicate<Op> conflicts) {
        for (String id : prepared.byId.keySet()) {
            if (hasEnded.test(TransactionIds.runOf(id))
                    && TransactionIds.deciderOf(id).isPresent()
                    && preparedOps(id).stream().anyMatch(conflicts)) {
                throw Refusal.busy("it waits for the outcome of a transaction of a node that has gone");
            }
        }
    }

    private List<Op> preparedOps(String transaction) {
        return OpCodec.decode(requireNonNull(prepared.byId.get(transaction)), messages);
    }

    /** Throws a refusal unless all can be done. Returns them with each lease replaced by the removal of its message. */
    private List<Op> check(List<Op> ops) {
        ops.forEach(op -> throwIfRefused(writes.checkMemory(op)));
        Map<Long, long[]> addedByQueue = new HashMap<>();
        List<Op> checked = new ArrayList<>(ops.size());
        for (Op op : ops) {
            if (op instanceof Op.Enqueue enqueue) {
                checkRoom(enqueue.message(), enqueue.queueIds(), addedByQueue);
            } else if (op instanceof Op.Match match) {
                Audience audience = writes.audience(match);
                throwIfRefused(queues.checkMemory(audience, match.message()));
                checkRoom(match.message(), audience.led(), addedByQueue);
            } else if (op instanceof Op.Append append) {
                writes.logs().checkWritable(append.partition());
                RecordFields.encode(append.message());
            } else if (op instanceof Op.Mark mark) {
                checkNotInDoubt(other -> other instanceof Op.Mark earlier && earlier.producerId() == mark.producerId());
            }
            if (op instanceof Op.Accept accept) {
                checkLease(accept).ifPresent(checked::add);
            } else if (op instanceof Op.Move move) {
                if (move.epoch() != leaderEpoch) {
                    throw Refusal.gone("the queue has a new leader, which decides anew");
                }
                checked.add(new Op.Remove(move.removal()));
            } else {
                checked.add(op);
            }
        }
        return checked;
    }

    private void checkRoom(Message message, long[] queueIds, Map<Long, long[]> addedByQueue) {
        for (long queueId : queueIds) {
            long[] added = addedByQueue.computeIfAbsent(queueId, unused -> new long[2]);
            added[0]++;
            added[1] += message.sizeBytes();
            throwIfRefused(queues.checkRoom(queueId, (int) added[0], added[1]));
        }
    }

    private static void throwIfRefused(@Nullable Refusal refusal) {
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Nothing is left to do if the queue was deleted. */
    private Optional<Op> checkLease(Op.Accept accept) {
        QueueLeader queue = queues.find(accept.queueId());
        if (queue == null) {
            return Optional.empty();
        }
        Removal removal = queue.enlist(accept.id(), accept.token(), false);
        if (removal == null) {
            throw Refusal.gone("a delivery in the transaction had already timed out or been settled");
        }
        return Optional.of(new Op.Remove(removal));
    }

    /** Keeps the room and the messages that a prepared transaction needs. */
    private void hold(List<Op> ops) {
        reserve(ops, 1);
        for (Op op : ops) {
            if (op instanceof Op.Remove remove) {
                queues.prepare(remove.removal());
            }
        }
    }

    /** Counts prepared sends against the limits of their queues. A sign of -1 gives the room back. */
    private void reserve(List<Op> ops, int sign) {
        for (Op op : ops) {
            if (op instanceof Op.Enqueue enqueue) {
                queues.reserve(
                        enqueue.queueIds(),
                        sign,
                        (long) sign * enqueue.message().sizeBytes());
            }
        }
    }
}
