package io.crossdock.core.broker.server;

import io.crossdock.api.Values;
import io.crossdock.api.admin.Nodes;
import io.crossdock.core.broker.metrics.ShardFigures;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Answers HTTP while a standby or a node of a cluster does not serve. It can check no login then, so it tells only what the readiness
 * answer tells anyone: why the node waits, and how the shards stand.
 */
record WaitingRoom(Vertx vertx, Supplier<String> why, Supplier<Nodes.Status> status, SiteRole role)
        implements Handler<HttpServerRequest> {
    @Override
    public void handle(HttpServerRequest request) {
        HttpServerResponse response = request.response().putHeader("X-Content-Type-Options", "nosniff");
        if ("/health/live".equals(request.path())) {
            response.end();
        } else if ("/metrics".equals(request.path())) {
            response.putHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            SiteRole.Lag lag = role.lag();
            vertx.executeBlocking(() -> lag == null
                            ? ShardFigures.whileWaiting(status.get())
                            : ShardFigures.ofStandby(lag.seconds(), lag.messages()))
                    .onSuccess(response::end)
                    .onFailure(failure -> response.setStatusCode(500).end());
        } else {
            Map<String, Object> problem = status.get().unavailable(why.get());
            response.setStatusCode(503)
                    .putHeader("Content-Type", "application/problem+json")
                    .end(Buffer.buffer(Values.json(problem)));
        }
    }
}
