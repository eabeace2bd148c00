package io.crossdock.amqp.v10.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.amqp.v10.codec.Capabilities;
import io.crossdock.amqp.v10.codec.EnginePort;
import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.amqp.v10.codec.FrameReader;
import io.crossdock.amqp.v10.codec.FrameWriter;
import io.crossdock.amqp.v10.codec.ProtocolError;
import io.crossdock.api.Client;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Limits;
import io.crossdock.api.Login;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.kit.JmsNames;
import io.netty.buffer.ByteBuf;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.engine.Engine;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Begin;
import org.apache.qpid.protonj2.types.transport.Close;
import org.apache.qpid.protonj2.types.transport.ConnectionError;
import org.apache.qpid.protonj2.types.transport.End;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.Open;
import org.apache.qpid.protonj2.types.transport.Performative;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One AMQP 1.0 connection after its handshake, owned by the connection's loop, as are its sessions and links.
 *
 * <p>While an open, attach, detach or end waits for the broker, no further frame is read. So requests take effect in
 * the order in which the client sent them, and no endpoint gets a frame while it is half open.
 */
final class AmqpConnection implements ConnectionHandler {
    private static final Logger LOG = LoggerFactory.getLogger(AmqpConnection.class);

    private static final int CHANNEL_MAX = 4_095;
    private static final long MIN_CLIENT_IDLE_MILLIS = 100;
    private static final int MIN_MAX_FRAME_BYTES = 512;
    private static final Symbol PRODUCT = Symbol.valueOf("product");

    /** How RabbitMQ's clients name a virtual host. */
    private static final String VHOST = "vhost:";

    private final Shared shared;
    private final Connection transport;
    private final Login login;
    private final FrameReader reader = new FrameReader(FrameReader.AMQP_FRAME, CodecFactory.getDecoder());
    private final FrameWriter writer;
    private final EnginePort port;
    private final Engine engine;
    private final Map<Integer, AmqpSession> sessionsByChannel = new HashMap<>();
    private @Nullable Peer peer;
    private Future<?> underWay = Future.succeededFuture();
    private int holds;
    private int discharges;
    private boolean backedUp;
    private boolean paused;
    private boolean closed;
    private @Nullable Future<Void> released;

    AmqpConnection(Shared shared, Connection transport, Login login) {
        this.shared = shared;
        this.transport = transport;
        this.login = login;
        writer = new FrameWriter(transport, FrameReader.AMQP_FRAME);
        port = new EnginePort(writer);
        engine = port.start();
        // The engine has sent a close frame by then.
        engine.errorHandler(
                failed -> disconnect(CloseReason.REFUSED, Text.printable(String.valueOf(failed.failureCause()))));
        engine.connection()
                .setContainerId(shared.containerId())
                .setChannelMax(CHANNEL_MAX)
                .setMaxFrameSize(FrameReader.MAX_FRAME_BYTES)
                // Half of the true limit, as part 2, section 2.4.5 advises.
                .setIdleTimeout(Math.min(Integer.MAX_VALUE, shared.idleTimeoutMillis() / 2));
    }

