package io.crossdock.jms;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.kit.JmsTemporaries;

/** What the parts of one JMS connection work with. All of them run on its loop. */
record Peer(Shared shared, Replies out, Session broker, JmsTemporaries temporaries) {
    private static final int MAX_OBJECTS = 50_000;

    long nowMillis() {
        return broker.loop().nowMillis();
    }

    static void checkRoom(int count, String what) {
        if (count >= MAX_OBJECTS) {
            throw new Refusal(Reason.FULL, "one connection may have " + MAX_OBJECTS + " " + what);
        }
    }
}
