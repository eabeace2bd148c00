package io.crossdock.core.engine.log.remote;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Text;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.LogStates;
import io.crossdock.core.engine.log.store.Partition;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.log.store.Segment;
import io.crossdock.core.engine.log.store.SegmentFiles;
import io.crossdock.core.engine.log.store.SegmentObject;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.state.StoredState;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves the sealed segments of a shard's logs to the object store, for one leader epoch. Owned by the shard's loop.
 *
 * <p>It works in rounds, one at a time. A round checks the {@link Claims}, deletes the objects of committed trims, drops the
 * local files whose objects it can read back, and uploads one segment. An upload counts only once its record is committed.
 * Each attempt has a new key, so whatever a crash or a former leader leaves behind is an orphan, which a sweep removes.
 */
public final class Archiver {
    private static final Logger LOG = LoggerFactory.getLogger(Archiver.class);
    private static final long RETRY_MILLIS = 2_000;
    private static final long DAMAGE_RETRY_MILLIS = 60_000;
    private static final long CHECK_MILLIS = 60_000;
    private static final long SLOW_MILLIS = 60_000;
    private static final long SWEEP_MILLIS = 3_600_000;
    private static final long STATUS_MILLIS = 1_000;
    private static final int MAX_DELETIONS = 100;
    private static final int MAX_EVICTIONS = 16;

    /** How much of a log's partitions stays local. Zero is no limit. */
    public record Policy(long localMillis, long localBytes, long segmentMillis) {}

    private record Due(PartitionId id, Partition partition, Segment segment) {}

    private record Damage(String what, long retryAtMillis) {}

    private final Loop loop;
    private final BatchAccumulator<JournalRecord> accumulator;
    private final LogStates states;
    private final SegmentFiles files;
    private final RemoteStorage remote;
    private final String shard;
    private final String folder;
    private final Claims claims;
    private final Map<Long, Policy> policies = new HashMap<>();
    private final ArrayDeque<String> released = new ArrayDeque<>();
    private final Map<PartitionId, Damage> damaged = new HashMap<>();

    /** The round under way, or the last. */
    private Future<Void> round = Futures.done();

    private long roundMillis;
    private long restUntilMillis;
    private long sweepAtMillis;
    private long statusAtMillis;
    private long claimedCopies = -1;
    private String problem = "";
    private volatile ObjectStoreAdmin.Shard recentStatus;

    public Archiver(
            Loop loop,
            BatchAccumulator<JournalRecord> accumulator,
            LogStates states,
            StoredState stored,
            SegmentFiles files,
            RemoteStorage remote,
            String shard) {
        this.loop = loop;
        this.accumulator = accumulator;
        this.states = states;
        this.files = files;
        this.remote = remote;
        this.shard = shard;
        folder = shard + "/logs/";
        claims = new Claims(loop, accumulator, stored, remote, shard);
        recentStatus = new ObjectStoreAdmin.Shard(shard, 0, 0, 0, "");
        if (remote.exists()) {
            states.onRelease(key -> {
                if (accumulator.failure() == null) {
                    released.add(key);
                }
            });
            remote.archivers().add(this);
            accumulator.stopped().onSuccess(why -> remote.archivers().remove(this));
        }
    }

    /** Pass null for a log that stays local. */
    public void define(long logId, @Nullable Policy policy) {
        policies.compute(logId, (id, old) -> policy);
    }

    /** Starts a round if one is due. */
    public void tick() {
        long nowMillis = loop.steadyMillis();
        if (!remote.exists() || accumulator.failure() != null) {
            return;
        }
        if (nowMillis >= statusAtMillis) {
            statusAtMillis = nowMillis + STATUS_MILLIS;
            recentStatus = status();
        }
        if (!round.isComplete() || nowMillis < restUntilMillis) {
            return;
        }
        damaged.keySet().retainAll(states.all().keySet());
        if (claimedCopies != states.copies()
                || !problem.isEmpty()
                || !released.isEmpty()
                || nowMillis - roundMillis >= CHECK_MILLIS
                || !evictable().isEmpty()
                || nextUpload().isPresent()) {
            begin(this::work);
        }
    }

