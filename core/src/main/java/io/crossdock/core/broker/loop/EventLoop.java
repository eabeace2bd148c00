package io.crossdock.core.broker.loop;

import io.crossdock.core.engine.loop.TurnLoop;
import io.vertx.core.Vertx;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.internal.VertxInternal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jctools.queues.atomic.MpscUnboundedAtomicArrayQueue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A Vert.x event loop with one inbox. Whatever is handed over before something else, on any thread, runs before it;
 * routing and retained messages rely on that. Senders bound what they put in.
 */
public final class EventLoop implements TurnLoop {
    private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);
    private static final int TASKS_PER_ROUND = 4_096;
    private static final int ROUNDS_PER_TURN = 4;
    /** The monotonic clock starts far from zero, which means "never" in many fields, and far from the wall clock. */
    private static final long STEADY_START_MILLIS = 1L << 36;

    private static final long START_NANOS = System.nanoTime();

    private final ContextInternal context;
    private final io.netty.channel.EventLoop thread;
    private final Queue<Runnable> inbox = new MpscUnboundedAtomicArrayQueue<>(1_024);
    private final ArrayDeque<Runnable> afterTurn = new ArrayDeque<>();
    private final AtomicBoolean awake = new AtomicBoolean();
    private final Runnable turn = this::turn;

    /** Takes the next of Vert.x's event loops. */
    public EventLoop(Vertx vertx) {
        context = ((VertxInternal) vertx).createEventLoopContext();
        thread = context.nettyEventLoop();
    }

    public io.netty.channel.EventLoop thread() {
        return thread;
    }

    @Override
    public void execute(Runnable task) {
        inbox.add(task);
        wake();
    }

    @Override
    public void afterTurn(Runnable task) {
        afterTurn.add(task);
        wake();
    }

    @Override
    public Timer schedule(long delayMillis, Runnable task) {
        var scheduled = thread.schedule(() -> context.dispatch(() -> run(task)), delayMillis, TimeUnit.MILLISECONDS);
        return () -> scheduled.cancel(false);
    }

    @Override
    public long nowMillis() {
        return System.currentTimeMillis();
    }

    @Override
    public long steadyMillis() {
        return STEADY_START_MILLIS + (System.nanoTime() - START_NANOS) / 1_000_000;
    }

    @Override
    public boolean isCurrent() {
        return thread.inEventLoop();
    }

    private void wake() {
        if (!awake.get() && awake.compareAndSet(false, true)) {
            try {
                thread.execute(turn);
            } catch (RejectedExecutionException stopped) {
                LOG.debug("Dropped a task for a stopped loop");
            }
        }
    }

    private void turn() {
        ContextInternal previous = context.beginDispatch();
        try {
            for (int round = 0; round < ROUNDS_PER_TURN && hasWork(); round++) {
                runSome(inbox, TASKS_PER_ROUND);
                runSome(afterTurn, afterTurn.size());
            }
        } finally {
            context.endDispatch(previous);
        }
        awake.set(false);
        if (hasWork() && awake.compareAndSet(false, true)) {
            // Unlike execute, a scheduled task lets Netty serve the sockets first.
            thread.schedule(turn, 0, TimeUnit.NANOSECONDS);
        }
    }

    private boolean hasWork() {
        return !inbox.isEmpty() || !afterTurn.isEmpty();
    }

    private static void runSome(Queue<Runnable> tasks, int limit) {
        for (int i = 0; i < limit; i++) {
            Runnable task = tasks.poll();
            if (task == null) {
                return;
            }
            run(task);
        }
    }

    private static void run(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("A task failed", e);
        }
    }

    @Override
    public long nowMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }
}
