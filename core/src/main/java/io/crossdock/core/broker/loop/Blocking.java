package io.crossdock.core.broker.loop;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Lets a thread that is not a loop, such as the one that starts the broker, wait for work on one. */
public final class Blocking {
    private Blocking() {}

    /** Throws a failure as a {@link Refusal}. */
    public static <T> T on(Loop loop, Supplier<Future<T>> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        loop.execute(() -> {
            try {
                Calls.attempt(work).onSuccess(result::complete).onFailure(result::completeExceptionally);
            } catch (LinkageError e) {
                // An embedded broker may meet other versions of its libraries, and its start must not hang then.
                result.completeExceptionally(
                        Refusal.unsupported("a library is missing or has the wrong version: " + e));
            }
        });
        try {
            return result.get();
        } catch (ExecutionException e) {
            throw Refusal.from(requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Refusal.unavailable("interrupted");
        }
    }

    /** Gives up waiting after a time, and ignores a failure. */
    public static void upTo(long timeoutMillis, Loop loop, Supplier<Future<Void>> work) {
        on(loop, () -> {
            Promise<Boolean> done = Promise.promise();
            Loop.Timer timer = loop.schedule(timeoutMillis, () -> done.tryComplete(false));
            Calls.attempt(work).onComplete(ended -> {
                timer.cancel();
                done.tryComplete(true);
            });
            return done.future();
        });
    }
}
