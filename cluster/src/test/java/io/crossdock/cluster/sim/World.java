package io.crossdock.cluster.sim;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.TurnLoop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * Runs the threads of every simulated process on the test's thread, in a seeded order, on one clock that only it moves. Each
 * process sees that clock through one of its own, which is set wrong and runs at its own speed.
 */
final class World {
    private static final long START_MILLIS = 1_900_000_000_000L;

    /** One thread's tasks. */
    private static final class Lane {
        final Program program;
        final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
        boolean listed;

        Lane(Program program) {
            this.program = program;
        }
    }

    private static final class Timed implements Loop.Timer, Runnable {
        final long dueMillis;
        final long number;
        final Lane lane;
        Runnable task;

        Timed(long dueMillis, long number, Lane lane, Runnable task) {
            this.dueMillis = dueMillis;
            this.number = number;
            this.lane = lane;
            this.task = task;
        }

        @Override
        public void cancel() {
            task = () -> {};
        }

        @Override
        public void run() {
            task.run();
        }
    }

    /** One process. It runs, is paused, or has been killed. */
    final class Program {
        private final List<Lane> lanes = new ArrayList<>();
        private final double speed = 0.97 + 0.06 * random.nextDouble();
        private boolean paused;
        private boolean killed;
        private long pausedAtMillis;
        private long missedMillis;
        long skewMillis;

        boolean isRunning() {
            return !paused && !killed;
        }

        boolean isKilled() {
            return killed;
        }

        void kill() {
            killed = true;
        }

        void pause() {
            pausedAtMillis = paused ? pausedAtMillis : nowMillis;
            paused = true;
        }

        /** A clock that stood still meanwhile breaks what leases rely on. */
        void resume(boolean clockStoodStill) {
            missedMillis += paused && clockStoodStill ? nowMillis - pausedAtMillis : 0;
            paused = false;
            lanes.forEach(World.this::list);
        }

        private Lane newLane() {
            lanes.add(new Lane(this));
            return lanes.get(lanes.size() - 1);
        }

        Executor newThread() {
            Lane lane = newLane();
            return task -> post(lane, task);
        }

        TurnLoop newLoop() {
            Lane lane = newLane();
            return new TurnLoop() {
                @Override
                public void afterTurn(Runnable task) {
                    post(lane, task);
                }

                @Override
                public void execute(Runnable task) {
                    post(lane, task);
                }

                @Override
                public Timer schedule(long delayMillis, Runnable task) {
                    Timed timed =
                            new Timed(nowMillis + (long) Math.ceil(delayMillis / speed), ++timerCount, lane, task);
                    timers.add(timed);
                    return timed;
                }

                @Override
                public long nowMillis() {
                    return START_MILLIS + nowMillis + skewMillis;
                }

                @Override
                public long steadyMillis() {
                    return 1_000_000 + (long) ((nowMillis - missedMillis) * speed);
                }

                @Override
                public boolean isCurrent() {
                    return running == lane;
                }
            };
        }
    }

    final Random random;
    private final List<Lane> ready = new ArrayList<>();
    private final PriorityQueue<Timed> timers = new PriorityQueue<>((one, other) -> one.dueMillis != other.dueMillis
            ? Long.compare(one.dueMillis, other.dueMillis)
            : Long.compare(one.number, other.number));
    private final Lane own;
    private long nowMillis;
    private long timerCount;
    private long taskCount;
    private Lane running;

    World(Random random) {
        this.random = random;
        own = new Program().newLane();
    }

    long nowMillis() {
        return nowMillis;
    }

    /** How many tasks have run, which tells two histories apart. */
    long taskCount() {
        return taskCount;
    }

    /** Runs a task outside any process, as the network and the model of Raft do. */
    void after(long delayMillis, Runnable task) {
        timers.add(new Timed(nowMillis + delayMillis, ++timerCount, own, task));
    }

    private void post(Lane lane, Runnable task) {
        if (!lane.program.killed) {
            lane.tasks.add(task);
            list(lane);
        }
    }

    private void list(Lane lane) {
        if (!lane.listed && !lane.tasks.isEmpty()) {
            lane.listed = true;
            ready.add(lane);
        }
    }

    /** Runs one task, or else moves the clock to the next timer up to the given time. Returns false if it did neither. */
    private boolean step(long untilMillis) {
        if (ready.isEmpty()) {
            if (timers.isEmpty() || timers.peek().dueMillis > untilMillis) {
                return false;
            }
            nowMillis = Math.max(nowMillis, timers.peek().dueMillis);
            while (!timers.isEmpty() && timers.peek().dueMillis <= nowMillis) {
                Timed due = timers.remove();
                post(due.lane, due);
            }
            return true;
        }
        Collections.swap(ready, random.nextInt(ready.size()), ready.size() - 1);
        Lane lane = ready.remove(ready.size() - 1);
        lane.listed = false;
        if (lane.program.isRunning()) {
            running = lane;
            taskCount++;
            lane.tasks.remove().run();
            running = null;
            list(lane);
        }
        return true;
    }

    /** It leaves work half done, so that the next fault strikes in the middle of something. */
    void runTasks(int count) {
        for (int i = 0; i < count && step(nowMillis + 5); i++) {}
    }

    void advance(long millis) {
        long endMillis = nowMillis + millis;
        for (long steps = 0; step(endMillis); steps++) {
            if (steps > 20_000_000) {
                throw new AssertionError("the nodes never come to rest");
            }
        }
        nowMillis = endMillis;
    }

    void advanceUntil(String what, BooleanSupplier condition) {
        long deadlineMillis = nowMillis + 60_000;
        while (!condition.getAsBoolean()) {
            if (nowMillis > deadlineMillis) {
                throw new AssertionError("waited in vain until " + what);
            }
            advance(10);
        }
    }
}
