package io.crossdock.core.broker.log;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.memory.OutputShare;
import io.crossdock.core.engine.shard.LogCommand;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A reader's next offset in each partition of a log. It tells which have more, and waits at the end of the others. */
final class LogCursors {
    /** The longest wait at a partition's end. It also bounds how late a new partition is noticed. */
    private static final long WAIT_MILLIS = 5_000;

    /** What each partition adds to the waits of a lasting reader, so that a log of thousands renews only a few each second. */
    private static final long WAIT_MILLIS_PER_PARTITION = 50;

    static final long PAGE_MEMORY_BYTES = 8 << 20;
    private static final int RECORD_OVERHEAD_BYTES = 256;

    private final LogReads reads;
    private final Loop loop;
    private final OutputShare memory;
    private final LogQuery query;
    private final Handler<@Nullable Throwable> changed;
    private final Map<Integer, Long> nextOffsets = new TreeMap<>();
    private final Set<Integer> readable = new LinkedHashSet<>();
    private final Set<Integer> watched = new HashSet<>();
    private LogDefinition log;
    /** The memory of the last page that was read, which is held until its reader has moved on. */
    private Memory.Charge page = () -> {};

    private boolean closed;
    private boolean lasting;

    /** Tells {@code changed} when a partition has more, or with a failure when the log cannot be read. */
    LogCursors(
            LogReads reads,
            Loop loop,
            OutputShare memory,
            LogDefinition log,
            LogQuery query,
            List<Long> starts,
            Handler<@Nullable Throwable> changed) {
        this.reads = reads;
        this.loop = loop;
        this.memory = memory;
        this.log = log;
        this.query = query;
        this.changed = changed;
        for (int partition = 0; partition < log.partitions(); partition++) {
            if (query.partition() < 0 || query.partition() == partition) {
                nextOffsets.put(partition, partition < starts.size() ? starts.get(partition) : 0);
            }
        }
        lookAgain();
    }

    /** The latest definition that it has seen. */
    LogDefinition log() {
        LogDefinition current = reads.catalog().log(log.name());
        if (current != null && current.id() == log.id()) {
            for (int partition = log.partitions();
                    partition < current.partitions() && query.partition() < 0;
                    partition++) {
                nextOffsets.put(partition, 0L);
                readable.add(partition);
            }
            log = current;
        }
        return log;
    }

    /** A wait outlives its reader, so only one that seldom ends may wait long. */
    void setLasting() {
        lasting = true;
    }

    boolean hasMore() {
        return !readable.isEmpty();
    }

    void lookAgain() {
        readable.addAll(nextOffsets.keySet());
    }

    void lookAgainAt(int partition) {
        readable.add(partition);
    }

    /** Partitions take turns. Report back with {@link #moved}. */
    int takeTurn() {
        int partition = readable.iterator().next();
        readable.remove(partition);
        return partition;
    }

    long nextOffset(int partition) {
        return nextOffsets.getOrDefault(partition, 0L);
    }

    Future<LogPage> read(int partition, int maxRecords) {
        LogQuery own = query.withPartition(partition);
        IntFunction<Future<LogPage>> reader =
                memoryBytes -> reads.read(loop, log, own, nextOffset(partition), maxRecords, memoryBytes);
        return LogReads.whenLoaded(
                loop,
                nextOffset(partition),
                () -> !closed,
                () -> BoundedRead.run(memory, PAGE_MEMORY_BYTES, reader).map(read -> {
                    page.release();
                    page = read.memory();
                    read.memory().shrinkTo(closed ? 0 : heapBytes(read.value()));
                    return read.value();
                }));
    }

    /** The heap of a page, with room for one more copy, which a conversion or a queue makes. */
    static long heapBytes(LogPage page) {
        return page.records().stream()
                .mapToLong(record -> 2L * record.message().sizeBytes() + RECORD_OVERHEAD_BYTES)
                .sum();
    }

    /** An empty page that ends where the partition does, without reading any record. */
    Future<LogPage> skip(int partition) {
        return reads.shard(log, partition)
                .ask(loop, new LogCommand.ReadRecords(log.id(), query.withPartition(partition), Long.MAX_VALUE, 1, 0));
    }

    /** Records how far a partition was read, and releases the memory of the page. */
    void moved(int partition, long nextOffset, long endOffset) {
        page.release();
        advance(partition, nextOffset, endOffset);
    }

    private void advance(int partition, long nextOffset, long endOffset) {
        nextOffsets.put(partition, nextOffset);
        if (nextOffset < endOffset) {
            readable.add(partition);
        } else {
            watch(partition);
        }
    }

    void close() {
        closed = true;
        page.release();
    }

    private void watch(int partition) {
        if (closed || !watched.add(partition)) {
            return;
        }
        // The first partition's wait stays short, and notices new partitions.
        long waitMillis = lasting && partition > 0
                ? Math.max(WAIT_MILLIS, log.partitions() * WAIT_MILLIS_PER_PARTITION)
                : WAIT_MILLIS;
        var await =
                new LogCommand.AwaitRecords(new PartitionId(log.id(), partition), nextOffset(partition), waitMillis);
        reads.shard(log, partition).ask(loop, await).onComplete(end -> {
            watched.remove(partition);
            if (end.succeeded()) {
                log();
                advance(partition, nextOffset(partition), end.result());
            } else {
                readable.add(partition);
            }
            if (!closed) {
                changed.handle(end.cause());
            }
        });
    }
}
