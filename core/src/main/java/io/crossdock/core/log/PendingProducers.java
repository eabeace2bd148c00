package io.crossdock.core.log;

import io.crossdock.core.journal.JournalRecord;
import io.crossdock.core.journal.Ledger;
import java.util.HashMap;
import java.util.Map;

/** The leader's overlay: each producer as it will be once the journal has what is pending. Offsets are not known yet. */
final class PendingProducers {
    private record Key(PartitionId partition, long producerId) {}

    private static final class Pending {
        Producer producer = Producer.UNKNOWN;
        int records;
    }

    private final Ledger<JournalRecord> ledger;
    private final LogStates states;
    private final Map<Key, Pending> pending = new HashMap<>();

    PendingProducers(Ledger<JournalRecord> ledger, LogStates states) {
        this.ledger = ledger;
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
        ledger.whenApplied(failure -> {
            if (--entry.records == 0) {
                pending.remove(key);
            }
        });
    }
}