    private void begin(Supplier<Future<Void>> work) {
        roundMillis = loop.steadyMillis();
        round = Calls.attempt(work).andThen(ended -> {
            if (ended.failed()) {
                failed(ended.cause());
            } else if (!problem.isEmpty()) {
                problem = "";
                LOG.info("{} can use the object store again", shard);
            }
            loop.execute(this::tick);
        });
    }

    private void failed(Throwable cause) {
        String why = Text.printable(String.valueOf(cause.getMessage()));
        if (problem.isEmpty() && accumulator.failure() == null) {
            LOG.warn("{} cannot use the object store, so its segments stay local: {}", shard, why);
        }
        problem = why;
        restUntilMillis = loop.steadyMillis() + RETRY_MILLIS;
        // A failed upload may have arrived all the same.
        sweepAtMillis = Math.min(sweepAtMillis, loop.steadyMillis() + CHECK_MILLIS);
    }

    private Future<Void> work() {
        long copies = states.copies();
        return claims.check(states.all().values().stream().anyMatch(partition -> !partition.objects.isEmpty()))
                .compose(checked -> copies == claimedCopies
                        ? Futures.done()
                        : claims.renew().onSuccess(renewed -> claimedCopies = copies))
                .compose(claimed -> deleteReleased())
                .compose(deleted -> Calls.forEach(evictable(), this::evict))
                .compose(evicted -> nextUpload().map(this::upload).orElseGet(Futures::done))
                .compose(uploaded -> loop.steadyMillis() >= sweepAtMillis ? sweep() : Futures.done());
    }

    /** Claims the store although another broker has it. The sweep that follows deletes every object that this shard does not name. */
    public Future<Void> takeOver() {
        if (!round.isComplete()) {
            return round.transform(ended -> takeOver());
        }
        sweepAtMillis = 0;
        restUntilMillis = 0;
        claimedCopies = -1;
        begin(claims::takeOver);
        return round;
    }

    private <T> Future<T> offLoop(Callable<T> work) {
        return Calls.offLoop(loop, remote.threads.uploads(), work);
    }

    private Future<Void> deleteReleased() {
        List<String> keys = released.stream().limit(MAX_DELETIONS).toList();
        return offLoop(() -> {
                    for (String key : keys) {
                        remote.store().delete(key);
                    }
                    return keys;
                })
                .onSuccess(deleted -> keys.forEach(key -> released.remove()))
                .mapEmpty();
    }

    /** Whatever was listed before the commit is from this leader or an earlier one, and so will never be named by a later record. */
    private Future<Void> sweep() {
        return offLoop(() -> remote.store().list(folder))
                .compose(listed -> claims.confirmLead().map(leading -> {
                    Set<String> orphans = new LinkedHashSet<>(listed);
                    states.all()
                            .values()
                            .forEach(partition ->
                                    partition.objects.values().forEach(object -> orphans.remove(object.fileName())));
                    released.addAll(orphans);
                    sweepAtMillis = loop.steadyMillis() + SWEEP_MILLIS;
                    return null;
                }));
    }

    /** The oldest local segment of each partition that keeps too much, if it has been uploaded. */
    private List<Due> evictable() {
        long nowMillis = loop.nowMillis();
        return eachPartition((id, policy) -> {
                    Partition partition = states.get(id);
                    Segment first = partition.segments.isEmpty()
                            ? null
                            : partition.segments.firstEntry().getValue();
                    return first != null
                                    && partition.objects.containsKey(first.baseOffset())
                                    && ((policy.localMillis() > 0
                                                    && nowMillis - first.lastAppendMillis() >= policy.localMillis())
                                            || (policy.localBytes() > 0
                                                    && partition.sizeBytes() - first.sizeBytes()
                                                            >= policy.localBytes()))
                            ? Stream.of(new Due(id, partition, first))
                            : Stream.empty();
                })
                .limit(MAX_EVICTIONS)
                .toList();
    }

    /** An object that has been lost or damaged since its upload is uploaded again. */
    private Future<Void> evict(Due due) {
        Segment object =
                requireNonNull(due.partition().objects.get(due.segment().baseOffset()));
        return offLoop(() -> SegmentObject.load(remote.store(), object)).transform(read -> {
            if (read.cause() instanceof Corruption lost) {
                LOG.warn("Uploading a segment again, since {}", lost.getMessage());
                return upload(due);
            }
            return read.failed()
                    ? Future.failedFuture(read.cause())
                    : commit(new LogChange.Evicted(due.id(), object.nextOffset()));
        });
    }

