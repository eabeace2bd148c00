package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.BrokerAdmin;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerResponse;

/** The routes for whoever runs the broker: metrics and backups. */
final class Operations {
    static final String METRICS_PATH = "/metrics";

    private Operations() {}

    static Future<?> metrics(Exchange exchange) {
        if (BrokerAdmin.of(exchange.host()).guardsMetrics()) {
            AdminSession.of(exchange.session()).users().checkMonitor();
        }
        return BrokerAdmin.of(exchange.host())
                .metrics()
                .onSuccess(text -> Responses.end(
                        exchange.routing(), 200, "text/plain; version=0.0.4; charset=utf-8", text.getBytes(UTF_8)));
    }

    /** A failure on the way ends the connection without the last chunk, so no client takes a part for the whole. */
    static Future<?> backUp(Exchange exchange) {
        exchange.request().resume();
        HttpServerResponse response =
                Responses.begin(exchange.routing(), 200, "application/zip").setChunked(true);
        return BrokerAdmin.of(exchange.host())
                .backUp(exchange.session(), response)
                .compose(written -> response.end());
    }
}
