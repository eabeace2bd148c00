package io.crossdock.core.engine.retained;

import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.LiveRecords;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The index of one namespace's retained messages on a shard: where each topic's is in the journal, in order of topic. */
public final class RetainedMessages {
    private static final Logger LOG = LoggerFactory.getLogger(RetainedMessages.class);
    static final int MAX_SCANNED = 4_096;
    private static final int MAX_PAGE_BYTES = 256 << 10;

    private record Stored(Extent record, long expiresAtMillis) {
        boolean isExpired(long nowMillis) {
            return expiresAtMillis != 0 && expiresAtMillis <= nowMillis;
        }
    }

    private final NavigableMap<String, Stored> topics = new TreeMap<>();
    private String sweptTo = "";
    private long heapBytes;
    private long storedBytes;

    public void apply(RetainedChange change, long position, int sizeBytes) {
        if (change instanceof RetainedChange.Retained set) {
            put(set.topic(), new Extent(position, sizeBytes), set.expiresAtMillis());
        } else if (change instanceof RetainedChange.Cleared cleared) {
            clear(cleared.topic(), cleared.upToPosition());
        }
    }

    private void put(String topic, Extent record, long expiresAtMillis) {
        Stored old = topics.put(topic, new Stored(record, expiresAtMillis));
        storedBytes += record.sizeBytes() - (old == null ? 0 : old.record().sizeBytes());
        if (old == null) {
            heapBytes += heapBytes(topic);
        }
    }

    boolean has(String topic) {
        return topics.containsKey(topic);
    }

    public long storedBytes() {
        return storedBytes;
    }

    public long heapBytes() {
        return heapBytes;
    }

    /** An estimate that includes the name's copies in a checkpoint, of which there are two while it is written. */
    static long heapBytes(String topic) {
        return 200 + 4L * topic.length();
    }

    private void clear(String topic, long upToPosition) {
        Stored stored = topics.get(topic);
        if (stored != null && stored.record().position() <= upToPosition) {
            topics.remove(topic);
            heapBytes -= heapBytes(topic);
            storedBytes -= stored.record().sizeBytes();
        }
    }

    Future<RetainedPage> read(
            TopicFilter filter, String afterTopic, int memoryBytes, long nowMillis, MessageStore store) {
        String prefix = filter.levels().stream()
                .takeWhile(level -> level.kind() == TopicFilter.Kind.LITERAL)
                .map(TopicFilter.Level::text)
                .collect(Collectors.joining("/"));
        List<Extent> records = new ArrayList<>();
        String last = null;
        String previous = afterTopic;
        int scanned = 0;
        long sizeBytes = 0;
        for (Map.Entry<String, Stored> entry :
                candidates(filter, prefix, afterTopic).entrySet()) {
            if (!entry.getKey().startsWith(prefix)) {
                break;
            }
            if (!entry.getValue().isExpired(nowMillis) && filter.matches(Topic.of(entry.getKey()))) {
                sizeBytes += entry.getValue().record().sizeBytes();
                if (sizeBytes > memoryBytes) {
                    if (records.isEmpty()) {
                        return Future.failedFuture(BoundedRead.tooSmall());
                    }
                    last = previous;
                    break;
                }
                records.add(entry.getValue().record());
            }
            previous = entry.getKey();
            if (++scanned == MAX_SCANNED || sizeBytes >= MAX_PAGE_BYTES) {
                last = entry.getKey();
                break;
            }
        }
        String lastTopic = last;
        return records.isEmpty()
                ? Future.succeededFuture(new RetainedPage(List.of(), lastTopic))
                : store.read(records).map(loaded -> new RetainedPage(replayed(loaded), lastTopic));
    }

    /** The topics after {@code afterTopic} from which a scan for the filter starts. */
    private Map<String, Stored> candidates(TopicFilter filter, String prefix, String afterTopic) {
        boolean fromStart = afterTopic.isEmpty() || afterTopic.compareTo(prefix) < 0;
        if (filter.hasWildcards()) {
            return fromStart ? topics.tailMap(prefix, true) : topics.tailMap(afterTopic, false);
        }
        return fromStart ? topics.subMap(prefix, true, prefix, true) : Map.of();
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
    List<RetainedChange> someExpired(long namespace, long nowMillis, int maxScanned) {
        List<RetainedChange> expired = new ArrayList<>();
        int scanned = 0;
        for (Map.Entry<String, Stored> entry : topics.tailMap(sweptTo, false).entrySet()) {
            if (entry.getValue().isExpired(nowMillis)) {
                expired.add(new RetainedChange.Cleared(
                        namespace, entry.getKey(), entry.getValue().record().position()));
            }
            sweptTo = entry.getKey();
            if (++scanned == maxScanned) {
                return expired;
            }
        }
        sweptTo = "";
        return expired;
    }

    public void reportLive(LiveRecords live) {
        topics.values().forEach(stored -> live.add(stored.record()));
    }

    public void write(ByteBuf out) {
        Binary.writeAll(out, topics.entrySet(), entry -> {
            Binary.writeText(out, entry.getKey());
            entry.getValue().record().write(out);
            Binary.writeNumber(out, entry.getValue().expiresAtMillis());
        });
    }

    public void read(ByteBuf in) {
        Binary.repeat(in, () -> put(Binary.readText(in), Extent.read(in), Binary.readNumber(in)));
    }
}
