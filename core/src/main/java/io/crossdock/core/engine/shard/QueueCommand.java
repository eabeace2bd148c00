package io.crossdock.core.engine.shard;

import io.crossdock.api.Message;
import io.crossdock.api.Moved;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.queue.Inspection;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The commands for one queue. Those that read see every message and settlement that was sent here before. */
public sealed interface QueueCommand<T> extends Command<T>, Command.ForQueue {

    Future<T> run(ShardLeader shard, QueueLeader queue);

    @Override
    default Future<T> run(ShardLeader shard, LongFunction<Outlet> outlets) {
        QueueLeader queue = require(shard, queueId());
        return queue.untilAnswered(run(shard, queue));
    }

    static QueueLeader require(ShardLeader shard, long queueId) {
        QueueLeader queue = shard.queues.find(queueId);
        if (queue == null) {
            throw Refusal.gone("the queue was deleted");
        }
        return queue;
    }

    /** A command that is done at once, and whose answer only a cluster needs. */
    sealed interface Order extends QueueCommand<Void> {
        void apply(QueueLeader queue);

        @Override
        default Future<Void> run(ShardLeader shard, QueueLeader queue) {
            apply(queue);
            return Future.succeededFuture();
        }
    }

    record Grant(long queueId, long consumerId, long credit, long windowBytes) implements Order {
        @Override
        public void apply(QueueLeader queue) {
            queue.grant(consumerId, credit, windowBytes);
        }
    }

    record Revoke(long queueId, long consumerId) implements Order {
        @Override
        public void apply(QueueLeader queue) {
            queue.revoke(consumerId);
        }
    }

    record Drain(long queueId, long consumerId) implements QueueCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, QueueLeader queue) {
            return shard.accumulator.applied().compose(done -> queue.drain(consumerId));
        }
    }

    /** Answered once what the consumer held is available again. */
    record Detach(
            long queueId,
            long consumerId,
            long lastSeenToken,
            @Nullable Settlement unsettled) implements QueueCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, QueueLeader queue) {
            queue.detach(consumerId, lastSeenToken, unsettled);
            return shard.accumulator.applied();
        }
    }

    /** In a cluster it is answered only once it is stored, so that a change of leader loses none. */
    record Settle(long queueId, long id, long token, Settlement settlement) implements Order {
        @Override
        public void apply(QueueLeader queue) {
            queue.settle(id, token, settlement);
        }

        @Override
        public Future<Void> run(ShardLeader shard, QueueLeader queue) {
            apply(queue);
            shard.accumulator.allowCut();
            return shard.accumulator.applied();
        }
    }

    record SettleAndConfirm(long queueId, long id, long token, Settlement settlement) implements QueueCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, QueueLeader queue) {
            if (!queue.settle(id, token, settlement)) {
                throw Refusal.gone("the lease has timed out, or was already settled");
            }
            Future<Void> stored = queue.policy().durable() ? shard.accumulator.synced() : shard.accumulator.applied();
            return settlement.kind() == Settlement.Kind.ACCEPT ? stored : stored.compose(done -> queue.deadLettered());
        }

        @Override
        public Command<Void> again() {
            return new SettleAgain(this);
        }
    }

    /** Succeeds also if the message is gone, since the previous leader may have settled it. */
    record SettleAgain(SettleAndConfirm first) implements QueueCommand<Void> {
        @Override
        public long queueId() {
            return first.queueId();
        }

        @Override
        public Future<Void> run(ShardLeader shard, QueueLeader queue) {
            return queue.has(first.id()) ? first.run(shard, queue) : shard.accumulator.synced();
        }
    }

    record Enlist(long queueId, long id, long token, boolean keepOnRollback) implements Order {
        @Override
        public void apply(QueueLeader queue) {
            queue.enlist(id, token, keepOnRollback);
        }
    }

    record HandBack(long queueId, long id, long token, long consumerId) implements Order {
        @Override
        public void apply(QueueLeader queue) {
            queue.handBack(id, token, consumerId);
        }
    }

    record BeginReplay(long queueId, long replayId) implements Order {
        @Override
        public void apply(QueueLeader queue) {
            queue.replays.begin(replayId);
        }
    }

    record Replay(long queueId, long replayId, List<Message> retained) implements QueueCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, QueueLeader queue) {
            for (Message message : queue.replays.withoutStale(replayId, retained)) {
                shard.writes.publish(List.of(new Op.Enqueue(message, new long[] {queueId})), outcome -> {});
            }
            return shard.accumulator.applied();
        }
    }

    record EndReplay(long queueId, long replayId) implements Order {
        @Override
        public void apply(QueueLeader queue) {
            queue.replays.end(replayId);
        }
    }

    record Describe(long queueId) implements QueueCommand<QueueStatus> {
        @Override
        public Future<QueueStatus> run(ShardLeader shard, QueueLeader queue) {
            return shard.accumulator
                    .applied()
                    .map(done -> shard.queues.residents.withSubscriptions(queueId, queue.status()));
        }
    }

    record Browse(
            long queueId,
            long afterId,
            int maxMessages,
            @Nullable String selector,
            int memoryBytes) implements QueueCommand<List<QueuedMessage>> {
        @Override
        public Future<List<QueuedMessage>> run(ShardLeader shard, QueueLeader queue) {
            return shard.accumulator
                    .applied()
                    .compose(done -> queue.browse(afterId, maxMessages, selector, memoryBytes));
        }
    }

    /** Answered once fewer messages and bytes than this are ready for delivery. */
    record AwaitRoom(long queueId, long messages, long sizeBytes) implements QueueCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard, QueueLeader queue) {
            return queue.awaitRoom(messages, sizeBytes);
        }
    }

    record Purge(long queueId) implements QueueCommand<Long> {
        @Override
        public Future<Long> run(ShardLeader shard, QueueLeader queue) {
            return shard.accumulator.applied().compose(done -> queue.purge());
        }

        @Override
        public boolean outlivesLeader() {
            return false;
        }
    }

    record Inspect(long queueId) implements QueueCommand<Inspection> {
        @Override
        public Future<Inspection> run(ShardLeader shard, QueueLeader queue) {
            return shard.accumulator.applied().compose(done -> queue.inspect());
        }
    }

    record RemoveChosen(long queueId, Set<Long> ids) implements QueueCommand<Long> {
        @Override
        public Future<Long> run(ShardLeader shard, QueueLeader queue) {
            return queue.remove(ids);
        }
    }

    record MoveChosen(long queueId, Set<Long> ids, String target, Owner as) implements QueueCommand<Moved> {
        @Override
        public Future<Moved> run(ShardLeader shard, QueueLeader queue) {
            return queue.move(ids, target, as);
        }

        @Override
        public boolean outlivesLeader() {
            return false;
        }
    }

    /** Null ids stand for every message. */
    record Redrive(
            long queueId,
            long maxMessages,
            Owner as,
            @Nullable Set<Long> ids) implements QueueCommand<Moved> {
        @Override
        public Future<Moved> run(ShardLeader shard, QueueLeader queue) {
            return queue.redrive(ids, maxMessages, as);
        }

        @Override
        public boolean outlivesLeader() {
            return false;
        }
    }
}
