package io.crossdock.rest.admin;

import io.crossdock.api.LogQuery;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.delivery.LogCursor;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The groups that read a log: their lag, creating, rewinding and deleting them. */
public final class GroupResource {
    private GroupResource() {}

    public static Future<?> list(Call call) {
        return call.field("groups", all(call).map(groups -> Json.map(groups, GroupResource::write)));
    }

    public static Future<?> describe(Call call) {
        return describe(call, 200);
    }

    public static Future<?> declare(Call call) {
        Map<String, String> options = new HashMap<>(call.query().values());
        options.put("group", call.path("group"));
        return call.admin()
                .groups()
                .declare(LogCursor.query(call, options, "latest"))
                .compose(created -> describe(call, created ? 201 : 200));
    }

    public static Future<?> rewind(Call call) {
        if (call.query().text("from") == null) {
            throw Refusal.invalid("from: say where to, such as earliest, an offset or a time");
        }
        LogQuery query = LogCursor.query(call, call.query().values(), "");
        return call.admin()
                .groups()
                .rewind(query.log(), call.path("group"), query.from())
                .compose(done -> describe(call));
    }

    public static Future<?> delete(Call call) {
        return call.noContentAfter(call.admin().groups().delete(call.path("name"), call.path("group")));
    }

    private static Future<List<GroupStatus>> all(Call call) {
        return call.admin().groups().list(call.path("name"));
    }

    private static Future<Void> describe(Call call, int status) {
        String name = call.path("group");
        return all(call).compose(groups -> {
            GroupStatus found = groups.stream()
                    .filter(group -> group.name().equals(name))
                    .findFirst()
                    .orElseThrow(() -> Refusal.notFound("the log has no group " + Text.quote(name)));
            return call.json(status, write(found));
        });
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
