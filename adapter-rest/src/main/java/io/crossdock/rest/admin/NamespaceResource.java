package io.crossdock.rest.admin;

import static io.crossdock.rest.http.Endpoint.route;
import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PUT;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Text;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Namespaces, and the shares between them. */
public final class NamespaceResource {
    /** A description has these fields too. They are ignored, so that a description can be edited and put back. */
    private static final List<String> READ_ONLY = List.of("name", "status");

    private NamespaceResource() {}

    public static Stream<Endpoint> endpoints() {
        String namespace = "/v1/namespaces/{name}";
        String share = "/v1/shares/{name}";
        return Stream.of(
                route(GET, "/v1/namespaces?after&limit&match", NamespaceResource::list),
                route(PUT, namespace, NamespaceResource::define),
                route(GET, namespace, call -> describe(call, 200)),
                route(DELETE, namespace + "?force", NamespaceResource::delete),
                route(GET, "/v1/shares", NamespaceResource::listShares),
                route(PUT, share, NamespaceResource::share),
                route(GET, share, NamespaceResource::describeShare),
                route(DELETE, share, call -> call.noContentAfter(of(call).unshare(call.path("name")))));
    }

    private static Namespaces of(Call call) {
        return call.admin().namespaces();
    }

    private static Future<?> list(Call call) {
        Map<String, Namespaces.Status> all = new LinkedHashMap<>();
        of(call).list().forEach(each -> all.put(each.name(), each));
        return Definitions.list(
                call,
                "namespaces",
                all.keySet().stream(),
                name -> Future.succeededFuture(write(requireNonNull(all.get(name)))));
    }

    private static Future<?> define(Call call) {
        return call.document()
                .compose(fields -> {
                    Fields.refuseUnknown(
                            fields,
                            NamespaceSettings.all().stream().map(Setting::key).toList(),
                            READ_ONLY);
                    return of(call).define(call.path("name"), Definitions.settings(fields, NamespaceSettings.all()));
                })
                .compose(isNew -> describe(call, isNew ? 201 : 200));
    }

    private static Future<?> describe(Call call, int status) {
        return call.json(status, write(of(call).describe(call.path("name"))));
    }

    private static Future<?> delete(Call call) {
        return call.noContentAfter(
                of(call).delete(call.path("name"), call.query().flag("force", false)));
    }

    private static Map<String, Object> write(Namespaces.Status namespace) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("name", namespace.name()));
        fields.putAll(Definitions.write(
                namespace.quotas(),
                NamespaceSettings.all().stream()
                        .filter(setting -> setting.type() != Setting.Type.TEXT
                                || namespace.quotas().has(setting))
                        .toList()));
        fields.put(
                "status",
                new TreeMap<>(Map.of(
                        "queues", namespace.queues(),
                        "logs", namespace.logs(),
                        "connections", namespace.connections(),
                        "diskBytes", namespace.diskBytes(),
                        "diskLimitBytes", namespace.diskLimitBytes(),
                        "memoryBytes", namespace.memoryBytes(),
                        "memoryLimitBytes", namespace.memoryLimitBytes())));
        return fields;
    }

    private static Future<?> listShares(Call call) {
        return call.json(200, Map.of("shares", Json.map(of(call).shares(), NamespaceResource::write)));
    }

    private static Future<?> share(Call call) {
        return call.document().compose(fields -> {
            fields.remove("name");
            ShareSpec spec = ShareSpec.parse(call.path("name"), fields);
            return of(call).share(spec).compose(isNew -> call.json(isNew ? 201 : 200, write(spec)));
        });
    }

    private static Future<?> describeShare(Call call) {
        String name = call.path("name");
        ShareSpec found = of(call).shares().stream()
                .filter(share -> share.name().equals(name))
                .findAny()
                .orElseThrow(() -> Refusal.notFound("there is no share " + Text.quote(name)));
        return call.json(200, write(found));
    }

    private static Map<String, Object> write(ShareSpec share) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("name", share.name()));
        fields.putAll(share.fields());
        return fields;
    }
}
