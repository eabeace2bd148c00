package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.queue.consumer.Outlet;
import io.vertx.core.Future;
import java.util.function.LongFunction;

/**
 * A request to a shard's leader. It names things by id and carries only data, so it can cross a network. In a cluster,
 * a command that has no answer when the leader changes is sent to the next leader.
 *
 * <p>Each has a row in the cluster's table of types, and may gain fields only at its end.
 */
public sealed interface Command<T>
        permits StoreCommand, QueueCommand, ConsumerCommand, ResidentCommand, MoveCommand, LogCommand, Command.Once {
    /** On the shard's loop. The outlets are those of the caller's consumers, by id. */
    Future<T> run(ShardLeader shard, LongFunction<Outlet> outlets);

    /** False for a command that takes many batches, and could undo later work if it began again. It fails instead. */
    default boolean outlivesLeader() {
        return true;
    }

    /**
     * Whether it waits for a shard that is away, however long that takes, rather than failing. The steps of a transaction
     * do, since other shards hold its other parts. So does a settlement, whose message would otherwise come again,
     * and the retirement with which a shard's next owner begins.
     */
    default boolean outlastsOutage() {
        return this instanceof StoreCommand.Commit
                || this instanceof StoreCommand.Prepare
                || this instanceof StoreCommand.Resolve
                || this instanceof StoreCommand.Retire
                || this instanceof QueueCommand.Settle;
    }

    /** The command to send to a new leader, if the previous one may have carried this one out. */
    default Command<T> again() {
        return this;
    }

    /** A command for one queue, which follows that to another shard. */
    interface ForQueue {
        long queueId();
    }

    /** A command that must not be carried out twice. It either fails at once, or takes effect in one batch. */
    sealed interface Once<T> extends Command<T>
            permits StoreCommand.Publish,
                    StoreCommand.Commit,
                    StoreCommand.Prepare,
                    LogCommand.Append,
                    ResidentCommand.Begin {
        /** The answer if an earlier leader carried it out. */
        T repeated();

        /** Whether the shard detects a duplicate by itself, as it does for an idempotent producer. */
        default boolean isRepeatable() {
            return false;
        }
    }
}
