package io.crossdock.rest.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Cluster;
import io.crossdock.api.Conversions;
import io.crossdock.api.Field;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TypedNames;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Insight;
import io.crossdock.rest.codec.Documents;
import io.crossdock.rest.codec.Envelope;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.crossdock.rest.http.Query;
import io.crossdock.rest.publish.Sending;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The routes that show what the broker is doing. */
public final class InsightResource {
    private static final int MAX_RETAINED_BODY_BYTES = 64 << 10;

    private InsightResource() {}

    public static Stream<Endpoint> endpoints() {
        return Stream.of(
                Endpoint.of(HttpMethod.POST, "/v1/explain", InsightResource::explain, "address", "user"),
                Endpoint.of(HttpMethod.GET, "/v1/trace", TraceEvents::run, "filter", "selector", "for", "limit"),
                Endpoint.of(
                        HttpMethod.GET,
                        "/v1/overview",
                        e -> answer(e, insight(e).overview())),
                Endpoint.of(
                        HttpMethod.GET,
                        "/v1/flows",
                        e -> list(e, "flows", insight(e).flows())),
                Endpoint.of(
                        HttpMethod.GET,
                        "/v1/unmatched",
                        e -> list(e, "unmatched", insight(e).unmatched())),
                Endpoint.of(HttpMethod.GET, "/v1/retained", InsightResource::retained, "filter", "after", "limit"),
                Endpoint.of(
                        HttpMethod.GET,
                        "/v1/queues/{name}/consumers",
                        e -> answer(e, insight(e).report(e.path("name")))),
                Endpoint.of(
                        HttpMethod.GET,
                        "/v1/connections",
                        e -> answer(
                                e,
                                insight(e)
                                        .connections(
                                                e.query().text("match", ""),
                                                order(e),
                                                e.query().limit())),
                        "match",
                        "order",
                        "limit"),
                Endpoint.of(
                        HttpMethod.DELETE,
                        "/v1/connections/{id}",
                        e -> e.noContentAfter(insight(e).disconnect(e.path("id")))),
                Endpoint.of(
                        HttpMethod.GET,
                        "/v1/disconnects",
                        e -> list(e, "disconnects", insight(e).disconnects())),
                Endpoint.of(HttpMethod.GET, "/v1/listeners", InsightResource::listeners));
    }

    private static ConnectionStatus.Order order(Call call) {
        String order = call.query().text("order", "age");
        return switch (order) {
            case "age" -> ConnectionStatus.Order.AGE;
            case "memory" -> ConnectionStatus.Order.MEMORY;
            default -> throw Refusal.invalid("order: " + Text.quote(order) + " must be age or memory");
        };
    }

    private static Insight insight(Call call) {
        return AdminSession.of(call.session()).insight();
    }

    private static Future<Void> answer(Call call, Future<? extends Record> result) {
        return result.compose(record -> call.json(200, Documents.of(record)));
    }

    private static Future<Void> list(Call call, String field, Future<? extends List<?>> result) {
        return result.compose(items -> call.json(200, Map.of(field, Documents.write(items))));
    }

    private static Future<Void> explain(Call call) {
        String given = call.query().text("address", "");
        if (given.isEmpty()) {
            throw Refusal.invalid("address: give the topic, queue or log that the message would be sent to");
        }
        Address parsed = given.contains("://") ? Address.parse(given) : Topic.of(given);
        Address address = parsed instanceof Topic ? Sending.topic(parsed.name()) : parsed;
        String user = call.query().text("user", call.session().user());
        return call.document()
                .map(fields -> JsonForm.read(address, fields, null, call.nowMillis()))
                .compose(message -> insight(call).explain(message, user).compose(explanation -> {
                    Map<String, Object> document = new LinkedHashMap<>(Map.of("address", address.toString()));
                    document.putAll(Documents.of(explanation));
                    document.put(
                            "views",
                            call.host().conversions().explain(asReceived(message, explanation)).stream()
                                    .map(InsightResource::write)
                                    .toList());
                    return call.json(200, document);
                }));
    }

    private static Message asReceived(Message message, Explanation explanation) {
        String routedAs = explanation.routedAs();
        return routedAs != null && message.address() instanceof Address.Exchange space
                ? message.toBuilder()
                        .address(Address.parse(routedAs))
                        .via(space)
                        .build()
                : message;
    }

    private static Map<String, Object> write(Conversions.View view) {
        Map<String, Object> fields = Documents.of(view);
        fields.put("dropped", view.dropped().stream().map(Field::word).toList());
        return fields;
    }

    private static Future<Void> retained(Call call) {
        Query query = call.query();
        return insight(call)
                .retained(TypedNames.filter(query.text("filter", "#")), query.text("after", ""), query.limit())
                .compose(page -> {
                    Map<String, Object> document = new LinkedHashMap<>(Map.of(
                            "retained",
                            page.stream().map(InsightResource::writeRetained).toList()));
                    Envelope.putIfPresent(
                            document,
                            "next",
                            page.isEmpty()
                                    ? null
                                    : page.get(page.size() - 1).address().name());
                    return call.json(200, document);
                });
    }

    private static Map<String, Object> writeRetained(Message message) {
        return message.sizeBytes() <= MAX_RETAINED_BODY_BYTES
                ? JsonForm.writeOrExplain(message)
                : Map.of(
                        "address",
                        message.address().toString(),
                        "unreadable",
                        "it has " + message.sizeBytes() + " bytes; subscribe to the topic to get it");
    }

    /** An adapter's own facts have its name and a dot before them. */
    private static Future<Void> listeners(Call call) {
        Cluster cluster = call.host().cluster();
        Map<String, String> listeners = new TreeMap<>(cluster.facts().getOrDefault(cluster.self(), Map.of()));
        listeners
                .entrySet()
                .removeIf(fact -> fact.getKey().equals(Cluster.HOST)
                        || !fact.getKey().matches("[\\w-]+")
                        || !fact.getValue().matches(".*:\\d+"));
        return call.json(200, Map.of("node", cluster.self(), "listeners", listeners));
    }
}
