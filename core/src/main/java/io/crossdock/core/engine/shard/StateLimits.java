package io.crossdock.core.engine.shard;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.core.engine.memory.DefinitionPool;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.QueueLeaders;
import io.crossdock.core.engine.retained.RetainedMessages;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Refuses what would make a shard's state outgrow the heap. Whatever replaces or removes something is let through. */
record StateLimits(ShardState state, QueueLeaders queues, DefinitionPool memory) {
    /** The groups that core keeps for its own work, which must go on. */
    private static final String OWN_GROUPS = "core/";

    @Nullable
    Refusal checkRetained(Message message) {
        String topic = message.address().name();
        Refusal full = memory.checkNew("retained topic", RetainedMessages.heapBytes(topic));
        return full == null || state.retained.has(topic) || Writes.clears(message) ? null : full;
    }

    /** Throws the first refusal. */
    void check(List<Op> ops) {
        for (Op op : ops) {
            Refusal full = check(op);
            if (full != null) {
                throw full;
            }
        }
    }

    private @Nullable Refusal check(Op op) {
        if (op instanceof Op.Retain retain) {
            return checkRetained(retain.message());
        }
        if (!memory.isExhausted()) {
            return null;
        }
        if (op instanceof Op.Enqueue enqueue) {
            for (long queueId : enqueue.queueIds()) {
                QueueLeader queue = queues.find(queueId);
                Refusal full = queue == null ? null : queue.checkMemory(enqueue.message());
                if (full != null) {
                    return full;
                }
            }
        }
        return op instanceof Op.Change change && addsGroup(change.change()) ? memory.full("session or group") : null;
    }

    private boolean addsGroup(StateChange change) {
        return change.value() != null
                && !change.group().startsWith(OWN_GROUPS)
                && state.stored.view(change.group()).isEmpty();
    }
}
