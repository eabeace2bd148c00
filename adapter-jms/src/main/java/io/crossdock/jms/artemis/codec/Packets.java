package io.crossdock.jms.artemis.codec;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.artemis.core.buffers.impl.ChannelBufferWrapper;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ConnectMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateAddressMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateProducerMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateQueueMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSessionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSessionMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSharedQueueMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.DisconnectMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.PacketsConfirmedMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.Ping;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ReattachSessionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.RemoveProducerMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.RollbackMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionAcknowledgeMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionAddMetaDataMessageV2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionBindingQueryMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCloseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCommitMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionConsumerCloseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionConsumerFlowCreditMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCreateConsumerMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionDeleteQueueMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionExpireMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionForceConsumerDelivery;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionIndividualAcknowledgeMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionQueueQueryMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionRequestProducerCreditsMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionUniqueAddMetaDataMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAAfterFailedMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXACommitMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAEndMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAForgetMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAJoinMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAPrepareMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAResumeMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXARollbackMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXASetTimeoutMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAStartMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SubscribeClusterTopologyUpdatesMessageV2;

/**
 * Builds the packets that a JMS or core client sends, apart from those that carry a message. Only the listed types are built,
 * and only from a small frame, so none of the library's decoders for brokers' own packets can be reached.
 */
public final class Packets {
    /** Artemis 2.0. */
    public static final int OLDEST_VERSION = 129;

    public static final int NEWEST_VERSION = 136;

    /** A frame's length, its type and its channel. */
    public static final int HEADER_BYTES = 13;

    /** Room for an address, a queue's name and a selector, at two bytes for each character. */
    public static final int MAX_CONTROL_BYTES = 256 << 10;

    private static final Map<Byte, Supplier<Packet>> BY_TYPE = Stream.<Supplier<Packet>>of(
                    Ping::new,
                    DisconnectMessage::new,
                    SubscribeClusterTopologyUpdatesMessageV2::new,
                    ConnectMessage::new,
                    CreateSessionMessage::new,
                    CreateSessionMessage_V2::new,
                    ReattachSessionMessage::new,
                    PacketsConfirmedMessage::new,
                    CreateAddressMessage::new,
                    CreateQueueMessage_V2::new,
                    CreateSharedQueueMessage_V2::new,
                    SessionDeleteQueueMessage::new,
                    SessionQueueQueryMessage::new,
                    SessionBindingQueryMessage::new,
                    SessionCreateConsumerMessage::new,
                    SessionConsumerCloseMessage::new,
                    SessionConsumerFlowCreditMessage::new,
                    SessionForceConsumerDelivery::new,
                    SessionAcknowledgeMessage::new,
                    SessionIndividualAcknowledgeMessage::new,
                    SessionExpireMessage::new,
                    SessionRequestProducerCreditsMessage::new,
                    CreateProducerMessage::new,
                    RemoveProducerMessage::new,
                    SessionAddMetaDataMessageV2::new,
                    SessionUniqueAddMetaDataMessage::new,
                    SessionCloseMessage::new,
                    SessionCommitMessage_V2::new,
                    RollbackMessage::new,
                    SessionXAStartMessage::new,
                    SessionXAJoinMessage::new,
                    SessionXAResumeMessage::new,
                    SessionXAEndMessage::new,
                    SessionXAPrepareMessage::new,
                    SessionXACommitMessage::new,
                    SessionXARollbackMessage::new,
                    SessionXAForgetMessage::new,
                    SessionXAAfterFailedMessage::new,
                    SessionXASetTimeoutMessage::new,
                    () -> new PacketImpl(PacketImpl.SESS_START),
                    () -> new PacketImpl(PacketImpl.SESS_STOP),
                    () -> new PacketImpl(PacketImpl.SESS_XA_SUSPEND),
                    () -> new PacketImpl(PacketImpl.SESS_XA_INDOUBT_XIDS),
                    () -> new PacketImpl(PacketImpl.SESS_XA_GET_TIMEOUT))
            .collect(Collectors.toUnmodifiableMap(maker -> maker.get().getType(), maker -> maker));

    private Packets() {}

    public static boolean carriesMessage(byte type) {
        return type == PacketImpl.SESS_SEND
                || type == PacketImpl.SESS_SEND_LARGE
                || type == PacketImpl.SESS_SEND_CONTINUATION;
    }

    /** Refuses a frame by its first five bytes. The size leaves out its own four. */
    public static void check(int sizeBytes, byte type, int maxMessageBytes) {
        if (!carriesMessage(type) && !BY_TYPE.containsKey(type)) {
            throw Refusal.unsupported(
                    "the core packet of type " + type + " is not served, as none between brokers or from Artemis 1 is");
        }
        if (sizeBytes < HEADER_BYTES - Integer.BYTES
                || sizeBytes > (carriesMessage(type) ? maxMessageBytes : MAX_CONTROL_BYTES)) {
            throw Refusal.tooLarge(
                    "a frame of " + Integer.toUnsignedLong(sizeBytes) + " bytes is outside limits.messageSize");
        }
    }

    /** Takes a checked frame from its channel on. */
    public static Packet read(byte type, ByteBuf frame) {
        Packet packet = requireNonNull(BY_TYPE.get(type)).get();
        try {
            packet.decode(new ChannelBufferWrapper(frame));
        } catch (RuntimeException e) {
            throw Refusal.invalid("a core packet of type " + type + " is malformed");
        }
        return packet;
    }

    public static void write(Packet packet, long channel, ByteBuf out) {
        packet.setChannelID(channel);
        out.writeBytes(packet.encode(null).byteBuf());
    }
}
