package io.crossdock.benchmarks.load;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.HdrHistogram.Recorder;
import org.jspecify.annotations.Nullable;

/**
 * Running traffic: its threads, its connections and its ledger. Producers record the deliveries and confirmations
 * that the broker owes before they send, and a run is valid only if all of them arrive. Counters are thread-safe; the
 * other methods belong to the thread that measures.
 */
public final class Load implements AutoCloseable {
    /** How far the producers of a queue or log may run ahead of its consumer. */
    public static final int MAX_LEAD_BYTES = 2 << 20;

    static final Duration STALL_LIMIT = Duration.ofSeconds(30);
    private static final Duration WAIT_FOR_REPEATS = Duration.ofMillis(200);
    private static final long CHECK_MILLIS = 50;
    private static final long BACK_OFF_NANOS = 200_000;

    /** One short turn of a thread's loop. */
    public interface Step {
        void run() throws Exception;
    }

    private final AtomicLong owed = new AtomicLong();
    private final AtomicLong delivered = new AtomicLong();
    private final AtomicLong unconfirmed = new AtomicLong();
    private final AtomicLong confirmed = new AtomicLong();
    private final AtomicInteger activeProducers = new AtomicInteger();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final Recorder latencyNanos = new Recorder(3);
    private final List<Thread> threads = new ArrayList<>();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final Duration stallLimit;
    private @Nullable Schedule schedule;
    private volatile boolean producing = true;
    private volatile boolean open = true;

    public Load() {
        this(STALL_LIMIT);
    }

    Load(Duration stallLimit) {
        this.stallLimit = stallLimit;
    }

    /** Closes the resource with this load, in reverse order of adoption. */
    public <T extends AutoCloseable> T own(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Repeats the step on a new thread until {@link #finish}, pausing while the lead is used up. */
    public void produce(long maxLead, Step send) {
        spawn(
                () -> {
                    if (lead() < maxLead) {
                        send.run();
                    } else {
                        backOff();
                    }
                },
                null);
    }

    /** Repeats the step on a new thread until the load is closed. */
    public void consume(Step receive) {
        spawn(null, receive);
    }

    /** Gives the reactor a thread. {@code send} runs before each poll, and says whether it could send more at once. */
    public void drive(Reactor reactor, BooleanSupplier send) {
        spawn(() -> reactor.poll(!send.getAsBoolean()), () -> reactor.poll(true));
    }

    private void spawn(@Nullable Step whileProducing, @Nullable Step whileOpen) {
        activeProducers.incrementAndGet();
        Thread thread = new Thread(
                () -> guard(() -> {
                    while (whileProducing != null && producing) {
                        whileProducing.run();
                    }
                    activeProducers.decrementAndGet();
                    while (whileOpen != null && open) {
                        whileOpen.run();
                    }
                }),
                "load-" + threads.size());
        thread.setDaemon(true);
        threads.add(thread);
        thread.start();
    }

    /** Runs a client library's callback, whose exceptions the library would swallow. */
    public void guard(Step step) {
        try {
            step.run();
        } catch (Exception | Error e) {
            fail(e);
        }
    }

    public void fail(Throwable cause) {
        failure.compareAndSet(null, cause);
    }

    public static void backOff() {
        LockSupport.parkNanos(BACK_OFF_NANOS);
    }

    public void expectDeliveries(long count) {
        owed.addAndGet(count);
    }

    public void addDelivered(long count) {
        delivered.addAndGet(count);
    }

    public void expectConfirmations(long count) {
        unconfirmed.addAndGet(count);
    }

    public void addConfirmed(long count) {
        unconfirmed.addAndGet(-count);
        confirmed.addAndGet(count);
    }

    public long confirmed() {
        return confirmed.get();
    }

    public long delivered() {
        return delivered.get();
    }

    public long unconfirmed() {
        return unconfirmed.get();
    }

    public long lead() {
        return owed.get() - delivered.get();
    }

    /** Holds the producer to a fixed rate, and times each message. Call it before the traffic starts. */
    public void pace(double perSecond) {
        schedule = new Schedule(perSecond, latencyNanos);
    }

    /** Null while producers go as fast as they can. */
    public @Nullable Schedule schedule() {
        return schedule;
    }

    /** Times the message of that number, if the load is paced. */
    public void arrived(long number) {
        if (schedule != null) {
            schedule.arrived(number);
        }
    }

    public Recorder latencyNanos() {
        return latencyNanos;
    }

    /** Lets the traffic run, and throws as soon as it fails. */
    public void runFor(Duration duration) throws InterruptedException {
        long deadlineNanos = System.nanoTime() + duration.toNanos();
        do {
            Thread.sleep(Math.max(1, Math.min(CHECK_MILLIS, (deadlineNanos - System.nanoTime()) / 1_000_000)));
            Throwable cause = failure.get();
            if (cause != null) {
                throw cause instanceof BenchmarkFailure known ? known : new BenchmarkFailure(cause.toString(), cause);
            }
        } while (System.nanoTime() - deadlineNanos < 0);
    }

    /** Stops the producers and waits for everything that the broker still owes. */
    public void finish() throws InterruptedException {
        producing = false;
        long lastDelivered = delivered();
        long progressNanos = System.nanoTime();
        while (activeProducers.get() > 0 || lead() != 0 || unconfirmed() != 0) {
            runFor(Duration.ofMillis(CHECK_MILLIS));
            if (delivered() != lastDelivered) {
                lastDelivered = delivered();
                progressNanos = System.nanoTime();
            } else if (System.nanoTime() - progressNanos > stallLimit.toNanos()) {
                throw new BenchmarkFailure(
                        "%d deliveries and %d confirmations never arrived".formatted(lead(), unconfirmed()));
            }
        }
        runFor(WAIT_FOR_REPEATS);
    }

    @Override
    public void close() {
        producing = false;
        open = false;
        // The verdict is already given, so a failure while closing changes nothing.
        for (Thread thread : threads) {
            guard(() -> thread.join(2_000));
        }
        for (AutoCloseable resource : resources) {
            guard(resource::close);
        }
    }
}
