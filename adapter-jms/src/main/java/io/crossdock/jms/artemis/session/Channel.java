package io.crossdock.jms.artemis.session;

import io.crossdock.jms.artemis.codec.CoreError;
import io.crossdock.jms.artemis.codec.CoreMessage;
import io.crossdock.jms.artemis.codec.Packets;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ActiveMQExceptionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ActiveMQExceptionMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.NullResponseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.NullResponseMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.PacketsConfirmedMessage;
import org.jspecify.annotations.Nullable;

/** One session's output. It also confirms the client's commands, if the client keeps them until then. */
final class Channel {
    private final Peer peer;
    private final long id;
    private final int windowBytes;
    private int lastCommand = -1;
    private long unconfirmedBytes;

    /** A window of -1 asks for no confirmations. */
    Channel(Peer peer, long id, int windowBytes) {
        this.peer = peer;
        this.id = id;
        this.windowBytes = windowBytes;
    }

    void send(Packet packet) {
        Packets.write(packet, id, peer.socket.out());
    }

    /** Returns the size of the packet, which is what the client gives back as credit. */
    int deliver(long consumer, long messageId, CoreMessage message, int deliveryCount) {
        ByteBuf tail = Unpooled.buffer();
        message.writeTail(tail, messageId);
        tail.writeLong(consumer).writeInt(deliveryCount);
        int sizeBytes = Packets.HEADER_BYTES + CoreMessage.BODY_AT + message.bodyBytes() + tail.readableBytes();
        peer.socket
                .out()
                .writeInt(sizeBytes - Integer.BYTES)
                .writeByte(PacketImpl.SESS_RECEIVE_MSG)
                .writeLong(id)
                .writeInt(Packets.HEADER_BYTES + message.bodyBytes());
        peer.socket.write(message.body(), CoreMessage.BODY_AT, message.bodyBytes());
        peer.socket.out().writeBytes(tail);
        return sizeBytes;
    }

    void answer(long correlation, @Nullable Throwable failure) {
        boolean correlates = peer.version >= PacketImpl.ASYNC_RESPONSE_CHANGE_VERSION;
        if (failure == null) {
            send(correlates ? new NullResponseMessage_V2(correlation) : new NullResponseMessage());
        } else {
            ActiveMQException exception = CoreError.from(failure).exception();
            send(
                    correlates
                            ? new ActiveMQExceptionMessage_V2(correlation, exception)
                            : new ActiveMQExceptionMessage(exception));
        }
    }

    /** Returns the command's number. */
    int count(int sizeBytes) {
        unconfirmedBytes += sizeBytes;
        return ++lastCommand;
    }

    /** The client takes a confirmed send for stored, so call it only when all sends up to this command are. */
    void confirm(int command, boolean now) {
        if (windowBytes != -1 && (now || unconfirmedBytes >= windowBytes)) {
            unconfirmedBytes = 0;
            send(new PacketsConfirmedMessage(command));
        }
    }

    void confirmAll(boolean now) {
        confirm(lastCommand, now);
    }
}
