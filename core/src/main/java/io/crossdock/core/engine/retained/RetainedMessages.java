package io.crossdock.core.engine.retained;

import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.LiveRecords;
import io.crossdock.core.engine.journal.StoredTable;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.crossdock.core.engine.table.Table;
import io.crossdock.core.engine.table.TablePage;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The index of a shard's retained messages: where each topic's is in the journal, in order of namespace and topic. */
public final class RetainedMessages {
    private static final Logger LOG = LoggerFactory.getLogger(RetainedMessages.class);
    static final int MAX_SCANNED = 4_096;
    private static final int MAX_PAGE_BYTES = 256 << 10;

    /** One topic's message. */
    public record Row(long namespace, String topic, long position, int sizeBytes, long expiresAtMillis) {
        static Row probe(long namespace, String topic) {
            return new Row(namespace, topic, 0, 0, 0);
        }

        public Extent record() {
            return new Extent(position, sizeBytes);
        }

        boolean isExpired(long nowMillis) {
            return expiresAtMillis != 0 && expiresAtMillis <= nowMillis;
        }
    }

    private static final class Totals {
        long heapBytes;
        long storedBytes;
    }

    private final Table<Row> topics = new Table<>((one, other) -> one.namespace != other.namespace
            ? Long.compare(one.namespace, other.namespace)
            : one.topic.compareTo(other.topic));
    private final Map<Long, Totals> byNamespace = new TreeMap<>();
    private Row sweptTo = Row.probe(0, "");

    public void apply(RetainedChange change, long position, int sizeBytes) {
        if (change instanceof RetainedChange.Retained set) {
            put(new Row(set.namespace(), set.topic(), position, sizeBytes, set.expiresAtMillis()));
        } else if (change instanceof RetainedChange.Cleared cleared) {
            Row row = topics.get(Row.probe(cleared.namespace(), cleared.topic()));
            if (row != null && row.position <= cleared.upToPosition()) {
                count(topics.remove(row), -1);
            }
        }
    }

    private void put(Row row) {
        count(topics.put(row), -1);
        count(row, 1);
    }

    private void count(@Nullable Row row, long sign) {
        if (row != null) {
            Totals totals = byNamespace.computeIfAbsent(row.namespace, unused -> new Totals());
            totals.heapBytes += sign * heapBytes(row.topic);
            totals.storedBytes += sign * row.sizeBytes;
        }
    }

    public void drop(long namespace) {
        for (Row row : topics.snapshot()) {
            if (row.namespace == namespace) {
                topics.remove(row);
            }
        }
        byNamespace.remove(namespace);
    }

    public boolean isCurrent(Row row) {
        return row.equals(topics.get(row));
    }

    boolean has(long namespace, String topic) {
        return topics.get(Row.probe(namespace, topic)) != null;
    }

    /** Those that have had any. */
    public Set<Long> namespaces() {
        return Collections.unmodifiableSet(byNamespace.keySet());
    }

    public long storedBytes(long namespace) {
        Totals totals = byNamespace.get(namespace);
        return totals == null ? 0 : totals.storedBytes;
    }

    public long heapBytes(long namespace) {
        Totals totals = byNamespace.get(namespace);
        return totals == null ? 0 : totals.heapBytes;
    }

    /** An estimate that allows for a name outside Latin-1, and for a replaced row that a checkpoint still holds. */
    static long heapBytes(String topic) {
        return 140 + 2L * topic.length();
    }

    Future<RetainedPage> read(
            long namespace,
            TopicFilter filter,
            String afterTopic,
            int memoryBytes,
            long nowMillis,
            Predicate<String> wanted,
            MessageStore store) {
        List<Extent> records = new ArrayList<>();
        long[] sizeBytes = {0};
        String[] lastTaken = {null};
        String scannedTo = search(namespace, filter, afterTopic, row -> {
            if (row.isExpired(nowMillis) || !wanted.test(row.topic)) {
                return true;
            }
            sizeBytes[0] += row.sizeBytes;
            if (sizeBytes[0] <= memoryBytes) {
                records.add(row.record());
                lastTaken[0] = row.topic;
            }
            return sizeBytes[0] <= memoryBytes && sizeBytes[0] < MAX_PAGE_BYTES;
        });
        boolean cutShort = sizeBytes[0] > memoryBytes;
        if (records.isEmpty()) {
            return cutShort
                    ? Future.failedFuture(BoundedRead.tooSmall())
                    : Future.succeededFuture(new RetainedPage(List.of(), scannedTo));
        }
        return store.read(records)
                .map(loaded -> new RetainedPage(replayed(loaded), cutShort ? lastTaken[0] : scannedTo));
    }

