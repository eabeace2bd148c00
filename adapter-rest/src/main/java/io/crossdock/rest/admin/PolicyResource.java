package io.crossdock.rest.admin;

import static io.crossdock.rest.http.Endpoint.route;
import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PUT;

import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Text;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Policies and operators' policies. They are defined through the configuration file's sections, whose adapter knows their keys. */
public record PolicyResource(boolean operator) {
    public static Stream<Endpoint> endpoints() {
        return Stream.of(false, true).map(PolicyResource::new).flatMap(kind -> {
            String all = kind.operator ? "/v1/operator-policies" : "/v1/policies";
            return Stream.of(
                    route(GET, all, call -> call.field("policies", kind.all(call))),
                    route(PUT, all + "/{name}", kind::define),
                    route(GET, all + "/{name}", call -> kind.describe(call, 200)),
                    route(
                            DELETE,
                            all + "/{name}",
                            call -> call.noContentAfter(
                                    call.admin().policies().delete(call.path("name"), kind.operator))));
        });
    }

    private Section section(Call call) {
        return ExchangeResource.section(call, operator ? "operatorPolicies" : "policies");
    }

    private Future<List<Map<String, Object>>> all(Call call) {
        return section(call)
                .export(call.session())
                .map(policies -> policies.entrySet().stream()
                        .map(policy -> {
                            Map<String, Object> fields = new LinkedHashMap<>(Map.of("name", policy.getKey()));
                            fields.putAll(policy.getValue());
                            return fields;
                        })
                        .toList());
    }

    private Future<?> define(Call call) {
        return call.document().compose(fields -> {
            fields.remove("name");
            return section(call)
                    .define(call.session(), call.path("name"), fields)
                    .compose(isNew -> describe(call, Boolean.TRUE.equals(isNew) ? 201 : 200));
        });
    }

    private Future<Void> describe(Call call, int status) {
        String name = call.path("name");
        return all(call)
                .compose(policies -> call.json(
                        status,
                        policies.stream()
                                .filter(policy -> name.equals(policy.get("name")))
                                .findAny()
                                .orElseThrow(() -> Refusal.notFound("there is no policy " + Text.quote(name)))));
    }
}
