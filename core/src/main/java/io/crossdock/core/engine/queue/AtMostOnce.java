package io.crossdock.core.engine.queue;

import io.crossdock.core.engine.queue.consumer.IdSet;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.Page;
import java.util.Arrays;
import java.util.BitSet;

/**
 * The QoS 0 messages of a queue with {@code maxAtMostOnce}, which overflow drops before any other. The set is not
 * stored, so those that arrived under an earlier leader are kept like any other message.
 */
final class AtMostOnce {
    private final QueueLeader queue;
    private final IdSet ids = new IdSet();

    /** No page before this one holds such a message. */
    private long firstPage;

    AtMostOnce(QueueLeader queue) {
        this.queue = queue;
    }

    void added(long id) {
        firstPage = ids.size() == 0 ? Ids.page(id) : Math.min(firstPage, Ids.page(id));
        ids.add(id);
    }

    void removed(long id) {
        ids.remove(id);
    }

    /** Half of the queue's disk share is kept for other messages, so that these alone never hold a publisher back. */
    boolean areTooMany() {
        long most = queue.policy().maxAtMostOnce();
        return most > 0
                && ids.size() > 0
                && (ids.size() - queue.backlog.held.size() > most
                        || queue.backlog.waitingBytes() > queue.host.diskShareBytes() / 2);
    }

    /** The oldest that nobody holds, or {@link Ids#NONE}. */
    long oldest() {
        if (ids.size() == 0) {
            return Ids.NONE;
        }
        boolean noneEarlier = true;
        for (Page page : queue.state.pages.tailMap(firstPage, true).values()) {
            firstPage = noneEarlier ? page.number : firstPage;
            long[] own = ids.bits(page.number);
            long[] held = queue.backlog.held.bits(page.number);
            for (int word = 0; word < Ids.PAGE_WORDS; word++) {
                long waiting = own[word] & ~held[word];
                if (waiting != 0) {
                    return page.firstId() + (long) word * Long.SIZE + Long.numberOfTrailingZeros(waiting);
                }
                noneEarlier &= own[word] == 0;
            }
        }
        return Ids.NONE;
    }

    /** Leaves the set with the queue's state, for its next leader. */
    void handOver() {
        for (Page page : queue.state.pages.values()) {
            BitSet.valueOf(Arrays.copyOf(ids.bits(page.number), Ids.PAGE_WORDS)).stream()
                    .forEach(slot -> queue.state.atMostOnce.add(page.firstId() + slot));
        }
    }
}
