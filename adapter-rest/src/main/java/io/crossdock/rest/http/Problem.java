package io.crossdock.rest.http;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.rest.codec.Json;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A problem document of RFC 9457. It is thrown for errors that only HTTP has, and translates core's refusals. */
public final class Problem extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = LoggerFactory.getLogger(Problem.class);

    private final int status;
    private final String reason;

    public Problem(int status, String reason, String detail) {
        super(detail, null, false, false);
        this.status = status;
        this.reason = reason;
    }

    public static Problem of(@Nullable Throwable failure) {
        if (failure instanceof Problem problem) {
            return problem;
        }
        if (failure instanceof Refusal refusal) {
            String reason = refusal.reason().name().toLowerCase(Locale.ROOT).replace('_', '-');
            return new Problem(status(refusal.reason()), reason, refusal.detail());
        }
        LOG.error("A REST request failed", failure);
        return new Problem(500, "internal", "the broker failed; its log has the cause");
    }

    private static int status(Reason reason) {
        return switch (reason) {
            case INVALID, OUT_OF_RANGE -> 400;
            case BAD_LOGIN -> 401;
            case FORBIDDEN -> 403;
            case NOT_FOUND -> 404;
            case CONFLICT -> 409;
            case GONE -> 410;
            case TOO_LARGE -> 413;
            case FULL, BUSY -> 429;
            case UNSUPPORTED -> 501;
            case UNAVAILABLE -> 503;
        };
    }

    Map<String, Object> document() {
        Map<String, Object> document = new LinkedHashMap<>();
        document.put("title", HttpResponseStatus.valueOf(status).reasonPhrase());
        document.put("status", status);
        document.put("reason", reason);
        document.put("detail", String.valueOf(getMessage()));
        return document;
    }

    public void send(RoutingContext context) {
        send(context, Map.of());
    }

    public void send(RoutingContext context, Map<String, ?> extensions) {
        HttpServerResponse response = context.response();
        if (response.closed() || response.ended()) {
            return;
        }
        if (response.headWritten()) {
            Responses.abort(context);
            return;
        }
        if (status == 401) {
            response.putHeader("WWW-Authenticate", "Basic realm=\"Crossdock\", charset=\"UTF-8\"");
        } else if (status == 429 || status == 503) {
            response.putHeader("Retry-After", "1");
        }
        Map<String, Object> document = document();
        document.putAll(extensions);
        Responses.end(context, status, "application/problem+json", Json.line(document));
    }
}
