package io.crossdock.stream.share;

import io.crossdock.api.Futures;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Session;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.codec.Batches;
import io.crossdock.stream.config.GroupConfig;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.kafka.common.message.ShareFetchResponseData.AcquiredRecords;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ShareRequestMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What one member of a share group fetches over one connection, and the records that it holds. Closing it gives those
 * back. Owned by the connection's loop.
 */
public final class ShareSession {
    /** What a fetch brings from one partition: records, or the reason why it cannot. */
    public record Fetched(
            PartitionKey partition,
            Batches batches,
            List<AcquiredRecords> acquired,
            @Nullable Throwable failure) {}

    private static final int MAX_RECORDS = 10_000;

    /** A client asks again at once, so a fetch that can read nothing still takes this long. */
    private static final long FAILURE_PAUSE_MILLIS = 200;

    public final String group;
    public final String member;

    private final Session session;
    private final Partitions partitions;
    private final int shards;
    private final Supplier<Future<GroupConfig>> configs;
    private final RecordLocks locks;

    private final Map<Long, Subscribed> topics = new LinkedHashMap<>();
    private GroupConfig config;
    private long configMillis;
    private @Nullable Acquisition acquisition;
    private int nextEpoch = 1;
    private boolean closed;

    private static final class Subscribed {
        final String name;
        final Set<Integer> partitions = new TreeSet<>();

        @Nullable
        GroupReader reader;

        Subscribed(String name) {
            this.name = name;
        }

        void retireReader() {
            if (reader != null) {
                reader.retire();
                reader = null;
            }
        }
    }

    /** It starts with {@code config}, and reads {@code configs} again about once a heartbeat. */
    public ShareSession(
            Session session,
            int shards,
            String group,
            String member,
            GroupConfig config,
            Supplier<Future<GroupConfig>> configs) {
        this.session = session;
        this.partitions = Partitions.of(session);
        this.shards = shards;
        this.group = group;
        this.member = member;
        this.config = config;
        this.configs = configs;
        this.configMillis = session.loop().steadyMillis();
        this.locks = new RecordLocks(session.loop());
    }

    /** Throws unless this is the epoch of the next request. */
    public void advance(int epoch) {
        if (epoch != nextEpoch) {
            throw Errors.INVALID_SHARE_SESSION_EPOCH.exception();
        }
        nextEpoch = ShareRequestMetadata.nextEpoch(epoch);
        if (session.loop().steadyMillis() - configMillis >= config.shareHeartbeatMillis()) {
            configMillis = session.loop().steadyMillis();
            // While the group's coordinator is away, the last config holds.
            configs.get().onSuccess(current -> config = current);
        }
    }

    public int lockMillis() {
        return config.lockMillis();
    }

    /** The log must have the partition. */
    public void add(LogRef log, int partition) {
        topics.computeIfAbsent(log.id(), id -> new Subscribed(log.name()))
                .partitions
                .add(partition);
    }

    /**
     * What it holds of the partition stays locked, unless another node than {@code self} now leads it. A client then drops its
     * acknowledgements, so the records go back at once.
     */
    public void forget(PartitionKey partition, int self) {
        Subscribed topic = topics.get(partition.logId());
        if (topic != null
                && topic.reader != null
                && topic.partitions.contains(partition.index())
                && partitions.leader(topic.reader.log, partition.index()) != self) {
            locks.requeue(partition);
        }
        if (topic != null && topic.partitions.remove(partition.index()) && topic.partitions.isEmpty()) {
            topic.retireReader();
            topics.remove(partition.logId());
        }
    }

    public Future<Void> acknowledge(PartitionKey partition, List<Acknowledgement> runs) {
        return locks.acknowledge(partition, runs, config);
    }

