package io.crossdock.core.engine.log;

import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.store.LogStates;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.log.store.Producer;
import java.util.HashMap;
import java.util.Map;

/** Each producer as it will be once the pending records have been applied. Their offsets are not known yet. */
final class PendingProducers {
    private record Key(PartitionId partition, long producerId) {}

    private static final class Pending {
        Producer producer = Producer.UNKNOWN;
        int records;
    }

    private final BatchAccumulator<JournalRecord> accumulator;
    private final LogStates states;
    private final Map<Key, Pending> pending = new HashMap<>();

    PendingProducers(BatchAccumulator<JournalRecord> accumulator, LogStates states) {
        this.accumulator = accumulator;
        this.states = states;
    }

    Producer get(PartitionId partition, long producerId) {
        Pending known = pending.get(new Key(partition, producerId));
        return known != null ? known.producer : states.get(partition).producers.get(producerId);
    }

    /** Call it just after appending the record that has this effect. */
    void put(PartitionId partition, long producerId, Producer next) {
        Key key = new Key(partition, producerId);
        Pending entry = pending.computeIfAbsent(key, unused -> new Pending());
        entry.producer = next;
        entry.records++;
        accumulator.whenApplied(failure -> {
            if (--entry.records == 0) {
                pending.remove(key);
            }
        });
    }
}