    /**
     * Offers the rows that match, until the taker answers false or enough have been looked at for one turn of the loop.
     * Returns the topic after which to go on, or null at the end.
     */
    @Nullable
    String search(long namespace, TopicFilter filter, String afterTopic, Predicate<Row> taker) {
        String prefix = filter.levels().stream()
                .takeWhile(level -> level.kind() == TopicFilter.Kind.LITERAL)
                .map(TopicFilter.Level::text)
                .collect(Collectors.joining("/"));
        if (!filter.hasWildcards()) {
            Row only = afterTopic.compareTo(prefix) < 0 ? topics.get(Row.probe(namespace, prefix)) : null;
            return only != null && filter.matches(Topic.of(prefix)) && !taker.test(only) ? prefix : null;
        }
        Row first = Row.probe(namespace, afterTopic.compareTo(prefix) < 0 ? prefix : afterTopic + '\0');
        Predicate<Row> isBefore = row ->
                row.namespace < namespace || (row.namespace == namespace && row.topic.compareTo(first.topic) < 0);
        Predicate<Row> isPast =
                row -> !isBefore.test(row) && (row.namespace > namespace || !row.topic.startsWith(prefix));
        Predicate<long[]> mayMatch = LevelSummary.mayMatch(filter);
        int scanned = 0;
        for (TablePage<Row> page : topics.pagesFrom(first)) {
            scanned += page.summary == null ? page.size() / 4 : 1;
            int rows = mayMatch.test(summaryOf(page)) ? page.size() : 0;
            for (int i = 0; i < rows && !isPast.test(page.row(i)); i++) {
                Row row = page.row(i);
                if (!isBefore.test(row) && filter.matches(Topic.of(row.topic)) && !taker.test(row)) {
                    return row.topic;
                }
            }
            scanned += rows;
            Row last = page.row(page.size() - 1);
            if (isPast.test(last)) {
                return null;
            } else if (scanned >= MAX_SCANNED) {
                return last.topic;
            }
        }
        return null;
    }

    /** Reads no message, and looks at no more rows than fit in one turn of the loop. */
    RetainedNames names(
            long namespace,
            String prefix,
            String from,
            String part,
            boolean oneForEachBranch,
            int limit,
            long nowMillis) {
        List<String> names = new ArrayList<>();
        List<Integer> sizes = new ArrayList<>();
        Iterator<Row> rows = topics.from(Row.probe(namespace, from)).iterator();
        for (int scanned = 0; rows.hasNext(); scanned++) {
            Row row = rows.next();
            if (row.namespace != namespace || !row.topic.startsWith(prefix)) {
                break;
            } else if (scanned == MAX_SCANNED || names.size() == limit) {
                return new RetainedNames(names, sizes, row.topic);
            } else if (!row.isExpired(nowMillis)
                    && row.topic.toLowerCase(Locale.ROOT).contains(part)) {
                names.add(row.topic);
                sizes.add(row.sizeBytes);
                if (oneForEachBranch && row.topic.indexOf('/', prefix.length()) >= 0) {
                    String next = RetainedNames.after(RetainedNames.branchOf(prefix, row.topic), true);
                    rows = topics.from(Row.probe(namespace, next)).iterator();
                }
            }
        }
        return new RetainedNames(names, sizes, null);
    }

    private static long[] summaryOf(TablePage<Row> page) {
        long[] summary = page.summary;
        if (summary == null) {
            summary = LevelSummary.empty();
            for (int i = 0; i < page.size(); i++) {
                LevelSummary.add(summary, page.row(i).topic);
            }
            page.summary = summary;
        }
        return summary;
    }

    private static List<Message> replayed(List<MessageStore.Loaded> loaded) {
        List<Message> messages = new ArrayList<>();
        for (MessageStore.Loaded one : loaded) {
            Message message = one.message();
            if (message == null) {
                LOG.warn("Passing over a retained message: {}", one.problem());
            } else {
                messages.add(message.toBuilder().replayed(true).build());
            }
        }
        return messages;
    }

    /** Looks at the next stretch of topics, so that a sweep never holds the loop for long. */
    List<RetainedChange> someExpired(long nowMillis) {
        List<RetainedChange> expired = new ArrayList<>();
        int scanned = 0;
        for (Row row : topics.from(sweptTo)) {
            if (scanned++ == MAX_SCANNED) {
                sweptTo = row;
                return expired;
            }
            if (row.isExpired(nowMillis)) {
                expired.add(new RetainedChange.Cleared(row.namespace, row.topic, row.position));
            }
        }
        sweptTo = Row.probe(0, "");
        return expired;
    }

    public Table.Snapshot<Row> snapshot() {
        return topics.snapshot();
    }

    public void reportLive(LiveRecords live) {
        Table.Snapshot<Row> rows = topics.snapshot();
        live.addAll(taker -> rows.forEach(row -> taker.accept(row.record())));
    }

    public StoredTable<Row> table() {
        return new StoredTable<>(topics, RetainedMessages::write, in -> {
            Row row = read(Binary.readNumber(in), in);
            count(row, 1);
            return row;
        });
    }

    private static void write(ByteBuf out, Row row) {
        Binary.writeNumber(out, row.namespace);
        Binary.writeText(out, row.topic);
        row.record().write(out);
        Binary.writeNumber(out, row.expiresAtMillis);
    }

    private static Row read(long namespace, ByteBuf in) {
        return new Row(
                namespace, Binary.readText(in), Binary.readNumber(in), Binary.readInt(in), Binary.readNumber(in));
    }

    /** Reads the topics that the first release kept in the checkpoint itself. */
    public void read(ByteBuf in) {
        Binary.repeat(in, () -> put(read(0, in)));
    }
}
