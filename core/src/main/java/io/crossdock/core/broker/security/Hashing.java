package io.crossdock.core.broker.security;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The threads that do slow cryptography, for every broker in the JVM. They leave half of the cores to messages. */
public final class Hashing {
    private static final int MAX_QUEUED = 20_000;
    public static final int THREADS = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    private static final Executor PASSWORDS = new StormExecutor(threads("passwords", THREADS, MAX_QUEUED));

    /**
     * Handshakes have their own threads, so that a flood of passwords cannot keep out a client whose password is
     * cached.
     */
    public static final Executor HANDSHAKES = threads("handshakes", THREADS, MAX_QUEUED);

    private Hashing() {}

    public static ThreadPoolExecutor threads(String name, int count, int maxQueued) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                count, count, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(maxQueued), task -> {
                    Thread thread = new Thread(task, "crossdock-" + name);
                    thread.setDaemon(true);
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    public static <T> Future<T> run(Loop loop, Callable<T> work) {
        try {
            return Calls.offLoop(loop, PASSWORDS, work);
        } catch (RejectedExecutionException full) {
            return Future.failedFuture(FailedLogins.tooMany());
        }
    }
}
