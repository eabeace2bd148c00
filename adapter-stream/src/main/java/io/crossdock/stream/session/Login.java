package io.crossdock.stream.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Session;
import io.crossdock.api.kit.PlainLogin;
import io.crossdock.stream.config.StreamSettings;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Logs one connection in, on its loop. It first tries without credentials, which a certificate or an open broker
 * allows. A SASL handshake closes that session and begins an exchange of tokens, which ends in a new session or a
 * refusal. Only a session that expires may have a further handshake (KIP-368), by the same mechanism and for the same user.
 */
final class Login {
    private static final String PLAIN = "PLAIN";
    private static final String BEARER = "OAUTHBEARER";
    private static final Pattern BEARER_TOKEN =
            Pattern.compile("\\x01auth=Bearer +([^\\x01]+)\\x01", Pattern.CASE_INSENSITIVE);

    /** Java's client counts a lifetime in nanoseconds, and cannot connect if that overflows. */
    private static final long MAX_LIFETIME_MILLIS = TimeUnit.DAYS.toMillis(365);

    private final AdapterHost host;
    private final Connection connection;
    private final Client client;
    private final Handler<Session> opened;
    private final Runnable restarted;
    private @Nullable String mechanism;
    private @Nullable Scram scram;
    private boolean bareToken;
    private boolean ended;

    /** The session from the last exchange, if it expires. */
    private @Nullable Session expiring;

    /** {@code restarted} runs at the handshake, and must close any session that the client had without SASL. */
    Login(AdapterHost host, Connection connection, Handler<Session> opened, Runnable restarted) {
        this.host = host;
        this.connection = connection;
        this.client = new Client(StreamSettings.NAME, connection.remoteAddress(), connection.remoteAddress());
        this.opened = opened;
        this.restarted = restarted;
    }

    /** A client without SASL sends no login request, so this is tried for every connection. */
    Future<Session> anonymously() {
        return host.login(connection, client, null, null).onSuccess(opened);
    }

    SaslHandshakeResponseData handshake(SaslHandshakeRequestData request, short version) {
        // SCRAM makes the broker prove that it knows the password, which it cannot do when there are no users.
        List<String> offered = Stream.concat(
                        Stream.of(PLAIN, BEARER), host.loginsRequired() ? Scram.MECHANISMS.stream() : Stream.of())
                .toList();
        if (expiring != null && ended && version > 0 && request.mechanism().equals(mechanism)) {
            // The old session stays until the new token comes, so that its expiry still bounds the wait.
            ended = false;
            bareToken = false;
            return new SaslHandshakeResponseData().setMechanisms(offered);
        }
        Errors error = mechanism != null
                ? Errors.ILLEGAL_SASL_STATE
                : offered.contains(request.mechanism()) ? Errors.NONE : Errors.UNSUPPORTED_SASL_MECHANISM;
        if (error == Errors.NONE) {
            mechanism = request.mechanism();
            scram = Scram.MECHANISMS.contains(mechanism) ? host.scram(connection, client, mechanism) : null;
            bareToken = version == 0;
            restarted.run();
        }
        return new SaslHandshakeResponseData().setErrorCode(error.code()).setMechanisms(offered);
    }

    /** After version 0 of the handshake, each token comes in a frame with no header. */
    boolean expectsBareToken() {
        return bareToken && !ended;
    }

    /** Takes the client's token, and returns the broker's. */
    Future<byte[]> authenticate(byte[] token) {
        if (mechanism == null || ended) {
            return Future.failedFuture(Errors.ILLEGAL_SASL_STATE.exception("one login follows one handshake"));
        }
        Session earlier = expiring;
        if (earlier != null) {
            // Otherwise the connection would count twice against its user's limit.
            restarted.run();
        }
        Future<Scram.Step> step = scram != null
                ? scram.next(token)
                : (mechanism.equals(PLAIN) ? plain(token) : bearer(new String(token, UTF_8)))
                        .map(session -> new Scram.Step(new byte[0], session));
        return step.onFailure(refused -> ended = true).map(taken -> {
            Session session = taken.session();
            if (session != null) {
                ended = true;
                if (earlier != null
                        && !(earlier.user().equals(session.user())
                                && earlier.namespace().equals(session.namespace()))) {
                    session.close();
                    throw Refusal.badLogin("the new token is for another user or another namespace");
                }
                expiring = session.expiresAtMillis() > 0 ? session : null;
                opened.handle(session);
            }
            return taken.answer();
        });
    }

    /** How long the client has until it must have logged in again. Zero is for ever. */
    long lifetimeMillis() {
        return expiring == null
                ? 0
                : Math.max(
                        1,
                        Math.min(
                                MAX_LIFETIME_MILLIS,
                                expiring.expiresAtMillis() - connection.loop().nowMillis()));
    }

    private Future<Session> plain(byte[] token) {
        return Futures.attempt(() -> {
            PlainLogin plain = PlainLogin.parse(token);
            return host.login(connection, client, plain.user(), plain.password());
        });
    }

    /** RFC 7628, section 3.1. */
    private Future<Session> bearer(String token) {
        Matcher found = BEARER_TOKEN.matcher(token);
        return found.find()
                ? host.login(connection, client, null, found.group(1).getBytes(UTF_8))
                : Future.failedFuture(Refusal.badLogin("the OAUTHBEARER message holds no token"));
    }
}
