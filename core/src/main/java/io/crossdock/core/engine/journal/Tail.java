package io.crossdock.core.engine.journal;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The end of a replica's journal, as a standby follows it. Owned by the replica's loop. */
public final class Tail {
    /** Clients wait while a replica is paused, so a pause that nobody ends lapses. */
    private static final long MAX_PAUSE_MILLIS = 250;

    /** A standby that has not asked for this long is taken to be away. */
    private static final long WANTED_MILLIS = 60_000;

    private static final int SAMPLE_BYTES = 1 << 20;
    private static final int MAX_SAMPLES = 4_096;

    /** The replica applies nothing, and so acknowledges nothing, until this ends. Its writes and syncs go on. */
    public final class Pause {
        public final long position = endPosition;
        public final Stamp stamp = replica.stamp();

        /** Those that the standby lacks, as far as this replica has counted since it was opened. */
        public final long messagesBehind;

        private final Loop.Timer lapse = replica.loop.schedule(MAX_PAUSE_MILLIS, this::end);
        private boolean ended;

        private Pause(long standbyPosition) {
            Map.Entry<Long, Long> before = samples.floorEntry(standbyPosition);
            messagesBehind = messages - (before == null ? 0 : before.getValue());
        }

        /** Returns false if it had lapsed. */
        public boolean end() {
            if (ended) {
                return false;
            }
            ended = true;
            lapse.cancel();
            Runnable waiting = deferred;
            if (--pauses == 0 && waiting != null) {
                deferred = null;
                waiting.run();
            }
            return true;
        }
    }

    private final Replica<?> replica;
    private final FreeSpace space;

    /** The count of messages at some positions. */
    private final NavigableMap<Long, Long> samples = new TreeMap<>();

    private volatile long endPosition;
    private long sampledPosition;
    private long messages;
    private long wantedPosition;
    private long wantedUntilMillis;
    private int pauses;
    private @Nullable Runnable deferred;

    Tail(Replica<?> replica, FreeSpace space) {
        this.replica = replica;
        this.space = space;
    }

    /** Where the last applied batch ends, or zero if there has been none. Any thread may ask. */
    public long endPosition() {
        return endPosition;
    }

    boolean isFollowed() {
        return space.standbyBytes() > 0;
    }

    void count(JournalRecord record) {
        messages += record.messages();
    }

    void reached(long position) {
        endPosition = position == 1L << replica.journal.regionBits() ? 0 : position;
        if (position - sampledPosition >= SAMPLE_BYTES && isFollowed()) {
            sample();
        }
    }

    private void sample() {
        sampledPosition = endPosition;
        samples.put(endPosition, messages);
        if (samples.size() > MAX_SAMPLES) {
            samples.pollFirstEntry();
        }
    }

    /** Keeps the journal from this position on, for as long as the standby goes on asking. */
    public void keepFrom(long position) {
        wantedPosition = position;
        wantedUntilMillis = replica.loop.steadyMillis() + WANTED_MILLIS;
    }

    /** No region that reaches this position may be reclaimed. */
    long keptPosition() {
        if (!isFollowed() || space.isTight()) {
            return Long.MAX_VALUE;
        }
        return replica.loop.steadyMillis() < wantedUntilMillis ? wantedPosition : endPosition - space.standbyBytes();
    }

    public Pause pause(long standbyPosition) {
        keepFrom(standbyPosition);
        pauses++;
        Pause pause = new Pause(standbyPosition);
        sample();
        return pause;
    }

    /** Runs the step that follows a write, at once or when the pause ends. There is one write at a time. */
    void unlessPaused(Runnable step) {
        if (pauses == 0) {
            step.run();
        } else {
            deferred = step;
        }
    }

    /** See {@link Journal#readBatches}. It blocks, on any thread. */
    public ByteBuf read(long fromPosition, long toPosition) throws IOException {
        return replica.journal.readBatches(fromPosition, toPosition);
    }

    /** Completes once a power cut could not take back what has been applied. */
    public Future<Void> sync() {
        return replica.sync();
    }

    /** Writes and applies those batches of another replica's {@link Shipment} that this one lacks. Give it one at a time. */
    public Future<Void> copy(ByteBuf shipment) {
        return Calls.forEach(
                Shipment.batches(shipment).stream()
                        .filter(batch -> batch.endPosition() > endPosition)
                        .toList(),
                batch -> replica.copy(batch.bytes()).map(applied -> {
                    if (endPosition != batch.endPosition()) {
                        throw Refusal.conflict("the journal of " + replica.name + " has parted from the primary's");
                    }
                    return null;
                }));
    }
}
