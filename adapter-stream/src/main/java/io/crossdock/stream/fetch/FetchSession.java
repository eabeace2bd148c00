package io.crossdock.stream.fetch;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Bounds;
import io.crossdock.api.log.Partitions.Demand;
import io.crossdock.api.log.Partitions.Position;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.codec.Batches;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that a client fetches (KIP-227). After the first, each request names only those whose position has changed,
 * and each response only those with news. A large session also reads only the partitions that are due, which the shards
 * tell it. A request without a session gets one that lasts as long as it does. Owned by the connection's loop.
 */
public final class FetchSession {
    /** A topic as a request names it: by its name or, from version 13, by its id. */
    public record TopicKey(String name, Uuid id) {}

    /** Up to this many partitions, reading all is as cheap as asking which have changed. */
    private static final int MAX_UNWATCHED = 16;

    /** The heap that a partition takes here and in its shard. */
    private static final int ENTRY_BYTES = 500;

    private record Key(TopicKey topic, int partition) {}

    private static final class Entry {
        final Key key;
        long offset;
        int maxBytes;

        /** What the client was last told. */
        @Nullable
        Bounds told;

        @Nullable
        PartitionKey watchedAs;

        Entry(Key key) {
            this.key = key;
        }
    }

    private final int id;
    private final Session session;
    private final Partitions partitions;
    private final Function<TopicKey, @Nullable LogRef> logs;
    private final Map<Key, Entry> entries = new LinkedHashMap<>();
    private final Map<PartitionKey, Entry> watched = new HashMap<>();

    /** Those that the next read takes, in its order. */
    private Set<Entry> due = new LinkedHashSet<>();

    private Partitions.@Nullable Changes changes;
    private Runnable wake = () -> {};
    private long chargedBytes;
    private int nextEpoch;

    public FetchSession(int id, Session session, Partitions partitions, Function<TopicKey, @Nullable LogRef> logs) {
        this.id = id;
        this.session = session;
        this.partitions = partitions;
        this.logs = logs;
    }

    public int id() {
        return id;
    }

    public int nextEpoch() {
        return nextEpoch;
    }

    /** Takes a request's changes. Returns false if there is no memory to keep them, and the session must then be closed. */
    public boolean update(FetchRequestData request) {
        nextEpoch = FetchMetadata.nextEpoch(nextEpoch);
        for (var topic : request.topics()) {
            TopicKey name = new TopicKey(topic.topic(), topic.topicId());
            for (var partition : topic.partitions()) {
                Entry entry = entries.computeIfAbsent(new Key(name, partition.partition()), Entry::new);
                entry.offset = partition.fetchOffset();
                entry.maxBytes = partition.partitionMaxBytes();
                due.add(entry);
            }
        }
        for (var topic : request.forgottenTopicsData()) {
            TopicKey name = new TopicKey(topic.topic(), topic.topicId());
            topic.partitions().forEach(index -> forget(entries.remove(new Key(name, index))));
        }
        return id == FetchMetadata.INVALID_SESSION_ID || charge((long) entries.size() * ENTRY_BYTES);
    }

    private void forget(@Nullable Entry entry) {
        if (entry != null) {
            due.remove(entry);
            watched.remove(entry.watchedAs, entry);
        }
    }

    private boolean charge(long sizeBytes) {
        try {
            if (sizeBytes != chargedBytes) {
                session.memory().holdState("fetch session", sizeBytes - chargedBytes);
                chargedBytes = sizeBytes;
            }
            return true;
        } catch (Refusal full) {
            return false;
        }
    }

    public Future<FetchResponseData> fetch(Demand demand) {
        Map<Entry, PartitionData> answers = new LinkedHashMap<>();
        // A fetch that waits for more than one byte must add up all its partitions.
        if (id == FetchMetadata.INVALID_SESSION_ID || entries.size() <= MAX_UNWATCHED || demand.minBytes() > 1) {
            due.addAll(entries.values());
            return read(demand, null, answers).map(news -> respond(answers, false));
        }
        if (changes == null) {
            changes = partitions.changes(this::changed);
        }
        Promise<Void> done = Promise.promise();
        readUntilNews(demand, session.loop().steadyMillis() + demand.waitMillis(), answers, done);
        return done.future().map(read -> respond(answers, true));
    }

    private void readUntilNews(
            Demand demand, long deadlineMillis, Map<Entry, PartitionData> answers, Promise<Void> done) {
        Loop loop = session.loop();
        read(new Demand(demand.committedOnly(), 0, demand.maxBytes(), 0), changes, answers)
                .onFailure(done::fail)
                .onSuccess(news -> {
                    long leftMillis = deadlineMillis - loop.steadyMillis();
                    Runnable again = () -> readUntilNews(demand, deadlineMillis, answers, done);
                    if (news || leftMillis <= 0 || demand.minBytes() <= 0 || changes == null) {
                        done.complete();
                    } else if (!due.isEmpty()) {
                        loop.execute(again);
                    } else {
                        // A shard may have answered during the read, with partitions that are no longer wanted.
                        changes.poll();
                        awaitChange(leftMillis, again);
                    }
                });
    }

