package io.crossdock.mqtt.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Client;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.PacketDecoder;
import io.crossdock.mqtt.codec.PacketEncoder;
import io.crossdock.mqtt.codec.PacketProperties;
import io.crossdock.mqtt.codec.PacketType;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.Version;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.config.MqttOptions;
import io.crossdock.mqtt.config.MqttSettings;
import io.crossdock.mqtt.delivery.Peer;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's connection, owned by its loop. It decides when each packet is handled.
 *
 * <p>Packets are handled in order. They are parked while the session opens, while a SUBSCRIBE or UNSUBSCRIBE is being
 * stored, and while core takes no more publishes. Pings, new tokens and acknowledgements of deliveries overtake parked packets, so a
 * client that is held back stays alive and goes on consuming. Past a bound, reading pauses. If the socket closes, what
 * was parked is still handled before the session ends.
 */
public final class MqttConnection implements ConnectionHandler {
    private static final Logger LOG = LoggerFactory.getLogger(MqttConnection.class);
    private static final long MAX_PARKED_BYTES = 1 << 20;
    private static final int PARKED_OVERHEAD_BYTES = 128;

    /** A connection only ever moves to a later state. */
    private enum State {
        NEW,
        LOGGING_IN,
        OPENING,
        CONNECTED,
        ENDED
    }

    private record Parked(Packet packet, int bytes) {}

    private final MqttServer server;
    private final String listener;
    private final Connection connection;
    private final PacketDecoder decoder;
    private final ArrayDeque<Parked> parked = new ArrayDeque<>(0);
    private State state = State.NEW;
    private @Nullable PacketEncoder encoder;
    private @Nullable Session login;
    private @Nullable MqttSession session;
    private long parkedBytes;
    private boolean changingSubscriptions;
    private boolean sawLastPacket;
    private boolean readingPaused;
    private boolean socketClosed;
    private boolean displaced;

    /** The server is that of any namespace, since the client's is not known yet. The listener is the one that it came by. */
    public MqttConnection(MqttServer server, String listener, Connection connection) {
        this.listener = listener;
        this.server = server;
        this.connection = connection;
        decoder = new PacketDecoder(server.options.bounds());
    }

    @Override
    public void received(ByteBuf in) {
        long nowMillis = connection.loop().nowMillis();
        while (!sawLastPacket) {
            int start = in.readerIndex();
            Packet packet = decode(in);
            if (packet == null) {
                break;
            }
            if ((parked.isEmpty() && isReadyFor(packet)) || (state == State.CONNECTED && overtakes(packet))) {
                handle(packet, nowMillis);
            } else {
                int bytes = in.readerIndex() - start + PARKED_OVERHEAD_BYTES;
                parked.add(new Parked(packet, bytes));
                addParked(bytes);
            }
        }
        if (sawLastPacket) {
            in.skipBytes(in.readableBytes());
        }
        checkThatClientReads();
        updateReading();
    }

    private void addParked(int sizeBytes) {
        parkedBytes += sizeBytes;
        connection.memory().holdInput(sizeBytes);
    }

    private @Nullable Packet decode(ByteBuf in) {
        try {
            Packet packet = decoder.next(in);
            sawLastPacket = packet instanceof Packet.Disconnect;
            return packet;
        } catch (Violation violation) {
            sawLastPacket = true;
            return new Packet.Invalid(violation);
        }
    }

    private boolean isReadyFor(Packet packet) {
        if (state != State.CONNECTED) {
            return state == State.NEW;
        }
        return !changingSubscriptions
                && (!(packet instanceof Packet.Publish)
                        || socketClosed
                        || !session().isCongested());
    }

    /** A PUBREL keeps its place, or a parked repeat of its PUBLISH would count as a new message. */
    private static boolean overtakes(Packet packet) {
        return packet instanceof Packet.Ping
                || packet instanceof Packet.Reauthenticate
                || (packet instanceof Packet.Ack ack && ack.type() != PacketType.PUBREL);
    }

    private void handle(Packet packet, long nowMillis) {
        try {
            if (packet instanceof Packet.Publish publish) {
                session().inbox().publish(publish, nowMillis);
            } else if (packet instanceof Packet.Ack ack) {
                session().acknowledged(ack);
            } else {
                handleControl(packet);
            }
        } catch (Violation violation) {
            violated(violation);
        }
    }

