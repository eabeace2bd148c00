package io.crossdock.mqtt.session;

import io.crossdock.mqtt.codec.FieldReader;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.PropertyId;
import io.crossdock.mqtt.codec.PropertyWriter;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.TokenMethod;
import io.crossdock.mqtt.codec.Version;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.codec.Will;
import io.crossdock.mqtt.config.MqttOptions;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The negotiated options of a connection: what its CONNECT asked for, capped by the broker's settings. */
final class Handshake {

    private final Packet.Connect connect;
    private final MqttOptions options;
    private final boolean v5;
    private final String clientId;
    private final byte @Nullable [] token;

    /** Throws a violation if the CONNECT must be refused whoever sent it. */
    Handshake(Packet.Connect connect, Version version, MqttOptions options) {
        this.connect = connect;
        this.options = options;
        v5 = version == Version.V5;
        String given = connect.clientId();
        if (version == Version.V3_1 && given.isEmpty()) {
            throw new Violation(ReasonCode.CLIENT_IDENTIFIER_NOT_VALID, "an MQTT 3.1 client needs an id");
        }
        if (given.isEmpty() && !v5 && !connect.cleanStart()) {
            throw new Violation(ReasonCode.CLIENT_IDENTIFIER_NOT_VALID, "a persistent session needs a client id");
        }
        token = TokenMethod.token(connect.properties());
        clientId = given.isEmpty() ? "crossdock-" + UUID.randomUUID() : given;
    }

    String clientId() {
        return clientId;
    }

    byte @Nullable [] password() {
        return token != null ? token : connect.password();
    }

    boolean cleanStart() {
        return connect.cleanStart();
    }

    @Nullable
    Will will() {
        return connect.will();
    }

    /** An MQTT 3 client cannot be told of a cap, so it keeps the keep-alive that it asked for. */
    int keepAliveSeconds() {
        return v5 ? options.keepAliveSeconds(connect.keepAliveSeconds()) : connect.keepAliveSeconds();
    }

    long sessionExpirySeconds() {
        return options.sessionExpirySeconds(wantedExpirySeconds());
    }

    /** How many unacknowledged deliveries the client gets. */
    int window() {
        return (int) Math.min(options.maxInFlight(), connect.properties().number(PropertyId.RECEIVE_MAXIMUM, 65_535));
    }

    byte[] connackProperties() {
        if (!v5) {
            return FieldReader.NO_BYTES;
        }
        PropertyWriter out = new PropertyWriter()
                .number(PropertyId.RECEIVE_MAXIMUM, options.receiveMaximum())
                .number(PropertyId.MAXIMUM_PACKET_SIZE, options.bounds().packetBytes())
                .number(PropertyId.TOPIC_ALIAS_MAXIMUM, options.bounds().topicAliases());
        if (token != null) {
            out.string(PropertyId.AUTHENTICATION_METHOD, TokenMethod.NAME);
        }
        if (connect.clientId().isEmpty()) {
            out.string(PropertyId.ASSIGNED_CLIENT_IDENTIFIER, clientId);
        }
        if (keepAliveSeconds() != connect.keepAliveSeconds()) {
            out.number(PropertyId.SERVER_KEEP_ALIVE, keepAliveSeconds());
        }
        if (sessionExpirySeconds() != wantedExpirySeconds()) {
            out.number(PropertyId.SESSION_EXPIRY, sessionExpirySeconds());
        }
        return out.toBytes();
    }

    private long wantedExpirySeconds() {
        long absent = v5 || connect.cleanStart() ? 0 : MqttOptions.NEVER_SECONDS;
        return connect.properties().number(PropertyId.SESSION_EXPIRY, absent);
    }
}
