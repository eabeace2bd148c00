package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** What is stored of one queue. Only {@link QueueStates} changes it. */
public final class QueueState {
    /** Is told of changes as they are applied. */
    public interface Observer {
        void added(Entry entry, QueueChange.Target target, QueueChange.Enqueued record);

        /** A message that was admitted while the queue had no leader. */
        void arrived(Entry entry, boolean atMostOnce);

        void removed(long id, Extent record);
    }

    /** A longer backlog has its full pages stored, and then keeps only a bit for each message. */
    public static final int MAX_INDEXED_MESSAGES = 3 * Ids.PAGE_SLOTS;

    private static final int INDEX_ENTRY_BYTES = 32;
    private static final int STORED_PAGE_BYTES = 512;
    private static final int KEY_BYTES = 400;

    public final NavigableMap<Long, Page> pages = new TreeMap<>();
    public final RecentIds recentIds = new RecentIds();

    public final Arrivals arrivals = new Arrivals();

    /** The QoS 0 messages, which one leader leaves here for the next. No checkpoint keeps them unless the queue is packed. */
    public final List<Long> atMostOnce = new ArrayList<>(0);

    public final LastValues lastValues = new LastValues();
    private final Map<Long, QueueChange.Attempts> attempts = new HashMap<>();
    private final int regionBits;

    /** The next id of each lane that has been used, in no order. */
    private long[] nextIds = {};

    private long[] possiblySeenBelow = {};
    private long messages;
    private long sizeBytes;
    private long heapBytes;
    private boolean inUse;
    private Counts counts = Counts.NONE;
    private @Nullable Page lastUsed;

    public @Nullable Observer observer;

    QueueState(int regionBits) {
        this.regionBits = regionBits;
    }

