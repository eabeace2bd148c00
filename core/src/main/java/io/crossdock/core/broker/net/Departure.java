package io.crossdock.core.broker.net;

import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.InputShare;

/**
 * Sends one client away from a node that still works, on its connection's loop. Reading has stopped. First the requests
 * that were taken are answered, so that the client is in doubt about none. Then the handler gives up what the client
 * holds, so that it is free when the client reaches another node. Only then is the client told. Each step has a deadline.
 */
final class Departure {
    static final long ANSWER_MILLIS = 5_000;
    static final long RELEASE_MILLIS = 3_000;

    /** Publishes that wait for room may wait for ever. They are never stored, so their client can safely repeat them. */
    private static final long BLOCKED_MILLIS = 500;

    private static final long POLL_MILLIS = 5;

    private final Connection connection;
    private final ConnectionHandler handler;
    private final InputShare input;
    private final Runnable goodbye;
    private final long sinceMillis;

    /** The goodbye may run more than once. */
    Departure(Connection connection, ConnectionHandler handler, InputShare input, Runnable goodbye) {
        this.connection = connection;
        this.handler = handler;
        this.input = input;
        this.goodbye = goodbye;
        sinceMillis = connection.loop().steadyMillis();
    }

    void awaitAnswers() {
        if (!connection.isOpen()) {
            return;
        }
        long waitedMillis = connection.loop().steadyMillis() - sinceMillis;
        if ((input.hasUnconfirmed() || handler.owesAnswers())
                && waitedMillis < (input.isBlocked() ? BLOCKED_MILLIS : ANSWER_MILLIS)) {
            connection.loop().schedule(POLL_MILLIS, this::awaitAnswers);
        } else {
            release();
        }
    }

    private void release() {
        Loop.Timer deadline = connection.loop().schedule(RELEASE_MILLIS, goodbye);
        Calls.attempt(() -> handler.leaving().mapEmpty()).onComplete(released -> {
            deadline.cancel();
            goodbye.run();
        });
    }
}
