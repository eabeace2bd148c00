package io.crossdock.api;

/**
 * Hears how a publish ended. It runs on the session's loop in the order of publishing, maybe before publish returns.
 */
@FunctionalInterface
public interface Confirmation {
    void confirmed(Outcome outcome);
}
