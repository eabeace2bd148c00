package io.crossdock.stream.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.codec.ResponseWriter;
import io.crossdock.stream.config.Advertised;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.request.Apis;
import io.crossdock.stream.request.ByteRates;
import io.crossdock.stream.request.Call;
import io.crossdock.stream.request.ConnectionState;
import io.crossdock.stream.request.Producing;
import io.crossdock.stream.request.Server;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.RequestHeader;
import org.jspecify.annotations.Nullable;

/**
 * One client's requests, answered in order, on the connection's loop. Produce requests overlap so that they share
 * syncs. Any other request runs alone, and reading pauses while a complete request waits for its turn.
 */
public final class KafkaConnection implements ConnectionHandler {
    /** Key, version and correlation id. */
    private static final int HEADER_BYTES = 8;

    /** A parsed request takes many times its size in the heap. */
    private static final long MAX_REQUEST_BYTES =
            Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 64);

    /** Room above the limit on a batch, so that one which is too large is read and gets its error code. */
    private static final long PRODUCE_SLACK_BYTES =
            Math.min(36 << 20, Runtime.getRuntime().maxMemory() / 16);

    /** Kafka's default for socket.request.max.bytes. */
    private static final int MAX_SKIPPED_BYTES = 100 << 20;

    private static final int MAX_UNANSWERED = 1_024;

    /** These may wait long, and a client that loses its connection simply asks another node. */
    private static final Set<ApiKeys> LONG_POLLS =
            EnumSet.of(ApiKeys.FETCH, ApiKeys.SHARE_FETCH, ApiKeys.JOIN_GROUP, ApiKeys.SYNC_GROUP);

    /** A request's place in the order of responses. Its answer is null until the request has finished. */
    private static final class Turn {
        @Nullable
        Runnable answer;
    }

    /** That of the session's namespace, once there is a session. */
    private Server server;

    private final Connection connection;
    private final ResponseWriter writer;
    private final Login login;
    private final Advertised address;
    private final ArrayDeque<Turn> turns = new ArrayDeque<>();
    private final ConnectionState state = new ConnectionState();
    private String whyNoSession = "logins are on, and it did not log in with SASL";
    private @Nullable Session session;
    private @Nullable Partitions partitions;
    /** How many bytes of an oversized request are still to be discarded. */
    private int skippedBytes;

    private boolean alone;
    private boolean waitsForOthers;
    private boolean paused;

    /** Runs while the client is over its quota, and no request begins. */
    private Loop.@Nullable Timer throttle;

    public KafkaConnection(Server server, Connection connection) {
        this.server = server;
        this.connection = connection;
        this.writer = new ResponseWriter(connection);
        this.address = (connection.isSecure()
                        ? server.advertised().forTls(server.host().settings().get(StreamSettings.ADVERTISED_TLS))
                        : server.advertised())
                .orElse(connection.localAddress());
        this.login = new Login(server.host(), connection, this::opened, this::closeSession);
        Turn turn = begin(true);
        login.anonymously()
                .onComplete(tried -> end(turn, () -> {
                    if (tried.cause() instanceof Refusal refusal && refusal.reason() == Reason.FULL) {
                        whyNoSession = refusal.detail();
                    }
                }));
    }

    private void opened(Session opened) {
        closeSession();
        session = opened;
        server = server.in(server.host().of(opened));
        partitions = Partitions.of(opened);
        opened.onPressure(this::resume);
        connection.loggedIn();
        if (!connection.isOpen()) {
            closeSession();
        }
    }

    @Override
    public void received(ByteBuf in) {
        // Input comes during a pause only when the client has hung up, and what it produced with acks=0 still counts.
        boolean last = paused;
        while (connection.isOpen() && skip(in) && in.readableBytes() >= Integer.BYTES + Short.BYTES) {
            int length = in.getInt(in.readerIndex());
            boolean produce =
                    !login.expectsBareToken() && in.getShort(in.readerIndex() + Integer.BYTES) == ApiKeys.PRODUCE.id;
            long limit = produce ? server.host().limits().messageBytes() + PRODUCE_SLACK_BYTES : MAX_REQUEST_BYTES;
            if (length > limit && length <= MAX_SKIPPED_BYTES && produce && session != null && mayBegin(true)) {
                if (in.readableBytes() - Integer.BYTES < OversizedProduce.START_BYTES) {
                    return;
                }
                refuseOversized(in, length);
            } else if (length < 0 || (length > limit && (!produce || session == null || length > MAX_SKIPPED_BYTES))) {
                connection.close(
                        CloseReason.REFUSED, "it sent a request of " + length + " bytes, and the limit is " + limit);
            } else if (length <= limit && in.readableBytes() - Integer.BYTES < length) {
                return;
            } else if (!mayBegin(produce) && !(last && produce && length <= limit)) {
                paused = true;
                connection.pauseReading(true);
                return;
            } else {
                handle(in.nioBuffer(in.readerIndex() + Integer.BYTES, length).slice());
                in.skipBytes(Integer.BYTES + length);
            }
        }
    }

    /** Discards the rest of an oversized request, and returns whether all of it is gone. */
    private boolean skip(ByteBuf in) {
        int length = Math.min(skippedBytes, in.readableBytes());
        in.skipBytes(length);
        skippedBytes -= length;
        return skippedBytes == 0;
    }

    private void refuseOversized(ByteBuf in, int length) {
        String detail = "the request (" + length + ") is over limits.messageSize ("
                + server.host().limits().messageBytes() + ")";
        ByteBuffer start = in.skipBytes(Integer.BYTES).nioBuffer(in.readerIndex(), OversizedProduce.START_BYTES);
        OversizedProduce request = OversizedProduce.read(start.slice(), detail);
        if (request == null) {
            connection.close(CloseReason.LIMIT, detail);
        } else {
            skippedBytes = length;
            end(begin(false), () -> send(request.header(), request.refusal()));
        }
    }

    private boolean mayBegin(boolean produce) {
        boolean overlaps = produce && !alone && turns.size() < MAX_UNANSWERED;
        return (turns.isEmpty() || overlaps)
                && throttle == null
                && connection.isWritable()
                && (session == null || !session.isCongested());
    }

    private void resume() {
        if (paused) {
            paused = false;
            connection.pauseReading(false);
        }
    }

    @Override
    public void writable() {
        resume();
    }

    /** The frame is valid only during the call. */
    private void handle(ByteBuffer frame) {
        if (login.expectsBareToken()) {
            authenticateBare(ByteBufUtil.getBytes(Unpooled.wrappedBuffer(frame)));
        } else if (frame.remaining() < HEADER_BYTES) {
            connection.close(CloseReason.REFUSED, "it sent a request without a header");
        } else if (Apis.serves(frame.getShort(0), frame.getShort(2))) {
            parse(frame);
        } else if (frame.getShort(0) == ApiKeys.API_VERSIONS.id) {
            writer.send(frame.getInt(4), Apis.versions().setErrorCode(Errors.UNSUPPORTED_VERSION.code()), (short) 0);
        } else {
            connection.close(
                    CloseReason.REFUSED,
                    "it sent version " + frame.getShort(2) + " of request " + frame.getShort(0)
                            + ", which is not served");
        }
    }

    private void parse(ByteBuffer frame) {
        RequestHeader header;
        AbstractRequest request;
        try {
            header = RequestHeader.parse(frame);
            request = AbstractRequest.parseRequest(header.apiKey(), header.apiVersion(), new ByteBufferAccessor(frame))
                    .request;
        } catch (RuntimeException malformed) {
            connection.close(CloseReason.REFUSED, "it sent a malformed request: " + malformed.getMessage());
            return;
        }
        ApiMessage data = request.data();
        if (data instanceof ApiVersionsRequestData) {
            send(header, Apis.versions());
        } else if (data instanceof SaslHandshakeRequestData handshake) {
            send(header, login.handshake(handshake, header.apiVersion()));
        } else if (data instanceof SaslAuthenticateRequestData token) {
            authenticate(header, token.authBytes());
        } else if (session == null || partitions == null) {
            connection.close(CloseReason.REFUSED, whyNoSession);
        } else {
            String clientId = Objects.requireNonNullElse(header.clientId(), "");
            session.setClientName(clientId);
            serve(
                    header,
                    request,
                    frame.limit(),
                    new Call(server, session, partitions, state, address, header.apiVersion(), clientId));
        }
    }

    private void serve(RequestHeader header, AbstractRequest request, int sizeBytes, Call call) {
        Turn turn = begin(header.apiKey() != ApiKeys.PRODUCE);
        waitsForOthers = LONG_POLLS.contains(header.apiKey());
        boolean silent = request.data() instanceof ProduceRequestData produce && produce.acks() == 0;
        Futures.attempt(() -> Apis.serve(header.apiKey(), call, request.data()).map(ApiMessage.class::cast))
                .onComplete(result -> end(turn, () -> {
                    if (result.succeeded()) {
                        throttle(ByteRates.charge(call, request.data(), sizeBytes, result.result()));
                    }
                    if (!silent) {
                        send(header, result.succeeded() ? result.result() : errorResponse(request, result.cause()));
                    } else if (result.failed() || Producing.anyRefused((ProduceResponseData) result.result())) {
                        // Closing is the only way to tell such a producer, which then refreshes its metadata.
                        connection.close(CloseReason.REFUSED, "a batch with acks=0 was refused");
                    }
                }));
    }

    private void throttle(int pauseMillis) {
        if (pauseMillis > 0 && connection.isOpen()) {
            endThrottle();
            throttle = connection.loop().schedule(pauseMillis, () -> {
                throttle = null;
                resume();
            });
        }
    }

    private void endThrottle() {
        if (throttle != null) {
            throttle.cancel();
            throttle = null;
        }
    }

    private static ApiMessage errorResponse(AbstractRequest request, Throwable failure) {
        return request.getErrorResponse(Failures.error(failure).exception(failure.getMessage()))
                .data();
    }

    private void authenticate(RequestHeader header, byte[] token) {
        Turn turn = begin(true);
        login.authenticate(token)
                .onComplete(result -> end(turn, () -> {
                    SaslAuthenticateResponseData response = new SaslAuthenticateResponseData();
                    if (result.failed()) {
                        response.setErrorCode(Failures.code(result.cause()))
                                .setErrorMessage(result.cause().getMessage());
                    } else {
                        response.setAuthBytes(result.result()).setSessionLifetimeMs(login.lifetimeMillis());
                    }
                    send(header, response);
                    if (result.failed()) {
                        connection.close(CloseReason.REFUSED, "its login failed");
                    }
                }));
    }

    private void authenticateBare(byte[] token) {
        Turn turn = begin(true);
        login.authenticate(token)
                .onSuccess(answer ->
                        end(turn, () -> connection.out().writeInt(answer.length).writeBytes(answer)))
                .onFailure(refused -> connection.close(CloseReason.REFUSED, "its login failed"));
    }

    private void send(RequestHeader header, ApiMessage response) {
        writer.send(header.correlationId(), response, header.apiVersion());
    }

    private Turn begin(boolean runsAlone) {
        Turn turn = new Turn();
        turns.add(turn);
        alone = runsAlone;
        waitsForOthers = false;
        return turn;
    }

    private void end(Turn turn, Runnable answer) {
        turn.answer = answer;
        while (!turns.isEmpty() && turns.element().answer != null) {
            Runnable next = requireNonNull(turns.remove().answer);
            try {
                next.run();
            } catch (RuntimeException bug) {
                connection.close(CloseReason.REFUSED, "the broker failed to answer: " + Failures.error(bug));
            }
        }
        resume();
    }

    @Override
    public boolean owesAnswers() {
        return !turns.isEmpty() && !waitsForOthers;
    }

    @Override
    public void closed(String reason) {
        endThrottle();
        closeSession();
    }

    private void closeSession() {
        if (session != null) {
            state.close();
            session.close();
            session = null;
        }
    }
}
