package io.crossdock.core.engine.shard;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.queue.store.Entry;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.LongFunction;

/** The commands by which a {@link Move} is carried out. */
public sealed interface MoveCommand<T> extends Command<T> {
    /** Answered once everything that this loop sent before it has been applied. */
    record Barrier() implements MoveCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return shard.accumulator.applied();
        }
    }

    record ReadParcel(long moveId, boolean first, boolean lastRound) implements MoveCommand<Parcel> {
        @Override
        public Future<Parcel> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return shard.moves.read(moveId, first, lastRound);
        }

        @Override
        public boolean outlivesLeader() {
            return false;
        }
    }

    record WriteParcel(long moveId, Parcel parcel) implements MoveCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return shard.moves.write(moveId, parcel);
        }
    }

    record AwaitDeadLetters(long moveId) implements MoveCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return shard.moves.awaitDeadLetters(moveId);
        }
    }

    record Seal(long moveId) implements MoveCommand<List<Standing>> {
        @Override
        public Future<List<Standing>> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return shard.moves.seal(moveId);
        }
    }

    record Clear(long moveId) implements MoveCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return shard.moves.clear(moveId);
        }
    }

    /** See {@link QueueLeader#depart}. */
    record Depart(long queueId, long consumerId, ConsumerOptions options) implements MoveCommand<Standing> {
        @Override
        public Future<Standing> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return Future.succeededFuture(QueueCommand.require(shard, queueId).depart(consumerId, options));
        }
    }

    /** Where messages are in the journal of the shard that has them now. */
    record FindEntries(long queueId, long[] ids) implements MoveCommand<List<Entry>> {
        @Override
        public Future<List<Entry>> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            QueueLeader queue = QueueCommand.require(shard, queueId);
            return queue.untilAnswered(queue.locate(ids));
        }
    }
}
