package io.crossdock.rest.admin;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.rest.codec.Envelope;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.delivery.LogCursor;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The groups that read a log: their lag, creating, rewinding and deleting them. */
public final class GroupResource {
    private GroupResource() {}

    public static Future<?> list(Call call) {
        return call.field("groups", all(call).map(groups -> Json.map(groups, group -> write(call, group))));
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
                .rewind(query.log(), call.path("group"), query.partition(), query.from())
                .compose(done -> describe(call));
    }

    public static Future<?> delete(Call call) {
        return call.noContentAfter(call.admin().groups().delete(call.path("name"), call.path("group")));
    }

    private static Future<List<GroupStatus>> all(Call call) {
        return call.admin().groups().list(call.path("name"));
    }

    private static Future<Void> describe(Call call, int status) {
        return find(call).compose(found -> call.json(status, write(call, found)));
    }

    private static Future<GroupStatus> find(Call call) {
        String name = call.path("group");
        return all(call)
                .map(groups -> groups.stream()
                        .filter(group -> group.name().equals(name))
                        .findFirst()
                        .orElseThrow(() -> Refusal.notFound("the log has no group " + Text.quote(name))));
    }

    public static Future<?> partitions(Call call) {
        Future<GroupStatus> group = find(call);
        Future<LogStatus> log = call.session().logs().describe(call.path("name"));
        Future<Map<Integer, Long>> unsettled = call.admin().groups().unsettled(call.path("name"), call.path("group"));
        return call.field(
                "partitions",
                Future.all(group, log, unsettled)
                        .map(all -> log.result().partitions().stream()
                                // A shared group may read only one partition.
                                .filter(each -> !group.result().kind().equals(GroupStatus.SHARED)
                                        || group.result().nextOffsets().containsKey(each.index()))
                                .map(each -> write(
                                        each,
                                        group.result().nextOffsets().get(each.index()),
                                        unsettled.result().getOrDefault(each.index(), 0L)))
                                .toList()));
    }

    private static Map<String, Object> write(LogStatus.Partition partition, @Nullable Long nextOffset, long unsettled) {
        long from = Math.max(partition.startOffset(), nextOffset == null ? 0 : nextOffset);
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("partition", partition.index()));
        Envelope.putIfPresent(fields, "nextOffset", nextOffset);
        fields.put("unsettled", unsettled);
        fields.put("lag", unsettled + Math.max(0, partition.endOffset() - from));
        return fields;
    }

    private static Map<String, Object> write(Call call, GroupStatus group) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("name", group.name());
        fields.put("kind", group.kind());
        fields.put("lag", group.lag());
        fields.put("unsettled", group.unsettled());
        fields.put("readers", group.readers());
        fields.put("nextOffsets", group.nextOffsets());
        fields.put("mayChange", call.admin().abilities().mayChangeGroup(call.path("name"), group.name()));
        return fields;
    }
}
