package io.crossdock.core.engine.queue.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.Fetched;
import io.crossdock.core.engine.journal.Journal;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a shard's messages and index pages from the journal, off the loop, and keeps the latest within a budget. A
 * message leaves the cache once each queue that wanted it has delivered it.
 */
public final class MessageStore {
    private static final Logger LOG = LoggerFactory.getLogger(MessageStore.class);
    private static final int OVERHEAD_BYTES = 256;
    private static final int PAGE_BYTES = 32 << 10;

    /** Smaller messages are not worth finding again once they have left the cache. */
    private static final int LARGE_BYTES = 64 << 10;

    /** A large message that somebody still holds, such as a socket that is being sent it. */
    private static final class InUse extends WeakReference<Message> {
        final long position;

        InUse(long position, Message message, ReferenceQueue<Message> gone) {
            super(message, gone);
            this.position = position;
        }
    }

    /** A message, or why it cannot be read. */
    public record Loaded(@Nullable Message message, String problem) {}

    private static final class Cached {
        final Message message;
        final int weightBytes;
        int uses = 1;

        Cached(Message message, int weightBytes) {
            this.message = message;
            this.weightBytes = weightBytes;
        }
    }

    private final Loop loop;
    private final Journal journal;
    private final Executor reader;
    private final Function<ByteBuf, Message> decoder;

    private final Runnable onDamage;
    private final Map<Long, Cached> messages = new LinkedHashMap<>();
    private final ArrayDeque<Page> loadedPages = new ArrayDeque<>();
    private final Map<Long, InUse> inUse = new HashMap<>();
    private final ReferenceQueue<Message> gone = new ReferenceQueue<>();
    private final Map<Long, Future<List<Loaded>>> reading = new HashMap<>();
    private long budgetBytes;
    private long usedBytes;
    private long touchedBytes;

    /** The decoder takes the payload of a record that holds a message. */
    public MessageStore(
            Loop loop,
            Journal journal,
            Executor reader,
            Function<ByteBuf, Message> decoder,
            long budgetBytes,
            Runnable onDamage) {
        this.loop = loop;
        this.onDamage = onDamage;
        this.journal = journal;
        this.reader = reader;
        this.decoder = decoder;
        this.budgetBytes = budgetBytes;
    }

    public void setBudget(long nextBytes) {
        budgetBytes = nextBytes;
        evict(0);
    }

    public @Nullable Message cached(Extent record) {
        Cached cached = messages.get(record.position());
        if (cached != null) {
            return cached.message;
        }
        InUse held = record.sizeBytes() < LARGE_BYTES ? null : inUse.get(record.position());
        return held == null ? null : held.get();
    }

    public void cache(Extent record, Message message) {
        Cached cached = new Cached(message, record.sizeBytes() + OVERHEAD_BYTES);
        Cached known = messages.putIfAbsent(record.position(), cached);
        if (known != null) {
            known.uses++;
            return;
        }
        usedBytes += cached.weightBytes;
        evict(1);
        if (usedBytes > budgetBytes) {
            // A message that is larger than the cache stays only for the consumers that are ready now.
            loop.execute(() -> evict(0));
        }
        if (record.sizeBytes() >= LARGE_BYTES) {
            remember(record.position(), message);
        }
        touched(cached);
    }

    private void evict(int keepMessages) {
        while (usedBytes > budgetBytes && messages.size() > keepMessages) {
            Iterator<Cached> oldest = messages.values().iterator();
            usedBytes -= oldest.next().weightBytes;
            oldest.remove();
        }
    }

    /** Lets the queues that share a record also share one copy of it, however far apart their consumers are. */
    private void remember(long position, Message message) {
        for (Object next = gone.poll(); next instanceof InUse collected; next = gone.poll()) {
            inUse.remove(collected.position, collected);
        }
        inUse.put(position, new InUse(position, message, gone));
    }

    public void used(Extent record) {
        Cached cached = messages.get(record.position());
        if (cached != null && --cached.uses == 0) {
            messages.remove(record.position());
            usedBytes -= cached.weightBytes;
        } else if (cached != null) {
            touched(cached);
        }
    }

    /**
     * Other receivers cache their conversions on a message that waits here, and the budget does not count those. So the
     * conversions are dropped whenever an eighth of the budget has passed through, unless the cache is nearly empty.
     */
    private void touched(Cached cached) {
        touchedBytes += cached.weightBytes;
        if (touchedBytes > budgetBytes / 8 && usedBytes > budgetBytes / 8) {
            touchedBytes = 0;
            messages.values().forEach(waiting -> waiting.message.forgetConversions());
        }
    }

    /**
     * Reads records without caching them. Concurrent callers for one large record share the read. A record may be gone
     * by now, if its message was removed.
     */
    public Future<List<Loaded>> read(List<Extent> records) {
        Extent only = records.size() == 1 && records.get(0).sizeBytes() >= LARGE_BYTES ? records.get(0) : null;
        Future<List<Loaded>> underWay = only == null ? null : reading.get(only.position());
        if (underWay != null) {
            return underWay;
        }
        Future<List<Loaded>> read = Calls.offLoop(
                loop,
                reader,
                () -> journal.read(records).stream().map(this::decode).toList());
        if (only != null) {
            reading.put(only.position(), read);
            read.onComplete(done -> reading.remove(only.position()));
        }
        return read;
    }

    private Loaded decode(Fetched fetched) {
        try {
            return new Loaded(decoder.apply(fetched.payload()), "");
        } catch (IOException e) {
            return new Loaded(null, fetched.problem());
        }
    }

    /** Reports that a needed record cannot be read. In a cluster, another node's copy then replaces this replica. */
    public void reportDamage() {
        onDamage.run();
    }

    /** Always completes in a later task. */
    public Future<Columns> columns(Page page) {
        Columns present = page.columns;
        if (present != null) {
            return Calls.ask(loop, loop, () -> Future.succeededFuture(present));
        }
        Extent stored = requireNonNull(page.storedAt);
        return Calls.offLoop(loop, reader, () -> QueueChange.PageStored.load(journal, stored))
                .andThen(result -> {
                    if (result.succeeded()) {
                        keep(page, result.result());
                    } else if (!page.isEmpty()) {
                        reportDamage();
                        LOG.error(
                                "Cannot read part of a queue's index: {}",
                                result.cause().toString());
                    }
                });
    }

    private void keep(Page page, Columns columns) {
        if (page.columns == null) {
            page.columns = columns;
            loadedPages.add(page);
        }
        if (loadedPages.size() > Math.max(4, budgetBytes / PAGE_BYTES)) {
            loadedPages.remove().columns = null;
        }
    }
}
