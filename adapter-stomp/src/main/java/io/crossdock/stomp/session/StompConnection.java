package io.crossdock.stomp.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.kit.InputGate;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.stomp.codec.Frame;
import io.crossdock.stomp.codec.FrameReader;
import io.crossdock.stomp.codec.FrameWriter;
import io.crossdock.stomp.codec.Version;
import io.crossdock.stomp.message.Outbound;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One socket, on its loop: frames, the login and heartbeats. STOMP has one way to refuse anything: an ERROR frame and the end. */
public final class StompConnection implements ConnectionHandler {
    private static final long LEAST_HEARTBEAT_MILLIS = 1_000;
    private static final Pattern HEARTBEATS = Pattern.compile("(\\d{1,9}) *, *(\\d{1,9})");

    private final AdapterHost host;
    private final Connection socket;
    private final int prefetch;
    private final FrameReader reader;
    private final InputGate gate;
    private FrameWriter out;
    private @Nullable StompSession session;
    private @Nullable Future<?> ended;

    public StompConnection(AdapterHost host, Connection socket, int prefetch) {
        this.host = host;
        this.socket = socket;
        this.prefetch = prefetch;
        Limits limits = host.limits();
        reader = new FrameReader(
                limits.propertiesBytes() + limits.topicBytes() + limits.selectorBytes(), limits.messageBytes());
        gate = new InputGate(socket, this::isFull);
        out = new FrameWriter(socket, Version.V1_0);
        socket.useTextFrames();
    }

    /** Deliveries pause while the socket is full, but receipts do not, so a client that never reads is not read either. */
    private boolean isFull() {
        Limits limits = host.limits();
        return (session != null && session.isFull())
                || (!socket.isWritable() && socket.unsentBytes() > limits.messageBytes() + limits.liveBufferBytes());
    }

    @Override
    public void received(ByteBuf in) {
        try {
            Frame frame;
            while (!gate.isHeld()
                    && ended == null
                    && socket.isOpen()
                    && (frame = reader.next(in, out.version())) != null) {
                handle(frame);
            }
        } catch (Refusal malformed) {
            fail(malformed, reader.receipt());
        }
        gate.update();
    }

    private void handle(Frame frame) {
        StompSession open = session;
        Future<?> done = Futures.attempt(() -> (open == null ? connect(frame) : open.handle(frame)).mapEmpty());
        gate.hold(done.onFailure(why -> fail(Refusal.from(why), frame.header("receipt"))));
    }

    private Future<?> connect(Frame frame) {
        if (!frame.command().equals("CONNECT") && !frame.command().equals("STOMP")) {
            throw Refusal.invalid("the first frame must be CONNECT");
        }
        Version version = Version.newestOf(frame.header("accept-version"));
        Matcher beats = HEARTBEATS.matcher(Objects.requireNonNullElse(frame.header("heart-beat"), "0,0"));
        if (version == null) {
            out.write("ERROR", "version", "1.0,1.1,1.2", "message", "the supported versions are 1.0, 1.1 and 1.2");
            socket.close("it speaks no known version of STOMP");
            return Futures.done();
        } else if (!beats.matches()) {
            throw Refusal.invalid("heart-beat must be two numbers of milliseconds, such as 10000,10000");
        }
        String clientId = frame.header("client-id");
        String password = frame.header("passcode");
        // Most clients send the machine's name here.
        String named = Objects.requireNonNullElse(frame.header("host"), "").replaceFirst("^/", "");
        Client client = new Client(
                Outbound.PROTOCOL, clientId == null ? socket.remoteAddress() : clientId, socket.remoteAddress());
        return host.authenticate(
                        socket, client, frame.header("login"), password == null ? null : password.getBytes(UTF_8))
                .compose(login -> login.enter(host.hasNamespace(named) ? named : null, client))
                .compose(broker -> {
                    FrameWriter agreed = new FrameWriter(socket, version);
                    session = new StompSession(
                            new Peer(host, broker, agreed, clientId != null, prefetch, this::fail), gate);
                    return clientId == null ? Futures.done() : lock(broker, clientId);
                })
                .onSuccess(locked -> connected(version, interval(beats.group(2)), interval(beats.group(1))));
    }

    private Future<Void> lock(Session broker, String clientId) {
        return Futures.unless(
                Reason.CONFLICT,
                broker.lock(
                                JmsNames.clientLock(clientId),
                                false,
                                () -> fail(Refusal.conflict("another connection took this client-id"), null))
                        .mapEmpty(),
                () -> Future.failedFuture(Refusal.conflict(
                        "the client-id " + Text.quote(clientId) + " is in use by another connection")));
    }

    private static long interval(String asked) {
        long millis = Long.parseLong(asked);
        return millis == 0 ? 0 : Math.max(millis, LEAST_HEARTBEAT_MILLIS);
    }

    private void connected(Version version, long sendMillis, long receiveMillis) {
        out.write(
                "CONNECTED",
                "version",
                version.number(),
                "session",
                UUID.randomUUID().toString(),
                "server",
                "Crossdock",
                "heart-beat",
                sendMillis + "," + receiveMillis);
        out = new FrameWriter(socket, version);
        socket.loggedIn();
        // The specification asks for a margin, and some clients skip a beat after any frame of their own.
        socket.watchIdle(3 * receiveMillis, sendMillis / 2);
    }

    private void fail(Refusal why, @Nullable String receipt) {
        out.error(why.detail(), receipt);
        socket.close(CloseReason.of(why), why.detail());
    }

    @Override
    public void writable() {
        gate.update();
        if (session != null) {
            session.writable();
        }
    }

    @Override
    public void readIdle() {
        out.error("no heartbeat arrived in time", null);
        socket.close(CloseReason.IDLE, "it missed its heartbeats");
    }

    @Override
    public void writeIdle() {
        socket.out().writeByte('\n');
    }

    @Override
    public void revoked(Refusal why) {
        out.error(why.detail(), null);
    }

    @Override
    public void evicted(Refusal why) {
        revoked(why);
    }

    @Override
    public boolean owesAnswers() {
        return gate.isHeld() || (session != null && session.owesAnswers());
    }

    @Override
    public Future<?> leaving() {
        return end(true);
    }

    @Override
    public void stopping() {
        out.error(Objects.requireNonNullElse(host.whyDraining(), "the broker is stopping"), null);
        end(true);
    }

    @Override
    public void closed(String reason) {
        end(false);
    }

    private Future<?> end(boolean brokerStopping) {
        if (ended == null) {
            ended = gate.then(() -> session == null ? Futures.done() : session.end(brokerStopping));
        }
        return ended;
    }
}
