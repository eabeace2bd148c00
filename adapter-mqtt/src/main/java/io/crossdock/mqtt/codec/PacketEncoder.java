package io.crossdock.mqtt.codec;

import io.crossdock.api.Connection;
import io.crossdock.api.Connector;
import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes packets to one client, in its version and within the limits that its CONNECT set. Owned by its loop. */
public final class PacketEncoder {
    private static final int MAX_REASON_CHARS = 1_000;
    private static final int ALIAS_PROPERTY_BYTES = 3;
    private static final int EXPIRY_PROPERTY_BYTES = 5;
    private static final long MAX_EXPIRY_SECONDS = 0xFFFF_FFFFL;

    private final Connection connection;
    private final Version version;
    private final long maxPacketBytes;
    private final boolean explainsRefusals;
    private final int maxAliases;

    /** Aliases go to the first topics that are sent, and are kept for the connection's life. */
    private @Nullable Map<String, Integer> aliases;

    public PacketEncoder(Connection connection, Version version, PacketProperties connect, int maxAliases) {
        long protocolMax = Fields.packetBytes(Fields.MAX_VARIABLE_INTEGER);
        this.connection = connection;
        this.version = version;
        this.maxPacketBytes = Math.min(protocolMax, connect.number(PropertyId.MAXIMUM_PACKET_SIZE, protocolMax));
        this.explainsRefusals = connect.number(PropertyId.REQUEST_PROBLEM_INFORMATION, 1) == 1;
        this.maxAliases = (int) Math.min(maxAliases, connect.number(PropertyId.TOPIC_ALIAS_MAXIMUM, 0));
    }

    public boolean isV5() {
        return version == Version.V5;
    }

    public void accept(boolean sessionPresent, byte[] properties) {
        byte flags = (byte) (sessionPresent && version != Version.V3_1 ? 1 : 0);
        control(PacketType.CONNACK, new byte[] {flags, 0}, properties, FieldReader.NO_BYTES);
    }

    public void refuse(ReasonCode code, String detail) {
        int value = isV5() ? code.value : code.connectReturnCode();
        if (value >= 0) {
            explained(PacketType.CONNACK, new byte[] {0, (byte) value}, detail, FieldReader.NO_BYTES);
        }
    }

    public void disconnect(ReasonCode code, String detail) {
        if (isV5()) {
            explained(PacketType.DISCONNECT, new byte[] {(byte) code.value}, detail, FieldReader.NO_BYTES);
        }
    }

    /** The DISCONNECT of a node that is going. The reference is empty if there is no other node. */
    public void sendAway(String serverReference, String detail) {
        if (serverReference.isEmpty()) {
            disconnect(ReasonCode.SERVER_SHUTTING_DOWN, detail);
        } else if (isV5()) {
            byte[] code = {(byte) ReasonCode.USE_ANOTHER_SERVER.value};
            PropertyWriter reference = new PropertyWriter().string(PropertyId.SERVER_REFERENCE, serverReference);
            explained(PacketType.DISCONNECT, code, reference, detail, FieldReader.NO_BYTES);
        }
    }

    public void reauthenticated() {
        byte[] method = new PropertyWriter()
                .string(PropertyId.AUTHENTICATION_METHOD, TokenMethod.NAME)
                .toBytes();
        control(PacketType.AUTH, new byte[] {(byte) ReasonCode.SUCCESS.value}, method, FieldReader.NO_BYTES);
    }

    public void pong() {
        connection.out().writeShort(PacketType.PINGRESP.header << 8);
    }

    public void ack(PacketType type, int packetId, ReasonCode code, @Nullable String detail) {
        if (code == ReasonCode.SUCCESS || !isV5()) {
            connection.out().writeInt(type.header << 24 | 2 << 16 | packetId);
        } else if (detail == null || !explainsRefusals) {
            connection.out().writeInt(type.header << 24 | 3 << 16 | packetId).writeByte(code.value);
        } else {
            byte[] head = {(byte) (packetId >> 8), (byte) packetId, (byte) code.value};
            PropertyWriter marks = new PropertyWriter();
            if (code == ReasonCode.MESSAGE_TOO_LARGE) {
                marks.userProperty(Connector.TOO_LARGE_MARK, "true");
            }
            explained(type, head, marks, detail, FieldReader.NO_BYTES);
        }
    }

    /** A SUBACK or an UNSUBACK. */
    public void results(PacketType type, int packetId, List<ReasonCode> codes, @Nullable String detail) {
        byte[] values = new byte[isV5() || type == PacketType.SUBACK ? codes.size() : 0];
        for (int i = 0; i < values.length; i++) {
            values[i] = (byte) (isV5() ? codes.get(i).value : Math.min(codes.get(i).value, ReasonCode.FIRST_ERROR));
        }
        explained(type, new byte[] {(byte) (packetId >> 8), (byte) packetId}, explainsRefusals ? detail : null, values);
    }

