package io.crossdock.rest.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Resources;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.crossdock.rest.webhook.Webhooks;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes of bridges, webhooks and schemas, which differ only in their fields. */
public final class NamedResources {
    private static final String SCHEMA_FIELD = "schema";

    private NamedResources() {}

    public static Stream<Endpoint> endpoints() {
        return Stream.of("bridges", Webhooks.KIND, "schemas").flatMap(kind -> {
            String one = "/v1/" + kind + "/{name}";
            return Stream.of(
                    Endpoint.of(HttpMethod.GET, "/v1/" + kind, e -> list(e, kind)),
                    Endpoint.of(HttpMethod.PUT, one, e -> define(e, kind)),
                    Endpoint.of(HttpMethod.GET, one, e -> describe(e, kind, 200)),
                    Endpoint.of(
                            HttpMethod.DELETE,
                            one,
                            e -> e.noContentAfter(
                                    AdminSession.of(e.session()).resources().delete(kind, e.path("name")))));
        });
    }

    private static Future<?> list(Call call, String kind) {
        return AdminSession.of(call.session())
                .resources()
                .list(kind)
                .compose(all -> call.json(
                        200,
                        Map.of(kind, all.stream().map(NamedResources::document).toList())));
    }

    private static Future<?> define(Call call, String kind) {
        return call.document()
                .compose(fields -> {
                    fields.keySet().removeAll(List.of("name", "status"));
                    return AdminSession.of(call.session()).resources().define(kind, call.path("name"), fields);
                })
                .compose(isNew -> describe(call, kind, isNew ? 201 : 200));
    }

    private static Future<?> describe(Call call, String kind, int status) {
        return AdminSession.of(call.session())
                .resources()
                .describe(kind, call.path("name"))
                .compose(found -> call.json(status, document(found)));
    }

    private static Map<String, @Nullable Object> document(Resources.Resource resource) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("name", resource.name());
        resource.settings()
                .forEach((key, text) ->
                        fields.put(key, key.equals(SCHEMA_FIELD) ? Json.parse(text.getBytes(UTF_8)) : text));
        if (!fields.containsKey(SCHEMA_FIELD)) {
            fields.put("secrets", resource.secrets());
            fields.put("status", resource.status());
        }
        return fields;
    }
}
