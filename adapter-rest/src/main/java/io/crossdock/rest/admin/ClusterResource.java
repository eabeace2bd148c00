package io.crossdock.rest.admin;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Nodes;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The cluster's nodes and shards. */
public final class ClusterResource {
    private ClusterResource() {}

    public static Future<Void> describe(Call call) {
        return AdminSession.of(call.session())
                .clusterStatus()
                .compose(status ->
                        call.json(200, document(status, call.host().cluster().facts())));
    }

    /** Answers when the wish is stored, which is before it has come true. */
    public static Future<Void> desiredState(Call call, Nodes.DesiredState desiredState) {
        String id = call.path("id");
        if (!id.matches("\\d{1,9}")) {
            throw Refusal.invalid("a node's id is a number, unlike " + Text.quote(id));
        }
        return call.noContentAfter(AdminSession.of(call.session()).setDesiredState(Integer.parseInt(id), desiredState));
    }

    private static Map<String, Object> document(Nodes.Status status, Map<Integer, Map<String, String>> facts) {
        return object(
                "name", status.name(),
                "self", status.self(),
                "steward", status.steward(),
                "nodes",
                        status.nodes().stream()
                                .map(node -> object(
                                        "id", node.id(),
                                        "address", node.address(),
                                        "state",
                                                !node.reachable()
                                                        ? "unreachable"
                                                        : node.serving() ? "serving" : "joining",
                                        "wish", node.desiredState().name().toLowerCase(Locale.ROOT),
                                        "http",
                                                facts.getOrDefault(node.id(), Map.of())
                                                        .getOrDefault("http", "")))
                                .toList(),
                "shards",
                        status.shards().stream()
                                .map(shard -> object(
                                        "name", shard.name(),
                                        "leader", shard.leader(),
                                        "moving", shard.moving(),
                                        "replicas",
                                                shard.replicas().stream()
                                                        .map(copy -> object("node", copy.node(), "lag", copy.lag()))
                                                        .toList()))
                                .toList(),
                "totals", status.totals());
    }

    private static Map<String, Object> object(Object... namesAndValues) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            object.put((String) namesAndValues[i], namesAndValues[i + 1]);
        }
        return object;
    }
}
