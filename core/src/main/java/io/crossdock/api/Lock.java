package io.crossdock.api;

/** A session's hold on a name that only one may have, such as a client id. Closing the session releases it. */
@FunctionalInterface
public interface Lock {
    void release();
}
