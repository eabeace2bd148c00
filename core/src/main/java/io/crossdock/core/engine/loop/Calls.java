package io.crossdock.core.engine.loop;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs work on another thread, and completes its future on the caller's loop. */
public final class Calls {
    private static final Logger LOG = LoggerFactory.getLogger(Calls.class);

    private Calls() {}

    public static <T> Future<T> ask(Loop from, Loop to, Supplier<Future<T>> question) {
        Promise<T> answer = Promise.promise();
        to.execute(() -> attempt(question).onComplete(result -> from.execute(() -> answer.handle(result))));
        return answer.future();
    }

    /** As {@link #ask}, for a question that is answered at once. */
    public static <T> Future<T> get(Loop from, Loop to, Supplier<T> question) {
        return ask(from, to, () -> Future.succeededFuture(question.get()));
    }

    public static <T> Future<T> offLoop(Loop from, Executor worker, Callable<T> work) {
        Promise<T> answer = Promise.promise();
        worker.execute(() -> {
            try {
                T value = work.call();
                from.execute(() -> answer.complete(value));
            } catch (Exception | OutOfMemoryError e) {
                from.execute(() -> answer.fail(e));
            }
        });
        return answer.future();
    }

    /** Completes on the calling loop after the delay. */
    public static Future<Void> after(Loop loop, long delayMillis) {
        return Future.future(due -> loop.schedule(delayMillis, due::complete));
    }

    /** Turns what the action throws into a failed future. */
    public static <T> Future<T> attempt(Supplier<Future<T>> action) {
        try {
            return action.get();
        } catch (Refusal refusal) {
            return Future.failedFuture(refusal);
        } catch (RuntimeException bug) {
            LOG.error("A request failed", bug);
            return Future.failedFuture(Refusal.from(bug));
        }
    }

    /** Waits for every future to end, and fails with the first failure. */
    public static <T> Future<List<T>> all(List<Future<T>> futures) {
        return Future.join(futures)
                .map(done -> futures.stream().map(Future::result).toList());
    }

    /** Starts a call for each item at once, and ends as {@link #all} does. */
    public static <S, T> Future<List<T>> map(Collection<S> items, Function<S, Future<T>> call) {
        return all(items.stream().map(call).toList());
    }

    public static <S> Future<Void> forEach(Collection<S> items, Function<S, Future<?>> call) {
        return Futures.forEach(items.stream(), call);
    }

    /** Runs a step until it answers false. Each step must end in a later task, or the stack grows. */
    public static Future<Void> repeat(Supplier<Future<Boolean>> step) {
        Promise<Void> done = Promise.promise();
        repeat(step, done);
        return done.future();
    }

    private static void repeat(Supplier<Future<Boolean>> step, Promise<Void> done) {
        attempt(step).onFailure(done::fail).onSuccess(again -> {
            if (again) {
                repeat(step, done);
            } else {
                done.complete();
            }
        });
    }
}