    private void handleControl(Packet packet) {
        if (packet instanceof Packet.Connect connect) {
            logIn(connect);
        } else if (packet instanceof Packet.Ping) {
            encoder().pong();
        } else if (packet instanceof Packet.Reauthenticate auth) {
            renew(auth.token());
        } else if (packet instanceof Packet.Subscribe subscribe) {
            parkUntil(session().subscribe(subscribe));
        } else if (packet instanceof Packet.Unsubscribe unsubscribe) {
            parkUntil(session().unsubscribe(unsubscribe));
        } else if (packet instanceof Packet.Disconnect goodbye) {
            session().leaving(goodbye);
            end(CloseReason.CLIENT, "the client disconnected", false);
        } else if (packet instanceof Packet.Invalid invalid) {
            violated(invalid.violation());
        }
    }

    private void logIn(Packet.Connect connect) {
        Version version = requireNonNull(decoder.version());
        MqttOptions options = server.options;
        encoder = new PacketEncoder(
                connection, version, connect.properties(), options.bounds().topicAliases());
        Handshake handshake = new Handshake(connect, version, options);
        state = State.LOGGING_IN;
        Client client = new Client(MqttSettings.PROTOCOL, handshake.clientId(), connection.remoteAddress());
        server.host
                .login(connection, client, connect.user(), handshake.password())
                .compose(opened -> open(opened, handshake))
                .onSuccess(sessionPresent -> accept(sessionPresent, handshake))
                .onFailure(this::refuse);
    }

    private Future<Boolean> open(Session login, Handshake handshake) {
        if (state == State.ENDED) {
            return login.close().map(false);
        }
        state = State.OPENING;
        this.login = login;
        connection.loggedIn();
        login.onPressure(this::resumeSoon);
        MqttServer own = MqttServer.of(server.host.of(login));
        Peer peer =
                new Peer(server.options, server.counters, own.groups, connection, encoder(), login, this::disconnect);
        session = new MqttSession(own, peer, handshake);
        return session.open(handshake, this::displace);
    }

    private void accept(boolean sessionPresent, Handshake handshake) {
        if (state == State.ENDED) {
            return;
        }
        state = State.CONNECTED;
        encoder().accept(sessionPresent, handshake.connackProperties());
        connection.watchIdle(handshake.keepAliveSeconds() * 1_500L, 0);
        session().connected();
        session().server.events.connected(requireNonNull(login), sessionPresent);
        if (displaced) {
            resume();
            displace();
        } else {
            resumeSoon();
        }
    }

    private void renew(byte[] token) {
        server.host.renew(connection, requireNonNull(login), token).onComplete(renewed -> {
            if (renewed.failed()) {
                // A client that is told it is not authorized may stop trying, so an issuer's outage gets another code.
                ReasonCode code = ReasonCode.of(renewed.cause(), PacketType.AUTH);
                disconnect(code, CloseReason.REFUSED, Violation.detail(renewed.cause()));
            } else if (state == State.CONNECTED) {
                encoder().reauthenticated();
            }
        });
    }

    private void refuse(Throwable failure) {
        if (!(failure instanceof Refusal || failure instanceof Violation)) {
            LOG.error("Opening the MQTT session of {} failed", connection.remoteAddress(), failure);
        }
        disconnect(
                ReasonCode.of(failure, PacketType.CONNECT), Violation.closeReason(failure), Violation.detail(failure));
    }

    /** A DISCONNECT cannot come before the CONNACK, so a session that is opening finishes that first. */
    private void displace() {
        displaced = true;
        if (state == State.CONNECTED) {
            disconnect(ReasonCode.SESSION_TAKEN_OVER, CloseReason.REFUSED, "another connection uses this client id");
        }
    }

    private void parkUntil(Future<Void> change) {
        if (!change.isComplete()) {
            changingSubscriptions = true;
            change.onComplete(ignored -> {
                changingSubscriptions = false;
                resumeSoon();
            });
        }
    }

    /** Resumes in a later task, since the caller may be in the middle of handling a packet. */
    private void resumeSoon() {
        if (!parked.isEmpty() || readingPaused || socketClosed) {
            connection.loop().execute(this::resume);
        }
    }

