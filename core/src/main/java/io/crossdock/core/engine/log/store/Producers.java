package io.crossdock.core.engine.log.store;

import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/** What is stored of one partition's producers and their transactions. */
public final class Producers {
    /** Past this many, the one that has been idle longest is forgotten early. */
    private static final int MAX_PRODUCERS = 10_000;

    /** {@code stableOffset} is the partition's just after the marker, so no later abort starts before it. */
    private record Abort(long producerId, long firstOffset, long markerOffset, long stableOffset) {}

    /** The one that has been idle longest comes first. */
    private final Map<Long, Producer> byId = new LinkedHashMap<>();

    private final TreeSet<Long> openFirstOffsets = new TreeSet<>();
    private final NavigableMap<Long, Abort> abortsByMarker = new TreeMap<>();

    public Producer get(long id) {
        return byId.getOrDefault(id, Producer.UNKNOWN);
    }

    public List<Partitions.ProducerState> describe() {
        return byId.entrySet().stream()
                .map(entry -> entry.getValue().describe(entry.getKey()))
                .toList();
    }

    long stableOffset(long endOffset) {
        return openFirstOffsets.isEmpty() ? endOffset : openFirstOffsets.first();
    }

    void begin(long id, short epoch, long nowMillis) {
        put(id, get(id).begun(epoch, nowMillis));
    }

    void appended(RecordBatch batch, long nowMillis) {
        long id = batch.producerId();
        Producer before = get(id);
        put(id, before.after(batch, nowMillis));
        if (batch.isAbortMarker() && before.firstOffset() >= 0) {
            add(new Abort(id, before.firstOffset(), batch.baseOffset(), stableOffset(batch.nextOffset())));
        }
    }

    private void add(Abort abort) {
        abortsByMarker.put(abort.markerOffset, abort);
    }

    private void put(long id, Producer producer) {
        Producer before = byId.remove(id);
        if (before != null && before.firstOffset() >= 0) {
            openFirstOffsets.remove(before.firstOffset());
        }
        if (producer.firstOffset() >= 0) {
            openFirstOffsets.add(producer.firstOffset());
        }
        if (byId.size() >= MAX_PRODUCERS) {
            idlest().map(Map.Entry::getKey).ifPresent(byId::remove);
        }
        byId.put(id, producer);
    }

    private Optional<Map.Entry<Long, Producer>> idlest() {
        return byId.entrySet().stream()
                .filter(entry -> !entry.getValue().inTransaction())
                .findFirst();
    }

    public boolean anyIdleSince(long timeMillis) {
        return !byId.isEmpty()
                && idlest().filter(entry -> entry.getValue().lastMillis() <= timeMillis)
                        .isPresent();
    }

    void forgetIdleSince(long timeMillis) {
        byId.values().removeIf(producer -> !producer.inTransaction() && producer.lastMillis() <= timeMillis);
    }

    void forgetAbortsBefore(long offset) {
        abortsByMarker.headMap(offset).clear();
    }

    /** A copy of the aborted transactions that reach into a range of offsets. */
    public AbortedRanges aborted(long fromOffset, long toOffset) {
        AbortedRanges found = new AbortedRanges();
        for (Abort abort : abortsByMarker.tailMap(fromOffset).values()) {
            if (abort.firstOffset < toOffset) {
                found.add(abort.producerId, abort.firstOffset, abort.markerOffset);
            }
            if (abort.stableOffset >= toOffset) {
                break;
            }
        }
        return found;
    }

    void write(ByteBuf out) {
        Binary.writeAll(out, byId.entrySet(), entry -> entry.getValue().write(out.writeLong(entry.getKey())));
        Binary.writeAll(out, abortsByMarker.values(), abort -> {
            Binary.writeNumber(out.writeLong(abort.producerId), abort.firstOffset);
            Binary.writeNumber(out, abort.markerOffset);
            Binary.writeNumber(out, abort.stableOffset);
        });
    }

    void read(ByteBuf in) {
        Binary.repeat(in, () -> put(in.readLong(), Producer.read(in)));
        Binary.repeat(
                in,
                () -> add(
                        new Abort(in.readLong(), Binary.readNumber(in), Binary.readNumber(in), Binary.readNumber(in))));
    }
}
