package io.crossdock.core.engine.shard;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * Sends commands to a shard's leader, from any loop. Commands from one loop run in order, and answers come back on that
 * loop. Futures fail with a {@link Refusal}.
 */
public interface ShardHandle {
    <T> Future<T> ask(Loop from, Command<T> command);

    /** Asks for no answer. The command is ignored if its queue has been deleted. */
    void tell(Loop from, QueueCommand.Order order);

    /** As {@link StoreCommand.Publish}. The confirmation runs on any loop. */
    void publish(Loop from, List<Op> ops, Confirmation confirmation);

    /** The outlet is called on any loop. */
    Future<Void> attach(Loop from, ConsumerCommand.Attach attach, Outlet outlet);

    /** Attaches a consumer that has departed from a queue which was moving. If that fails, its outlet is ended. */
    void rejoin(Loop from, Standing standing, Outlet outlet);

    /**
     * Forgets what closed consumers of these queues have left to transactions, which would be told to each new leader. Once a queue
     * has moved, those are settled on another shard.
     */
    default void forgetConsumers(Loop from, LongPredicate queueIds) {}

    /**
     * Whether the shard has been without a leader for so long that its commands fail. See {@link Command#outlastsOutage}.
     */
    default boolean isAway(Loop from) {
        return false;
    }

    /** Ends as the work does, or fails as soon as the shard is away. The work goes on either way. */
    default <T> Future<T> unlessAway(Loop from, Future<T> work) {
        return work;
    }

    /** Completes or fails a promise with the outcome of a publish. */
    static void complete(Promise<Outcome.Accepted> promise, Outcome outcome) {
        if (outcome instanceof Outcome.Accepted accepted) {
            promise.complete(accepted);
        } else if (outcome instanceof Refusal refusal) {
            promise.fail(refusal);
        }
    }
}
