package io.crossdock.jms.delivery;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.jms.codec.Replies;

/** What the parts of one JMS connection work with. All of them run on its loop. */
public record Peer(Shared shared, Replies out, Session broker, JmsTemporaries temporaries, boolean faultTolerant) {
    private static final long RECONNECT_PAUSE_MILLIS = 1_000;
    private static final int MAX_OBJECTS = 50_000;

    long nowMillis() {
        return broker.loop().nowMillis();
    }

    /**
     * If the failure may pass and the client has {@code failover:}, this drops the socket and returns true. The client then
     * makes its consumers again. It reconnects at once, so the pause is made here.
     */
    public boolean reconnectsAfter(Throwable failure) {
        if (faultTolerant && failure instanceof Refusal refusal && refusal.reason() == Reason.UNAVAILABLE) {
            broker.loop().schedule(RECONNECT_PAUSE_MILLIS, () -> out.hangUp(refusal));
            return true;
        }
        return false;
    }

    public static void checkRoom(int count, String what) {
        if (count >= MAX_OBJECTS) {
            throw new Refusal(Reason.FULL, "one connection may have " + MAX_OBJECTS + " " + what);
        }
    }
}
