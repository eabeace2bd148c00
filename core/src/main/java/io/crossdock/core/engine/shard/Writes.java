package io.crossdock.core.engine.shard;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.LogLeader;
import io.crossdock.core.engine.log.RecordFields;
import io.crossdock.core.engine.queue.QueueChange;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.QueueLeaders;
import io.crossdock.core.engine.queue.Removal;
import io.crossdock.core.engine.trace.Spot;
import io.crossdock.core.engine.trace.Watch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Turns operations into journal records. All of one call lands in one batch. */
final class Writes {
    private final Loop loop;
    private final BatchAccumulator<JournalRecord> accumulator;
    private final long epoch;
    private final QueueLeaders queues;
    private final LogLeader logs;
    private final Watch watch;
    private final StateLimits limits;

    /** What came of some operations, filled as they are written. */
    private static final class Effect implements BatchAccumulator.Waiter {
        final Confirmation confirmation;

        @Nullable
        Refusal refusal;

        @Nullable
        LongSupplier offset;

        int partition;
        boolean routed;
        boolean duplicate;

        Effect(Confirmation confirmation) {
            this.confirmation = confirmation;
        }

        @Override
        public void done(@Nullable Refusal failure) {
            if (failure != null || refusal != null) {
                confirmation.confirmed(failure != null ? failure : requireNonNull(refusal));
            } else if (offset != null) {
                confirmation.confirmed(new Outcome.Accepted(true, duplicate, partition, offset.getAsLong()));
            } else {
                confirmation.confirmed(new Outcome.Accepted(routed, duplicate, -1, -1));
            }
        }
    }

    Writes(
            Loop loop,
            BatchAccumulator<JournalRecord> accumulator,
            long epoch,
            QueueLeaders queues,
            LogLeader logs,
            Watch watch,
            StateLimits limits) {
        this.limits = limits;
        this.watch = watch;
        this.epoch = epoch;
        this.loop = loop;
        this.accumulator = accumulator;
        this.queues = queues;
        this.logs = logs;
    }

    /** A target that refuses does not keep the message from the others. Returns the refusal that will be confirmed. */
    @Nullable
    Refusal publish(List<Op> ops, Confirmation confirmation) {
        return write(ops, true, confirmation);
    }

    /** Takes operations that {@link #check} has passed. It refuses nothing, and it is always synced. */
    void commit(List<Op> checked, Confirmation confirmation) {
        if (checked.stream().anyMatch(this::needsSync)) {
            accumulator.requireSync();
        }
        write(checked, false, confirmation);
    }

    /** Sends sync by the settings of their targets. */
    private boolean needsSync(Op op) {
        if (op instanceof Op.Remove remove) {
            QueueLeader queue = queues.find(remove.removal().queueId());
            return queue != null && queue.policy().durable();
        }
        return op instanceof Op.Change;
    }

    /** Throws a refusal unless all can be done. Returns them with each lease resolved to the message that it holds. */
    List<Op> check(List<Op> ops) {
        Map<Long, long[]> added = new HashMap<>();
        limits.check(ops);
        List<Op> checked = new ArrayList<>(ops.size());
        for (Op op : ops) {
            if (op instanceof Op.Enqueue enqueue) {
                for (long queueId : enqueue.queueIds()) {
                    long[] total = added.computeIfAbsent(queueId, unused -> new long[2]);
                    checkRoom(
                            queueId,
                            (int) ++total[0],
                            total[1] += enqueue.message().sizeBytes());
                }
            } else if (op instanceof Op.Append append) {
                RecordFields.encode(append.message());
            }
            if (op instanceof Op.Accept accept) {
                checkLease(accept).ifPresent(checked::add);
            } else if (op instanceof Op.Move move) {
                if (move.epoch() != epoch) {
                    throw new Refusal(Reason.GONE, "the queue has a new leader, which decides anew");
                }
                checked.add(new Op.Remove(move.removal()));
            } else {
                checked.add(op);
            }
        }
        return checked;
    }

