package io.crossdock.rest.admin;

import io.crossdock.api.Cluster;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Nodes;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The cluster's nodes and shards. */
public final class ClusterResource {
    private ClusterResource() {}

    public static Future<Void> describe(Call call) {
        return call.admin()
                .clusterStatus()
                .compose(status -> call.json(200, write(status, call.host().cluster())));
    }

    /** Answers once the desired state is stored, which is before the cluster has reached it. */
    public static Future<Void> desire(Call call, Nodes.DesiredState desiredState) {
        String id = call.path("id");
        if (!id.matches("\\d{1,9}")) {
            throw Refusal.invalid("a node's id is a number, unlike " + Text.quote(id));
        }
        return call.noContentAfter(call.admin().setDesiredState(Integer.parseInt(id), desiredState));
    }

    public static Future<Void> describeShards(Call call) {
        return call.admin().shards().progress().compose(progress -> {
            Map<String, Object> fields =
                    object("shards", progress.shards(), "slots", progress.slots(), "done", progress.done());
            fields.put("slotsLeft", progress.slotsLeft());
            fields.put("queuesLeft", progress.queuesLeft());
            fields.put("copiedBytes", progress.copiedBytes());
            fields.put("problem", progress.problem());
            return call.json(200, fields);
        });
    }

    /** This and the next answer once the wish is stored, which is before anything has moved. */
    public static Future<Void> setShards(Call call) {
        return call.noContentAfter(call.admin().shards().setShards(required(call, "count")));
    }

    public static Future<Void> moveQueue(Call call) {
        return call.noContentAfter(call.admin().shards().moveQueue(call.path("name"), required(call, "shard")));
    }

    private static int required(Call call, String parameter) {
        if (call.query().text(parameter) == null) {
            throw Refusal.invalid("add ?" + parameter + "=N");
        }
        return (int) call.query().number(parameter, 0, 0, Integer.MAX_VALUE);
    }

    private static Map<String, Object> write(Nodes.Status status, Cluster cluster) {
        Map<Integer, Map<String, String>> facts = cluster.facts();
        Map<String, Object> fields =
                object("name", status.name(), "self", status.self(), "replicas", status.replicas());
        fields.put("survivesZoneLoss", status.survivesZoneLoss());
        fields.put("nodes", Json.map(status.nodes(), node -> write(node, facts.getOrDefault(node.id(), Map.of()))));
        fields.putAll(status.health());
        fields.put("totals", status.totals());
        return fields;
    }

    private static Map<String, Object> write(Nodes.Member node, Map<String, String> facts) {
        Map<String, Object> fields =
                object("id", node.id(), "address", node.address(), "zone", node.zone(), "replicas", node.replicas());
        fields.put("state", !node.reachable() ? "unreachable" : node.serving() ? "serving" : "joining");
        fields.put("role", node.gateway() ? "gateway" : "storage");
        fields.put("sharesLimits", node.sharesLimits());
        fields.put("wish", node.desiredState().name().toLowerCase(Locale.ROOT));
        fields.put("http", facts.getOrDefault("http", ""));
        fields.put("clients", facts.isEmpty() ? Cluster.GONE : facts.getOrDefault(Cluster.CLIENTS, Cluster.TAKEN));
        return fields;
    }

    private static Map<String, Object> object(Object... namesAndValues) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            object.put((String) namesAndValues[i], namesAndValues[i + 1]);
        }
        return object;
    }
}
