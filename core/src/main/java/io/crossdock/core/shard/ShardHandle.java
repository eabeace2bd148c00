package io.crossdock.core.shard;

import io.crossdock.api.Confirmation;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Partitions;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.definitions.LogDefinition;
import io.crossdock.core.definitions.Owner;
import io.crossdock.core.definitions.QueueDefinition;
import io.crossdock.core.log.BatchCheck;
import io.crossdock.core.log.PartitionId;
import io.crossdock.core.log.Wanted;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.queue.Outlet;
import io.crossdock.core.queue.QueueLeader;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The commands that a shard takes, from any loop. They name things by id and carry only data. Commands from one loop
 * run in order, and answers come back on the loop given as {@code from}.
 */
public final class ShardHandle {
    private final Shard shard;

    public ShardHandle(Shard shard) {
        this.shard = shard;
    }

    public boolean isWorking() {
        return shard.ledger.failure() == null;
    }

    /** The transactions that a shard holds prepared, and the decisions that it stores. */
    record Recovered(Set<String> prepared, Map<String, byte[]> decisions) {}

    Future<Recovered> start(Loop from, String decisionsGroup) {
        return ask(
                from,
                () -> Future.succeededFuture(new Recovered(shard.start(), shard.state.stored.copy(decisionsGroup))));
    }

    public Future<Void> stop(Loop from) {
        return Calls.ask(from, shard.loop, shard::stop);
    }

    public void defineQueue(QueueDefinition queue) {
        shard.loop.execute(() -> {
            if (isWorking()) {
                shard.queues.define(queue);
            }
        });
    }

    public void dropQueue(long queueId) {
        shard.loop.execute(() -> shard.queues.drop(queueId));
    }

    public void defineLog(LogDefinition log) {
        shard.loop.execute(() -> shard.logs.define(log));
    }

    public void dropLog(long logId) {
        shard.loop.execute(() -> shard.logs.drop(logId));
    }

    /** The confirmation runs on the shard's loop. */
    public void publish(List<Op> ops, Confirmation confirmation) {
        shard.loop.execute(() -> shard.writes.publish(ops, confirmation));
    }

    /** All or nothing. */
    public Future<Outcome.Accepted> commit(Loop from, List<Op> ops) {
        return ask(from, () -> {
            Promise<Outcome.Accepted> done = Promise.promise();
            shard.writes.commit(shard.writes.check(ops), outcome -> complete(done, outcome));
            return done.future();
        });
    }

    /** Completes a promise with what a confirmation heard. */
    public static void complete(Promise<Outcome.Accepted> promise, Outcome outcome) {
        if (outcome instanceof Outcome.Accepted accepted) {
            promise.complete(accepted);
        } else if (outcome instanceof Refusal refusal) {
            promise.fail(refusal);
        }
    }

    public Future<Void> prepare(Loop from, String transaction, List<Op> ops) {
        return ask(from, () -> shard.prepare(transaction, ops));
    }

    public Future<List<Message>> resolve(Loop from, String transaction, boolean commit) {
        return ask(from, () -> shard.resolve(transaction, commit));
    }

    public Future<Map<String, byte[]>> readState(Loop from, String group) {
        return ask(from, () -> shard.ledger.applied().map(done -> shard.state.stored.copy(group)));
    }

    public Future<Map<String, Map<String, byte[]>>> readAllState(Loop from, String prefix) {
        return ask(from, () -> shard.ledger.applied().map(done -> shard.state.stored.copyAll(prefix)));
    }

    /** Sees every retained message that was sent here before. Start with an empty {@code afterTopic}. */
    public Future<RetainedPage> readRetained(Loop from, TopicFilter filter, String afterTopic) {
        return ask(
                from,
                () -> shard.ledger
                        .applied()
                        .compose(done ->
                                shard.state.retained.read(filter, afterTopic, shard.loop.nowMillis(), shard.store)));
    }

    public void beginReplay(long queueId, long replayId) {
        tell(queueId, queue -> queue.beginReplay(replayId));
    }

    public Future<Void> replay(Loop from, long queueId, long replayId, List<Message> retained) {
        return ask(from, queueId, queue -> {
            for (Message message : retained) {
                if (!queue.isStale(replayId, message)) {
                    shard.writes.publish(List.of(new Op.Enqueue(message, new long[] {queueId})), outcome -> {});
                }
            }
            return shard.ledger.applied();
        });
    }

    public void endReplay(long queueId, long replayId) {
        tell(queueId, queue -> queue.endReplay(replayId));
    }

    public Future<Void> attach(Loop from, long queueId, long consumerId, ConsumerOptions options, Outlet outlet) {
        return ask(from, queueId, queue -> queue.attach(consumerId, options, outlet));
    }

    public void grant(long queueId, long consumerId, long credit, long windowBytes) {
        tell(queueId, queue -> queue.grant(consumerId, credit, windowBytes));
    }

    /** Sees every message that was sent here before. */
    public Future<Void> drain(Loop from, long queueId, long consumerId) {
        return ask(from, queueId, queue -> shard.ledger.applied().compose(done -> queue.drain(consumerId)));
    }

    public Future<Void> revoke(Loop from, long queueId, long consumerId) {
        return ask(from, queueId, queue -> {
            queue.revoke(consumerId);
            return Future.succeededFuture();
        });
    }

