package io.crossdock.core.engine.shard;

import io.crossdock.api.Futures;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.log.LogLeader;
import io.crossdock.core.engine.log.Wanted;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** The commands for log partitions. */
public sealed interface LogCommand<T> extends Command<T> {
    Future<T> run(LogLeader logs);

    @Override
    default Future<T> run(ShardLeader shard, LongFunction<Outlet> outlets) {
        return run(shard.logs);
    }

    /** Takes a batch that has been checked. */
    record Append(PartitionId partition, byte[] batch)
            implements LogCommand<Partitions.Appended>, Command.Once<Partitions.Appended> {
        @Override
        public Future<Partitions.Appended> run(LogLeader logs) {
            return logs.appendBatch(partition, batch);
        }

        @Override
        public Partitions.Appended repeated() {
            return new Partitions.Appended(Partitions.Verdict.DUPLICATE, -1, -1, "");
        }

        @Override
        public boolean isRepeatable() {
            return LogLeader.isNumbered(batch);
        }
    }

    /** Adds to a mirror. The offsets tell a repeat. */
    record Copy(PartitionId partition, Partitions.Stretch stretch, byte[] batch)
            implements LogCommand<Partitions.Appended> {
        @Override
        public Future<Partitions.Appended> run(LogLeader logs) {
            return logs.copy(partition, stretch, batch);
        }
    }

    /** Answered with how the shard stands with the object store, after claiming that if asked to. */
    record UseObjectStore(boolean takeOver) implements LogCommand<ObjectStoreAdmin.Shard> {
        @Override
        public Future<ObjectStoreAdmin.Shard> run(LogLeader logs) {
            return (takeOver ? logs.archiver().takeOver() : Futures.done())
                    .map(done -> logs.archiver().status());
        }
    }

    record Measure(PartitionId partition) implements LogCommand<LogStatus.Partition> {
        @Override
        public Future<LogStatus.Partition> run(LogLeader logs) {
            return Future.succeededFuture(logs.status(partition));
        }
    }

    record Locate(PartitionId partition, LogStart start) implements LogCommand<Long> {
        @Override
        public Future<Long> run(LogLeader logs) {
            return logs.locate(partition, start);
        }
    }

    record ReadRecords(long logId, LogQuery query, long fromOffset, int maxRecords, int memoryBytes)
            implements LogCommand<LogPage> {
        @Override
        public Future<LogPage> run(LogLeader logs) {
            return logs.read(logId, query, fromOffset, maxRecords, memoryBytes);
        }
    }

    record AwaitRecords(PartitionId partition, long offset, long waitMillis) implements LogCommand<Long> {
        @Override
        public Future<Long> run(LogLeader logs) {
            return logs.awaitRecords(partition, offset, waitMillis);
        }
    }

    /** A first batch may pass {@code maxBytes}, but not {@code memoryBytes}; its slice is then refused as too large. */
    record Fetch(List<Wanted> wanted, boolean committedOnly, int maxBytes, int memoryBytes)
            implements LogCommand<List<Partitions.Slice>> {
        @Override
        public Future<List<Partitions.Slice>> run(LogLeader logs) {
            return logs.fetch(wanted, committedOnly, maxBytes, memoryBytes);
        }
    }

    /** Answered once some partition's visible end is past its offset, or the key is unwatched. */
    record Watch(long key, List<Wanted> ends, boolean committedOnly) implements LogCommand<Void> {
        @Override
        public Future<Void> run(LogLeader logs) {
            return logs.watch(key, ends, committedOnly);
        }

        /** The {@link Unwatch} for it may have gone to the previous leader, so it fails and its caller reads again. */
        @Override
        public boolean outlivesLeader() {
            return false;
        }
    }

    /** Answered with the followed partitions that have changed. {@link Unwatch} ends the interest, and so does a change of leader. */
    record AwaitChanges(long key, boolean first, List<PartitionId> added, List<PartitionId> removed)
            implements LogCommand<List<PartitionId>> {
        @Override
        public Future<List<PartitionId>> run(LogLeader logs) {
            return logs.awaitChanges(key, first, added, removed);
        }

        @Override
        public boolean outlivesLeader() {
            return false;
        }
    }

    record ListProducers(PartitionId partition) implements LogCommand<List<Partitions.ProducerState>> {
        @Override
        public Future<List<Partitions.ProducerState>> run(LogLeader logs) {
            return Future.succeededFuture(logs.producers(partition));
        }
    }

    record Unwatch(long key) implements LogCommand<Void> {
        @Override
        public Future<Void> run(LogLeader logs) {
            logs.unwatch(key);
            return Future.succeededFuture();
        }
    }

    record ReadBounds(PartitionId partition) implements LogCommand<Partitions.Bounds> {
        @Override
        public Future<Partitions.Bounds> run(LogLeader logs) {
            return Future.succeededFuture(logs.bounds(partition));
        }
    }

    record FindTime(PartitionId partition, long timeMillis) implements LogCommand<Optional<Partitions.TimedOffset>> {
        @Override
        public Future<Optional<Partitions.TimedOffset>> run(LogLeader logs) {
            return logs.offsetAt(partition, timeMillis);
        }
    }

    record DeleteBefore(PartitionId partition, long offset) implements LogCommand<Long> {
        @Override
        public Future<Long> run(LogLeader logs) {
            return logs.deleteBefore(partition, offset);
        }
    }
}
