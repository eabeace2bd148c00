package io.crossdock.cluster.discovery;

import com.hazelcast.cluster.Address;
import com.hazelcast.internal.networking.OutboundFrame;
import com.hazelcast.internal.nio.ConnectionType;
import com.hazelcast.internal.nio.Packet;
import com.hazelcast.internal.serialization.impl.HeapData;
import com.hazelcast.internal.server.ServerConnection;
import com.hazelcast.internal.server.ServerConnectionManager;
import io.crossdock.cluster.transport.PeerConnection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.EOFException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One connection between two Hazelcast members. The first frame from each end is its member's id (16 bytes) and address.
 * Every other is a packet: its flags (2), its partition (4) and its bytes. The connection is alive from the other end's
 * first frame until it closes. Hazelcast closes one whose member is silent, which bounds what can wait unsent.
 */
final class HazelcastConnection implements ServerConnection, PeerConnection.Listener {
    private record Closed(@Nullable String reason, @Nullable Throwable cause) {}

    private final HazelcastConnections owner;
    private final ConcurrentMap<Object, Object> attributes = new ConcurrentHashMap<>();
    private final AtomicReference<Closed> closed = new AtomicReference<>();
    private final long startMillis = System.currentTimeMillis();
    private volatile @Nullable Address address;
    private volatile @Nullable UUID member;
    private volatile long lastReadMillis;
    private volatile long lastWriteMillis;

    // Owned by the loop.
    private final List<ByteBuf> unsent = new ArrayList<>();
    private @Nullable PeerConnection peer;

    /** The address is that which is dialled, and null if the other end has called. */
    HazelcastConnection(HazelcastConnections owner, @Nullable Address address) {
        this.owner = owner;
        this.address = address;
    }

    /** Call it on the loop. */
    void open(PeerConnection opened) {
        if (closed.get() != null) {
            opened.close();
            return;
        }
        peer = opened;
        UUID self = owner.context.getThisUuid();
        byte[] own = owner.context
                .getSerializationService()
                .toData(owner.context.getThisAddress())
                .toByteArray();
        opened.send(Unpooled.buffer()
                .writeLong(self.getMostSignificantBits())
                .writeLong(self.getLeastSignificantBits())
                .writeBytes(own));
        unsent.forEach(opened::send);
        unsent.clear();
    }

    @Override
    public boolean write(OutboundFrame frame) {
        if (closed.get() != null) {
            return false;
        }
        Packet packet = (Packet) frame;
        ByteBuf bytes = Unpooled.buffer()
                .writeChar(packet.getFlags())
                .writeInt(packet.getPartitionId())
                .writeBytes(packet.toByteArray());
        lastWriteMillis = System.currentTimeMillis();
        owner.loop.execute(() -> {
            if (peer == null) {
                unsent.add(bytes);
            } else {
                peer.send(bytes);
            }
        });
        return true;
    }

    @Override
    public void received(byte[] frame) {
        lastReadMillis = System.currentTimeMillis();
        owner.inbox.execute(() -> {
            try {
                if (closed.get() == null) {
                    read(ByteBuffer.wrap(frame));
                }
            } catch (RuntimeException e) {
                close("a frame could not be read", e);
            }
        });
    }

    private void read(ByteBuffer in) {
        if (member != null) {
            char flags = in.getChar();
            int partition = in.getInt();
            owner.accept(new Packet(rest(in), partition).resetFlagsTo(flags).setConn(this));
            return;
        }
        UUID id = new UUID(in.getLong(), in.getLong());
        Address stated = owner.context.getSerializationService().toObject(new HeapData(rest(in)));
        if (address != null && !stated.equals(address)) {
            close(stated + " has answered in its place", null);
        } else {
            address = stated;
            member = id;
            owner.introduced(this, stated, id);
        }
    }

    private static byte[] rest(ByteBuffer in) {
        byte[] bytes = new byte[in.remaining()];
        in.get(bytes);
        return bytes;
    }

    @Override
    public void closed() {
        // Frames that arrived before are still read.
        owner.inbox.execute(() -> close("the connection has ended", new EOFException()));
    }

    @Override
    public void close(@Nullable String reason, @Nullable Throwable cause) {
        if (closed.compareAndSet(null, new Closed(reason, cause))) {
            owner.loop.execute(() -> Optional.ofNullable(peer).ifPresent(PeerConnection::close));
            owner.inbox.execute(() -> owner.closed(this));
        }
    }

    @Override
    public boolean isAlive() {
        return member != null && closed.get() == null;
    }

    @Override
    public @Nullable String getCloseReason() {
        return Optional.ofNullable(closed.get()).map(Closed::reason).orElse(null);
    }

    @Override
    public @Nullable Throwable getCloseCause() {
        return Optional.ofNullable(closed.get()).map(Closed::cause).orElse(null);
    }

    @Override
    public @Nullable Address getRemoteAddress() {
        return address;
    }

    @Override
    public void setRemoteAddress(Address next) {
        address = next;
    }

    @Override
    public @Nullable UUID getRemoteUuid() {
        return member;
    }

    @Override
    public void setRemoteUuid(UUID next) {
        member = next;
    }

    @Override
    public @Nullable InetSocketAddress getRemoteSocketAddress() {
        Address known = address;
        return known == null ? null : InetSocketAddress.createUnresolved(known.getHost(), known.getPort());
    }

    /** The cluster's connections do not tell it, and Hazelcast allows for that. */
    @Override
    public @Nullable InetAddress getInetAddress() {
        return null;
    }

    @Override
    public ServerConnectionManager getConnectionManager() {
        return owner;
    }

    @Override
    public String getConnectionType() {
        return ConnectionType.MEMBER;
    }

    @Override
    public void setConnectionType(String type) {}

    @Override
    public boolean isClient() {
        return false;
    }

    @Override
    public ConcurrentMap<Object, Object> attributeMap() {
        return attributes;
    }

    @Override
    public long getStartTime() {
        return startMillis;
    }

    @Override
    public long lastReadTimeMillis() {
        return lastReadMillis;
    }

    @Override
    public long lastWriteTimeMillis() {
        return lastWriteMillis;
    }
}
