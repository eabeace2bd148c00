package io.crossdock.rest.admin;

import static io.crossdock.rest.http.Endpoint.route;
import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.admin.Resources;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.crossdock.rest.webhook.Webhooks;
import io.vertx.core.Future;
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
                    route(GET, "/v1/" + kind, call -> list(call, kind)),
                    route(PUT, one, call -> define(call, kind)),
                    route(GET, one, call -> describe(call, kind, 200)),
                    route(
                            DELETE,
                            one,
                            call -> call.noContentAfter(call.admin().resources().delete(kind, call.path("name")))));
        });
    }

    private static Future<?> list(Call call, String kind) {
        Resources resources = call.admin().resources();
        return call.field(kind, resources.list(kind).map(all -> Json.map(all, NamedResources::document)));
    }

    private static Future<?> define(Call call, String kind) {
        return call.document()
                .compose(fields -> {
                    fields.keySet().removeAll(List.of("name", "status"));
                    return call.admin().resources().define(kind, call.path("name"), fields);
                })
                .compose(isNew -> describe(call, kind, isNew ? 201 : 200));
    }

    private static Future<?> describe(Call call, String kind, int status) {
        return call.admin()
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