    /** Completes once what the consumer held is available again. */
    public Future<Void> detach(
            Loop from, long queueId, long consumerId, long lastSeenToken, @Nullable Settlement unsettled) {
        return ask(from, queueId, queue -> {
            queue.detach(consumerId, lastSeenToken, unsettled);
            return shard.ledger.applied();
        });
    }

    public void settle(long queueId, long id, long token, Settlement settlement) {
        tell(queueId, queue -> {
            queue.settle(id, token, settlement);
            shard.ledger.allowCut();
        });
    }

    public Future<Void> settleAndConfirm(Loop from, long queueId, long id, long token, Settlement settlement) {
        return ask(from, queueId, queue -> {
            if (!queue.settle(id, token, settlement)) {
                throw new Refusal(Reason.GONE, "the lease has timed out, or was already settled");
            }
            Future<Void> stored = queue.policy().durable() ? shard.ledger.synced() : shard.ledger.applied();
            return settlement.kind() == Settlement.Kind.REJECT
                    ? queue.deadLettered().compose(moved -> stored)
                    : stored;
        });
    }

    public void enlist(long queueId, long id, long token, boolean keepOnRollback) {
        tell(queueId, queue -> queue.enlist(id, token, keepOnRollback));
    }

    public void handBack(long queueId, long id, long token, long consumerId) {
        tell(queueId, queue -> queue.handBack(id, token, consumerId));
    }

    /** Sees every message and settlement that was sent here before. */
    public Future<QueueStatus> queueStatus(Loop from, long queueId) {
        return ask(from, queueId, queue -> shard.ledger.applied().map(done -> queue.status()));
    }

    public Future<List<QueuedMessage>> browse(
            Loop from, long queueId, long afterId, int maxMessages, @Nullable String selector) {
        return ask(
                from,
                queueId,
                queue -> shard.ledger.applied().compose(done -> queue.browse(afterId, maxMessages, selector)));
    }

    /** Completes once fewer messages and bytes than this are ready for delivery. */
    public Future<Void> awaitRoom(Loop from, long queueId, long messages, long sizeBytes) {
        return ask(from, queueId, queue -> queue.awaitRoom(messages, sizeBytes));
    }

    public Future<Long> purge(Loop from, long queueId) {
        return ask(from, queueId, queue -> shard.ledger.applied().compose(done -> queue.purge()));
    }

    public Future<Long> redrive(Loop from, long queueId, long maxMessages, Owner as) {
        return ask(from, queueId, queue -> queue.redrive(maxMessages, as));
    }

    public Future<LogStatus.Partition> partitionStatus(Loop from, PartitionId partition) {
        return ask(from, () -> Future.succeededFuture(shard.logs.status(partition)));
    }

    public Future<Long> locate(Loop from, PartitionId partition, LogStart start) {
        return ask(from, () -> shard.logs.locate(partition, start));
    }

    public Future<LogPage> readLog(Loop from, long logId, LogQuery query, long fromOffset, int maxRecords) {
        return ask(from, () -> shard.logs.read(logId, query, fromOffset, maxRecords));
    }

    public Future<Long> awaitRecords(Loop from, PartitionId partition, long offset, long waitMillis) {
        return ask(from, () -> shard.logs.awaitRecords(partition, offset, waitMillis));
    }

    /** Takes a batch that {@link BatchCheck} has passed. */
    public Future<Partitions.Appended> appendBatch(Loop from, PartitionId partition, byte[] batch) {
        return ask(from, () -> shard.logs.appendBatch(partition, batch));
    }

    public Future<List<Partitions.Slice>> fetch(Loop from, List<Wanted> wanted, boolean committedOnly, int maxBytes) {
        return ask(from, () -> shard.logs.fetch(wanted, committedOnly, maxBytes));
    }

    /** Completes once some partition's visible end is past its offset, or the key is unwatched. */
    public Future<Void> watch(Loop from, long key, List<Wanted> ends, boolean committedOnly) {
        return ask(from, () -> shard.logs.watch(key, ends, committedOnly));
    }

    public void unwatch(long key) {
        shard.loop.execute(() -> shard.logs.unwatch(key));
    }

    public Future<Partitions.Bounds> bounds(Loop from, PartitionId partition) {
        return ask(from, () -> Future.succeededFuture(shard.logs.bounds(partition)));
    }

    public Future<Optional<Partitions.TimedOffset>> offsetAt(Loop from, PartitionId partition, long timeMillis) {
        return ask(from, () -> shard.logs.offsetAt(partition, timeMillis));
    }

    public Future<Long> deleteBefore(Loop from, PartitionId partition, long offset) {
        return ask(from, () -> shard.logs.deleteBefore(partition, offset));
    }

    private void tell(long queueId, java.util.function.Consumer<QueueLeader> command) {
        shard.loop.execute(() -> {
            QueueLeader queue = shard.queues.find(queueId);
            if (queue != null) {
                command.accept(queue);
            }
        });
    }

    private <T> Future<T> ask(Loop from, long queueId, Function<QueueLeader, Future<T>> question) {
        return ask(from, () -> {
            QueueLeader queue = shard.queues.find(queueId);
            if (queue == null) {
                throw new Refusal(Reason.GONE, "the queue was deleted");
            }
            return question.apply(queue);
        });
    }

    private <T> Future<T> ask(Loop from, Supplier<Future<T>> question) {
        return Calls.ask(from, shard.loop, () -> {
            Refusal failure = shard.ledger.failure();
            return failure != null
                    ? Future.failedFuture(failure)
                    : question.get().recover(cause -> Future.failedFuture(Refusal.from(cause)));
        });
    }
}
