package io.crossdock.jms.delivery;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.jms.codec.Replies;

/** What the parts of one JMS connection work with. All of them run on its loop. */
public record Peer(Shared shared, Replies out, Session broker, JmsTemporaries temporaries) {
    private static final int MAX_OBJECTS = 50_000;

    long nowMillis() {
        return broker.loop().nowMillis();
    }

    public static void checkRoom(int count, String what) {
        if (count >= MAX_OBJECTS) {
            throw new Refusal(Reason.FULL, "one connection may have " + MAX_OBJECTS + " " + what);
        }
    }
}
