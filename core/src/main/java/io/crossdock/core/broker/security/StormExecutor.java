package io.crossdock.core.broker.security;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.Executor;

/** Has a pool run logins in the order of a {@link StormQueue}. It rejects what the pool rejects. Any thread may use it. */
public final class StormExecutor implements Executor {
    private final Executor pool;
    private final StormQueue<Runnable> waiting = new StormQueue<>();

    public StormExecutor(Executor pool) {
        this.pool = pool;
    }

    /** Each task in the pool's queue runs whichever check is the most worth running by then. */
    @Override
    public synchronized void execute(Runnable check) {
        pool.execute(() -> next().run());
        waiting.add(check);
    }

    private synchronized Runnable next() {
        return requireNonNull(waiting.poll());
    }
}
