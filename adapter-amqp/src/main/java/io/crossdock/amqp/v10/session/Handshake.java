package io.crossdock.amqp.v10.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v10.codec.FrameReader;
import io.crossdock.amqp.v10.codec.FrameWriter;
import io.crossdock.amqp.v10.codec.ProtocolError;
import io.crossdock.api.Client;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Login;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.kit.PlainLogin;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferUtils;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.security.SaslChallenge;
import org.apache.qpid.protonj2.types.security.SaslCode;
import org.apache.qpid.protonj2.types.security.SaslInit;
import org.apache.qpid.protonj2.types.security.SaslMechanisms;
import org.apache.qpid.protonj2.types.security.SaslOutcome;
import org.apache.qpid.protonj2.types.security.SaslResponse;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection through its protocol headers and SASL (part 5, section 5.3), then hands all to an {@link
 * AmqpConnection}. A client that skips SASL logs in with no name.
 */
public final class Handshake implements ConnectionHandler {
    private static final Symbol PLAIN = Symbol.valueOf("PLAIN");
    private static final Symbol ANONYMOUS = Symbol.valueOf("ANONYMOUS");

    private static final Symbol EXTERNAL = Symbol.valueOf("EXTERNAL");

    private enum Awaiting {
        FIRST_HEADER,
        SASL_INIT,
        SASL_RESPONSE,
        LOGIN,
        SECOND_HEADER
    }

    private final Shared shared;
    private final Connection connection;
    private final FrameReader reader = new FrameReader(FrameReader.SASL_FRAME, CodecFactory.getSaslDecoder());
    private final FrameWriter writer;
    private Awaiting awaiting = Awaiting.FIRST_HEADER;
    private @Nullable Login login;

    private ConnectionHandler next = new Unopened();

    public Handshake(Shared shared, Connection connection) {
        this.shared = shared;
        this.connection = connection;
        this.writer = new FrameWriter(connection, FrameReader.SASL_FRAME);
    }

    @Override
    public void received(ByteBuf in) {
        next.received(in);
    }

    @Override
    public void writable() {
        next.writable();
    }

    @Override
    public void readIdle() {
        next.readIdle();
    }

    @Override
    public void writeIdle() {
        next.writeIdle();
    }

    @Override
    public void revoked(Refusal why) {
        next.revoked(why);
    }

    @Override
    public void evicted(Refusal why) {
        next.evicted(why);
    }

    @Override
    public boolean owesAnswers() {
        return next.owesAnswers();
    }

    @Override
    public Future<?> leaving() {
        return next.leaving();
    }

    @Override
    public void stopping() {
        next.stopping();
    }

    @Override
    public void closed(String reason) {
        next.closed(reason);
    }

    /** Returns whether it consumed anything. */
    private boolean step(ByteBuf in) {
        if (awaiting == Awaiting.LOGIN || in.readableBytes() < FrameReader.HEADER_BYTES) {
            return false;
        }
        if (awaiting == Awaiting.FIRST_HEADER) {
            firstHeader(in.readLong());
        } else if (awaiting == Awaiting.SECOND_HEADER) {
            if (in.readLong() == FrameReader.PLAIN_HEADER) {
                open();
            } else {
                connection.out().writeLong(FrameReader.PLAIN_HEADER);
                connection.close(CloseReason.REFUSED, "a bad protocol header followed SASL");
            }
        } else {
            FrameReader.Frame frame = reader.next(in);
            if (frame == null) {
                return false;
            }
            sasl(frame.performative());
        }
        return true;
    }

    private void firstHeader(long header) {
        if (header == FrameReader.SASL_HEADER) {
            connection.out().writeLong(FrameReader.SASL_HEADER);
            Symbol[] offered = connection.certifiedUser() != null
                    ? new Symbol[] {EXTERNAL, PLAIN, ANONYMOUS}
                    : new Symbol[] {PLAIN, ANONYMOUS};
            writer.write(0, new SaslMechanisms().setSaslServerMechanisms(offered));
            awaiting = Awaiting.SASL_INIT;
            return;
        }
        login(null, null, this::open, refusal -> {
            connection.out().writeLong(FrameReader.SASL_HEADER);
            connection.close(CloseReason.REFUSED, "the client skipped SASL: " + refusal.detail());
        });
    }

    private void sasl(@Nullable Object frame) {
        if (awaiting == Awaiting.SASL_RESPONSE && frame instanceof SaslResponse response) {
            plain(response.getResponse());
        } else if (awaiting != Awaiting.SASL_INIT || !(frame instanceof SaslInit init)) {
            refuse(Refusal.invalid("a SASL frame came out of turn"));
        } else if (ANONYMOUS.equals(init.getMechanism()) || EXTERNAL.equals(init.getMechanism())) {
            login(null, null, this::accept, this::refuse);
        } else if (!PLAIN.equals(init.getMechanism())) {
            refuse(Refusal.invalid("the SASL mechanism must be PLAIN, EXTERNAL or ANONYMOUS"));
        } else if (init.getInitialResponse() == null) {
            writer.write(0, new SaslChallenge().setChallenge(new Binary(new byte[0])));
            awaiting = Awaiting.SASL_RESPONSE;
        } else {
            plain(init.getInitialResponse());
        }
    }

    private void plain(@Nullable ProtonBuffer response) {
        PlainLogin plain;
        try {
            plain = PlainLogin.parse(response == null ? new byte[0] : ProtonBufferUtils.toByteArray(response));
        } catch (Refusal malformed) {
            refuse(malformed);
            return;
        }
        login(plain.user(), plain.password(), this::accept, this::refuse);
    }

    private void login(@Nullable String name, byte @Nullable [] password, Runnable accepted, Handler<Refusal> refused) {
        awaiting = Awaiting.LOGIN;
        connection.pauseReading(true);
        Client client = new Client(AmqpSettings.PROTOCOL, "", connection.remoteAddress());
        // The client's id and its namespace come later, in its open frame, and its session is opened then.
        shared.host()
                .authenticate(connection, client, name, password)
                .andThen(passed -> login = passed.result())
                .onComplete(result -> connection.loop().execute(() -> {
                    if (result.failed()) {
                        refused.handle(Refusal.from(result.cause()));
                    } else if (connection.isOpen()) {
                        accepted.run();
                        connection.pauseReading(false);
                    }
                }));
    }

    private void accept() {
        // Qpid JMS logs in at once, but sends its open frame only when the application first uses the connection.
        connection.loggedIn();
        writer.write(0, new SaslOutcome().setCode(SaslCode.OK));
        awaiting = Awaiting.SECOND_HEADER;
    }

    private void refuse(Refusal why) {
        SaslCode code = why.reason() == Reason.UNAVAILABLE ? SaslCode.SYS_TEMP : SaslCode.AUTH;
        writer.write(0, new SaslOutcome().setCode(code));
        connection.close(CloseReason.of(why), why.detail());
    }

    private void open() {
        connection.out().writeLong(FrameReader.PLAIN_HEADER);
        next = new AmqpConnection(shared, connection, requireNonNull(login));
    }

    /** The handler until the last header has been exchanged. */
    private final class Unopened implements ConnectionHandler {
        @Override
        public void received(ByteBuf in) {
            try {
                while (connection.isOpen() && step(in)) {
                    if (next instanceof AmqpConnection) {
                        next.received(in);
                        return;
                    }
                }
            } catch (ProtocolError e) {
                refuse(Refusal.invalid(e.description()));
            }
        }

        @Override
        public void closed(String reason) {}
    }
}
