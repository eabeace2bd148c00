package io.crossdock.mqtt.delivery;

import io.crossdock.api.Address;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.Topic;
import io.crossdock.mqtt.codec.PacketEncoder;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.config.Counters;
import io.crossdock.mqtt.config.MqttOptions;
import io.crossdock.mqtt.store.SharedGroups;
import io.crossdock.mqtt.store.StoredSession;
import io.vertx.core.Future;
import java.util.List;

/** The client at the other end of an accepted connection, as the parts of its session see it. */
public record Peer(
        MqttOptions options,
        Counters counters,
        SharedGroups groups,
        Connection connection,
        PacketEncoder encoder,
        Session session,
        Hangup hangup) {
    /** Ends the connection, and tells an MQTT 5 client why. */
    @FunctionalInterface
    public interface Hangup {
        void disconnect(ReasonCode code, CloseReason reason, String detail);
    }

    public String clientId() {
        return session.client().id();
    }

    /** The name of the session's queue, of its group of stored state, and of its lock. */
    public String sessionName() {
        return StoredSession.name(clientId());
    }

    /**
     * Whether this is where a Mosquitto bridge reports its state, and the user may not. Mosquitto drops that report, and a
     * refusal here would keep the bridge from ever connecting.
     */
    public boolean isDeniedBridgeState(Address address) {
        if (!(address instanceof Topic topic) || !topic.name().startsWith("$SYS/") || topic.isSystem()) {
            return false;
        }
        try {
            session.checkPublish(topic);
            return false;
        } catch (Refusal refusal) {
            return refusal.reason() == Reason.FORBIDDEN;
        }
    }

    public Future<Void> store(StateChange change) {
        return session.state().write(List.of(change));
    }

    public void disconnect(ReasonCode code, String detail) {
        hangup.disconnect(code, CloseReason.REFUSED, detail);
    }

    public void disconnect(ReasonCode code, Throwable failure) {
        hangup.disconnect(code, Violation.closeReason(failure), Violation.detail(failure));
    }

    /** Disconnects after a write whose outcome is unknown. The client learns it by reconnecting. */
    public void fail(Throwable failure) {
        disconnect(ReasonCode.UNSPECIFIED_ERROR, failure);
    }
}
