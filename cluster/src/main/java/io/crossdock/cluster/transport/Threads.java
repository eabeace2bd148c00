package io.crossdock.cluster.transport;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** The cluster's own threads, which may block. */
public final class Threads {
    private Threads() {}

    public static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, "crossdock-" + name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static Thread start(String name, Runnable task) {
        Thread thread = named(name).newThread(task);
        thread.start();
        return thread;
    }

    /** One thread, which exists only while there is work. Tasks that come after its shutdown are dropped. */
    public static ExecutorService single(String name) {
        return new ThreadPoolExecutor(
                0,
                1,
                30,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                named(name),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    public static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public static void join(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public static long nowMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    /** Waits for the future. A refusal is rethrown, and any other failure becomes an IOException. */
    public static <T> T await(java.util.concurrent.Future<T> future, long timeoutMillis) throws IOException {
        try {
            return future.get(timeoutMillis, TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Refusal refusal) {
                throw refusal;
            }
            Throwable cause = e.getCause();
            throw new IOException(cause instanceof IOException ? cause.getMessage() : String.valueOf(cause), cause);
        } catch (TimeoutException e) {
            throw new IOException("there was no answer in time", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    /** Runs the work on a loop, and waits for its result. */
    public static <T> T await(Loop loop, long timeoutMillis, Supplier<Future<T>> work) throws IOException {
        CompletableFuture<T> result = new CompletableFuture<>();
        loop.execute(() -> Calls.attempt(work).onSuccess(result::complete).onFailure(result::completeExceptionally));
        return await(result, timeoutMillis);
    }
}
