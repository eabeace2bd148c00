package io.crossdock.jms.artemis.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Client;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.Refusal;
import io.crossdock.api.kit.InputGate;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.jms.artemis.codec.CoreError;
import io.crossdock.jms.artemis.codec.Packets;
import io.crossdock.jms.codec.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ActiveMQExceptionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ConnectMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ConnectResponseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSessionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSessionResponseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.DisconnectMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.Ping;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ReattachSessionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ReattachSessionResponseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SubscribeClusterTopologyUpdatesMessageV2;
import org.jspecify.annotations.Nullable;

/** One socket, on its loop: frames, pings, the topology and the login. Each of its sessions has a channel. */
public final class ArtemisConnection implements ConnectionHandler {
    static final ByteBuf GREETING = Unpooled.unreleasableBuffer(Unpooled.copiedBuffer("ARTEMIS", UTF_8));
    private static final long PING_CHANNEL = 0;
    static final long CREATE_CHANNEL = 1;
    private static final long DEFAULT_TTL_MILLIS = 60_000;

    /** A string takes two bytes for each character, and a message has fields beside its properties. */
    private static final int FRAME_OVERHEAD_BYTES = 256 << 10;

    private final ArtemisServer server;
    private final Connection socket;
    private final InputGate gate;
    private final Map<Long, CoreSession> sessions = new HashMap<>();
    private @Nullable Peer peer;
    private @Nullable String user;
    private int version = Packets.NEWEST_VERSION;
    private int xaIdentity = -1;
    private boolean greeted;
    private boolean resumed;
    private @Nullable Future<?> ended;

    public ArtemisConnection(ArtemisServer server, Connection socket) {
        this.server = server;
        this.socket = socket;
        gate = new InputGate(socket, this::isFull);
    }

    /** An OpenWire frame starts with its length, which is never as large as these letters would make it. */
    public static boolean startsWith(byte first) {
        return first == GREETING.getByte(0);
    }

    /** Deliveries pause while the socket is full, but answers do not, so a client that never reads is not read either. */
    private boolean isFull() {
        Limits limits = server.host.limits();
        return (peer != null && peer.sends.isFull())
                || (!socket.isWritable()
                        && socket.unsentBytes() > 2L * limits.messageBytes() + limits.liveBufferBytes());
    }

    @Override
    public void received(ByteBuf in) {
        try {
            while (!gate.isHeld() && ended == null && socket.isOpen() && hasFrame(in)) {
                ByteBuf frame = in.readSlice(in.readInt());
                byte type = frame.readByte();
                long channel = frame.getLong(frame.readerIndex());
                CoreSession session = sessions.get(channel);
                if (session != null) {
                    gate.hold(session.handle(type, frame));
                } else if (channel == PING_CHANNEL || channel == CREATE_CHANNEL) {
                    handle(type, frame);
                }
            }
        } catch (Refusal malformed) {
            socket.close(CloseReason.of(malformed), malformed.detail());
        }
        gate.update();
    }

    private boolean hasFrame(ByteBuf in) {
        if (!greeted && in.readableBytes() >= GREETING.readableBytes()) {
            if (!in.readSlice(GREETING.readableBytes()).equals(GREETING)) {
                throw Refusal.invalid("it speaks neither OpenWire nor Artemis's core protocol");
            }
            greeted = true;
            socket.watchIdle(DEFAULT_TTL_MILLIS, 0);
            // A factory of the core API may keep a connection with no session.
            if (!server.host.loginsRequired()) {
                socket.loggedIn();
            }
        }
        if (!greeted || in.readableBytes() <= Integer.BYTES) {
            return false;
        }
        int sizeBytes = in.getInt(in.readerIndex());
        Packets.check(
                sizeBytes,
                in.getByte(in.readerIndex() + Integer.BYTES),
                peer == null ? 0 : server.host.limits().messageBytes() + FRAME_OVERHEAD_BYTES);
        return in.readableBytes() - Integer.BYTES >= sizeBytes;
    }

