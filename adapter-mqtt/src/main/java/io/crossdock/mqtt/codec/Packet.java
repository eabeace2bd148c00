package io.crossdock.mqtt.codec;

import io.crossdock.api.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A packet from a client, checked against all that the specification says about one packet. */
public sealed interface Packet {
    record Connect(
            String clientId,
            boolean cleanStart,
            int keepAliveSeconds,
            PacketProperties properties,
            @Nullable Will will,
            @Nullable String user,
            byte @Nullable [] password)
            implements Packet {}

    /** The topic is spelled as on the wire, with any alias resolved. */
    record Publish(Topic topic, int qos, boolean retain, int packetId, PacketProperties properties, byte[] payload)
            implements Packet {}

    /** A PUBACK, PUBREC, PUBREL or PUBCOMP. */
    record Ack(PacketType type, int packetId, boolean refused) implements Packet {}

    record Subscribe(int packetId, PacketProperties properties, List<Filter> filters) implements Packet {}

    /** One entry of a SUBSCRIBE. */
    record Filter(String text, int qos, boolean noLocal, boolean retainAsPublished, RetainHandling retainHandling) {}

    /** When a subscription gets the retained messages (3.8.3.1). */
    enum RetainHandling {
        ALWAYS,
        IF_NEW,
        NEVER;

        public boolean sendsRetained(boolean isNew) {
            return this == ALWAYS || (this == IF_NEW && isNew);
        }
    }

    record Unsubscribe(int packetId, List<String> filters) implements Packet {}

    /** An AUTH that asks to re-authenticate (4.12.1). */
    record Reauthenticate(byte[] token) implements Packet {}

    record Ping() implements Packet {}

    record Disconnect(boolean keepsWill, PacketProperties properties) implements Packet {}

    /** Stands in for bytes that broke the rules, so that the packets before them are handled first. */
    record Invalid(Violation violation) implements Packet {}
}
