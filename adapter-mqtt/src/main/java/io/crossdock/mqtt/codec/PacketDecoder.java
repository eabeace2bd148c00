package io.crossdock.mqtt.codec;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.mqtt.config.MqttOptions;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decodes what one client sends. It holds the version that the CONNECT named, the client's topic aliases, and the last
 * topic, whose instance it reuses. After a {@link Violation} it must not be called again.
 */
public final class PacketDecoder {
    private static final Packet PING = new Packet.Ping();
    private static final int USER_FLAG = 0x80;
    private static final int PASSWORD_FLAG = 0x40;
    private static final int WILL_OPTIONS = 0x38;
    private static final int WILL_FLAG = 0x04;
    private static final int CLEAN_START_FLAG = 0x02;
    /** Mosquitto's bridges add this to the protocol level, to ask for No Local and Retain As Published before MQTT 5. */
    private static final int BRIDGE_FLAG = 0x80;

    private static final int REAUTHENTICATE = 0x19;
    private static final List<Packet.RetainHandling> RETAIN_HANDLING = List.of(Packet.RetainHandling.values());
    private static final Set<Integer> PUBLISH_RESULTS = Set.of(0x10, 0x80, 0x83, 0x87, 0x90, 0x91, 0x97, 0x99);

    private final MqttOptions.Bounds bounds;
    private @Nullable Version version;
    private boolean hasAuthenticationMethod;
    private boolean bridge;
    private @Nullable Topic lastTopic;
    private @Nullable Map<Long, Topic> aliases;

    public PacketDecoder(MqttOptions.Bounds bounds) {
        this.bounds = bounds;
    }

    /** Null until a CONNECT with a known protocol name has arrived. */
    public @Nullable Version version() {
        return version;
    }

    /** Consumes one packet, or nothing if it is not all there. */
    public @Nullable Packet next(ByteBuf in) {
        int position = in.readerIndex();
        int available = in.writerIndex();
        if (position == available) {
            return null;
        }
        int header = in.getUnsignedByte(position++);
        if (version == null && (header & 0xF0) != PacketType.CONNECT.header) {
            throw Violation.protocolError("the first packet must be an MQTT CONNECT");
        }
        int length = 0;
        int lengthBytes = 0;
        for (int digit = 0x80; digit >= 0x80; lengthBytes++) {
            if (lengthBytes == 4) {
                throw Violation.malformed("the remaining length is longer than four bytes");
            }
            if (position == available) {
                return null;
            }
            digit = in.getUnsignedByte(position++);
            length |= (digit & 0x7F) << (7 * lengthBytes);
        }
        checkSize(1 + lengthBytes + length);
        if (available - position < length) {
            return null;
        }
        FieldReader fields = new FieldReader(in, position, position + length);
        Packet packet = PacketType.of(header) == PacketType.PUBLISH ? publish(header, fields) : control(header, fields);
        fields.expectEnd();
        // Only MQTT 5 asks for the shortest form, and a CONNECT's version is known only now.
        if (version == Version.V5 && lengthBytes != Fields.variableIntegerBytes(length)) {
            throw Violation.malformed("the remaining length is not in its shortest form");
        }
        in.readerIndex(position + length);
        return packet;
    }

    private void checkSize(int packetBytes) {
        int max = version == null ? bounds.connectBytes() : bounds.packetBytes();
        if (packetBytes > max) {
            String limit = version == null ? "limits.preLoginSize" : "mqtt.maxPacketSize";
            throw new Violation(
                    ReasonCode.PACKET_TOO_LARGE,
                    version == null ? CloseReason.LIMIT : CloseReason.REFUSED,
                    "a packet of " + packetBytes + " bytes passes " + limit + " (" + max + ")");
        }
    }

    private Packet control(int header, FieldReader in) {
        PacketType type = PacketType.of(header);
        if (type == PacketType.CONNECT) {
            readVersion(in);
        }
        // MQTT 3.1 leaves these flags unused, and old devices set them.
        if (header != type.header && version != Version.V3_1) {
            throw Violation.malformed("a " + type + " has the wrong flags");
        }
        return switch (type) {
            case CONNECT -> connect(in);
            case PUBACK, PUBREC, PUBREL, PUBCOMP -> ack(type, in);
            case SUBSCRIBE -> subscribe(in);
            case UNSUBSCRIBE -> unsubscribe(in);
            case PINGREQ -> PING;
            case DISCONNECT -> disconnect(in);
            case RESERVED -> throw Violation.malformed("packet type 0 is reserved");
            case AUTH -> auth(in);
            default -> throw Violation.protocolError("a client cannot send a " + type);
        };
    }

