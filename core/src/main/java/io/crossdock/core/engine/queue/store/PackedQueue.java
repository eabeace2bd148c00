package io.crossdock.core.engine.queue.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * A resident queue that nobody is using, as one immutable row. Its bytes are the queue as it was when it was packed, behind
 * their length, and then a few for each message that has come since. So a message is added without unpacking it.
 *
 * @param totals those of its namespace
 * @param earliestExpiryMillis zero if no message expires
 */
public record PackedQueue(long id, QueueStates.Totals totals, int messages, long earliestExpiryMillis, byte[] bytes) {
    /** A queue with more messages stays unpacked. */
    public static final int MAX_MESSAGES = 1_000;

    private static final QueueStates.Totals NO_TOTALS = new QueueStates.Totals();
    private static final byte[] NO_BYTES = {};
    private static final byte[] EMPTY = new byte[3];

    static PackedQueue probe(long id) {
        return new PackedQueue(id, NO_TOTALS, 0, 0, NO_BYTES);
    }

    static PackedQueue empty(long id, QueueStates.Totals totals) {
        return new PackedQueue(id, totals, 0, 0, EMPTY);
    }

    /** Whether the queue waits for nothing but consumers and the expiry of its messages. */
    public static boolean fits(QueueState queue) {
        return queue.messages() <= MAX_MESSAGES
                && !queue.isInUse()
                && queue.recentIds.size() + queue.lastValues.size() == 0
                && queue.pages.values().stream()
                        .allMatch(page -> page.storedAt == null && page.latestDeliveryMillis == 0);
    }

    static PackedQueue of(long id, QueueStates.Totals totals, QueueState queue) {
        long earliestMillis = queue.pages.values().stream()
                .mapToLong(page -> page.earliestExpiryMillis)
                .filter(millis -> millis != Long.MAX_VALUE)
                .min()
                .orElse(0);
        byte[] state = Binary.encode(out -> {
            queue.write(out);
            Binary.writeNumbers(
                    out,
                    queue.atMostOnce.stream()
                            .filter(queue::isLive)
                            .mapToLong(each -> each)
                            .toArray());
            // Few of a fleet's sessions have any counts, and the others pay nothing for them.
            if (!queue.counts().equals(Counts.NONE)) {
                queue.counts().write(out);
            }
        });
        return new PackedQueue(id, totals, (int) queue.messages(), earliestMillis, Binary.encode(out -> {
            Binary.writeNumber(out, queue.sizeBytes());
            Binary.writeNumber(out, queue.messages() == 0 ? 0 : queue.arrivals.oldestMillis(queue) / 1_000);
            Binary.writeNumber(out, state.length);
            out.writeBytes(state);
        }));
    }

    boolean holdsTheSameAs(PackedQueue other) {
        return messages == other.messages
                && earliestExpiryMillis == other.earliestExpiryMillis
                && Arrays.equals(bytes, other.bytes);
    }

    /** This queue, holding what another does. The two share their bytes. */
    PackedQueue holdingTheSameAs(PackedQueue other) {
        return new PackedQueue(id, totals, other.messages, other.earliestExpiryMillis, other.bytes);
    }

    /** Uses the scratch buffer. */
    PackedQueue with(QueueChange.Spread arrival, Extent record, ByteBuf scratch) {
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        Binary.writeNumber(scratch.clear(), Binary.readNumber(in) + record.sizeBytes());
        long oldestSeconds = Binary.readNumber(in);
        Binary.writeNumber(scratch, messages == 0 ? arrival.nowMillis() / 1_000 : oldestSeconds);
        scratch.writeBytes(in);
        Binary.writeNumber(scratch, 2L * (255 - arrival.lane()) + (arrival.atMostOnce() ? 1 : 0));
        record.write(scratch);
        long expiry = arrival.expiresAtMillis();
        Binary.writeNumber(scratch, expiry);
        long earliestMillis = earliestExpiryMillis == 0 || (expiry != 0 && expiry < earliestExpiryMillis)
                ? expiry
                : earliestExpiryMillis;
        return new PackedQueue(id, totals, messages + 1, earliestMillis, ByteBufUtil.getBytes(scratch));
    }

    public long sizeBytes() {
        return Binary.firstNumber(bytes);
    }

    /** Beyond the first few, a message counts with what it will take once the queue is unpacked. */
    long heapBytes() {
        return 68L + bytes.length + Math.max(0, messages - 16) * 24L;
    }

    QueueState unpack(int regionBits) {
        QueueState queue = new QueueState(regionBits);
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        Binary.readNumber(in);
        long oldestMillis = Binary.readNumber(in) * 1_000;
        ByteBuf state = in.readSlice(Binary.readInt(in));
        if (state.isReadable()) {
            queue.read(state);
            Binary.repeat(state, () -> queue.atMostOnce.add(Binary.readNumber(state)));
            queue.counted(state.isReadable() ? Counts.read(state) : Counts.NONE);
        }
        queue.arrivals.since(oldestMillis);
        while (in.isReadable()) {
            int flags = Binary.readInt(in);
            queue.addPlain(255 - (flags >> 1), (flags & 1) != 0, Extent.read(in), Binary.readNumber(in), oldestMillis);
        }
        return queue;
    }

    void forEachRecord(int regionBits, Consumer<Extent> action) {
        if (messages > 0) {
            unpack(regionBits)
                    .pages
                    .values()
                    .forEach(page -> page.liveEntries(requireNonNull(page.columns))
                            .forEach(entry -> action.accept(entry.record())));
        }
    }

    static void write(ByteBuf out, PackedQueue row) {
        Binary.writeNumber(out, row.id);
        Binary.writeNumber(out, row.messages);
        Binary.writeNumber(out, row.earliestExpiryMillis);
        Binary.writeBytes(out, row.bytes);
    }

    static PackedQueue read(long id, QueueStates.Totals totals, ByteBuf in) {
        return new PackedQueue(id, totals, Binary.readInt(in), Binary.readNumber(in), Binary.readBytes(in));
    }
}
