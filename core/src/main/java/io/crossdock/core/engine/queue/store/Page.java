package io.crossdock.core.engine.queue.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.LiveRecords;
import io.netty.buffer.ByteBuf;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Part of a queue's index. Which of its messages are live stays in memory, a bit each. Once a page of a backlog is full,
 * its columns are stored in the journal like a message, and are in memory only while they are being used.
 */
public final class Page {
    public final long number;
    public final long[] live = new long[Ids.PAGE_WORDS];
    private final RegionBytes usage = new RegionBytes();
    private int liveCount;

    /** Never later than the expiry of any live message of the page. */
    public long earliestExpiryMillis = Long.MAX_VALUE;

    public long latestDeliveryMillis;

    public @Nullable Columns columns;

    @Nullable
    Extent storedAt;

    Page(long number) {
        this.number = number;
    }

    public long firstId() {
        return number << Ids.PAGE_BITS;
    }

    public boolean isStored() {
        return storedAt != null;
    }

    public boolean isEmpty() {
        return liveCount == 0;
    }

    boolean isLive(long id) {
        return (live[Ids.slot(id) / Long.SIZE] & (1L << id)) != 0;
    }

    void add(Entry entry, int regionBits) {
        if (columns == null) {
            columns = new Columns(entry.id());
        }
        columns.add(entry);
        live[Ids.slot(entry.id()) / Long.SIZE] |= 1L << entry.id();
        liveCount++;
        usage.add(entry.record().position() >>> regionBits, entry.record().sizeBytes());
        if (entry.expiresAtMillis() != 0) {
            earliestExpiryMillis = Math.min(earliestExpiryMillis, entry.expiresAtMillis());
        }
        latestDeliveryMillis = Math.max(latestDeliveryMillis, entry.deliverAtMillis());
    }

    void remove(long id, Extent record, int regionBits) {
        live[Ids.slot(id) / Long.SIZE] &= ~(1L << id);
        liveCount--;
        usage.add(record.position() >>> regionBits, -record.sizeBytes());
    }

    public List<Entry> liveEntries(Columns from) {
        return entries(live, from);
    }

    private List<Entry> entries(long[] bits, Columns from) {
        return BitSet.valueOf(bits).stream()
                .mapToObj(slot -> from.get(firstId() + slot))
                .toList();
    }

    void report(LiveRecords records) {
        Extent stored = storedAt;
        if (stored == null) {
            liveEntries(requireNonNull(columns)).forEach(entry -> records.add(entry.record()));
            return;
        }
        records.add(stored);
        long[] bits = live.clone();
        usage.report(
                records,
                journal -> entries(bits, QueueChange.PageStored.load(journal, stored)).stream()
                        .map(Entry::record)
                        .toList());
    }

    void write(ByteBuf out) {
        Binary.writeNumber(out, number);
        for (long word : live) {
            Binary.writeSigned(out, word);
        }
        usage.write(out);
        Binary.writeNumber(out, earliestExpiryMillis);
        Binary.writeNumber(out, latestDeliveryMillis);
        out.writeBoolean(storedAt != null);
        if (storedAt != null) {
            storedAt.write(out);
        } else {
            requireNonNull(columns).write(out);
        }
    }

    static Page read(ByteBuf in) {
        Page page = new Page(Binary.readNumber(in));
        for (int word = 0; word < Ids.PAGE_WORDS; word++) {
            page.live[word] = Binary.readSigned(in);
            page.liveCount += Long.bitCount(page.live[word]);
        }
        page.usage.read(in);
        page.earliestExpiryMillis = Binary.readNumber(in);
        page.latestDeliveryMillis = Binary.readNumber(in);
        if (in.readBoolean()) {
            page.storedAt = Extent.read(in);
        } else {
            page.columns = Columns.read(in);
        }
        return page;
    }
}