    private void handle(byte type, ByteBuf frame) {
        Packet packet = Packets.carriesMessage(type) ? null : Packets.read(type, frame);
        if (packet instanceof Ping ping) {
            socket.watchIdle(Math.max(0, Math.min(ping.getConnectionTTL(), Integer.MAX_VALUE)), 0);
            send(PING_CHANNEL, ping);
            // The client asks for the topology only once, and nodes may have come since.
            if (peer != null) {
                tellOtherNodes();
            }
        } else if (packet instanceof SubscribeClusterTopologyUpdatesMessageV2 subscribe) {
            agreeOn(subscribe.getClientVersion());
            tellTopology();
        } else if (packet instanceof ConnectMessage connect) {
            // A client that comes back names the node that it was on.
            resumed |= connect.getNodeID() != null;
            // The same credentials come with the first session, and nothing is served before that.
            send(CREATE_CHANNEL, new ConnectResponseMessage(true, Packets.NEWEST_VERSION));
        } else if (packet instanceof ReattachSessionMessage) {
            // No session outlives its socket, so the client makes it anew.
            resumed = true;
            send(CREATE_CHANNEL, new ReattachSessionResponseMessage(-1, false));
        } else if (packet instanceof CreateSessionMessage create) {
            gate.hold(Futures.attempt(() -> open(create))
                    .onComplete(opened -> send(
                            CREATE_CHANNEL,
                            opened.succeeded()
                                    ? new CreateSessionResponseMessage(version)
                                    : new ActiveMQExceptionMessage(
                                            CoreError.from(opened.cause()).exception()))));
        } else if (packet instanceof DisconnectMessage) {
            socket.close(CloseReason.CLIENT, "the client disconnected");
        } else {
            throw Refusal.invalid("the core packet of type " + type + " belongs to a session");
        }
    }

    private void agreeOn(int clientVersion) {
        if (clientVersion < Packets.OLDEST_VERSION) {
            throw Refusal.unsupported("its client is older than Artemis 2.0");
        }
        version = Math.min(clientVersion, Packets.NEWEST_VERSION);
    }

    private void tellTopology() {
        tellOtherNodes();
        send(PING_CHANNEL, server.thisNode(version));
    }

    /** The client asks before it logs in, and a stranger is not told of the other nodes. */
    private void tellOtherNodes() {
        if (peer != null || !server.host.loginsRequired()) {
            server.otherNodes(version, socket.isSecure()).forEach(node -> send(PING_CHANNEL, node));
        }
    }

    private Future<Void> open(CreateSessionMessage create) {
        agreeOn(create.getVersion());
        long channel = create.getSessionChannelID();
        if (channel <= CREATE_CHANNEL || sessions.containsKey(channel)) {
            throw Refusal.invalid("the channel " + channel + " is in use");
        }
        return logIn(create).map(known -> {
            sessions.put(channel, new CoreSession(known, create, () -> sessions.remove(channel)));
            if (create.isXA() && xaIdentity < 0) {
                xaIdentity = server.takeIdentity();
                send(PING_CHANNEL, server.announce(version, xaIdentity));
            }
            return null;
        });
    }

    private Future<Peer> logIn(CreateSessionMessage create) {
        if (peer != null) {
            if (server.host.loginsRequired() && !Objects.equals(user, create.getUsername())) {
                throw Refusal.forbidden("all sessions of a connection must have the same user");
            }
            return Future.succeededFuture(peer);
        }
        // The JMS client id comes later, if at all. Until then this tells its messages from others'.
        Client client = new Client(Wire.PROTOCOL, "artemis-" + UUID.randomUUID(), socket.remoteAddress());
        byte[] password =
                create.getPassword() == null ? null : create.getPassword().getBytes(UTF_8);
        return server.host.login(socket, client, create.getUsername(), password).map(broker -> {
            broker.createQueuesWith(JmsNames.QUEUE_SETTINGS);
            user = create.getUsername();
            Peer known = new Peer(server, socket, broker, version, resumed, () -> {
                gate.updateSoon();
                socket.loop().execute(() -> sessions.values().forEach(CoreSession::resume));
            });
            peer = known;
            socket.loggedIn();
            if (server.host.loginsRequired()) {
                tellTopology();
            }
            return known;
        });
    }

    private void send(long channel, Packet packet) {
        Packets.write(packet, channel, socket.out());
    }

    @Override
    public void writable() {
        gate.update();
        sessions.values().forEach(CoreSession::resume);
    }

    @Override
    public void readIdle() {
        socket.close(CloseReason.IDLE, "it sent nothing within its connectionTTL");
    }

    @Override
    public boolean owesAnswers() {
        return gate.isHeld() || (peer != null && peer.isBusy());
    }

    @Override
    public Future<?> leaving() {
        return end(Ending.INTERRUPTED);
    }

    @Override
    public void stopping() {
        tellOtherNodes();
        send(
                PING_CHANNEL,
                new DisconnectMessage(
                        SimpleString.of("node-" + server.host.cluster().self())));
        end(Ending.INTERRUPTED);
    }

    @Override
    public void closed(String reason) {
        end(Ending.LOST);
        if (xaIdentity >= 0) {
            server.returnIdentity(xaIdentity);
        }
    }

    private Future<?> end(Ending ending) {
        if (ended == null) {
            ended = gate.then(() -> peer == null
                    ? Futures.done()
                    : peer.close(List.copyOf(sessions.values()).stream()
                            .map(session -> session.close(ending))
                            .toList()));
        }
        return ended;
    }
}