    /** Locks and returns records. Their memory is charged until {@code answered} completes. */
    public Future<List<Fetched>> fetch(int maxRecords, int maxBytes, long waitMillis, Future<?> answered) {
        List<Fetched> fetched = new ArrayList<>();
        List<GroupReader> readers = new ArrayList<>();
        Future<Void> ready = Futures.forEach(
                List.copyOf(topics.entrySet()).stream(),
                topic -> Futures.attempt(() -> reader(topic.getKey(), topic.getValue()))
                        .map(readers::add)
                        .otherwise(failure -> {
                            topic.getValue().retireReader();
                            topic.getValue()
                                    .partitions
                                    .forEach(index -> fetched.add(new Fetched(
                                            new PartitionKey(topic.getKey(), index),
                                            Batches.NONE,
                                            List.of(),
                                            failure)));
                            return false;
                        }));
        return ready.compose(attached -> {
                    acquisition = new Acquisition(session, readers, Math.min(maxRecords, MAX_RECORDS), maxBytes);
                    return acquisition.run(
                            readers.isEmpty() && !fetched.isEmpty()
                                    ? Math.min(waitMillis, FAILURE_PAUSE_MILLIS)
                                    : waitMillis);
                })
                .map(taken -> {
                    acquisition = null;
                    answered.onComplete(
                            sent -> taken.forEach(each -> each.charge().release()));
                    lock(taken, fetched);
                    return fetched;
                });
    }

    private Future<GroupReader> reader(long logId, Subscribed topic) {
        LogRef log = partitions.find(topic.name);
        if (log == null || log.id() != logId || closed) {
            throw Errors.UNKNOWN_TOPIC_ID.exception();
        }
        SharedGroup shared = new SharedGroup(session, log, group);
        GroupReader known = topic.reader;
        if (known != null && known.serves(log, topic.partitions)) {
            known.mayLoseLeases =
                    !shared.settings().get(QueueSettings.ACK_TIMEOUT).isZero();
            return Future.succeededFuture(known);
        }
        topic.retireReader();
        GroupReader reader = new GroupReader(
                shared,
                topic.partitions,
                (from, delivery, record) -> acquisition != null && acquisition.take(from, delivery, record));
        topic.reader = reader;
        reader.mayLoseLeases = true;
        return shared.ensure(config, config.shareStart(session.loop().nowMillis()))
                .compose(made -> reader.attach(shards))
                .map(reader);
    }

    private void lock(List<Acquisition.Taken> taken, List<Fetched> fetched) {
        long deadlineMillis = session.loop().steadyMillis() + config.lockMillis();
        Map<PartitionKey, NavigableMap<Long, Acquisition.Taken>> byPartition = new LinkedHashMap<>();
        for (Acquisition.Taken each : taken) {
            locks.acquire(each.reader(), each.delivery(), each.record(), deadlineMillis);
            byPartition
                    .computeIfAbsent(
                            new PartitionKey(
                                    each.reader().log.id(), each.record().partition()),
                            key -> new TreeMap<>())
                    .put(each.record().offset(), each);
        }
        if (closed) {
            locks.releaseAll();
        } else {
            byPartition.forEach((partition, ordered) -> fetched.add(fetched(partition, ordered.values())));
        }
    }

    private Fetched fetched(PartitionKey partition, Collection<Acquisition.Taken> ordered) {
        List<AcquiredRecords> runs = new ArrayList<>();
        AcquiredRecords run = null;
        for (Acquisition.Taken each : ordered) {
            long offset = each.record().offset();
            short count = (short) Math.min(Short.MAX_VALUE, each.delivery().failures() + 1L);
            if (run == null || run.lastOffset() + 1 != offset || run.deliveryCount() != count) {
                run = new AcquiredRecords().setFirstOffset(offset).setDeliveryCount(count);
                runs.add(run);
            }
            run.setLastOffset(offset);
        }
        List<ByteBuffer> batches = partitions.asBatches(
                ordered.iterator().next().reader().log,
                ordered.stream().map(Acquisition.Taken::record).toList());
        return new Fetched(
                partition,
                new Batches(
                        batches,
                        batches.stream().mapToInt(ByteBuffer::remaining).sum()),
                runs,
                null);
    }

    public void close() {
        closed = true;
        topics.values().forEach(Subscribed::retireReader);
        locks.releaseAll();
        if (acquisition != null) {
            acquisition.end();
        }
    }
}