    public long messages() {
        return messages;
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    long heapBytes() {
        return heapBytes;
    }

    /** Brings {@link #heapBytes} up to date, and returns by how much it has grown. */
    long resize() {
        long before = heapBytes;
        heapBytes = Math.min(messages, MAX_INDEXED_MESSAGES) * INDEX_ENTRY_BYTES
                + (long) pages.size() * STORED_PAGE_BYTES
                + ((long) lastValues.size() + recentIds.size() + attempts.size()) * KEY_BYTES;
        return heapBytes - before;
    }

    public Counts counts() {
        return counts;
    }

    void counted(Counts totals) {
        counts = totals;
    }

    public boolean isInUse() {
        return inUse;
    }

    public @Nullable Page pageOf(long id) {
        if (lastUsed == null || lastUsed.number != Ids.page(id)) {
            lastUsed = pages.get(Ids.page(id));
        }
        return lastUsed;
    }

    public boolean isLive(long id) {
        Page page = pageOf(id);
        return page != null && page.isLive(id);
    }

    public QueueChange.@Nullable Attempts attempts(long id) {
        return attempts.isEmpty() ? null : attempts.get(id);
    }

    public int failures(long id) {
        QueueChange.Attempts known = attempts(id);
        return known == null ? 0 : known.failures();
    }

    public boolean wasPossiblySeen(long id) {
        return attempts(id) != null || isBelow(possiblySeenBelow, id);
    }

    /** A test that passes the messages that are here now, and none that arrive later. */
    public LongPredicate presentNow() {
        long[] bounds = nextIds.clone();
        return id -> isBelow(bounds, id);
    }

    private static boolean isBelow(long[] bounds, long id) {
        int index = indexOfLane(bounds, Ids.lane(id));
        return index >= 0 && id < bounds[index];
    }

    private static int indexOfLane(long[] ids, int lane) {
        for (int i = 0; i < ids.length; i++) {
            if (Ids.lane(ids[i]) == lane) {
                return i;
            }
        }
        return -1;
    }

    void add(QueueChange.Target target, QueueChange.Enqueued record, Extent extent) {
        Entry entry = new Entry(
                takeId(target.lane()), extent, target.expiresAtMillis(), target.deliverAtMillis(), target.keyHash());
        replaceLastValue(target.lastValueKey(), entry);
        if (target.duplicateId() != null) {
            recentIds.add(target.duplicateId(), target.duplicateUntilMillis(), record.nowMillis());
        }
        arrivals.added(entry.id(), record.nowMillis(), messages == 0);
        index(entry);
        if (observer != null) {
            observer.added(entry, target, record);
        }
    }

    void addPlain(int lane, boolean isAtMostOnce, Extent record, long expiresAtMillis, long nowMillis) {
        Entry entry = new Entry(takeId(lane), record, expiresAtMillis, 0, 0);
        arrivals.added(entry.id(), nowMillis, messages == 0);
        index(entry);
        if (observer != null) {
            observer.arrived(entry, isAtMostOnce);
        } else if (isAtMostOnce && messages <= PackedQueue.MAX_MESSAGES + 1) {
            atMostOnce.add(entry.id());
        }
    }

    private void replaceLastValue(@Nullable String key, Entry entry) {
        if (key != null) {
            LastValues.Value replaced = lastValues.get(key);
            if (replaced != null) {
                remove(replaced.id(), replaced.record());
            }
            lastValues.add(new LastValues.Value(key, entry.id(), entry.record()));
        }
    }

    /** How a message is described to the shard that the queue moves to. */
    public QueueChange.Copy copyOf(long queueId, Entry entry) {
        return new QueueChange.Copy(
                queueId,
                entry.id(),
                entry.expiresAtMillis(),
                entry.deliverAtMillis(),
                entry.keyHash(),
                lastValues.keyOf(entry.id()));
    }

    void addCopy(QueueChange.Copy copy, Extent record) {
        if (!isBelow(nextIds, copy.id())) {
            nextIds = raised(nextIds, copy.id() + 1);
            Entry entry = new Entry(copy.id(), record, copy.expiresAtMillis(), copy.deliverAtMillis(), copy.keyHash());
            replaceLastValue(copy.lastValueKey(), entry);
            index(entry);
        }
    }

    /** The bounds, with that of this id's lane no lower than the id. */
    private static long[] raised(long[] bounds, long id) {
        int index = indexOfLane(bounds, Ids.lane(id));
        long[] next = Arrays.copyOf(bounds, index < 0 ? bounds.length + 1 : bounds.length);
        next[index < 0 ? bounds.length : index] = index < 0 ? id : Math.max(id, bounds[index]);
        return next;
    }

    /**
     * All of the queue but its messages, for the shard that it moves to.
     *
     * @param delivered the messages that consumers hold, or null if any may have been delivered
     */
    public byte[] exportRest(@Nullable Collection<Long> delivered) {
        long[] seenBelow = delivered == null ? nextIds : possiblySeenBelow;
        for (long id : delivered == null ? List.<Long>of() : delivered) {
            seenBelow = raised(seenBelow, id + 1);
        }
        long[] seen = seenBelow;
        return Binary.encode(out -> {
            Binary.writeNumbers(out, nextIds);
            Binary.writeNumbers(out, seen);
            writeFigures(out);
            writeAttempts(out);
            recentIds.write(out);
        });
    }

    void importRest(ByteBuf in) {
        nextIds = Binary.readNumbers(in);
        possiblySeenBelow = Binary.readNumbers(in);
        readFigures(in);
        Binary.repeat(in, () -> returned(Binary.readNumber(in), QueueChange.Attempts.read(in)));
        recentIds.read(in);
    }

    /** What only operators read. It stands apart from the rest, since the first release did not store it. */
    void writeFigures(ByteBuf out) {
        counts.write(out);
        arrivals.write(out, this);
    }

    void readFigures(ByteBuf in) {
        counts = Counts.read(in);
        arrivals.read(in);
    }

    private void writeAttempts(ByteBuf out) {
        Binary.writeAll(out, attempts.entrySet(), entry -> {
            Binary.writeNumber(out, entry.getKey());
            entry.getValue().write(out);
        });
    }

    private void index(Entry entry) {
        Page page = pageOf(entry.id());
        if (page == null) {
            page = new Page(Ids.page(entry.id()));
            pages.put(page.number, page);
        }
        page.add(entry, regionBits);
        messages++;
        sizeBytes += entry.record().chargedBytes();
    }

    boolean hasHadMessages() {
        return nextIds.length > 0;
    }

    private long takeId(int lane) {
        int index = indexOfLane(nextIds, lane);
        if (index < 0) {
            index = nextIds.length;
            nextIds = Arrays.copyOf(nextIds, index + 1);
            nextIds[index] = Ids.firstInLane(lane);
        }
        return nextIds[index]++;
    }

    void remove(long id, Extent record) {
        Page page = pageOf(id);
        if (page == null || !page.isLive(id)) {
            return; // A newer value replaced it meanwhile.
        }
        page.remove(id, record, regionBits);
        if (page.isEmpty()) {
            pages.remove(page.number);
            lastUsed = null;
        }
        if (!attempts.isEmpty()) {
            attempts.remove(id);
        }
        lastValues.removed(id);
        messages--;
        sizeBytes -= record.chargedBytes();
        if (observer != null) {
            observer.removed(id, record);
        }
    }

    void returned(long id, QueueChange.Attempts made) {
        if (isLive(id)) {
            attempts.put(id, made);
        }
    }

    void pageStored(long number, Extent record) {
        Page page = pages.get(number);
        if (page != null) {
            page.storedAt = record;
            page.columns = null;
        }
    }

    void useChanged(QueueChange.UseChanged change) {
        inUse = change.inUse();
        if (change.allPossiblySeen()) {
            possiblySeenBelow = nextIds.clone();
        }
    }

    void write(ByteBuf out) {
        Binary.writeNumbers(out, nextIds);
        Binary.writeNumbers(out, possiblySeenBelow);
        Binary.writeNumber(out, messages);
        Binary.writeNumber(out, sizeBytes);
        out.writeBoolean(inUse);
        Binary.writeAll(out, pages.values(), page -> page.write(out));
        writeAttempts(out);
        recentIds.write(out);
        lastValues.write(out);
    }

    void read(ByteBuf in) {
        nextIds = Binary.readNumbers(in);
        possiblySeenBelow = Binary.readNumbers(in);
        messages = Binary.readNumber(in);
        sizeBytes = Binary.readNumber(in);
        inUse = in.readBoolean();
        Binary.readList(in, () -> Page.read(in)).forEach(page -> pages.put(page.number, page));
        Binary.repeat(in, () -> attempts.put(Binary.readNumber(in), QueueChange.Attempts.read(in)));
        recentIds.read(in);
        lastValues.read(in);
    }
}