    private Packet connect(FieldReader in) {

        int flags = in.oneByte();
        boolean hasWill = (flags & WILL_FLAG) != 0;
        if (version != Version.V3_1 && ((flags & 1) != 0 || (!hasWill && (flags & WILL_OPTIONS) != 0))) {
            throw Violation.malformed("the CONNECT sets its reserved flag, or will options without a will");
        }
        if (version != Version.V5 && (flags & (USER_FLAG | PASSWORD_FLAG)) == PASSWORD_FLAG) {
            throw Violation.malformed("before MQTT 5 a password needs a user name");
        }
        int keepAliveSeconds = in.twoBytes();
        PacketProperties properties = properties(in, PropertyId.Place.CONNECT);
        hasAuthenticationMethod = properties.has(PropertyId.AUTHENTICATION_METHOD);
        if (properties.has(PropertyId.AUTHENTICATION_DATA) && !hasAuthenticationMethod) {
            throw Violation.protocolError("authentication data needs an authentication method");
        }
        String clientId = in.string();
        Will will = hasWill ? Will.read(in, flags, version == Version.V5, bounds.propertiesBytes()) : null;
        String user = isPresent(flags & USER_FLAG, in) ? in.string() : null;
        byte[] password = isPresent(flags & PASSWORD_FLAG, in) ? in.binary() : null;
        boolean cleanStart = (flags & CLEAN_START_FLAG) != 0;
        return new Packet.Connect(clientId, cleanStart, keepAliveSeconds, properties, will, user, password);
    }

    /** MQTT 3.1 lets a CONNECT end before the credentials that its flags announce. */
    private boolean isPresent(int flag, FieldReader in) {
        return flag != 0 && (version != Version.V3_1 || in.hasMore());
    }

    private void readVersion(FieldReader in) {
        if (version != null) {
            throw Violation.protocolError("a connection has only one CONNECT");
        }
        String name = in.string();
        int flagged = in.oneByte();
        int level = flagged & ~BRIDGE_FLAG;
        bridge = flagged != level && level < 5;
        boolean legacyName = name.equals("MQIsdp");
        if (!legacyName && !name.equals("MQTT")) {
            throw Violation.protocolError("the protocol name " + Text.quote(name) + " is not MQTT");
        }
        version = legacyName ? Version.V3_1 : level == 5 ? Version.V5 : Version.V3_1_1;
        if (legacyName ? level != 3 : level != 4 && level != 5) {
            throw new Violation(ReasonCode.UNSUPPORTED_PROTOCOL_VERSION, "protocol level " + flagged + " is unknown");
        }
    }

    private Packet publish(int header, FieldReader in) {
        int qos = (header >> 1) & 3;
        if (qos == 3 || (qos == 0 && (header & PacketType.DUP_FLAG) != 0)) {
            throw Violation.malformed("a PUBLISH cannot have QoS 3, or DUP at QoS 0");
        }
        Topic topic = topic(in);
        int packetId = qos == 0 ? 0 : in.packetId();
        PacketProperties properties = properties(in, PropertyId.Place.PUBLISH);
        if (!properties.isEmpty()) {
            if (properties.has(PropertyId.SUBSCRIPTION_IDENTIFIER)) {
                throw Violation.protocolError("a client's PUBLISH cannot have a subscription identifier");
            }
            long alias = properties.number(PropertyId.TOPIC_ALIAS, -1);
            topic = alias < 0 ? topic : resolve(alias, topic);
        }
        if (topic == null) {
            throw Violation.protocolError("a PUBLISH needs a topic, or an alias that was set before");
        }
        return new Packet.Publish(topic, qos, (header & PacketType.RETAIN_FLAG) != 0, packetId, properties, in.rest());
    }

    private @Nullable Topic topic(FieldReader in) {
        if (lastTopic == null || !in.skipIfNext(lastTopic.utf8())) {
            byte[] name = in.utf8();
            if (name.length == 0) {
                return null;
            }
            lastTopic = TopicNames.checked(name);
        }
        return lastTopic;
    }

    private @Nullable Topic resolve(long alias, @Nullable Topic given) {
        if (alias == 0 || alias > bounds.topicAliases()) {
            throw new Violation(
                    ReasonCode.TOPIC_ALIAS_INVALID,
                    "topic alias " + alias + " is not from 1 to mqtt.maxTopicAliases (" + bounds.topicAliases() + ")");
        }
        if (aliases == null) {
            aliases = new HashMap<>();
        }
        if (given != null) {
            aliases.put(alias, given);
        }
        return aliases.get(alias);
    }

