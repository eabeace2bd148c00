package io.crossdock.core.broker.net;

import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Limits;
import io.crossdock.api.Values;
import io.crossdock.core.engine.loop.TurnLoop;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.internal.http.WebSocketInternal;
import io.vertx.core.net.impl.ConnectionBase;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The one HTTP port that adapters share: WebSocket endpoints by path, and one handler for the rest. */
final class HttpPort {
    private record Endpoint(List<String> subprotocols, Function<Connection, ConnectionHandler> protocol) {}

    private final Transport transport;
    private final Gate gate;
    private final OriginCheck originCheck;
    private final Map<String, Endpoint> endpoints = new HashMap<>();
    private @Nullable Supplier<Handler<HttpServerRequest>> handlers;

    HttpPort(Transport transport, Gate gate, OriginCheck originCheck) {
        this.gate = gate;
        this.transport = transport;
        this.originCheck = originCheck;
    }

    void serveWebSocket(String path, List<String> subprotocols, Function<Connection, ConnectionHandler> protocol) {
        endpoints.put(path, new Endpoint(subprotocols, protocol));
    }

    void serve(Supplier<Handler<HttpServerRequest>> rest) {
        if (handlers != null) {
            throw new IllegalStateException("two adapters want the HTTP port");
        }
        handlers = rest;
    }

    boolean isWanted() {
        return handlers != null || !endpoints.isEmpty();
    }

    HttpServerOptions options(Limits limits) {
        int overheadBytes = limits.propertiesBytes() + 4 * limits.topicBytes();
        return new HttpServerOptions()
                .setHttp2ClearTextEnabled(false)
                .setUseProxyProtocol(gate.proxied)
                .setProxyProtocolTimeout(transport.loginTimeoutMillis)
                .setProxyProtocolTimeoutUnit(TimeUnit.MILLISECONDS)
                .setMaxHeaderSize(limits.propertiesBytes())
                .setMaxInitialLineLength(
                        Math.min(limits.preLoginBytes(), 3 * (limits.topicBytes() + limits.selectorBytes())))
                .setMaxWebSocketFrameSize(limits.messageBytes() + overheadBytes)
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false)
                .setWebSocketSubProtocols(endpoints.values().stream()
                        .flatMap(endpoint -> endpoint.subprotocols().stream())
                        .toList());
    }

    void connected(HttpConnection connection, @Nullable Tls tls, TurnLoop loop, long idleMillis) {
        ChannelHandlerContext vertx = ((ConnectionBase) connection).channelHandlerContext();
        if (gate.proxied && connection.remoteAddress() != null) {
            vertx.channel()
                    .attr(Gate.SOURCE)
                    .set(connection.remoteAddress().host() + ":"
                            + connection.remoteAddress().port());
        }
        connection.exceptionHandler(failure ->
                Gate.explain(vertx.channel(), Gate.reasonFor(failure), String.valueOf(failure.getMessage())));
        if (!gate.admit(vertx.channel())) {
            return;
        }
        Runnable guard = () -> HttpGuard.install(gate, transport, vertx, loop, idleMillis);
        if (tls == null) {
            guard.run();
        } else {
            // Vert.x's own TLS would begin every handshake at once.
            String decoder = vertx.pipeline().context(HttpRequestDecoder.class).name();
            Preamble.secure(vertx.channel(), decoder, tls, loop, transport, guard);
        }
    }

    Handler<HttpServerRequest> handler(TurnLoop loop) {
        Handler<HttpServerRequest> rest = handlers != null
                ? handlers.get()
                : request -> refuse(request, 404, "no-such-route", "nothing is served here");
        return request -> {
            String problem = originCheck.problem(request);
            Endpoint endpoint = "/".equals(request.path()) ? bySubprotocol(request) : endpoints.get(request.path());
            if (problem != null) {
                refuse(request, 403, "forbidden", problem);
            } else if (originCheck.answerCors(request)) {
                request.response().setStatusCode(204).end();
            } else if (endpoint == null) {
                rest.handle(request);
            } else {
                upgrade(request, endpoint, loop);
            }
        };
    }

    /** Many clients are given only a host and a port. */
    private @Nullable Endpoint bySubprotocol(HttpServerRequest request) {
        return Stream.ofNullable(request.getHeader("Sec-WebSocket-Protocol"))
                .flatMap(offered -> Arrays.stream(offered.split(",", -1)))
                .flatMap(name -> endpoints.values().stream()
                        .filter(endpoint -> endpoint.subprotocols().contains(name.strip())))
                .findFirst()
                .orElse(null);
    }

    private void upgrade(HttpServerRequest request, Endpoint endpoint, TurnLoop loop) {
        String offered = request.getHeader("Sec-WebSocket-Protocol");
        String draining = transport.draining;
        if (draining != null) {
            refuse(request, 503, "unavailable", draining);
        } else if (!request.canUpgradeToWebSocket()) {
            refuse(request, 426, "invalid", "this path takes WebSocket connections");
        } else if (offered != null
                && Arrays.stream(offered.split(",", -1))
                        .map(String::strip)
                        .noneMatch(endpoint.subprotocols()::contains)) {
            refuse(request, 400, "invalid", "the WebSocket subprotocol must be one of " + endpoint.subprotocols());
        } else {
            request.toWebSocket()
                    .map(socket -> ((WebSocketInternal) socket).channelHandlerContext())
                    .onSuccess(vertx ->
                            NettyConnection.adopt(transport, gate, loop, vertx.channel(), vertx, endpoint.protocol()))
                    .onFailure(failure -> request.connection().close());
        }
    }

    /** Answers a request that could not be decoded. What follows it cannot be either, so the connection closes. */
    static void refuseMalformed(HttpServerRequest request) {
        Throwable cause = request.decoderResult().cause();
        Future<Void> answered;
        if (cause instanceof TooLongHttpLineException) {
            answered = refuse(
                    request, 414, "too-large", "the URL is over limits.preLoginSize, or too long for limits.topicSize");
        } else if (cause instanceof TooLongHttpHeaderException) {
            answered = refuse(request, 431, "too-large", "the headers are over limits.propertiesSize");
        } else {
            answered = refuse(request, 400, "invalid", "the request is not valid HTTP/1.1");
        }
        answered.onComplete((written, failure) -> request.connection().close());
    }

    private static Future<Void> refuse(HttpServerRequest request, int status, String reason, String detail) {
        String title = HttpResponseStatus.valueOf(status).reasonPhrase();
        return request.response()
                .setStatusCode(status)
                .putHeader("Content-Type", "application/problem+json")
                .putHeader("X-Content-Type-Options", "nosniff")
                .end(Buffer.buffer(Values.json(
                        new TreeMap<>(Map.of("status", status, "title", title, "reason", reason, "detail", detail)))));
    }
}
