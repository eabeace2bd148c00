package io.crossdock.core.broker.log;

import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.log.Partitions.Demand;
import io.crossdock.api.log.Partitions.Position;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.log.Wanted;
import io.crossdock.core.engine.log.remote.NotLoaded;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.trace.Spot;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** One fetch: reads its partitions, with one command for each shard, and again when one grows, until it has enough. */
final class LongPoll implements ClientSession.Resource {
    private static final int MAX_FETCH_BYTES = 16 << 20;
    private static final int MIN_MEMORY_BYTES = 64 << 10;

    /** The pause between the reads of a fetch that has some records but wants more, since each read starts afresh. */
    private static final long TOP_UP_MILLIS = 20;

    private final Shards shards;
    private final Watch watch;
    private final ClientSession session;
    private final Loop loop;
    private final List<Position> positions;
    private final Demand demand;
    private final int maxBytes;
    private final long deadlineMillis;
    private final Slice[] slices;
    private final Map<Integer, List<Integer>> indexesByShard = new LinkedHashMap<>();
    private final Promise<List<Slice>> done = Promise.promise();
    private int largeShard = -1;
    private Runnable wake = () -> {};

    LongPoll(
            Shards shards,
            Watch watch,
            ClientSession session,
            SessionPartitions partitions,
            List<Position> positions,
            Demand demand) {
        this.shards = shards;
        this.watch = watch;
        this.session = session;
        this.loop = session.loop();
        this.positions = positions;
        this.demand = demand;
        maxBytes = Math.min(demand.maxBytes(), MAX_FETCH_BYTES);
        deadlineMillis = loop.steadyMillis() + demand.waitMillis();
        slices = new Slice[positions.size()];
        for (int i = 0; i < slices.length; i++) {
            try {
                int shard = partitions.shardOf(
                        Action.RECEIVE, positions.get(i).log(), positions.get(i).partition());
                indexesByShard
                        .computeIfAbsent(shard, unused -> new ArrayList<>())
                        .add(i);
            } catch (Refusal refusal) {
                slices[i] = Slice.refused(refusal);
            }
        }
    }

    Future<List<Slice>> start() {
        read();
        return done.future();
    }

    /** Memory is reserved only while it reads, since a fetch may wait long for nothing. */
    private void read() {
        long wantedBytes = Math.min(
                maxBytes, positions.stream().mapToLong(Position::maxBytes).sum());
        BoundedRead.run(
                        session.account().output(),
                        Math.max(MIN_MEMORY_BYTES, wantedBytes) * Math.max(1, indexesByShard.size()),
                        this::readWithin)
                .onSuccess(read -> {
                    answerOrWait();
                    read.memory().release();
                })
                .onFailure(failure -> {
                    session.forget(this);
                    done.fail(failure);
                });
    }

    /** The shards share the memory, unless one of them is known to need it all for its first batch. */
    private Future<Boolean> readWithin(int memoryBytes) {
        List<Future<List<Slice>>> reads = new ArrayList<>();
        boolean shared = largeShard < 0 && memoryBytes < Integer.MAX_VALUE;
        indexesByShard.forEach((shard, indexes) -> {
            if (largeShard < 0 || largeShard == shard) {
                reads.add(read(shard, indexes, shared ? memoryBytes / indexesByShard.size() : memoryBytes));
            }
        });
        return Future.join(reads).map(read -> {
            largeShard = shardOfLargeFirstBatch();
            for (int i = 0; i < slices.length; i++) {
                if (isTooLarge(slices[i])
                        || (largeShard >= 0 && !slices[i].batches().isEmpty())) {
                    slices[i] = Slice.empty(slices[i].bounds());
                }
            }
            if (largeShard >= 0) {
                throw BoundedRead.tooSmall();
            }
            return true;
        });
    }

    private Future<List<Slice>> read(int shard, List<Integer> indexes, int memoryBytes) {
        var wanted = wanted(indexes, i -> positions.get(i).offset());
        return shards.get(shard)
                .ask(loop, new LogCommand.Fetch(wanted, demand.committedOnly(), maxBytes, memoryBytes))
                .otherwise(failure -> Collections.nCopies(indexes.size(), Slice.refused(Refusal.from(failure))))
                .andThen(read -> {
                    for (int i = 0; i < indexes.size(); i++) {
                        slices[indexes.get(i)] = read.result().get(i);
                    }
                });
    }

    /** The first partition with records must return a batch, however large. Returns its shard if it has not, or -1. */
    private int shardOfLargeFirstBatch() {
        for (int i = 0; i < slices.length && slices[i].batches().isEmpty(); i++) {
            if (isTooLarge(slices[i])) {
                int index = i;
                return indexesByShard.entrySet().stream()
                        .filter(shard -> shard.getValue().contains(index))
                        .findFirst()
                        .orElseThrow()
                        .getKey();
            }
        }
        return -1;
    }

