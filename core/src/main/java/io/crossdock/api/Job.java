package io.crossdock.api;

import io.vertx.core.Future;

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

        /** Adds to a figure of the job's status. Names come from the code. */
        void count(String figure, long amount);
    }

    /** Completes once it is running. */
    Future<?> start();

    /** Called once, also if {@link #start} has failed or is still under way. */
    Future<?> stop();
}
