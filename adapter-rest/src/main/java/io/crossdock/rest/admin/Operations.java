package io.crossdock.rest.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.Nodes;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Responses;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerResponse;
import java.util.LinkedHashMap;
import java.util.Map;

/** The routes for whoever runs the broker: health, metrics, backups and prepared transactions. */
public final class Operations {

    private Operations() {}

    public static Future<?> metrics(Call call) {
        boolean guarded = BrokerAdmin.of(call.host()).guardsMetrics();
        if (guarded) {
            call.admin().users().checkMonitor();
        }
        return BrokerAdmin.of(call.host())
                .metrics(guarded ? call.session() : null)
                .onSuccess(text -> Responses.end(
                        call.routing(), 200, "text/plain; version=0.0.4; charset=utf-8", text.getBytes(UTF_8)));
    }

    /** A failure midway closes the connection without the last chunk, so no client takes a part for the whole. */
    public static Future<?> backUp(Call call) {
        call.request().resume();
        HttpServerResponse response =
                Responses.begin(call.routing(), 200, "application/zip").setChunked(true);
        return BrokerAdmin.of(call.host()).backUp(call.session(), response).compose(written -> response.end());
    }

    /** A node stays ready while a shard is away, since it serves the others. The body tells which. */
    public static Future<?> ready(Call call) {
        BrokerAdmin broker = BrokerAdmin.of(call.host());
        Nodes.Status cluster = broker.recentClusterStatus();
        if (!broker.isReady()) {
            String draining = call.host().whyDraining();
            String why = draining != null
                    ? draining
                    : call.host().cluster().members() > 1
                            ? "the node is starting or stopping, or is cut off from its cluster"
                            : "the broker is starting or stopping, or its storage has failed";
            call.routing().response().putHeader("Retry-After", "1");
            return call.json(503, "application/problem+json", cluster.unavailable(why));
        }
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("status", "ready"));
        fields.putAll(cluster.health());
        return call.json(200, fields);
    }

    public static Future<?> branches(Call call) {
        call.admin().users().checkMonitor();
        return call.field("prepared", call.session().preparedBranches());
    }

    public static Future<?> resolve(Call call, boolean commit) {
        call.admin().users().checkAdmin();
        String branch = call.path("branch");
        Future<Void> resolved = call.session().resolve(branch, commit);
        // Core audits each rollback. A commit is audited only here, where it overrules the transaction manager.
        return call.noContentAfter(
                commit ? call.admin().users().audited("transaction-committed", branch, resolved) : resolved);
    }
}
