package io.crossdock.jms.artemis.session;

/** How a consumer ends, which decides what becomes of the messages that it has not acknowledged. */
enum Ending {
    /** The client has acknowledged all that the application saw, so the rest return as they were. */
    CLOSED,
    /** They return as redelivered, and the oldest counts a failed attempt. */
    LOST,
    /** The broker ended it: they return as redelivered, and none counts as failed. */
    INTERRUPTED
}
