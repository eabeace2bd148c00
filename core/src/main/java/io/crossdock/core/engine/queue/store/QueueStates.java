package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.LiveRecords;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** What is stored of a shard's queues. */
public final class QueueStates {
    private final Map<Long, QueueState> queues = new HashMap<>();
    private final int regionBits;
    private long heapBytes;

    public QueueStates(int regionBits) {
        this.regionBits = regionBits;
    }

    /** A queue without records is empty. */
    public QueueState get(long queueId) {
        return queues.computeIfAbsent(queueId, unused -> new QueueState(regionBits));
    }

    /** Zero if there is no queue. */
    public long highestId() {
        return queues.keySet().stream().mapToLong(id -> id).max().orElse(0);
    }

    public Set<Long> ids() {
        return Set.copyOf(queues.keySet());
    }

    public void apply(QueueChange change, long position, int sizeBytes) {
        if (change instanceof QueueChange.Enqueued enqueued) {
            Extent record = new Extent(position, sizeBytes, enqueued.fanOutBytes());
            for (QueueChange.Target target : enqueued.targets()) {
                QueueState queue = get(target.queueId());
                queue.add(target, enqueued, record);
                heapBytes += queue.resize();
            }
        } else if (change instanceof QueueChange.Removed removed) {
            QueueState queue = get(removed.queueId());
            queue.remove(removed.id(), removed.record());
            heapBytes += queue.resize();
        } else if (change instanceof QueueChange.Returned returned) {
            get(returned.queueId()).returned(returned.id(), returned.attempts());
        } else if (change instanceof QueueChange.PageStored stored) {
            get(stored.queueId()).pageStored(stored.page(), new Extent(position, sizeBytes));
        } else if (change instanceof QueueChange.UseChanged use) {
            get(use.queueId()).useChanged(use);
        } else if (change instanceof QueueChange.Dropped dropped) {
            QueueState queue = queues.remove(dropped.queueId());
            heapBytes -= queue == null ? 0 : queue.heapBytes();
        }
    }

    /** Roughly what the queues keep in memory for their messages. */
    public long heapBytes() {
        return heapBytes;
    }

    public void reportLive(LiveRecords live) {
        queues.values().forEach(queue -> queue.pages.values().forEach(page -> page.report(live)));
    }

    public void write(ByteBuf out) {
        Binary.writeAll(out, queues.entrySet(), queue -> {
            Binary.writeNumber(out, queue.getKey());
            queue.getValue().write(out);
        });
    }

    public void read(ByteBuf in) {
        Binary.repeat(in, () -> get(Binary.readNumber(in)).read(in));
        heapBytes = queues.values().stream().mapToLong(QueueState::resize).sum();
    }
}
