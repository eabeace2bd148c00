package io.crossdock.core.shard;

import io.crossdock.api.Refusal;
import io.crossdock.core.journal.JournalRecord;
import io.crossdock.core.journal.Ledger;
import io.crossdock.core.loop.Calls;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;

/** The leader's side of {@link Callers}: lets each command in once, and notes that in the batch that holds its effects. */
final class Admissions {
    private final Callers stored;
    private final Ledger<JournalRecord> ledger;
    private final Map<Long, Tally> unwritten = new HashMap<>();
    private Roster roster;
    private long writtenCatalogVersion;

    private static final class Tally {
        final NavigableMap<Long, Refusal> refused = new TreeMap<>();
        long done;
        long answered;
    }

    Admissions(Callers stored, Ledger<JournalRecord> ledger) {
        this.stored = stored;
        this.ledger = ledger;
        this.roster = stored.roster;
        this.writtenCatalogVersion = stored.catalogVersion;
    }

    boolean isRetired(long caller) {
        return roster.madeByRetired(caller);
    }

    /** Returns all that is known now. */
    Roster retire(Roster known) {
        roster = roster.merge(known);
        unwritten.keySet().removeIf(roster::madeByRetired);
        ledger.append(new ShardChange.Retired(roster));
        return roster;
    }

    /** The action either fails at once or is carried out. One leader gets each command once, so repeats are in the state. */
    <T> Future<T> once(long caller, long sequence, long answered, Supplier<Future<T>> action, T repeated) {
        Callers.Progress earlier = stored.get(caller);
        if (earlier != null && sequence <= earlier.done()) {
            Refusal refusal = earlier.refused().get(sequence);
            return refusal == null ? Future.succeededFuture(repeated) : Future.failedFuture(refusal);
        }
        return ledger.inOneBatch(() -> {
            Future<T> result = Calls.attempt(action);
            Tally tally = unwritten.computeIfAbsent(caller, unused -> new Tally());
            tally.done = sequence;
            tally.answered = answered;
            if (result.failed()) {
                tally.refused.headMap(answered, true).clear();
                tally.refused.put(sequence, Refusal.from(result.cause()));
            }
            return result;
        });
    }

    /** Before each cut. */
    void write(long catalogVersion) {
        if (!unwritten.isEmpty() || catalogVersion > writtenCatalogVersion) {
            List<Callers.Progress> progress = new ArrayList<>();
            unwritten.forEach((caller, tally) ->
                    progress.add(new Callers.Progress(caller, tally.done, tally.answered, tally.refused)));
            unwritten.clear();
            writtenCatalogVersion = catalogVersion;
            ledger.append(new ShardChange.Called(catalogVersion, progress));
        }
    }
}
