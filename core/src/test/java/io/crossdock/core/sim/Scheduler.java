package io.crossdock.core.sim;

import io.crossdock.core.engine.loop.TurnLoop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.Executor;

/** Runs every loop and worker thread of a node on the test's thread, in a seeded order, on a clock that tests move. */
public final class Scheduler {
    private record Timed(long dueMillis, long number, ArrayDeque<Runnable> thread, Runnable task) {}

    private final Random random;
    private final List<ArrayDeque<Runnable>> threads = new ArrayList<>();
    private final TreeSet<Timed> timers =
            new TreeSet<>(Comparator.comparingLong(Timed::dueMillis).thenComparingLong(Timed::number));
    private long nowMillis;
    private long timerCount;

    /** The loop or thread whose task is running. Null between tasks. */
    private ArrayDeque<Runnable> running;

    public Scheduler(Random random, long nowMillis) {
        this.random = random;
        this.nowMillis = nowMillis;
    }

    public long nowMillis() {
        return nowMillis;
    }

    public Executor newThread() {
        return newQueue()::add;
    }

    private ArrayDeque<Runnable> newQueue() {
        ArrayDeque<Runnable> tasks = new ArrayDeque<>();
        threads.add(tasks);
        return tasks;
    }

    public TurnLoop newLoop() {
        ArrayDeque<Runnable> tasks = newQueue();
        return new TurnLoop() {
            @Override
            public void afterTurn(Runnable task) {
                tasks.add(task);
            }

            @Override
            public void execute(Runnable task) {
                tasks.add(task);
            }

            @Override
            public Timer schedule(long delayMillis, Runnable task) {
                Timed timed = new Timed(nowMillis + delayMillis, timerCount++, tasks, task);
                timers.add(timed);
                return () -> {
                    timers.remove(timed);
                    tasks.removeIf(waiting -> waiting == task);
                };
            }

            @Override
            public long nowMillis() {
                return nowMillis;
            }

            @Override
            public long steadyMillis() {
                // It differs from the wall clock, so that mixing the two shows.
                return nowMillis + 86_400_000;
            }

            @Override
            public boolean isCurrent() {
                // Between tasks nothing else runs, so the test itself acts as a task of whichever loop it calls.
                return running == tasks || running == null;
            }
        };
    }

    /** Runs one task, and returns false if there was none. */
    public boolean step() {
        int start = random.nextInt(threads.size());
        for (int i = 0; i < threads.size(); i++) {
            ArrayDeque<Runnable> thread = threads.get((start + i) % threads.size());
            Runnable task = thread.poll();
            if (task != null) {
                ArrayDeque<Runnable> outer = running;
                running = thread;
                try {
                    task.run();
                } finally {
                    running = outer;
                }
                return true;
            }
        }
        return false;
    }

    public void runUntilIdle() {
        for (long steps = 0; step(); steps++) {
            if (steps > 100_000_000) {
                throw new AssertionError("the node never comes to rest");
            }
        }
    }

    /** Moves the clock at once, and leaves the timers that fell due for later steps. */
    public void jump(long millis) {
        nowMillis += millis;
        while (!timers.isEmpty() && timers.first().dueMillis() <= nowMillis) {
            Timed due = timers.pollFirst();
            due.thread().add(due.task());
        }
    }

    /** Moves the clock from timer to timer, letting the node come to rest at each. */
    public void advance(long millis) {
        long endMillis = nowMillis + millis;
        do {
            runUntilIdle();
            jump(Math.max(
                    0,
                    Math.min(
                                    endMillis,
                                    timers.isEmpty()
                                            ? endMillis
                                            : timers.first().dueMillis())
                            - nowMillis));
        } while (nowMillis < endMillis);
        runUntilIdle();
    }
}
