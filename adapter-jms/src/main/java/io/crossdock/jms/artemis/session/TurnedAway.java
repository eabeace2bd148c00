package io.crossdock.jms.artemis.session;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.jms.artemis.codec.Packets;
import io.netty.buffer.ByteBuf;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ConnectResponseMessage;

/**
 * Ends a connection that was made while the node takes no clients. Artemis's client must be told so in the middle of a failover. If it
 * finds the socket closed as it flushes its first ping, it closes all its sessions for good, and if a moment later, it waits for its
 * whole {@code callTimeout}.
 */
public final class TurnedAway implements ConnectionHandler {
    private static final int PING_BYTES = Packets.HEADER_BYTES + Long.BYTES;

    private final Connection socket;
    private final String why;
    private boolean greeted;
    private boolean answered;

    public TurnedAway(Connection socket, String why) {
        this.socket = socket;
        this.why = why;
    }

    @Override
    public void received(ByteBuf in) {
        if (!greeted && in.isReadable() && !ArtemisConnection.startsWith(in.getByte(in.readerIndex()))) {
            socket.close(CloseReason.STOPPING, why);
            return;
        } else if (!greeted && in.readableBytes() >= ArtemisConnection.GREETING.readableBytes()) {
            in.skipBytes(ArtemisConnection.GREETING.readableBytes());
            greeted = true;
        }
        while (greeted && !answered && in.readableBytes() >= PING_BYTES && typeOf(in) == PacketImpl.PING) {
            in.skipBytes(PING_BYTES);
        }
        if (greeted && !answered && in.readableBytes() > Integer.BYTES && typeOf(in) != PacketImpl.PING) {
            answered = true;
            if (typeOf(in) == PacketImpl.CONNECT) {
                // On this answer the client hangs up, and tries its next node.
                Packets.write(
                        new ConnectResponseMessage(false, Packets.NEWEST_VERSION),
                        ArtemisConnection.CREATE_CHANNEL,
                        socket.out());
            } else {
                socket.close(CloseReason.STOPPING, why);
            }
        }
        if (answered) {
            in.skipBytes(in.readableBytes());
        }
    }

    private static byte typeOf(ByteBuf frame) {
        return frame.getByte(frame.readerIndex() + Integer.BYTES);
    }

    @Override
    public boolean turnsAway() {
        return true;
    }

    @Override
    public void closed(String reason) {}
}