    /** The segments that will not grow any more and hold no open transaction, from the first that is not in the store. */
    private Stream<Due> sealed(PartitionId id, Policy policy) {
        Partition partition = states.get(id);
        long uploaded = partition.objects.isEmpty()
                ? 0
                : partition.objects.lastEntry().getValue().nextOffset();
        return partition.segments.tailMap(uploaded).values().stream()
                .takeWhile(segment -> segment.nextOffset() <= partition.stableOffset()
                        && (segment.nextOffset() < partition.endOffset
                                || loop.nowMillis() - segment.createdMillis() >= policy.segmentMillis()))
                .map(segment -> new Due(id, partition, segment));
    }

    private Optional<Due> nextUpload() {
        return eachPartition((id, policy) -> sealed(id, policy).limit(1))
                .min(Comparator.comparingLong(due -> due.segment().lastAppendMillis()));
    }

    /** A partition whose local file is damaged waits for a while, so that it holds up no other. */
    private Stream<Due> eachPartition(BiFunction<PartitionId, Policy, Stream<Due>> find) {
        return (policies.isEmpty() ? Stream.<PartitionId>empty() : states.all().keySet().stream()).flatMap(id -> {
            Policy policy = policies.get(id.logId());
            Damage damage = damaged.get(id);
            return policy == null || (damage != null && loop.steadyMillis() < damage.retryAtMillis())
                    ? Stream.empty()
                    : find.apply(id, policy);
        });
    }

    private Future<Void> upload(Due due) {
        Segment segment = due.segment();
        String path = files.folder() + "/" + segment.fileName();
        String key = folder + due.id().logId() + "-" + due.id().index() + "-" + segment.baseOffset() + "-"
                + remote.newToken() + ".segment";
        return files.flushed()
                .compose(flushed -> offLoop(() -> {
                    try (DiskFile file = files.disk().open(path)) {
                        SegmentObject.upload(remote.store(), key, file, path, segment);
                    }
                    return key;
                }))
                .transform(sent -> {
                    damaged.remove(due.id());
                    if (sent.succeeded()) {
                        return commit(new LogChange.Uploaded(due.id(), segment.fileName(), segment.named(key)));
                    } else if (!segment.equals(due.partition().segments.get(segment.baseOffset()))) {
                        // Retention or a deletion has taken the file.
                        return Futures.done();
                    } else if (sent.cause() instanceof Corruption damage) {
                        LOG.warn("Cannot upload a segment: {}", damage.getMessage());
                        damaged.put(
                                due.id(),
                                new Damage(
                                        String.valueOf(damage.getMessage()),
                                        loop.steadyMillis() + DAMAGE_RETRY_MILLIS));
                        return Futures.done();
                    }
                    return Future.failedFuture(sent.cause());
                });
    }

    private Future<Void> commit(LogChange change) {
        accumulator.append(change);
        return accumulator.synced();
    }

    public ObjectStoreAdmin.Shard status() {
        long objects = 0;
        long storedBytes = 0;
        long waitingBytes = 0;
        for (Map.Entry<PartitionId, Partition> each : states.all().entrySet()) {
            Policy policy = policies.get(each.getKey().logId());
            objects += each.getValue().objects.size();
            storedBytes += each.getValue().objectBytes();
            waitingBytes += policy == null
                    ? 0
                    : sealed(each.getKey(), policy)
                            .mapToLong(due -> due.segment().sizeBytes())
                            .sum();
        }
        return new ObjectStoreAdmin.Shard(shard, objects, storedBytes, waitingBytes, currentProblem());
    }

    private String currentProblem() {
        long busyMillis = round.isComplete() ? 0 : loop.steadyMillis() - roundMillis;
        if (!problem.isEmpty()) {
            return problem;
        } else if (busyMillis >= SLOW_MILLIS) {
            return "the store is slow: a transfer has been under way for " + busyMillis / 1_000 + " s";
        }
        return damaged.values().stream().map(Damage::what).findFirst().orElse("");
    }

    ObjectStoreAdmin.Shard recentStatus() {
        return recentStatus;
    }
}
