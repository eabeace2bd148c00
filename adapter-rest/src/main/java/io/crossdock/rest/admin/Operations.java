package io.crossdock.rest.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Responses;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerResponse;

/** The routes for whoever runs the broker: metrics and backups. */
public final class Operations {

    private Operations() {}

    public static Future<?> metrics(Call call) {
        if (BrokerAdmin.of(call.host()).guardsMetrics()) {
            AdminSession.of(call.session()).users().checkMonitor();
        }
        return BrokerAdmin.of(call.host())
                .metrics()
                .onSuccess(text -> Responses.end(
                        call.routing(), 200, "text/plain; version=0.0.4; charset=utf-8", text.getBytes(UTF_8)));
    }

    /** A failure on the way ends the connection without the last chunk, so no client takes a part for the whole. */
    public static Future<?> backUp(Call call) {
        call.request().resume();
        HttpServerResponse response =
                Responses.begin(call.routing(), 200, "application/zip").setChunked(true);
        return BrokerAdmin.of(call.host()).backUp(call.session(), response).compose(written -> response.end());
    }
}
