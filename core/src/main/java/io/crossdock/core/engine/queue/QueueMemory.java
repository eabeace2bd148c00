package io.crossdock.core.engine.queue;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.ClientMemory;
import io.crossdock.core.engine.memory.DefinitionPool;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.memory.OutputShare;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** What the queues of one shard take from the node's memory budget. Owned by the shard's loop. */
public final class QueueMemory {
    /** A consumer that is connected may hold this many deliveries as long as there is any room. */
    private static final int FEW_DELIVERIES = 16;

    private final MemoryBudget budget;
    private final ClientMemory account;
    private Future<?> lastReserved = Future.succeededFuture();
    private long deliveries;
    private boolean closed;

    public QueueMemory(MemoryBudget budget, Loop loop) {
        this.budget = budget;
        account = budget.open(loop);
    }

    DefinitionPool definitions() {
        return budget.definitions;
    }

    DefinitionPool definitionsOf(long namespace) {
        return budget.definitionsOf(namespace);
    }

    /** Counts unsettled deliveries, or with a negative number takes them off. */
    void addDeliveries(long count) {
        if (!closed) {
            deliveries += count;
            budget.deliveries.add(count * MemoryBudget.DELIVERY_BYTES);
        }
    }

    /**
     * How many unsettled deliveries each consumer of a queue may have: as many as there is still room for. A consumer
     * that never settles thus takes half the pool, and consumers that come and go cannot fill it through one queue.
     */
    long maxUnsettled(long ofQueue, boolean outlivesConsumer) {
        long room = budget.deliveries.freeBytes() / MemoryBudget.DELIVERY_BYTES;
        if (ofQueue < 4 * room) {
            return room;
        }
        return outlivesConsumer ? 0 : Math.max(1, Math.min(room, FEW_DELIVERIES));
    }

    /** Runs work that loads a message of this size once there is memory for it, in the order of the calls. */
    <T> Future<T> withRoom(long sizeBytes, Supplier<Future<T>> work) {
        Future<OutputShare.Reservation> reserved =
                lastReserved.transform(earlier -> account.output().reserve(sizeBytes));
        Future<T> done = reserved.compose(room -> Calls.attempt(work).andThen(ended -> room.release()));
        lastReserved = reserved;
        return done;
    }

    public void close() {
        addDeliveries(-deliveries);
        closed = true;
        account.close();
    }
}
