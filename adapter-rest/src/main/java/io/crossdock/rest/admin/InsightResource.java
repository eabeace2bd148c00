package io.crossdock.rest.admin;

import static io.crossdock.rest.http.Endpoint.route;
import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;

import io.crossdock.api.Address;
import io.crossdock.api.Cluster;
import io.crossdock.api.Conversions;
import io.crossdock.api.Field;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.TypedNames;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Insight;
import io.crossdock.api.admin.TopicEntry;
import io.crossdock.rest.codec.Documents;
import io.crossdock.rest.codec.Envelope;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.crossdock.rest.http.Query;
import io.crossdock.rest.publish.Sending;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The routes that show what the broker is doing. */
public final class InsightResource {
    private static final int MAX_RETAINED_BODY_BYTES = 64 << 10;
    private static final int MAX_PREVIEWED_BYTES = 4 << 10;

    private InsightResource() {}

    public static Stream<Endpoint> endpoints() {
        return Stream.of(
                route(POST, "/v1/explain?address&user", InsightResource::explain),
                route(GET, "/v1/trace?filter&selector&for&limit", TraceEvents::run),
                route(GET, "/v1/overview", InsightResource::overview),
                route(GET, "/v1/history?span&queue", InsightResource::history),
                route(GET, "/v1/topic-tree?branch&match&after&limit", InsightResource::tree),
                route(GET, "/v1/flows", list("flows", Insight::flows)),
                route(GET, "/v1/unmatched", list("unmatched", Insight::unmatched)),
                route(GET, "/v1/retained?filter&after&limit", InsightResource::retained),
                route(GET, "/v1/queues/{name}/consumers", InsightResource::consumers),
                route(GET, "/v1/connections?match&order&limit", InsightResource::connections),
                route(DELETE, "/v1/connections/{id}", InsightResource::disconnect),
                route(GET, "/v1/disconnects", list("disconnects", Insight::disconnects)),
                route(GET, "/v1/listeners", InsightResource::listeners));
    }

    private static Future<Void> overview(Call call) {
        return answer(call, insight(call).overview());
    }

    private static Future<Void> history(Call call) {
        long spanMillis = call.query().millis("span", Duration.ofHours(1), Duration.ofDays(1));
        return answer(call, insight(call).history(call.query().text("queue"), spanMillis));
    }

    private static Future<Void> tree(Call call) {
        Query query = call.query();
        int limit = query.limit();
        return insight(call)
                .topics(query.text("branch", ""), query.text("match", ""), query.text("after", ""), limit + 1)
                .compose(entries -> {
                    List<Map<String, Object>> page = new ArrayList<>();
                    // They are read one at a time, since each read reserves memory for a whole page.
                    Future<?> read = Future.succeededFuture();
                    for (TopicEntry entry : entries.subList(0, Math.min(limit, entries.size()))) {
                        read = read.compose(earlier -> withMessage(call, entry).map(page::add));
                    }
                    Map<String, Object> document = new LinkedHashMap<>(Map.of("entries", page));
                    Envelope.putIfPresent(
                            document,
                            "next",
                            entries.size() > limit ? entries.get(limit - 1).name() : null);
                    return read.compose(all -> call.json(200, document));
                });
    }

    private static Future<Map<String, Object>> withMessage(Call call, TopicEntry entry) {
        Map<String, Object> fields = Documents.of(entry);
        if (entry.branch() || entry.storedBytes() > MAX_PREVIEWED_BYTES) {
            return Future.succeededFuture(fields);
        }
        TopicFilter only = new TopicFilter(
                Stream.of(Topic.of(entry.name()).levels())
                        .map(TopicFilter.Level::literal)
                        .toList(),
                true);
        return insight(call).retained(only, "", 1).map(found -> {
            found.forEach(message -> fields.put("message", JsonForm.writeOrExplain(message)));
            return fields;
        });
    }

    private static Future<Void> consumers(Call call) {
        return answer(call, insight(call).report(call.path("name")));
    }

    private static Future<Void> disconnect(Call call) {
        return call.noContentAfter(insight(call).disconnect(call.path("id")));
    }

    private static Future<Void> connections(Call call) {
        Query query = call.query();
        String given = query.text("order", "age");
        ConnectionStatus.Order order = switch (given) {
            case "age" -> ConnectionStatus.Order.AGE;
            case "memory" -> ConnectionStatus.Order.MEMORY;
            default -> throw Refusal.invalid("order: " + Text.quote(given) + " must be age or memory");
        };
        return answer(call, insight(call).connections(query.text("match", ""), order, query.limit()));
    }

    private static Insight insight(Call call) {
        return call.admin().insight();
    }

    private static Future<Void> answer(Call call, Future<? extends Record> result) {
        return result.compose(record -> call.json(200, Documents.of(record)));
    }

    private static Endpoint.Action list(String field, Function<Insight, Future<? extends List<?>>> query) {
        return call -> call.field(field, query.apply(insight(call)).map(Documents::write));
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
                    List<Conversions.View> views = call.host().conversions().explain(asReceived(message, explanation));
                    document.put("views", Json.map(views, InsightResource::write));
                    return call.json(200, document);
                }));
    }

    private static Message asReceived(Message message, Explanation explanation) {
        String routedAs = explanation.routedAs();
        return routedAs != null && message.address() instanceof Address.Exchange exchange
                ? message.toBuilder()
                        .address(Address.parse(routedAs))
                        .via(exchange)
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
                    Map<String, Object> document = new LinkedHashMap<>();
                    document.put("retained", Json.map(page, InsightResource::writeRetained));
                    if (!page.isEmpty()) {
                        document.put("next", page.get(page.size() - 1).address().name());
                    }
                    return call.json(200, document);
                });
    }

    private static Map<String, Object> writeRetained(Message message) {
        if (message.sizeBytes() <= MAX_RETAINED_BODY_BYTES) {
            return JsonForm.writeOrExplain(message);
        }
        String why = "it has " + message.sizeBytes() + " bytes; subscribe to the topic to get it";
        return Map.of("address", message.address().toString(), "unreadable", why);
    }

    /** The listeners are among the node's facts. An adapter's other facts have a dot in their names. */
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