    private void resume() {
        long nowMillis = connection.loop().nowMillis();
        while (!parked.isEmpty() && isReadyFor(parked.element().packet())) {
            Parked next = parked.remove();
            handle(next.packet(), nowMillis);
            addParked(-next.bytes());
        }
        if (!socketClosed) {
            updateReading();
        } else if (state == State.NEW || (state == State.CONNECTED && !changingSubscriptions)) {
            end(CloseReason.CLIENT, "the connection closed", true);
        }
    }

    /** Reading waits for the login too, so that what a client pipelines does not count against the pre-login limit. */
    private void updateReading() {
        boolean pause = state == State.LOGGING_IN || parkedBytes > MAX_PARKED_BYTES;
        if (pause != readingPaused && state != State.ENDED) {
            readingPaused = pause;
            connection.pauseReading(pause);
        }
    }

    /** Deliveries pause well below this bound, so only a client that sends and never reads reaches it. */
    private void checkThatClientReads() {
        MqttOptions options = server.options;
        if (connection.unsentBytes()
                > 2 * options.liveBufferBytes() + 2L * options.bounds().packetBytes() + (16 << 20)) {
            server.counters.slowClientsDisconnected().increment();
            disconnect(ReasonCode.QUOTA_EXCEEDED, CloseReason.REFUSED, "the client does not read its acknowledgements");
        }
    }

    @Override
    public void writable() {
        if (state == State.CONNECTED) {
            session().writable();
        }
    }

    @Override
    public void readIdle() {
        String detail = "nothing arrived for one and a half times the keep-alive";
        disconnect(ReasonCode.KEEP_ALIVE_TIMEOUT, CloseReason.IDLE, detail);
    }

    @Override
    public void revoked(Refusal why) {
        disconnect(ReasonCode.NOT_AUTHORIZED, CloseReason.REVOKED, why.detail());
    }

    @Override
    public void evicted(Refusal why) {
        server.counters.slowClientsDisconnected().increment();
        disconnect(ReasonCode.QUOTA_EXCEEDED, CloseReason.MEMORY, why.detail());
    }

    @Override
    public boolean owesAnswers() {
        return state == State.CONNECTED
                && (changingSubscriptions
                        || !parked.isEmpty()
                        || session().inbox().owesAnswers());
    }

    @Override
    public void stopping() {
        String detail = String.valueOf(server.host.whyDraining());
        if (state == State.CONNECTED) {
            encoder().sendAway(OtherServers.of(server.host.cluster(), listener, connection.isSecure()), detail);
            end(CloseReason.STOPPING, detail, false);
        } else {
            disconnect(ReasonCode.SERVER_UNAVAILABLE, CloseReason.STOPPING, detail);
        }
    }

    @Override
    public void closed(String reason) {
        socketClosed = true;
        resume();
    }

    private void violated(Violation violation) {
        server.counters.violations().increment();
        disconnect(violation.code(), Violation.closeReason(violation), Violation.detail(violation));
    }

    private void disconnect(ReasonCode code, CloseReason reason, String detail) {
        Version version = decoder.version();
        if (state == State.CONNECTED) {
            encoder().disconnect(code, detail);
        } else if (state != State.ENDED && version != null) {
            PacketEncoder out =
                    encoder != null ? encoder : new PacketEncoder(connection, version, PacketProperties.NONE, 0);
            out.refuse(code, detail);
        }
        end(reason, detail, code != ReasonCode.SESSION_TAKEN_OVER);
    }

    /** If the connection is broken, its unacknowledged deliveries from queues count as failed attempts. */
    private void end(CloseReason reason, String detail, boolean broken) {
        if (state == State.ENDED) {
            return;
        }
        if (state == State.CONNECTED) {
            session().server.events.disconnected(requireNonNull(login), detail);
        }
        state = State.ENDED;
        sawLastPacket = true;
        parked.clear();
        if (session != null) {
            session.end(broken);
        }
        if (!socketClosed) {
            connection.close(reason, detail);
        }
    }

    private MqttSession session() {
        return requireNonNull(session);
    }

    private PacketEncoder encoder() {
        return requireNonNull(encoder);
    }
}
