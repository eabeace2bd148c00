package io.crossdock.rest;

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
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Defines, describes, browses and administers queues. */
final class QueueResource {
    private QueueResource() {}

    static Future<?> list(Exchange exchange) {
        Queues queues = exchange.session().queues();
        return Definitions.list(
                exchange,
                "queues",
                queues.list().stream().map(QueueSpec::name),
                name -> queues.describe(name).map(queue -> write(exchange, queue)));
    }

    /** Without a body it only creates, so that a forgotten one does not drop the queue's topics. */
    static Future<?> define(Exchange exchange) {
        Queues queues = exchange.session().queues();
        String name = exchange.path("name");
        return exchange.document()
                .map(fields -> KeptSettings.of(
                        QueueSpec.named(name)
                                .withSettings(Definitions.settings(fields, QueueSettings.all()))
                                .withSubscriptions(Definitions.subscriptions(fields)),
                        queues,
                        fields::containsKey))
                .compose(spec -> exchange.hadNoBody() ? queues.declare(spec) : queues.define(spec))
                .compose(created -> describe(exchange, created ? 201 : 200));
    }

    static Future<?> configure(Exchange exchange) {
        return settings(exchange).compose(changes -> change(exchange, changes));
    }

    static Future<?> pause(Exchange exchange, boolean paused) {
        return change(exchange, Settings.NONE.with(QueueSettings.PAUSED, paused));
    }

    static Future<?> describe(Exchange exchange) {
        return describe(exchange, 200);
    }

    static Future<?> delete(Exchange exchange) {
        return exchange.noContentAfter(exchange.session().queues().delete(exchange.path("name")));
    }

    static Future<?> browse(Exchange exchange) {
        Query query = exchange.query();
        Queues queues = exchange.session().queues();
        String name = exchange.path("name");
        String after = query.text("after");
        String selector = query.text("selector");
        return (after == null
                        ? queues.browse(name, -1, query.limit(), selector)
                        : queues.browse(
                                name, Fields.within("after", () -> MessageId.parse(after)), query.limit(), selector))
                .compose(page -> {
                    Map<String, Object> answer = new LinkedHashMap<>();
                    answer.put(
                            "messages", page.stream().map(QueueResource::write).toList());
                    if (!page.isEmpty()) {
                        answer.put("next", page.get(page.size() - 1).fullId().toString());
                    }
                    return exchange.json(200, answer);
                });
    }

    static Future<?> purge(Exchange exchange) {
        return exchange.session()
                .queues()
                .purge(exchange.path("name"))
                .compose(count -> exchange.json(200, Map.of("purged", count)));
    }

    static Future<?> redrive(Exchange exchange) {
        long max = exchange.query().number("max", Long.MAX_VALUE, 1, Long.MAX_VALUE);
        return exchange.session()
                .queues()
                .redrive(exchange.path("name"), max)
                .compose(count -> exchange.json(200, Map.of("moved", count)));
    }

    static Future<?> listDefaults(Exchange exchange) {
        Map<String, Object> byPattern = new TreeMap<>();
        exchange.session()
                .queues()
                .defaults()
                .forEach((pattern, settings) ->
                        byPattern.put(pattern, Definitions.writeGiven(settings, QueueSettings.all())));
        return exchange.json(200, Map.of("defaults", byPattern));
    }

    static Future<?> defineDefaults(Exchange exchange) {
        String pattern = exchange.path("pattern");
        return exchange.noContentAfter(settings(exchange)
                .compose(settings -> exchange.session().queues().defineDefaults(pattern, settings)));
    }

    static Future<?> deleteDefaults(Exchange exchange) {
        return exchange.noContentAfter(
                exchange.session().queues().defineDefaults(exchange.path("pattern"), Settings.NONE));
    }

    private static Future<Settings> settings(Exchange exchange) {
        return exchange.document().map(fields -> {
            if (fields.containsKey(Definitions.TOPICS)) {
                throw Refusal.invalid("this route takes only settings; set topics with PUT /v1/queues/NAME");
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

    private static Future<Void> change(Exchange exchange, Settings changes) {
        return exchange.session()
                .queues()
                .configure(exchange.path("name"), changes)
                .compose(changed -> describe(exchange, 200));
    }

    private static Future<Void> describe(Exchange exchange, int status) {
        return exchange.session()
                .queues()
                .describe(exchange.path("name"))
                .compose(queue -> exchange.json(status, write(exchange, queue)));
    }

    private static Map<String, Object> write(Exchange exchange, QueueStatus queue) {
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
        status.put("shard", exchange.session().queues().shardOf(queue.spec().name()));
        Map<String, Object> fields =
                Definitions.write(queue.spec().name(), queue.spec().subscriptions());
        fields.put("kind", queue.spec().kind().name().toLowerCase(Locale.ROOT));
        fields.put("status", status);
        fields.putAll(Definitions.write(queue.effective(), QueueSettings.all()));
        return fields;
    }

    private static Map<String, Object> write(QueuedMessage queued) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("id", queued.fullId().toString());
        fields.put("failures", queued.failures());
        fields.put("inFlight", queued.inFlight());
        fields.putAll(JsonForm.writeOrExplain(queued.message()));
        return fields;
    }
}