    /**
     * Returns false, and writes nothing, if the packet is larger than the client takes.
     *
     * @param flags the low four bits of the first byte
     * @param packetId zero at QoS 0
     */
    public boolean publish(WireMessage message, int flags, int packetId, int[] subscriptionIds) {
        if (isV5()) {
            return publishWithProperties(message, flags, packetId, subscriptionIds);
        }
        byte[] whole = message.plainPacket();
        if (flags == 0 && whole != null) {
            connection.out().writeBytes(whole);
            return true;
        }
        long length = remainingLength(message.topic().utf8(), packetId, message);
        if (Fields.packetBytes(length) > maxPacketBytes) {
            return false;
        }
        publishHead(flags, length, message.topic().utf8(), packetId);
        connection.write(message.payload(), 0, message.payload().length);
        return true;
    }

    private boolean publishWithProperties(WireMessage message, int flags, int packetId, int[] subscriptionIds) {
        int alias = aliases == null ? 0 : aliases.getOrDefault(message.topic().name(), 0);
        byte[] topic = alias == 0 ? message.topic().utf8() : FieldReader.NO_BYTES;
        int propertiesBytes =
                message.properties().length + (message.expiresAtMillis() == 0 ? 0 : EXPIRY_PROPERTY_BYTES);
        for (int id : subscriptionIds) {
            propertiesBytes += 1 + Fields.variableIntegerBytes(id);
        }
        long base = remainingLength(topic, packetId, message);
        if (alias == 0 && hasFreeAlias() && fits(base, propertiesBytes + ALIAS_PROPERTY_BYTES)) {
            alias = assignAlias(message.topic().name());
        }
        propertiesBytes += alias == 0 ? 0 : ALIAS_PROPERTY_BYTES;
        if (!fits(base, propertiesBytes)) {
            return false;
        }
        ByteBuf out = publishHead(flags, withProperties(base, propertiesBytes), topic, packetId);
        Fields.writeVariableInteger(out, propertiesBytes);
        if (alias != 0) {
            out.writeByte(PropertyId.TOPIC_ALIAS.value).writeShort(alias);
        }
        if (message.expiresAtMillis() != 0) {
            long leftMillis =
                    Math.max(0, message.expiresAtMillis() - connection.loop().nowMillis());
            long leftSeconds = Math.min(MAX_EXPIRY_SECONDS, (leftMillis + 999) / 1_000);
            out.writeByte(PropertyId.MESSAGE_EXPIRY.value).writeInt((int) leftSeconds);
        }
        for (int id : subscriptionIds) {
            Fields.writeVariableInteger(out.writeByte(PropertyId.SUBSCRIPTION_IDENTIFIER.value), id);
        }
        if (message.properties().length > 0) {
            out.writeBytes(message.properties());
        }
        connection.write(message.payload(), 0, message.payload().length);
        return true;
    }

    private boolean hasFreeAlias() {
        return (aliases == null ? 0 : aliases.size()) < maxAliases;
    }

    private int assignAlias(String topic) {
        if (aliases == null) {
            aliases = new HashMap<>();
        }
        aliases.put(topic, aliases.size() + 1);
        return aliases.size();
    }

    private ByteBuf publishHead(int flags, long remainingLength, byte[] topic, int packetId) {
        ByteBuf out = connection.out().writeByte(PacketType.PUBLISH.header | flags);
        Fields.writeVariableInteger(out, (int) remainingLength);
        Fields.writeBinary(out, topic);
        return packetId == 0 ? out : out.writeShort(packetId);
    }

    private static long remainingLength(byte[] topic, int packetId, WireMessage message) {
        return 2L + topic.length + (packetId == 0 ? 0 : 2) + message.payload().length;
    }

    private static long withProperties(long otherBytes, int propertiesBytes) {
        return otherBytes + Fields.variableIntegerBytes(propertiesBytes) + propertiesBytes;
    }

    private boolean fits(long otherBytes, int propertiesBytes) {
        return Fields.packetBytes(withProperties(otherBytes, propertiesBytes)) <= maxPacketBytes;
    }

    private void explained(PacketType type, byte[] head, @Nullable String detail, byte[] tail) {
        explained(type, head, new PropertyWriter(), detail, tail);
    }

    /** Adds a reason string and the given properties, unless that would make the packet too large for the client. */
    private void explained(PacketType type, byte[] head, PropertyWriter given, @Nullable String detail, byte[] tail) {
        byte[] properties = FieldReader.NO_BYTES;
        if (detail != null && isV5()) {
            String text = Text.printable(detail.substring(0, Math.min(detail.length(), MAX_REASON_CHARS)));
            properties = given.string(PropertyId.REASON_STRING, text).toBytes();
        }
        boolean fits = fits((long) head.length + tail.length, properties.length);
        control(type, head, fits ? properties : FieldReader.NO_BYTES, tail);
    }

    private void control(PacketType type, byte[] head, byte[] properties, byte[] tail) {
        int length = head.length + tail.length;
        ByteBuf out = connection.out().writeByte(type.header);
        Fields.writeVariableInteger(out, isV5() ? (int) withProperties(length, properties.length) : length);
        out.writeBytes(head);
        if (isV5()) {
            Fields.writeVariableInteger(out, properties.length);
            out.writeBytes(properties);
        }
        out.writeBytes(tail);
    }
}
