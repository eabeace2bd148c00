package io.crossdock.rest;

import io.crossdock.api.LogQuery;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.admin.LogGroups;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The groups that read a log: their lag, creating, rewinding and deleting them. */
final class GroupResource {
    private GroupResource() {}

    static Future<?> list(Exchange exchange) {
        return all(exchange)
                .compose(groups -> exchange.json(
                        200,
                        Map.of(
                                "groups",
                                groups.stream().map(GroupResource::write).toList())));
    }

    static Future<?> describe(Exchange exchange) {
        return describe(exchange, 200);
    }

    static Future<?> declare(Exchange exchange) {
        Map<String, String> options = new HashMap<>(exchange.query().values());
        options.put("group", exchange.path("group"));
        return AdminSession.of(exchange.session())
                .groups()
                .declare(LogCursor.query(exchange, options, "latest"))
                .compose(created -> describe(exchange, created ? 201 : 200));
    }

    static Future<?> rewind(Exchange exchange) {
        if (exchange.query().text("from") == null) {
            throw Refusal.invalid("from: say where to, such as earliest, an offset or a time");
        }
        LogQuery query = LogCursor.query(exchange, exchange.query().values(), "");
        return AdminSession.of(exchange.session())
                .groups()
                .rewind(query.log(), exchange.path("group"), query.from())
                .compose(done -> describe(exchange));
    }

    static Future<?> delete(Exchange exchange) {
        return exchange.noContentAfter(
                AdminSession.of(exchange.session()).groups().delete(exchange.path("name"), exchange.path("group")));
    }

    /** The queue that a request to receive or settle means. */
    static String queueName(Exchange exchange) {
        return exchange.hasPath("group")
                ? LogGroups.queueName(exchange.path("name"), exchange.path("group"))
                : exchange.path("name");
    }

    private static Future<List<GroupStatus>> all(Exchange exchange) {
        return AdminSession.of(exchange.session()).groups().list(exchange.path("name"));
    }

    private static Future<Void> describe(Exchange exchange, int status) {
        String name = exchange.path("group");
        return all(exchange)
                .compose(groups -> exchange.json(
                        status,
                        write(groups.stream()
                                .filter(group -> group.name().equals(name))
                                .findFirst()
                                .orElseThrow(() ->
                                        new Refusal(Reason.NOT_FOUND, "the log has no group " + Text.quote(name))))));
    }

    private static Map<String, Object> write(GroupStatus group) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("name", group.name());
        fields.put("kind", group.kind());
        fields.put("lag", group.lag());
        fields.put("unsettled", group.unsettled());
        fields.put("readers", group.readers());
        fields.put("nextOffsets", group.nextOffsets());
        return fields;
    }
}
