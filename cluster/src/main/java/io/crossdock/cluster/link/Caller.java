package io.crossdock.cluster.link;

import io.crossdock.cluster.transport.PeerConnection;
import java.nio.ByteBuffer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Hears a connection of another incarnation's channel. The first frame names both incarnations, and chunks follow. A
 * caller that this node does not know yet is dropped, and dials again.
 */
final class Caller implements PeerConnection.Listener {
    private final PeerConnection connection;
    private final long self;
    private final LongFunction<@Nullable Channel> channels;
    private PeerConnection.@Nullable Listener chunks;

    Caller(PeerConnection connection, long self, LongFunction<@Nullable Channel> channels) {
        this.connection = connection;
        this.self = self;
        this.channels = channels;
    }

    @Override
    public void received(byte[] frame) {
        if (chunks != null) {
            chunks.received(frame);
            return;
        }
        ByteBuffer ends = ByteBuffer.wrap(frame);
        Channel channel = channels.apply(ends.getLong());
        if (channel != null && ends.getLong() == self) {
            chunks = channel.inflow.readFrom(connection);
        } else {
            connection.close();
        }
    }

    @Override
    public void receiving() {
        if (chunks != null) {
            chunks.receiving();
        }
    }

    @Override
    public void closed() {}
}
