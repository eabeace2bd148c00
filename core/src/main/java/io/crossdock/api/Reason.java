package io.crossdock.api;

/** Why the broker refused something. Each adapter translates these once, into its protocol's codes. */
public enum Reason {
    /** A name, selector, setting or message is not well formed. */
    INVALID,
    BAD_LOGIN,
    FORBIDDEN,
    NOT_FOUND,
    /** The name exists with another definition, or another client holds it. */
    CONFLICT,
    /** A size limit was passed. */
    TOO_LARGE,
    /** A queue is at its length limit, or a count limit was passed. */
    FULL,
    /** Publishers are held back, and this session asked not to wait. A later try may succeed. */
    BUSY,
    /** An offset is outside a partition. */
    OUT_OF_RANGE,
    /** The lease ran out, or the queue or log was deleted. */
    GONE,
    /** Storage has stopped, or the broker is stopping. The work may or may not have been stored. */
    UNAVAILABLE,
    UNSUPPORTED
}
