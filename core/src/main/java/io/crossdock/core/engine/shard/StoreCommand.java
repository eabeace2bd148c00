package io.crossdock.core.engine.shard;

import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.Overview;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.retained.RetainedNames;
import io.crossdock.core.engine.retained.RetainedPage;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The commands that store operations, and those that read stored state and retained messages. */
public sealed interface StoreCommand<T> extends Command<T> {
    Future<T> run(ShardLeader shard);

    @Override
    default Future<T> run(ShardLeader shard, LongFunction<Outlet> outlets) {
        return run(shard);
    }

    /** A target that refuses does not keep the message from the others. */
    record Publish(List<Op> ops) implements StoreCommand<Outcome.Accepted>, Command.Once<Outcome.Accepted> {
        @Override
        public Future<Outcome.Accepted> run(ShardLeader shard) {
            Promise<Outcome.Accepted> done = Promise.promise();
            Refusal refusal = shard.writes.publish(ops, outcome -> ShardHandle.complete(done, outcome));
            return refusal == null ? done.future() : Future.failedFuture(refusal);
        }

        @Override
        public Outcome.Accepted repeated() {
            return Outcome.Accepted.ROUTED;
        }
    }

    /** Stores all the operations, or none. */
    record Commit(List<Op> ops) implements StoreCommand<Outcome.Accepted>, Command.Once<Outcome.Accepted> {
        @Override
        public Future<Outcome.Accepted> run(ShardLeader shard) {
            Promise<Outcome.Accepted> done = Promise.promise();
            shard.transactions.commit(ops, outcome -> ShardHandle.complete(done, outcome));
            return done.future();
        }

        @Override
        public Outcome.Accepted repeated() {
            return Outcome.Accepted.ROUTED;
        }
    }

    /** The first phase of a commit. It answers true, or fails. */
    record Prepare(String transaction, List<Op> ops) implements StoreCommand<Boolean>, Command.Once<Boolean> {
        @Override
        public Future<Boolean> run(ShardLeader shard) {
            return shard.transactions.prepare(transaction, ops).map(true);
        }

        @Override
        public Boolean repeated() {
            return true;
        }
    }

    /** The second phase. It is unhurried if no client waits for it, and may then wait a moment for the shard's next batch. */
    record Resolve(String transaction, boolean commit, boolean unhurried) implements StoreCommand<List<Message>> {
        @Override
        public Future<List<Message>> run(ShardLeader shard) {
            return unhurried
                    ? shard.accumulator.withoutHurry(() -> shard.transactions.resolve(transaction, commit))
                    : shard.transactions.resolve(transaction, commit);
        }
    }

    /** Removes a decision that every shard has followed. */
    record Forget(String decisionsGroup, String transaction) implements StoreCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard) {
            return shard.accumulator.withoutHurry(() -> {
                shard.stored.change(StateChange.remove(decisionsGroup, transaction));
                return shard.accumulator.applied();
            });
        }
    }

    /** Once it is answered, the retired incarnations hold nothing here and can store nothing more. */
    record Retire(LiveIncarnations liveIncarnations) implements StoreCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard) {
            shard.queues.abandon(shard.deduplication.retire(liveIncarnations)::madeByRetired);
            shard.residents.deleteOrphans();
            return shard.accumulator.applied();
        }
    }

    /** The transactions that a shard holds prepared, and the decisions that it stores. */
    record Unfinished(Set<String> prepared, Map<String, byte[]> decisions) {}

    /** Finds unfinished transactions. It does not wait for pending records, which a full disk may hold up. */
    record Survey(String decisionsGroup) implements StoreCommand<Unfinished> {
        @Override
        public Future<Unfinished> run(ShardLeader shard) {
            return Future.succeededFuture(
                    new Unfinished(shard.state.prepared.ids(), shard.state.stored.copy(decisionsGroup)));
        }
    }

    record Depths(int limit, long namespace) implements StoreCommand<List<Overview.Depth>> {
        @Override
        public Future<List<Overview.Depth>> run(ShardLeader shard) {
            return Future.succeededFuture(shard.queues.depths(namespace, limit));
        }
    }

    record ReadState(String group) implements StoreCommand<Map<String, byte[]>> {
        @Override
        public Future<Map<String, byte[]>> run(ShardLeader shard) {
            return shard.stored.read(group).map(read -> shard.transactions.unlessInDoubt(group::equals, read));
        }
    }

    /** The first groups whose names, after the prefix, follow {@code after}, or with null the very first. */
    record ReadAllState(String prefix, @Nullable String after, int limit)
            implements StoreCommand<Map<String, Map<String, byte[]>>> {
        @Override
        public Future<Map<String, Map<String, byte[]>>> run(ShardLeader shard) {
            return shard.stored
                    .readAll(prefix, after, limit, shard::ownsGroup)
                    .map(read -> shard.transactions.unlessInDoubt(group -> group.startsWith(prefix), read));
        }
    }

    /** Reads the topics of the slots whose bits are given, or with none of all that the shard owns. */
    record ReadRetained(TopicFilter filter, String afterTopic, int memoryBytes, long namespace, long[] slots)
            implements StoreCommand<RetainedPage> {
        public ReadRetained(TopicFilter filter, String afterTopic, int memoryBytes, long namespace) {
            this(filter, afterTopic, memoryBytes, namespace, new long[0]);
        }

        @Override
        public Future<RetainedPage> run(ShardLeader shard) {
            Layout layout = shard.host.layout();
            if (layout.version() == 0) {
                return shard.retained.read(namespace, filter, afterTopic, memoryBytes, any -> true);
            }
            BitSet served = layout.slotsOf(shard.host.index);
            BitSet missed = BitSet.valueOf(slots);
            if (slots.length > 0) {
                served.and(missed);
                missed.andNot(served);
            }
            return shard.retained
                    .read(
                            namespace,
                            filter,
                            afterTopic,
                            memoryBytes,
                            topic -> served.get(layout.slotOf(namespace, topic)))
                    .map(page -> new RetainedPage(page.messages(), page.lastTopic(), missed.toLongArray()));
        }
    }

    /** Lists topics that have a retained message, from a name on. */
    record ListRetained(long namespace, String prefix, String from, String part, boolean oneForEachBranch, int limit)
            implements StoreCommand<RetainedNames> {
        @Override
        public Future<RetainedNames> run(ShardLeader shard) {
            return shard.retained.names(namespace, prefix, from, part, oneForEachBranch, limit);
        }
    }
}
