package io.crossdock.core.engine.replication;

import io.crossdock.api.Refusal;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;

/** The leader's side of {@link ClientSessions}: runs each command once, and records that in the batch with its effects. */
public final class CommandDeduplication {
    private final ClientSessions stored;
    private final BatchAccumulator<JournalRecord> accumulator;
    private final Map<Long, Tally> unwritten = new HashMap<>();
    private LiveIncarnations liveIncarnations;
    private long writtenCatalogVersion;

    private static final class Tally {
        final NavigableMap<Long, Refusal> refused = new TreeMap<>();
        long done;
        long answered;
    }

    public CommandDeduplication(ClientSessions stored, BatchAccumulator<JournalRecord> accumulator) {
        this.stored = stored;
        this.accumulator = accumulator;
        this.liveIncarnations = stored.liveIncarnations;
        this.writtenCatalogVersion = stored.catalogVersion;
    }

    /** Whether that run can store nothing more here. A single node finishes its earlier runs' work before it serves. */
    public boolean hasEnded(String runId) {
        return accumulator.isReplicated() && liveIncarnations.hasEnded(runId);
    }

    /** Never on a single node, whatever cluster its data has been in. */
    public boolean hasRetired(long incarnation) {
        return accumulator.isReplicated() && liveIncarnations.isRetired(incarnation);
    }

    public boolean isRetired(long caller) {
        return liveIncarnations.madeByRetired(caller);
    }

    /** Returns these live incarnations merged with those that the shard already knew. It stores only what is news. */
    public LiveIncarnations retire(LiveIncarnations known) {
        LiveIncarnations merged = liveIncarnations.merge(known);
        if (!merged.equals(liveIncarnations)) {
            liveIncarnations = merged;
            unwritten.keySet().removeIf(merged::madeByRetired);
            accumulator.append(new SessionChange.Retired(merged));
        }
        return merged;
    }

    /**
     * The action must either fail at once or be carried out. A caller sends a command to each leader only once, so any
     * earlier run of it is already in the stored state.
     */
    public <T> Future<T> once(long caller, long sequence, long answered, Supplier<Future<T>> action, T repeated) {
        ClientSessions.Progress earlier = stored.get(caller);
        if (earlier != null && sequence <= earlier.done()) {
            Refusal refusal = earlier.refused().get(sequence);
            return refusal == null ? Future.succeededFuture(repeated) : Future.failedFuture(refusal);
        }
        return accumulator.inOneBatch(() -> {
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

    /** Appends the callers' progress. Call it just before the accumulator closes each batch. */
    public void write(long catalogVersion) {
        if (!unwritten.isEmpty() || catalogVersion > writtenCatalogVersion) {
            List<ClientSessions.Progress> progress = new ArrayList<>();
            unwritten.forEach((caller, tally) ->
                    progress.add(new ClientSessions.Progress(caller, tally.done, tally.answered, tally.refused)));
            unwritten.clear();
            writtenCatalogVersion = catalogVersion;
            accumulator.append(new SessionChange.Called(catalogVersion, progress));
        }
    }
}
