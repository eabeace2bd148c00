package io.crossdock.amqp.v10.session;

/** How a link came to its end, which decides what becomes of its unsettled deliveries and its subscription. */
enum Ending {
    /** The client closed this very link, which also ends a durable subscription. */
    LINK_CLOSED,
    /** The client detached the link, or ended its session or connection, with no error. */
    ORDERLY,
    /** An error or a lost connection. */
    ABRUPT,
    /** The broker is stopping, so no delivery counts as failed. */
    BROKER_STOPPING
}
