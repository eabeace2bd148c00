package io.crossdock.api;

/** A lock on a name that only one session may hold, such as a client id. Closing the session releases it. */
@FunctionalInterface
public interface Lock {
    void release();
}
