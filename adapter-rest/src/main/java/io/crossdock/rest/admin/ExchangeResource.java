package io.crossdock.rest.admin;

import static io.crossdock.rest.http.Endpoint.route;
import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Digests;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Exchanges;
import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Text;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.rest.codec.Envelope;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Exchanges and their bindings. They are defined through the configuration file's sections, whose adapter knows their arguments. */
public final class ExchangeResource {
    private static final List<String> READ_ONLY = List.of("name", "alternate", "mount", "bindings");

    private ExchangeResource() {}

    public static Stream<Endpoint> endpoints() {
        String exchange = "/v1/exchanges/{name}";
        return Stream.of(
                route(GET, "/v1/exchanges?after&limit&match", ExchangeResource::list),
                route(PUT, exchange, ExchangeResource::define),
                route(GET, exchange, call -> describe(call, 200)),
                route(DELETE, exchange, ExchangeResource::delete),
                route(POST, exchange + "/bindings", ExchangeResource::bind),
                route(DELETE, exchange + "/bindings/{id}", ExchangeResource::unbind));
    }

    static Section section(Call call, String key) {
        return BrokerAdmin.of(call.host()).sections().stream()
                .filter(section -> section.key().equals(key))
                .findAny()
                .orElseThrow(() -> Refusal.unsupported(
                        "exchanges and policies come with the AMQP adapter, which this broker lacks"));
    }

    private static ExchangeSpec require(Call call) {
        ExchangeSpec exchange = call.session().exchanges().find(call.path("name"));
        if (exchange == null) {
            throw Refusal.notFound("there is no exchange " + Text.quote(call.path("name")));
        }
        return exchange;
    }

    private static Future<?> list(Call call) {
        Exchanges exchanges = call.session().exchanges();
        Map<String, ExchangeSpec> all = new LinkedHashMap<>();
        exchanges.list().forEach(each -> all.put(each.name(), each));
        return Definitions.list(
                call,
                "exchanges",
                all.keySet().stream(),
                name -> exchanges.bindings(name).map(bindings -> {
                    Map<String, Object> fields = write(requireNonNull(all.get(name)));
                    fields.put("bindingCount", bindings.size());
                    return fields;
                }));
    }

    private static Future<?> describe(Call call, int status) {
        ExchangeSpec exchange = require(call);
        return call.session()
                .exchanges()
                .bindings(exchange.name())
                .compose(bindings -> section(call, "exchanges")
                        .export(call.session())
                        .compose(exported -> {
                            Map<String, Object> fields = write(exchange);
                            fields.putAll(exported.getOrDefault(exchange.name(), Map.of()));
                            fields.put("bindings", Json.map(bindings, ExchangeResource::write));
                            return call.json(status, fields);
                        }));
    }

    private static Future<?> define(Call call) {
        return call.document().compose(fields -> {
            fields.keySet().removeAll(READ_ONLY);
            boolean isNew = call.session().exchanges().find(call.path("name")) == null;
            return section(call, "exchanges")
                    .define(call.session(), call.path("name"), fields)
                    .compose(defined -> describe(call, isNew ? 201 : 200));
        });
    }

    private static Future<?> delete(Call call) {
        if (require(call).name().startsWith("amq.")) {
            throw Refusal.invalid("the standard exchanges cannot be deleted");
        }
        return call.noContentAfter(call.session().exchanges().delete(call.path("name"), false));
    }

    private static Future<?> bind(Call call) {
        return call.document()
                .compose(target -> call.noContentAfter(section(call, "bindings")
                        .define(call.session(), require(call).name(), Map.of("targets", List.of(target)))));
    }

    private static Future<?> unbind(Call call) {
        Exchanges exchanges = call.session().exchanges();
        return call.noContentAfter(exchanges
                .bindings(require(call).name())
                .compose(all -> exchanges.unbind(all.stream()
                        .filter(binding -> id(binding).equals(call.path("id")))
                        .findAny()
                        .orElseThrow(() -> Refusal.notFound("there is no such binding")))));
    }

    private static Map<String, Object> write(ExchangeSpec exchange) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("name", exchange.name()));
        fields.put(
                "type",
                switch (exchange.matching()) {
                    case EXACT, NAME -> "direct";
                    case ALL -> "fanout";
                    case HEADERS -> "headers";
                    case TOPIC -> "topic";
                    case HASH -> "x-consistent-hash";
                });
        fields.put("internal", exchange.internal());
        fields.put("autoDelete", exchange.autoDelete());
        Envelope.putIfPresent(fields, "alternate", exchange.alternate());
        Envelope.putIfPresent(fields, "mount", exchange.mount());
        return fields;
    }

    private static Map<String, Object> write(ExchangeBinding binding) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("id", id(binding)));
        fields.put(
                "to",
                Grant.Kind.of(binding.destination()).spell(binding.destination().name()));
        fields.put("key", binding.key());
        if (!binding.headers().isEmpty()) {
            fields.put("headers", binding.headers());
            fields.put("match", binding.matchAny() ? "any" : "all");
        }
        return fields;
    }

    private static String id(ExchangeBinding binding) {
        return Digests.fingerprint(binding.destination(), binding.key(), binding.attribute());
    }
}
