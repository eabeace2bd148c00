package io.crossdock.core.engine.shard;

import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.admin.ResidentFigures;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.resident.ResidentQueue;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The commands that define, find and list resident queues. All but {@link Begin} may be carried out twice. */
public sealed interface ResidentCommand<T> extends Command<T> {
    Future<T> run(ShardLeader shard);

    @Override
    default Future<T> run(ShardLeader shard, LongFunction<Outlet> outlets) {
        return run(shard);
    }

    /** What became of a change. */
    enum Result {
        ADDED,
        EXISTED,
        OVER_LIMIT,
        /**
         * Nothing was stored, since the routers first had to hear of a filter. The caller asks again, rather than the shard going on by
         * itself, so that nothing is stored for a caller that has gone meanwhile.
         */
        ASK_AGAIN
    }

    /** Queues without their subscriptions, and the name after which to go on, which is null at the end. */
    record Page(List<ResidentQueue> queues, @Nullable String last) {}

    record Find(long namespace, String name, boolean withSubscriptions)
            implements ResidentCommand<Optional<ResidentQueue>> {
        @Override
        public Future<Optional<ResidentQueue>> run(ShardLeader shard) {
            return shard.residents.find(namespace, name, withSubscriptions);
        }
    }

    /** An existing queue stays as it is. */
    record Create(long namespace, int slot, Owner owner, QueueSpec spec) implements ResidentCommand<Result> {
        @Override
        public Future<Result> run(ShardLeader shard) {
            return shard.residents.create(namespace, slot, owner, spec);
        }
    }

    /**
     * Makes a queue and its group of state together, or is refused if either exists. It answers the queue's id, or zero if an earlier
     * leader made it.
     */
    record Begin(long namespace, int slot, Owner owner, QueueSpec spec, List<StateChange> state)
            implements ResidentCommand<Long>, Command.Once<Long> {
        @Override
        public Future<Long> run(ShardLeader shard) {
            return shard.residents.begin(namespace, slot, owner, spec, state);
        }

        @Override
        public Long repeated() {
            return 0L;
        }
    }

    /** Replaces the owner and the spec, each unless it is null, and then changes these settings. */
    record Redefine(
            long queueId, @Nullable Owner owner, @Nullable QueueSpec spec, Settings changes)
            implements ResidentCommand<Result>, ForQueue {
        @Override
        public Future<Result> run(ShardLeader shard) {
            return shard.residents.redefine(queueId, old -> {
                QueueSpec next = Objects.requireNonNullElse(spec, old.spec());
                return new ResidentQueue(
                        old.namespace(),
                        queueId,
                        Objects.requireNonNullElse(owner, old.owner()),
                        next.withSettings(changes.over(next.settings())));
            });
        }
    }

    /** The queue may have at most {@code limit} subscriptions, unless that is zero. */
    record Subscribe(long queueId, Subscription subscription, long limit) implements ResidentCommand<Result>, ForQueue {
        @Override
        public Future<Result> run(ShardLeader shard) {
            return shard.residents.subscribe(queueId, subscription, limit);
        }
    }

    record Unsubscribe(long queueId, String subscriptionId) implements ResidentCommand<Boolean>, ForQueue {
        @Override
        public Future<Boolean> run(ShardLeader shard) {
            return shard.residents.unsubscribe(queueId, subscriptionId);
        }
    }

    record Delete(long queueId) implements ResidentCommand<Void>, ForQueue {
        @Override
        public Future<Void> run(ShardLeader shard) {
            return shard.residents.delete(queueId);
        }

        /** Nobody else would delete a temporary queue while its node serves. */
        @Override
        public boolean outlastsOutage() {
            return ResidentIds.isGenerated(queueId);
        }
    }

    /** The next queues whose names, in lower case, hold this part. It may stop early, so that it holds up nobody. */
    record Search(long namespace, String after, String part, int limit) implements ResidentCommand<Page> {
        @Override
        public Future<Page> run(ShardLeader shard) {
            return Future.succeededFuture(shard.residents.list(namespace, after, part, limit));
        }
    }

    /** Some queues that subscribe to a message, and some others, for an explanation of where it would go. */
    record Sample(long namespace, Message message, int limit) implements ResidentCommand<List<ResidentQueue>> {
        @Override
        public Future<List<ResidentQueue>> run(ShardLeader shard) {
            return Future.succeededFuture(shard.residents.sample(namespace, message, limit));
        }
    }

    /** Readies the shard for a message that this client is about to send to a crowd. It stores nothing. */
    record Gather(long namespace, Message message, Client publisher) implements ResidentCommand<Void> {
        @Override
        public Future<Void> run(ShardLeader shard) {
            return shard.queues.residents.gather(namespace, message, publisher);
        }
    }

    /** See {@link Residents#countByOwner}. */
    record Count(long namespace, String user) implements ResidentCommand<Map<Owner, Long>> {
        @Override
        public Future<Map<Owner, Long>> run(ShardLeader shard) {
            return Future.succeededFuture(shard.state.residents.countByOwner(namespace, user));
        }
    }

    record Figures(long namespace) implements ResidentCommand<ResidentFigures> {
        @Override
        public Future<ResidentFigures> run(ShardLeader shard) {
            return Future.succeededFuture(shard.queues.residents.figures(namespace));
        }
    }
}
