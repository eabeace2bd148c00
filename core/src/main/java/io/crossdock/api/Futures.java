package io.crossdock.api;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Small combinators for Vert.x futures. */
public final class Futures {
    private static final Logger LOG = LoggerFactory.getLogger(Futures.class);

    private Futures() {}

    /**
     * For work that nobody waits for: logs it if that fails. Storage that has stopped has been reported where it stopped.
     *
     * @param what completes "Could not ..."
     */
    public static void logFailure(Future<?> future, String what) {
        future.onFailure(failure -> {
            String line = "Could not " + what + ": " + Text.printable(failure.toString());
            if (failure instanceof Refusal refusal && refusal.reason() == Reason.UNAVAILABLE) {
                LOG.debug(line);
            } else {
                LOG.warn(line);
            }
        });
    }

    public static Future<Void> done() {
        return Future.succeededFuture();
    }

    /** Turns what the action throws into a failed future. */
    public static <T> Future<T> attempt(Supplier<Future<T>> action) {
        try {
            return action.get();
        } catch (RuntimeException failure) {
            return Future.failedFuture(failure);
        }
    }

    /** Starts a call for each item at once, waits for all to end, and fails with the first failure. */
    public static <T> Future<Void> forEach(Stream<T> items, Function<T, Future<?>> call) {
        return Future.join(items.map(call).toList()).mapEmpty();
    }

    /** Succeeds once all have ended, however they did. */
    public static Future<Void> settled(List<? extends Future<?>> futures) {
        return Future.join(futures).<Void>mapEmpty().otherwiseEmpty();
    }

    /** The same result, heard on this loop. */
    public static <T> Future<T> on(Loop loop, Future<T> future) {
        Promise<T> promise = Promise.promise();
        future.onComplete(result -> loop.execute(() -> promise.handle(result)));
        return promise.future();
    }

    /** Recovers from one kind of refusal. */
    public static <T> Future<T> unless(Reason reason, Future<T> future, Supplier<Future<T>> instead) {
        return future.recover(failure -> failure instanceof Refusal refusal && refusal.reason() == reason
                ? instead.get()
                : Future.failedFuture(failure));
    }

    /** Runs a step for each item, each after the last has ended, on a stack that does not grow with their number. */
    public static <T> Future<Void> inTurn(Iterator<T> items, Function<T, Future<?>> step) {
        Promise<Void> all = Promise.promise();
        advance(items, step, all);
        return all.future();
    }

    private static <T> void advance(Iterator<T> items, Function<T, Future<?>> step, Promise<Void> all) {
        while (items.hasNext()) {
            Future<?> current = step.apply(items.next());
            if (!current.isComplete()) {
                current.onComplete(ignored -> advance(items, step, all));
                return;
            }
        }
        all.complete();
    }
}
