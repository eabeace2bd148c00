package io.crossdock.core.engine.write;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.WriteResult;
import io.crossdock.core.engine.log.LogLeader;
import io.crossdock.core.engine.queue.Audience;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.QueueLeaders;
import io.crossdock.core.engine.retained.RetainedLeader;
import io.crossdock.core.engine.state.StateLeader;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hands each operation to the part of the shard that stores it. All operations of one call land in one batch. */
public record Writes(
        Loop loop,
        BatchAccumulator<JournalRecord> accumulator,
        QueueLeaders queues,
        LogLeader logs,
        RetainedLeader retained,
        StateLeader state) {
    /** A target that refuses does not keep the message from the others. Returns the refusal that will be confirmed. */
    public @Nullable Refusal publish(List<Op> ops, Confirmation confirmation) {
        return write(ops, true, confirmation);
    }

    /** Takes the operations of a transaction, whose limits have been checked. */
    public void commit(List<Op> checked, Confirmation confirmation) {
        if (checked.stream().anyMatch(this::needsSync)) {
            accumulator.requireSync();
        }
        write(checked, false, confirmation);
    }

    /** The other operations ask for a sync by the settings of their targets. */
    private boolean needsSync(Op op) {
        if (op instanceof Op.Remove remove) {
            QueueLeader queue = queues.find(remove.removal().queueId());
            return queue != null && queue.policy().durable();
        }
        return op instanceof Op.Change;
    }

    /** Why the operation would make the shard's state outgrow the heap, or null. */
    public @Nullable Refusal checkMemory(Op op) {
        if (op instanceof Op.Enqueue enqueue) {
            return queues.checkMemory(enqueue.message(), enqueue.queueIds());
        } else if (op instanceof Op.Retain retain) {
            return retained.checkMemory(retain.namespace(), retain.message());
        }
        return op instanceof Op.Change change ? state.checkMemory(change.change()) : null;
    }

    private @Nullable Refusal write(List<Op> ops, boolean mayRefuse, Confirmation confirmation) {
        assert loop.isCurrent() : "a shard is used off its loop";
        WriteResult result = new WriteResult(confirmation);
        long nowMillis = loop.nowMillis();
        boolean crowded = false;
        for (int i = 0; i < ops.size(); i++) {
            Op op = ops.get(i);
            if (op instanceof Op.Enqueue enqueue) {
                queues.enqueue(enqueue.message(), enqueue.queueIds(), mayRefuse, nowMillis, result);
            } else if (op instanceof Op.Match match) {
                crowded |= queues.enqueue(audience(match), match.message(), mayRefuse, nowMillis, result);
            } else if (op instanceof Op.Append append) {
                logs.append(append.partition(), append.message(), nowMillis, result);
            } else if (op instanceof Op.Mark mark) {
                logs.mark(mark.partition(), mark.producerId(), mark.epoch(), mark.kind());
            } else if (op instanceof Op.Retain retain) {
                retained.retain(retain.namespace(), retain.message(), mayRefuse, result);
            } else if (op instanceof Op.Remove remove) {
                queues.resolve(remove.removal(), true);
            } else if (op instanceof Op.Change change) {
                state.change(change.change());
            }
        }
        // A publisher waits until a crowd has its message, so that it cannot begin broadcasts faster than they end.
        accumulator.whenApplied(
                crowded && mayRefuse ? failure -> queues.whenSpread(() -> result.done(failure)) : result);
        accumulator.allowCut();
        return result.refusal();
    }

    /** The resident queues that take the message now. */
    public Audience audience(Op.Match match) {
        return queues.residents.audience(
                match.namespace(), match.message(), match.publisher(), match.log(), match.slots());
    }
}
