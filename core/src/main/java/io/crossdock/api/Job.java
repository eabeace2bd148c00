package io.crossdock.api;

import io.vertx.core.Future;
import java.util.function.Supplier;

/** One attempt at work that runs once in a cluster. If it fails, core stops it and makes a new one after a back-off. */
public interface Job {
    /** What core offers a job. Call it only on the loop of its session. */
    interface Context {
        AdapterHost host();

        /** The same on every node of this broker, and on no other. */
        String siteId();

        /** It has every permission, and closes after {@link Job#stop}. */
        Session session();

        /** Ends this attempt. */
        void fail(Throwable why);

        /** Shows an error after which the job goes on. */
        void note(String error);

        /** Ends this attempt, and makes no other until the definition changes or the broker restarts. */
        void halt(String why);

        /** Shows the state {@code blocked}: nothing has failed, but messages cannot move. It lasts until {@link #moving}. */
        void blocked(String why);

        /** Shows the state {@code retrying}, for a failure that the job retries by itself. It lasts until {@link #moving}. */
        void retrying(String why);

        /** Shows the state {@code running}, and starts the back-off between attempts afresh. */
        void moving();

        /** Counts messages that the job left out on purpose. The first of each figure is logged, with the reason. */
        void skipped(String figure, long amount, String why);

        /** The one object of this type that all attempts share, until the definition changes. */
        <T> T shared(Class<T> type, Supplier<T> first);

        /** Adds to a figure of the job's status. Names come from the code. */
        void count(String figure, long amount);

        /** Shows how many messages the job has yet to move, where no queue here holds them. */
        default void lag(long messages) {}
    }

    /** Completes once it is running. */
    Future<?> start();

    /** Answers a request from any node, on the job's loop. It fails only with a {@link Refusal}. */
    default Future<?> answer(String request) {
        return Future.failedFuture(Refusal.unsupported("this job takes no requests"));
    }

    /** Called once, also if {@link #start} has failed or is still under way. */
    Future<?> stop();
}
