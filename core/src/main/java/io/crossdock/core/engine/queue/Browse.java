package io.crossdock.core.engine.queue;

import io.crossdock.api.Message;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Text;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.crossdock.core.engine.selector.Selector;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one page of results from a queue without taking anything. */
final class Browse {
    private static final Logger LOG = LoggerFactory.getLogger(Browse.class);
    private static final int MAX_BYTES = 1 << 20;

    private final QueueLeader queue;
    private final long afterId;
    private final int maxMessages;
    private final @Nullable Selector selector;
    private final List<QueuedMessage> found = new ArrayList<>();
    private final int memoryBytes;
    private long foundBytes;
    private boolean outOfMemory;

    Browse(QueueLeader queue, long afterId, int maxMessages, @Nullable Selector selector, int memoryBytes) {
        this.memoryBytes = memoryBytes;
        this.queue = queue;
        this.afterId = afterId;
        this.maxMessages = maxMessages;
        this.selector = selector;
    }

    Future<List<QueuedMessage>> run() {
        return queue.pages
                .visitFrom(Math.max(0, afterId + 1), page -> true, (page, entries) -> {
                    Iterator<Entry> left = entries.iterator();
                    return Calls.repeat(() -> readSome(left)).map(done -> wantsMore());
                })
                .compose(done -> outOfMemory && found.isEmpty()
                        ? Future.failedFuture(BoundedRead.tooSmall())
                        : Future.succeededFuture(found));
    }

    private boolean wantsMore() {
        return found.size() < maxMessages && foundBytes < Math.min(MAX_BYTES, memoryBytes / 2) && !outOfMemory;
    }

    private Future<Boolean> readSome(Iterator<Entry> left) {
        List<Entry> entries = new ArrayList<>();
        long sizeBytes = 0;
        boolean fits = true;
        while (left.hasNext()
                && fits
                && sizeBytes < Math.min(MAX_BYTES, memoryBytes / 4)
                && (selector != null || found.size() + entries.size() < maxMessages)) {
            Entry entry = left.next();
            if (entry.id() > afterId && !entry.isExpired(queue.nowMillis())) {
                sizeBytes += entry.record().sizeBytes();
                fits = foundBytes + sizeBytes <= memoryBytes;
                if (fits) {
                    entries.add(entry);
                }
            }
        }
        boolean stopped = !fits;
        return queue.host
                .store()
                .read(entries.stream().map(Entry::record).toList())
                .map(loaded -> {
                    for (int i = 0; i < entries.size() && wantsMore(); i++) {
                        take(entries.get(i), loaded.get(i));
                    }
                    outOfMemory = stopped;
                    return left.hasNext() && wantsMore();
                });
    }

    private void take(Entry entry, MessageStore.Loaded loaded) {
        Message message = loaded.message();
        if (message == null && queue.state.isLive(entry.id())) {
            LOG.warn("Cannot show a message of {}: {}", Text.quote(queue.name()), loaded.problem());
            queue.host.store().reportDamage();
        }
        int failures = queue.state.failures(entry.id());
        if (message != null
                && queue.state.isLive(entry.id())
                && (selector == null || selector.matches(message, failures))) {
            found.add(new QueuedMessage(
                    entry.id(), failures, queue.backlog.held.contains(entry.id()), message, queue.id()));
            foundBytes += entry.record().sizeBytes();
        }
    }
}
