package io.crossdock.rest.http;

import io.netty.util.AsciiString;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import org.jspecify.annotations.Nullable;

/** What every response has in common. */
public final class Responses {
    /** Closing at once could reset the connection before a client that is still sending has read the answer. */
    private static final long LINGER_MILLIS = 5_000;

    private static final AsciiString CONTENT_TYPE_OPTIONS = AsciiString.cached("x-content-type-options");
    public static final AsciiString SECURITY_POLICY = AsciiString.cached("content-security-policy");

    private Responses() {}

    /** Publishers choose a body and its type, so these headers keep a browser from ever running one. */
    public static HttpServerResponse begin(RoutingContext context, int status, @Nullable String contentType) {
        HttpServerResponse response = context.response()
                .setStatusCode(status)
                .putHeader(CONTENT_TYPE_OPTIONS, "nosniff")
                .putHeader(SECURITY_POLICY, "sandbox; default-src 'none'")
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        return contentType == null ? response : response.putHeader(HttpHeaders.CONTENT_TYPE, contentType);
    }

    public static void end(RoutingContext context, int status, @Nullable String contentType, byte[] body) {
        if (context.response().closed()) {
            return;
        }
        begin(context, status, contentType).end(Buffer.buffer(body));
        discardRestOfRequest(context);
    }

    static void discardRestOfRequest(RoutingContext context) {
        HttpServerRequest request = context.request();
        if (!request.isEnded()) {
            long timer = context.vertx().setTimer(LINGER_MILLIS, id -> abort(context));
            request.handler(null).endHandler(end -> context.vertx().cancelTimer(timer));
            request.resume();
        }
    }

    /** Closes at once and drops unsent output. Vert.x's own close would wait for ever on a stalled reader. */
    static void abort(RoutingContext context) {
        HttpServerRequest request = context.request();
        if (request.version() != HttpVersion.HTTP_2 && request.connection() instanceof ConnectionBase connection) {
            connection.channelHandlerContext().close();
        } else {
            context.response().reset();
        }
    }
}
