package io.crossdock.rest.admin;

import io.crossdock.api.MessageId;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.KeptSettings;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Defines, describes, browses and administers queues. */
public final class QueueResource {
    private QueueResource() {}

    public static Future<?> list(Call call) {
        return list(call, call.query().text("after", ""), name -> true, queue -> true);
    }

    /** The queues behind sessions and subscriptions. Their names begin with $, so only that stretch of the names is read. */
    public static Future<?> listSessions(Call call) {
        return list(
                call,
                call.query().text("after", QueueSpec.RESERVED_PREFIX),
                name -> name.startsWith(QueueSpec.RESERVED_PREFIX),
                queue -> queue.kind() == QueueSpec.Kind.SUBSCRIPTION && queue.scope() != QueueSpec.Scope.LOG_GROUP);
    }

    private static Future<?> list(Call call, String after, Predicate<String> named, Predicate<QueueSpec> wanted) {
        Queues queues = call.session().queues();
        return queues.search(after, call.query().text("match", ""), call.query().limit() + 1)
                .compose(names -> Definitions.list(
                        call,
                        "queues",
                        names.stream().filter(named),
                        name -> queues.describe(name)
                                .compose(queue -> wanted.test(queue.spec())
                                        ? Future.succeededFuture(write(call, queue))
                                        : Future.failedFuture(Refusal.notFound("it is of another kind")))));
    }

    /** Without a body it only creates, so that a forgotten body does not drop an existing queue's topics. */
    public static Future<?> define(Call call) {
        Queues queues = call.session().queues();
        String name = call.path("name");
        return call.document()
                .map(fields -> KeptSettings.of(Definitions.queue(name, fields), queues, fields::containsKey))
                .compose(spec -> call.hadNoBody() ? queues.declare(spec) : queues.define(spec))
                .compose(created -> describe(call, created ? 201 : 200));
    }

    /** Changes the fields that are given, and leaves the others. A null goes back to the default. */
    public static Future<?> configure(Call call) {
        Queues queues = call.session().queues();
        return call.document().compose(fields -> {
            Settings changes = Definitions.settings(fields, QueueSettings.all());
            if (!fields.containsKey(Definitions.TOPICS) && !fields.containsValue(null)) {
                return change(call, changes);
            }
            return queues.describe(call.path("name"))
                    .map(QueueStatus::spec)
                    .compose(seen -> {
                        QueueSpec old = Objects.requireNonNullElse(queues.find(seen.name()), seen);
                        if (old.kind() != QueueSpec.Kind.ORDINARY) {
                            throw Refusal.invalid(
                                    "a client made this queue, so its topics cannot be changed here, and each setting needs a value");
                        }
                        return queues.define(
                                old.withSettings(Definitions.changed(old.settings(), fields, QueueSettings.all()))
                                        .withSubscriptions(Definitions.changed(old.subscriptions(), fields)));
                    })
                    .compose(defined -> describe(call, 200));
        });
    }

    public static Future<?> pause(Call call, boolean paused) {
        return change(call, Settings.NONE.with(QueueSettings.PAUSED, paused));
    }

    public static Future<?> describe(Call call) {
        return describe(call, 200);
    }

    public static Future<?> delete(Call call) {
        return call.noContentAfter(call.session().queues().delete(call.path("name")));
    }

    public static Future<?> browse(Call call) {
        String after = call.query().text("after");
        MessageId last = after == null ? null : Fields.within("after", () -> MessageId.parse(after));
        return page(call, last, call.query().limit(), call.query().text("selector"))
                .compose(page -> {
                    Map<String, Object> answer = new LinkedHashMap<>();
                    answer.put("messages", Json.map(page, QueueResource::write));
                    if (!page.isEmpty()) {
                        answer.put("next", page.get(page.size() - 1).fullId().toString());
                    }
                    return call.json(200, answer);
                });
    }

    static Future<List<QueuedMessage>> page(
            Call call, @Nullable MessageId after, int limit, @Nullable String selector) {
        Queues queues = call.session().queues();
        return after == null
                ? queues.browse(call.path("name"), -1, limit, selector)
                : queues.browse(call.path("name"), after, limit, selector);
    }

    public static Future<?> purge(Call call) {
        return call.field("purged", call.session().queues().purge(call.path("name")));
    }

    public static Future<?> redrive(Call call) {
        long max = call.query().number("max", Long.MAX_VALUE, 1, Long.MAX_VALUE);
        return call.session()
                .queues()
                .redriveEach(call.path("name"), null, max)
                .compose(moved -> PickedMessages.report(call, "moved", moved));
    }

    public static Future<?> listDefaults(Call call) {
        return call.field("defaults", DestinationSection.QUEUE_DEFAULTS.export(call.session()));
    }

    public static Future<?> defineDefaults(Call call) {
        String pattern = call.path("pattern");
        return call.noContentAfter(
                settings(call).compose(settings -> call.session().queues().defineDefaults(pattern, settings)));
    }

    public static Future<?> deleteDefaults(Call call) {
        return call.noContentAfter(call.session().queues().defineDefaults(call.path("pattern"), Settings.NONE));
    }

    private static Future<Settings> settings(Call call) {
        return call.document().map(fields -> {
            if (fields.containsKey(Definitions.TOPICS)) {
                throw Refusal.invalid("topics: defaults take only settings");
            }
            fields.forEach((name, value) -> {
                if (value == null) {
                    throw Refusal.invalid(
                            Text.quote(name) + " needs a value; to unset it, PUT the definition with null for it");
                }
            });
            return Definitions.settings(fields, QueueSettings.all());
        });
    }

    private static Future<Void> change(Call call, Settings changes) {
        return call.session().queues().configure(call.path("name"), changes).compose(changed -> describe(call, 200));
    }

    private static Future<Void> describe(Call call, int status) {
        return call.session()
                .queues()
                .describe(call.path("name"))
                .compose(queue -> call.json(status, write(call, queue)));
    }

    private static Map<String, Object> write(Call call, QueueStatus queue) {
        Map<String, Object> status = new LinkedHashMap<>();
        status.put("messages", queue.messages());
        status.put("ready", queue.ready());
        status.put("inFlight", queue.inFlight());
        status.put("delayed", queue.delayed());
        status.put("sizeBytes", queue.sizeBytes());
        status.put("oldestAgeMillis", queue.oldestAgeMillis());
        status.put("consumers", queue.consumers());
        status.put("expired", queue.expired());
        status.put("dropped", queue.dropped());
        status.put("deadLettered", queue.deadLettered());
        status.put("arrivalRate", Math.rint(queue.arrivalRate() * 100) / 100);
        status.put("deliveryRate", Math.rint(queue.deliveryRate() * 100) / 100);
        status.put("shard", call.session().queues().shardOf(queue.spec().name()));
        Map<String, Object> fields =
                Definitions.write(queue.spec().name(), queue.spec().subscriptions());
        fields.put("kind", queue.spec().kind().name().toLowerCase(Locale.ROOT));
        fields.put("status", status);
        fields.putAll(Definitions.write(queue.effective(), QueueSettings.all()));
        return fields;
    }

    static Map<String, Object> write(QueuedMessage queued) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("id", queued.fullId().toString());
        fields.put("failures", queued.failures());
        fields.put("inFlight", queued.inFlight());
        fields.putAll(JsonForm.writeOrExplain(queued.message()));
        return fields;
    }
}