    private Packet ack(PacketType type, FieldReader in) {
        int packetId = in.packetId();
        int code = optionalReasonCode(in);
        boolean answersPublish = type == PacketType.PUBACK || type == PacketType.PUBREC;
        if (code != 0
                && (answersPublish
                        ? !PUBLISH_RESULTS.contains(code)
                        : code != ReasonCode.PACKET_IDENTIFIER_NOT_FOUND.value)) {
            throw Violation.malformed("a %s cannot have reason code 0x%02X".formatted(type, code));
        }
        if (in.hasMore()) {
            properties(in, PropertyId.Place.ACK);
        }
        return new Packet.Ack(type, packetId, code >= ReasonCode.FIRST_ERROR);
    }

    private Packet subscribe(FieldReader in) {
        int packetId = in.packetId();
        PacketProperties properties = properties(in, PropertyId.Place.SUBSCRIBE);
        return new Packet.Subscribe(packetId, properties, filters(in, this::filter));
    }

    private Packet.Filter filter(FieldReader in) {
        String text = in.string();
        int options = in.oneByte();
        options &= version == Version.V3_1 ? 3 : 0xFF;
        if ((options & (version == Version.V5 ? 0xC0 : 0xFC)) != 0) {
            throw Violation.malformed("the subscription options set reserved bits");
        }
        int qos = options & 3;
        int retainHandling = options >> 4;
        boolean noLocal = (options & 0x04) != 0;
        if (qos == 3 || retainHandling == 3) {
            throw Violation.protocolError("a subscription's QoS and retain handling cannot be 3");
        }
        if (noLocal && text.startsWith(TopicNames.SHARE_PREFIX)) {
            throw Violation.protocolError("a shared subscription cannot set No Local");
        }
        if (version != Version.V5) {
            // MQTT 5 has a reason code for each filter; before it, a malformed one closes the connection.
            TopicNames.checkFilter(text);
        }
        return new Packet.Filter(
                text, qos, noLocal || bridge, (options & 0x08) != 0 || bridge, RETAIN_HANDLING.get(retainHandling));
    }

    private Packet unsubscribe(FieldReader in) {
        int packetId = in.packetId();
        properties(in, PropertyId.Place.UNSUBSCRIBE);
        return new Packet.Unsubscribe(packetId, filters(in, FieldReader::string));
    }

    private static <T> List<T> filters(FieldReader in, Function<FieldReader, T> entry) {
        List<T> filters = new ArrayList<>();
        while (in.hasMore()) {
            if (filters.size() == MqttOptions.MAX_FILTERS_IN_PACKET) {
                throw new Violation(
                        ReasonCode.QUOTA_EXCEEDED, "a packet can hold at most " + filters.size() + " topic filters");
            }
            filters.add(entry.apply(in));
        }
        if (filters.isEmpty()) {
            throw Violation.protocolError("a SUBSCRIBE or UNSUBSCRIBE needs at least one topic filter");
        }
        return filters;
    }

    private Packet disconnect(FieldReader in) {
        int code = optionalReasonCode(in);
        if (code != 0 && code != 0x04 && (code < ReasonCode.FIRST_ERROR || code > 0xA2)) {
            throw Violation.malformed("a DISCONNECT cannot have reason code 0x%02X".formatted(code));
        }
        return new Packet.Disconnect(
                code != 0, in.hasMore() ? properties(in, PropertyId.Place.DISCONNECT) : PacketProperties.NONE);
    }

    private Packet auth(FieldReader in) {
        if (!hasAuthenticationMethod) {
            throw Violation.protocolError("an AUTH needs an authentication method in the CONNECT");
        }
        byte[] token = optionalReasonCode(in) == REAUTHENTICATE
                ? TokenMethod.token(properties(in, PropertyId.Place.AUTH))
                : null;
        if (token == null) {
            throw Violation.protocolError("an AUTH must ask to re-authenticate, by the method of the CONNECT");
        }
        return new Packet.Reauthenticate(token);
    }

    private int optionalReasonCode(FieldReader in) {
        return version == Version.V5 && in.hasMore() ? in.oneByte() : 0;
    }

    private PacketProperties properties(FieldReader in, int place) {
        return version == Version.V5
                ? PacketProperties.read(in, place, bounds.propertiesBytes())
                : PacketProperties.NONE;
    }
}
