package io.crossdock.core.engine.memory;

import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import org.jspecify.annotations.Nullable;

/** All that the budget holds for one client: a connection with its sessions, or a session without one. Owned by its loop. */
public final class ClientMemory implements Memory {
    final Loop loop;
    final String listener;
    /** How long a bridge or a webhook may go without progress. It is zero for a client. */
    final long jobPatienceMillis;

    private final InputShare input;
    private final OutputShare output;
    private final MemoryBudget budget;
    private DefinitionPool definitions;
    private long stateBytes;
    private volatile @Nullable Handler<Refusal> evictor;
    private boolean open = true;
    private boolean evicted;

    /** An account without an evictor, as for the broker's own work, waits like any other but is never disconnected. */
    ClientMemory(
            MemoryBudget budget,
            SharedBodies bodies,
            Loop loop,
            String listener,
            long jobPatienceMillis,
            @Nullable Handler<Refusal> evictor) {
        this.jobPatienceMillis = jobPatienceMillis;
        this.listener = listener;
        this.loop = loop;
        this.evictor = evictor;
        input = new InputShare(this, budget.input);
        this.budget = budget;
        definitions = budget.definitions;
        output = new OutputShare(this, bodies.pool, bodies);
    }

    /** From now on it counts against this quota, or against none. An HTTP connection may change it with each request. */
    public void countAgainst(@Nullable MemoryQuota quota) {
        DefinitionPool next = quota == null ? budget.definitions : quota.definitions;
        if (open && !next.equals(definitions)) {
            definitions.add(-stateBytes);
            definitions = next;
            definitions.add(stateBytes);
            input.setQuota(quota == null ? null : quota.input);
            output.countAgainst(quota);
        }
    }

    public InputShare input() {
        return input;
    }

    public OutputShare output() {
        return output;
    }

    /** Counts the whole of each body that the client shares with others. */
    public long heldBytes() {
        return input.heldBytes() + output.heldBytes();
    }

    public boolean isWaiting() {
        return input.isWaiting() || output.isWaiting();
    }

    @Override
    public void holdInput(long sizeBytes) {
        input.addPartial(sizeBytes);
    }

    @Override
    public Future<Void> inputRoom() {
        return input.room();
    }

    @Override
    public Charge holdOutput(Object body, long sizeBytes) {
        Charge charge = output.hold(body, sizeBytes);
        if (!isJob()) {
            return charge;
        }
        // Core does not see a job's socket, so each message that it lets go counts as progress.
        return () -> {
            charge.release();
            output.restartClock();
        };
    }

    boolean isJob() {
        return jobPatienceMillis > 0;
    }

    @Override
    public void holdState(String what, long sizeBytes) {
        if (open) {
            definitions.take(what, sizeBytes);
            stateBytes += sizeBytes;
        }
    }

    @Override
    public boolean isShort() {
        return output.isShort();
    }

    /** Whether its connection is about to be closed for memory, so that it should be handed nothing more. */
    public boolean isEvicted() {
        return evicted;
    }

    boolean isOpen() {
        return open;
    }

    boolean isEvictable() {
        return evictor != null;
    }

    /** Disconnects the client in a later task, since the cause may be deep inside the writing of a frame. */
    void evict(String reason) {
        Handler<Refusal> handler = evictor;
        evictor = null;
        if (handler != null) {
            evicted = true;
            loop.execute(() -> handler.handle(Refusal.busy(reason)));
        }
    }

    /** Gives back everything but the publishes that are still on their way to the disk. */
    public void close() {
        if (open) {
            open = false;
            evictor = null;
            input.close();
            output.close();
            definitions.add(-stateBytes);
        }
    }
}