    private void awaitChange(long waitMillis, Runnable then) {
        Loop.Timer timer = session.loop().schedule(waitMillis, () -> wake.run());
        wake = () -> {
            wake = () -> {};
            timer.cancel();
            session.loop().execute(then);
        };
    }

    private boolean changed(long logId, int partition) {
        Entry entry = watched.get(new PartitionKey(logId, partition));
        if (entry != null) {
            due.add(entry);
        }
        wake.run();
        return entry != null;
    }

    /** Reads the partitions that are due into the answers, and returns whether any has records or an error. */
    private Future<Boolean> read(Demand demand, Partitions.@Nullable Changes feed, Map<Entry, PartitionData> answers) {
        Set<Entry> taken = due;
        due = new LinkedHashSet<>();
        List<Entry> known = new ArrayList<>(taken.size());
        List<Position> positions = new ArrayList<>(taken.size());
        for (Entry entry : taken) {
            LogRef log = logs.apply(entry.key.topic);
            boolean byId = !entry.key.topic.id.equals(Uuid.ZERO_UUID);
            if (log == null) {
                // The records are never null, since clients other than Java's fail on that.
                answers.put(
                        entry,
                        new PartitionData()
                                .setErrorCode(
                                        (byId ? Errors.UNKNOWN_TOPIC_ID : Errors.UNKNOWN_TOPIC_OR_PARTITION).code())
                                .setHighWatermark(-1)
                                .setRecords(Batches.NONE));
            } else {
                known.add(entry);
                positions.add(new Position(log, entry.key.partition, entry.offset, entry.maxBytes));
                watch(feed, entry, log);
            }
        }
        if (feed != null) {
            feed.poll();
        }
        boolean anyUnknown = known.size() < taken.size();
        if (positions.isEmpty()) {
            return Future.succeededFuture(anyUnknown);
        }
        Demand now = anyUnknown ? new Demand(demand.committedOnly(), 0, demand.maxBytes(), 0) : demand;
        return partitions
                .fetch(positions, now)
                .onFailure(failure -> due.addAll(taken))
                .map(slices -> {
                    for (int i = 0; i < slices.size(); i++) {
                        answers.put(known.get(i), answer(slices.get(i)));
                    }
                    return anyUnknown
                            || slices.stream()
                                    .anyMatch(slice -> slice.refusal() != null
                                            || !slice.batches().isEmpty());
                });
    }

    private void watch(Partitions.@Nullable Changes feed, Entry entry, LogRef log) {
        // A partition that cannot be watched cannot be read either, and its error keeps it due.
        if (feed != null && Failures.codeOf(() -> feed.watch(log, entry.key.partition)) == Errors.NONE.code()) {
            watched.remove(entry.watchedAs, entry);
            entry.watchedAs = new PartitionKey(log.id(), entry.key.partition);
            watched.put(entry.watchedAs, entry);
        }
    }

    private static PartitionData answer(Slice slice) {
        Refusal refusal = slice.refusal();
        PartitionData answer = new PartitionData()
                .setErrorCode(refusal == null ? Errors.NONE.code() : Failures.code(refusal))
                .setLogStartOffset(slice.bounds().startOffset())
                .setLastStableOffset(slice.bounds().stableOffset())
                .setHighWatermark(slice.bounds().endOffset())
                .setRecords(new Batches(slice.batches(), slice.sizeBytes()));
        for (Partitions.Aborted aborted : slice.aborted()) {
            answer.abortedTransactions()
                    .add(new AbortedTransaction()
                            .setProducerId(aborted.producerId())
                            .setFirstOffset(aborted.firstOffset()));
        }
        return answer;
    }

    /** The partitions that return records go to the back of the next read, so that none of the others starves. */
    private FetchResponseData respond(Map<Entry, PartitionData> answers, boolean watching) {
        Map<TopicKey, FetchableTopicResponse> topics = new LinkedHashMap<>();
        List<Entry> served = new ArrayList<>();
        answers.forEach((entry, answer) -> {
            Bounds bounds = new Bounds(answer.logStartOffset(), answer.lastStableOffset(), answer.highWatermark());
            boolean failed = answer.errorCode() != Errors.NONE.code();
            boolean hasRecords = answer.records().sizeInBytes() > 0;
            if (failed || hasRecords || !bounds.equals(entry.told)) {
                topics.computeIfAbsent(
                                entry.key.topic,
                                topic -> new FetchableTopicResponse()
                                        .setTopic(topic.name)
                                        .setTopicId(topic.id))
                        .partitions()
                        .add(answer.setPartitionIndex(entry.key.partition));
            }
            entry.told = failed ? null : bounds;
            if (hasRecords) {
                served.add(entry);
            } else if (!watching || failed || entry.offset < bounds.endOffset()) {
                due.add(entry);
            }
        });
        served.forEach(due::remove);
        due.addAll(served);
        return new FetchResponseData().setSessionId(id).setResponses(List.copyOf(topics.values()));
    }

    public void close() {
        charge(0);
        if (changes != null) {
            changes.close();
            changes = null;
        }
        wake.run();
    }
}