    @Override
    public void received(ByteBuf in) {
        try {
            FrameReader.Frame frame;
            while (!closed && !paused && (frame = reader.next(in)) != null) {
                if (frame.performative() instanceof Performative performative) {
                    dispatch(frame.channel(), performative, frame.payload());
                } else if (frame.performative() != null) {
                    throw new ProtocolError(AmqpError.DECODE_ERROR, "a frame does not start with a performative");
                }
            }
            // Deliveries pause long before this bound, but answers do not, so reading stops for a client that never
            // reads.
            Limits limits = shared.host().limits();
            if (transport.unsentBytes() > limits.messageBytes() + limits.liveBufferBytes() && !isWritable()) {
                backedUp = true;
                updateReading();
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    private void dispatch(int channel, Performative performative, byte[] payload) {
        if ((peer == null) != (performative instanceof Open)) {
            throw new ProtocolError(
                    AmqpError.ILLEGAL_STATE, "a connection starts with an open frame, and has one only");
        }
        if (performative instanceof Open open) {
            if (channel != 0) {
                throw new ProtocolError(ConnectionError.FRAMING_ERROR, "an open frame must be on channel 0");
            } else if (open.getMaxFrameSize() < MIN_MAX_FRAME_BYTES) {
                throw new ProtocolError(
                        AmqpError.INVALID_FIELD, "max-frame-size must be at least " + MIN_MAX_FRAME_BYTES);
            }
            open(open);
        } else if (performative instanceof Close close) {
            port.feed(channel, close);
            await(release(close.getError() == null ? Ending.ORDERLY : Ending.ABRUPT), unused -> {
                engine.connection().close();
                disconnect(CloseReason.CLIENT, "the client closed the connection");
            });
        } else if (performative instanceof Begin begin) {
            begin(channel, begin);
        } else {
            AmqpSession session = sessionsByChannel.get(channel);
            if (session == null) {
                throw new ProtocolError(AmqpError.ILLEGAL_STATE, "channel " + channel + " has no session");
            }
            session.received(performative, payload);
            if (performative instanceof End) {
                sessionsByChannel.remove(channel);
            }
        }
    }

    private void open(Open open) {
        writer.limitFrames(open.getMaxFrameSize());
        port.feed(0, open);
        if (open.getIdleTimeout() > 0 && open.getIdleTimeout() < MIN_CLIENT_IDLE_MILLIS) {
            throw new ProtocolError(
                    AmqpError.INVALID_FIELD, "idle-time-out must be at least " + MIN_CLIENT_IDLE_MILLIS + " ms");
        }
        String clientId = Objects.requireNonNullElse(open.getContainerId(), "");
        String hostname = Objects.requireNonNullElse(open.getHostname(), "");
        String namespace =
                hostname.startsWith(VHOST) ? VirtualHosts.namespaceOf(hostname.substring(VHOST.length())) : null;
        Future<Session> entered =
                login.enter(namespace, new Client(AmqpSettings.PROTOCOL, clientId, transport.remoteAddress()));
        // A connection that closes meanwhile has no session to release.
        entered.onSuccess(broker -> {
            if (closed) {
                broker.close();
            } else {
                guarded(() -> opened(open, broker));
            }
        });
        await(entered, result -> {
            if (result.failed()) {
                close(CloseReason.of(Refusal.from(result.cause())), Errors.of(result.cause()));
            }
        });
    }

    private void opened(Open open, Session broker) {
        boolean jms = open.getProperties() != null
                && "QpidJMS".equals(open.getProperties().get(PRODUCT));

        if (jms) {
            broker.createQueuesWith(JmsNames.QUEUE_SETTINGS);
        }
        peer = new Peer(shared, this, broker, jms);
        broker.onPressure(() -> transport.loop().execute(() -> guarded(this::resumeLinks)));
        transport.loggedIn();
        transport.watchIdle(shared.idleTimeoutMillis(), open.getIdleTimeout() / 2);
        Future<?> locked = SoleConnection.admit(broker, open, error -> close(CloseReason.REFUSED, error));
        await(locked, result -> {
            if (result.succeeded()) {
                engine.connection()
                        .setOfferedCapabilities(
                                SoleConnection.CAPABILITY,
                                Symbol.valueOf("ANONYMOUS-RELAY"),
                                Symbol.valueOf("DELAYED_DELIVERY"),
                                Capabilities.SHARED_SUBSCRIPTIONS)
                        .setProperties(
                                Map.of(PRODUCT, "Crossdock", SoleConnection.DETECTION_POLICY, SoleConnection.WEAK))
                        .open();
            } else if (Refusal.from(result.cause()).reason() == Reason.CONFLICT) {
                close(CloseReason.REFUSED, SoleConnection.refusal());
            } else {
                close(CloseReason.REFUSED, Errors.of(result.cause()));
            }
        });
    }

    private void begin(int channel, Begin begin) {
        if (channel > CHANNEL_MAX) {
            throw new ProtocolError(ConnectionError.FRAMING_ERROR, "channel-max is " + CHANNEL_MAX);
        }
        if (sessionsByChannel.containsKey(channel) || begin.hasRemoteChannel()) {
            throw new ProtocolError(AmqpError.ILLEGAL_STATE, "a begin on channel " + channel + " was not expected");
        }
        transport.memory().holdState("AMQP session", AmqpSession.SESSION_BYTES);
        engine.connection()
                .sessionOpenHandler(endpoint ->
                        sessionsByChannel.put(channel, new AmqpSession(requireNonNull(peer), channel, endpoint)));
        port.feed(channel, begin);
    }

    EnginePort port() {
        return port;
    }

    boolean isWritable() {
        return transport.isWritable();
    }

    /** Reads no frame until the work is done and answered. There is no answer if the connection closes first. */
    <T> void await(Future<T> work, Handler<AsyncResult<T>> answer) {
        if (work.isComplete()) {
            answer.handle(work);
            return;
        }
        finishFirst(work);
        holds++;
        updateReading();
        work.onComplete(result -> transport
                .loop()
                .execute(() -> guarded(() -> {
                    answer.handle(result);
                    holds--;
                    updateReading();
                })));
    }

    /** Answers the end of a transaction. Frames are read meanwhile, but a node that is going waits for the answer. */
    void answerDischarge(Future<Void> ended, Handler<AsyncResult<Void>> answer) {
        discharges++;
        ended.onComplete(result -> {
            discharges--;
            guarded(() -> answer.handle(result));
        });
    }

    /** Keeps the broker's session open until this work is done. */
    void finishFirst(Future<?> work) {
        underWay = underWay.isComplete() ? work : Future.join(underWay, work);
    }

    void updateReading() {
        boolean pause = holds > 0 || backedUp || (peer != null && peer.intake().isFull());
        if (pause != paused && !closed) {
            paused = pause;
            transport.pauseReading(pause);
        }
    }

    /** Runs what the broker calls back, unless the connection has closed. A failure closes the connection. */
    void guarded(Runnable action) {
        try {
            if (!closed) {
                action.run();
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    private void resumeLinks() {
        sessionsByChannel.values().forEach(AmqpSession::resumeLinks);
    }

    private void fail(RuntimeException e) {
        if (e instanceof ProtocolError error) {
            close(error.condition(), error.description());
        } else if (e instanceof Refusal refusal) {
            // FULL here means that the memory budget has no room for another session or link.
            close(refusal.reason() == Reason.FULL ? CloseReason.LIMIT : CloseReason.of(refusal), Errors.of(e));
        } else if (!closed) {
            LOG.error("The AMQP 1.0 connection from {} failed", transport.remoteAddress(), e);
            close(AmqpError.INTERNAL_ERROR, "the broker failed; see its log");
        }
    }

    private void close(Symbol condition, String description) {
        close(CloseReason.REFUSED, Errors.of(condition, description));
    }

    private void close(CloseReason reason, ErrorCondition error) {
        if (closed) {
            return;
        }
        if (!engine.connection().isLocallyOpen()) {
            // A close must follow an open. This property tells the client that the open does not mean success.
            engine.connection()
                    .setProperties(Map.of(Symbol.valueOf("amqp:connection-establishment-failed"), true))
                    .open();
        }
        engine.connection().setCondition(error).close();
        disconnect(reason, Errors.describe(error));
    }

    private void disconnect(CloseReason reason, String detail) {
        closed = true;
        transport.close(reason, detail);
    }

    /** Releases all that the connection holds in the broker, once what was under way is done. */
    private Future<Void> release(Ending ending) {
        Peer opened = peer;
        if (released == null) {
            released = opened == null
                    ? Future.succeededFuture()
                    : underWay.transform(unused -> Future.join(sessionsByChannel.values().stream()
                                    .map(session -> session.release(ending))
                                    .toList()))
                            .transform(unused -> opened.broker().close());
        }
        return released;
    }

    @Override
    public void writable() {
        backedUp = false;
        updateReading();
        guarded(this::resumeLinks);
    }

    @Override
    public void readIdle() {
        close(
                CloseReason.IDLE,
                Errors.of(AmqpError.RESOURCE_LIMIT_EXCEEDED, "nothing arrived within amqp.idleTimeout"));
    }

    @Override
    public void writeIdle() {
        writer.heartbeat();
    }

    @Override
    public void revoked(Refusal why) {
        close(AmqpError.UNAUTHORIZED_ACCESS, why.detail());
    }

    @Override
    public void evicted(Refusal why) {
        close(AmqpError.RESOURCE_LIMIT_EXCEEDED, why.detail());
    }

    @Override
    public boolean owesAnswers() {
        return holds > 0 || discharges > 0;
    }

    @Override
    public Future<?> leaving() {
        return release(Ending.BROKER_STOPPING);
    }

    @Override
    public void stopping() {
        close(ConnectionError.CONNECTION_FORCED, String.valueOf(shared.host().whyDraining()));
        release(Ending.BROKER_STOPPING);
    }

    @Override
    public void closed(String reason) {
        closed = true;
        release(Ending.ABRUPT);
    }
}
