package io.crossdock.core.queue;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.core.journal.Extent;
import io.crossdock.core.journal.Fetched;
import io.crossdock.core.journal.Journal;
import io.crossdock.core.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayDeque;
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
    private final long budgetBytes;
    private final Runnable onDamage;
    private final Map<Long, Cached> messages = new LinkedHashMap<>();
    private final ArrayDeque<Page> loadedPages = new ArrayDeque<>();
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

    @Nullable
    Message cached(Extent record) {
        Cached cached = messages.get(record.position());
        return cached == null ? null : cached.message;
    }

    void cache(Extent record, Message message) {
        Cached cached = new Cached(message, record.sizeBytes() + OVERHEAD_BYTES);
        Cached known = messages.putIfAbsent(record.position(), cached);
        if (known != null) {
            known.uses++;
            return;
        }
        usedBytes += cached.weightBytes;
        while (usedBytes > budgetBytes && messages.size() > 1) {
            Iterator<Cached> oldest = messages.values().iterator();
            usedBytes -= oldest.next().weightBytes;
            oldest.remove();
        }
        touched(cached);
    }

    void used(Extent record) {
        Cached cached = messages.get(record.position());
        if (cached != null && --cached.uses == 0) {
            messages.remove(record.position());
            usedBytes -= cached.weightBytes;
        } else if (cached != null) {
            touched(cached);
        }
    }

    /**
     * Other receivers hang their conversions on a message that waits here, and the budget does not count those. So they
     * are dropped each time that an eighth of the budget has passed, unless little waits.
     */
    private void touched(Cached cached) {
        touchedBytes += cached.weightBytes;
        if (touchedBytes > budgetBytes / 8 && usedBytes > budgetBytes / 8) {
            touchedBytes = 0;
            messages.values().forEach(waiting -> waiting.message.forgetConversions());
        }
    }

    /** Leaves the cache alone. A record may be gone by now, if its message was removed. */
    public Future<List<Loaded>> read(List<Extent> records) {
        return Calls.offLoop(
                loop,
                reader,
                () -> journal.read(records).stream().map(this::decode).toList());
    }

    private Loaded decode(Fetched fetched) {
        try {
            return new Loaded(decoder.apply(fetched.payload()), "");
        } catch (IOException e) {
            return new Loaded(null, fetched.problem());
        }
    }

    /** A record that is still needed cannot be read. In a cluster, another node's copy then takes this one's place. */
    public void reportDamage() {
        onDamage.run();
    }

    /** Always completes in a later task. */
    Future<Columns> columns(Page page) {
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