    private static boolean isTooLarge(Slice slice) {
        return slice.refusal() != null && slice.refusal().reason() == Reason.TOO_LARGE;
    }

    private List<Wanted> wanted(List<Integer> indexes, ToLongFunction<Integer> offset) {
        List<Wanted> wanted = new ArrayList<>(indexes.size());
        for (int i : indexes) {
            Position position = positions.get(i);
            PartitionId id = new PartitionId(position.log().id(), position.partition());
            wanted.add(new Wanted(id, offset.applyAsLong(i), position.maxBytes()));
        }
        return wanted;
    }

    private void answerOrWait() {
        long sizeBytes = 0;
        boolean urgent = false;
        for (Slice slice : slices) {
            sizeBytes += slice.sizeBytes();
            urgent |= slice.refusal() != null || leavesRecords(slice);
        }
        long leftMillis = deadlineMillis - loop.steadyMillis();
        if (urgent || sizeBytes >= demand.minBytes() || leftMillis <= 0 || session.isClosed()) {
            session.forget(this);
            List<Slice> answer = withinLimit();
            if (watch.isOn()) {
                noteFetched();
            }
            done.complete(answer);
        } else if (sizeBytes > 0) {
            // What was read is no longer covered by the reservation.
            Arrays.setAll(slices, i -> Slice.empty(slices[i].bounds()));
            loop.schedule(Math.min(TOP_UP_MILLIS, leftMillis), this::awaitGrowth);
        } else if (isLoading()) {
            loop.schedule(Math.min(NotLoaded.RETRY_MILLIS, leftMillis), this::read);
        } else {
            awaitGrowth();
        }
    }

    /** With no record in the whole fetch, a partition that has some must be waiting for the object store. */
    private boolean isLoading() {
        return IntStream.range(0, slices.length)
                .anyMatch(i -> positions.get(i).offset() < visibleEnd(slices[i])
                        && positions.get(i).maxBytes() > 0);
    }

    private void noteFetched() {
        for (int i = 0; i < slices.length; i++) {
            List<ByteBuffer> batches = slices[i].batches();
            if (!batches.isEmpty()) {
                Position from = positions.get(i);
                long count = Wanted.offsetAfter(batches.get(batches.size() - 1)) - from.offset();
                watch.fetched(
                        loop, session.party(), Spot.inLog(from.log().name(), from.partition(), from.offset()), count);
            }
        }
    }

    /** Whether the slice stops short of its partition's end, so that waiting would not make it larger. */
    private boolean leavesRecords(Slice slice) {
        return !slice.batches().isEmpty()
                && Wanted.offsetAfter(slice.batches().get(slice.batches().size() - 1)) < visibleEnd(slice);
    }

    private long visibleEnd(Slice slice) {
        return slice.bounds().visibleEnd(demand.committedOnly());
    }

    private void awaitGrowth() {
        long key = session.newId();
        Promise<Void> woken = Promise.promise();
        wake = woken::tryComplete;
        Loop.Timer timer = loop.schedule(Math.max(0, deadlineMillis - loop.steadyMillis()), wake);
        List<Runnable> cancellations = new ArrayList<>();
        indexesByShard.forEach((index, indexes) -> {
            ShardHandle shard = shards.get(index);
            var command =
                    new LogCommand.Watch(key, wanted(indexes, i -> visibleEnd(slices[i])), demand.committedOnly());
            Future<Void> grown = shard.ask(loop, command).onComplete(ended -> woken.tryComplete());
            cancellations.add(() -> {
                if (!grown.isComplete()) {
                    shard.ask(loop, new LogCommand.Unwatch(key));
                }
            });
        });
        woken.future().onComplete(ended -> {
            timer.cancel();
            cancellations.forEach(Runnable::run);
            read();
        });
    }

    /** Each shard was allowed the whole limit, so their slices are cut to it here. */
    private List<Slice> withinLimit() {
        long sizeBytes = 0;
        for (int i = 0; i < slices.length; i++) {
            int ownBytes = slices[i].sizeBytes();
            if (sizeBytes > 0 && ownBytes > 0 && sizeBytes + ownBytes > maxBytes) {
                slices[i] = Slice.empty(slices[i].bounds());
            } else {
                sizeBytes += ownBytes;
            }
        }
        return Arrays.asList(slices);
    }

    @Override
    public Future<Void> release() {
        wake.run();
        return Future.succeededFuture();
    }
}
