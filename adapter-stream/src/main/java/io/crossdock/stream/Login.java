package io.crossdock.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.List;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;

/** One connection's way to a session: SASL PLAIN, or none where the broker has no users. Owned by its loop. */
final class Login {
    private static final String PLAIN = "PLAIN";

    private final AdapterHost host;
    private final Client client;
    private final Handler<Session> opened;
    private boolean shaken;
    private boolean bareToken;
    private boolean tried;

    Login(AdapterHost host, Connection connection, Handler<Session> opened) {
        this.host = host;
        this.client = new Client(StreamAdapter.NAME, connection.remoteAddress(), connection.remoteAddress());
        this.opened = opened;
    }

    /** A client without SASL never says that it logs in, so this is tried for each. */
    Future<Session> anonymously() {
        return host.login(client, null, null).onSuccess(opened);
    }

    SaslHandshakeResponseData handshake(SaslHandshakeRequestData request, short version) {
        Errors error = shaken
                ? Errors.ILLEGAL_SASL_STATE
                : request.mechanism().equals(PLAIN) ? Errors.NONE : Errors.UNSUPPORTED_SASL_MECHANISM;
        if (error == Errors.NONE) {
            shaken = true;
            bareToken = version == 0;
        }
        return new SaslHandshakeResponseData().setErrorCode(error.code()).setMechanisms(List.of(PLAIN));
    }

    /** After the first version of the handshake, the token comes in a frame with no header. */
    boolean expectsBareToken() {
        return bareToken && !tried;
    }

    /** The token is an identity to act as, a user and a password, with a zero byte between each (RFC 4616). */
    Future<Session> authenticate(byte[] token) {
        if (!shaken || tried) {
            return Future.failedFuture(Errors.ILLEGAL_SASL_STATE.exception("one login follows one handshake"));
        }
        tried = true;
        String[] parts = new String(token, UTF_8).split("\0", -1);
        if (parts.length != 3 || !(parts[0].isEmpty() || parts[0].equals(parts[1]))) {
            return Future.failedFuture(
                    new Refusal(Reason.BAD_LOGIN, "the PLAIN token is malformed, or asks to act as another user"));
        }
        return host.login(client, parts[1], parts[2].getBytes(UTF_8)).onSuccess(opened);
    }
}
