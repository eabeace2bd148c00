package io.crossdock.core.engine.state;

import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.memory.DefinitionPool;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.vertx.core.Future;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Changes and reads a shard's stored state, on the node that leads it. Owned by the shard's loop. */
public record StateLeader(BatchAccumulator<JournalRecord> accumulator, StoredState stored, MemoryBudget budget) {
    /** Why there is no memory for the change, or null. Only a new group is ever refused, and none of core's own. */
    public @Nullable Refusal checkMemory(StateChange change) {
        long namespace = StoredState.namespaceOf(change.group());
        DefinitionPool memory = budget.definitionsOf(namespace);
        boolean addsGroup = change.value() != null
                && !change.group()
                        .startsWith(
                                StoredState.OWN_GROUPS,
                                StoredState.prefix(namespace).length())
                && memory.isExhausted()
                && !stored.has(change.group());
        return addsGroup ? memory.full("session or group") : null;
    }

    public void change(StateChange change) {
        accumulator.append(new StateChanged(change));
    }

    public Future<Map<String, byte[]>> read(String group) {
        return current().map(done -> stored.copy(group));
    }

    public Future<Map<String, Map<String, byte[]>>> readAll(
            String prefix, @Nullable String after, int limit, Predicate<String> wanted) {
        return current().map(done -> stored.copyAll(prefix, after, limit, wanted));
    }

    /** Callers decide on what they read, so in a cluster a batch must first prove that no other node leads. */
    private Future<Void> current() {
        return accumulator.isReplicated() ? accumulator.synced() : accumulator.applied();
    }
}
