package io.crossdock.core.engine.shard;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.vertx.core.Future;
import java.util.function.LongFunction;

/** The commands that attach a consumer to a queue. */
public sealed interface ConsumerCommand extends Command<Void> {
    record Attach(long queueId, long consumerId, ConsumerOptions options) implements ConsumerCommand, ForQueue {
        @Override
        public Future<Void> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            return QueueCommand.require(shard, queueId).attach(consumerId, options, outlets.apply(consumerId));
        }
    }

    /** Attaches an existing consumer to a new leader, with its credit and its unsettled deliveries. */
    record Resume(Standing standing) implements ConsumerCommand {
        @Override
        public Future<Void> run(ShardLeader shard, LongFunction<Outlet> outlets) {
            Outlet outlet = outlets.apply(standing.consumerId());
            try {
                QueueCommand.require(shard, standing.queueId()).resume(standing, outlet);
            } catch (Refusal refusal) {
                outlet.ended(refusal);
            }
            return Future.succeededFuture();
        }

        @Override
        public boolean outlivesLeader() {
            return false;
        }
    }
}
