package io.crossdock.mqtt;

import io.crossdock.api.Connection;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.vertx.core.Future;
import java.util.List;

/** The client at the other end of an accepted connection, as the parts of its session see it. */
record Peer(MqttServer server, Connection connection, PacketEncoder encoder, Session session, Hangup hangup) {
    /** Ends the connection, and tells an MQTT 5 client why. */
    @FunctionalInterface
    interface Hangup {
        void disconnect(ReasonCode code, String detail);
    }

    String clientId() {
        return session.client().id();
    }

    /** The name of the session's queue, of its group of stored state, and of its claim. */
    String sessionName() {
        return StoredSession.name(clientId());
    }

    MqttOptions options() {
        return server.options();
    }

    Counters counters() {
        return server.counters();
    }

    Future<Void> store(StateChange change) {
        return session.state().write(List.of(change));
    }

    void disconnect(ReasonCode code, String detail) {
        hangup.disconnect(code, detail);
    }

    /** For work that may or may not have been stored: the client finds out by reconnecting. */
    void fail(Throwable failure) {
        disconnect(ReasonCode.UNSPECIFIED_ERROR, Violation.detail(failure));
    }
}
