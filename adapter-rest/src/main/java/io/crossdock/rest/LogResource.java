package io.crossdock.rest;

import io.crossdock.api.Address;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Logs;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.KeptSettings;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Defines, describes and deletes logs. */
final class LogResource {
    private LogResource() {}

    static Future<?> list(Exchange exchange) {
        Logs logs = exchange.session().logs();
        return Definitions.list(
                exchange,
                "logs",
                logs.list().stream().map(LogSpec::name),
                name -> logs.describe(name).map(LogResource::write));
    }

    /** Without a body it only creates, as for a queue. */
    static Future<?> define(Exchange exchange) {
        Logs logs = exchange.session().logs();
        String name = name(exchange);
        return exchange.document()
                .map(fields -> KeptSettings.of(
                        new LogSpec(
                                name,
                                Definitions.settings(fields, LogSettings.all()),
                                Definitions.subscriptions(fields)),
                        logs,
                        fields::containsKey))
                .compose(spec -> exchange.hadNoBody() ? logs.declare(spec) : logs.define(spec))
                .compose(created -> describe(exchange, created ? 201 : 200));
    }

    /** Changes the fields that are given, and leaves the others. A null goes back to the default. */
    static Future<?> change(Exchange exchange) {
        Logs logs = exchange.session().logs();
        String name = name(exchange);
        return exchange.document()
                .compose(fields -> logs.describe(name).map(log -> changed(log.spec(), fields)))
                .compose(logs::define)
                .compose(defined -> describe(exchange, 200));
    }

    private static LogSpec changed(LogSpec old, Map<String, ?> fields) {
        Map<String, String> others = new HashMap<>(old.settings().values());
        others.keySet().removeAll(fields.keySet());
        return new LogSpec(
                old.name(),
                Definitions.settings(fields, LogSettings.all()).over(new Settings(others)),
                fields.containsKey(Definitions.TOPICS) ? Definitions.subscriptions(fields) : old.subscriptions());
    }

    static Future<?> describe(Exchange exchange) {
        return describe(exchange, 200);
    }

    static Future<?> delete(Exchange exchange) {
        return exchange.noContentAfter(exchange.session().logs().delete(name(exchange)));
    }

    private static String name(Exchange exchange) {
        return new Address.Log(exchange.path("name")).name();
    }

    private static Future<Void> describe(Exchange exchange, int status) {
        return exchange.session().logs().describe(name(exchange)).compose(log -> exchange.json(status, write(log)));
    }

    private static Map<String, Object> write(LogStatus log) {
        Map<String, Object> fields =
                Definitions.write(log.spec().name(), log.spec().subscriptions());
        fields.put(
                "status",
                Map.of(
                        "partitions",
                        log.partitions().stream().map(LogResource::write).toList()));
        fields.putAll(Definitions.write(log.spec().settings(), LogSettings.all()));
        return fields;
    }

    private static Map<String, Object> write(LogStatus.Partition partition) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("partition", partition.index());
        fields.put("startOffset", partition.startOffset());
        fields.put("endOffset", partition.endOffset());
        fields.put("sizeBytes", partition.sizeBytes());
        return fields;
    }
}