    private void checkRoom(long queueId, int messages, long sizeBytes) {
        QueueLeader queue = queues.find(queueId);
        Refusal refusal = queue == null ? null : queue.checkRoom(messages, sizeBytes);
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
            throw new Refusal(Reason.GONE, "a delivery in the transaction had already timed out or been settled");
        }
        return Optional.of(new Op.Remove(removal));
    }

    private @Nullable Refusal write(List<Op> ops, boolean mayRefuse, Confirmation confirmation) {
        Effect effect = new Effect(confirmation);
        long nowMillis = loop.nowMillis();
        for (int i = 0; i < ops.size(); i++) {
            Op op = ops.get(i);
            if (op instanceof Op.Enqueue enqueue) {
                enqueue(enqueue, mayRefuse, nowMillis, effect);
            } else if (op instanceof Op.Append append) {
                append(append, nowMillis, effect);
            } else if (op instanceof Op.Mark mark) {
                logs.mark(mark.partition(), mark.producerId(), mark.epoch(), mark.kind());
            } else if (op instanceof Op.Retain retain) {
                retain(retain.message(), mayRefuse, effect);
            } else if (op instanceof Op.Remove remove) {
                resolve(remove.removal(), true);
            } else if (op instanceof Op.Change change) {
                accumulator.append(new ShardChange.StateChanged(change.change()));
            }
        }
        accumulator.whenApplied(effect);
        accumulator.allowCut();
        return effect.refusal;
    }

    /** Keeps the room and the messages that a prepared transaction needs. */
    void hold(List<Op> prepared) {
        reserve(prepared, 1);
        for (Op op : prepared) {
            if (op instanceof Op.Remove remove) {
                QueueLeader queue = queues.find(remove.removal().queueId());
                if (queue != null) {
                    queue.prepare(remove.removal());
                }
            }
        }
    }

    /** Makes prepared sends count against the limits of their queues, until this is called again with -1. */
    void reserve(List<Op> prepared, int sign) {
        for (Op op : prepared) {
            if (op instanceof Op.Enqueue enqueue) {
                Arrays.stream(enqueue.queueIds())
                        .mapToObj(queues::find)
                        .filter(Objects::nonNull)
                        .forEach(queue -> queue.reserve(
                                sign, (long) sign * enqueue.message().sizeBytes()));
            }
        }
    }

    void resolve(Removal removal, boolean commit) {
        QueueLeader queue = queues.find(removal.queueId());
        if (queue != null) {
            queue.resolve(removal, commit);
        }
    }

    private void enqueue(Op.Enqueue op, boolean mayRefuse, long nowMillis, Effect effect) {
        List<QueueChange.Target> targets = new ArrayList<>(op.queueIds().length);
        for (long queueId : op.queueIds()) {
            QueueLeader queue = queues.find(queueId);
            if (queue == null) {
                continue;
            }
            Refusal full = mayRefuse ? queue.checkRoom(1, op.message().sizeBytes()) : null;
            QueueChange.Target letter = full == null ? null : queue.admitRefused(op.message());
            if (letter != null) {
                targets.add(letter);
            }
            full = full == null && mayRefuse ? queue.checkMemory(op.message()) : full;
            if (full != null) {
                effect.refusal = full;
                continue;
            }
            QueueChange.Target target = queue.admit(op.message(), nowMillis);
            effect.routed = true;
            effect.duplicate |= target == null;
            if (target != null) {
                targets.add(target);
            }
            if (queue.policy().durable()) {
                accumulator.requireSync();
            }
        }
        if (!targets.isEmpty()) {
            accumulator.expect(op.message().sizeBytes());
            accumulator.append(QueueChange.Enqueued.of(nowMillis, targets, op.message()));
        }
    }

    private void append(Op.Append op, long nowMillis, Effect effect) {
        if (!logs.isDefined(op.partition().logId())) {
            return;
        }
        try {
            LongSupplier offset = logs.append(op.partition(), op.message(), nowMillis);
            if (watch.isOn()) {
                traceWhenStored(op, offset);
            }
            effect.routed = true;
            if (op.message().address() instanceof Address.Log) {
                effect.offset = offset;
                effect.partition = op.partition().index();
            }
        } catch (Refusal unconvertible) {
            effect.refusal = unconvertible;
        }
    }

    private void traceWhenStored(Op.Append op, LongSupplier offset) {
        accumulator.whenApplied(failure -> {
            String log = watch.names().of(op.partition().logId());
            if (failure == null && log != null) {
                watch.stored(Spot.inLog(log, op.partition().index(), offset.getAsLong()), op.message(), "");
            }
        });
    }

    private void retain(Message message, boolean mayRefuse, Effect effect) {
        String topic = message.address().name();
        Refusal full = mayRefuse ? limits.checkRetained(message) : null;
        if (full != null) {
            effect.refusal = full;
            return;
        }
        accumulator.expect(message.sizeBytes());
        accumulator.append(
                clears(message)
                        ? new ShardChange.RetainedCleared(topic, Long.MAX_VALUE)
                        : new ShardChange.Retained(topic, message.expiresAtMillis(), message));
        accumulator.requireSync();
    }

    static boolean clears(Message message) {
        try {
            Object body = message.content().value();
            return body == null || (body instanceof byte[] bytes && bytes.length == 0);
        } catch (Refusal undecodable) {
            return false;
        }
    }
}
