package io.crossdock.rest.admin;

import io.crossdock.api.Address;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Logs;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.KeptSettings;
import io.crossdock.api.log.Mirrors;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Defines, describes and deletes logs. */
public final class LogResource {
    private LogResource() {}

    public static Future<?> list(Call call) {
        Logs logs = call.session().logs();
        Stream<String> names = logs.list().stream().map(LogSpec::name);
        return Definitions.list(call, "logs", names, name -> logs.describe(name).map(LogResource::write));
    }

    /** Without a body it only creates, and leaves an existing log as it is. */
    public static Future<?> define(Call call) {
        Logs logs = call.session().logs();
        String name = name(call);
        return call.document()
                .map(fields -> KeptSettings.of(Definitions.log(name, fields), logs, fields::containsKey))
                .compose(spec -> call.hadNoBody() ? logs.declare(spec) : logs.define(spec))
                .compose(created -> describe(call, created ? 201 : 200));
    }

    /** Changes the fields that are given, and leaves the others. A null goes back to the default. */
    public static Future<?> change(Call call) {
        Logs logs = call.session().logs();
        String name = name(call);
        return call.document()
                .compose(fields -> logs.describe(name)
                        .map(log -> changed(Objects.requireNonNullElse(logs.find(name), log.spec()), fields)))
                .compose(logs::define)
                .compose(defined -> describe(call, 200));
    }

    private static LogSpec changed(LogSpec old, Map<String, ?> fields) {
        return new LogSpec(
                old.name(),
                Definitions.changed(old.settings(), fields, LogSettings.all()),
                Definitions.changed(old.subscriptions(), fields));
    }

    public static Future<?> describe(Call call) {
        return describe(call, 200);
    }

    public static Future<?> delete(Call call) {
        return call.noContentAfter(call.session().logs().delete(name(call)));
    }

    public static Future<?> promote(Call call) {
        return Mirrors.of(call.session())
                .promote(name(call), call.query().flag("force", false))
                .compose(promoted -> describe(call, 200));
    }

    public static Future<?> listDefaults(Call call) {
        return call.field("defaults", DestinationSection.LOG_DEFAULTS.export(call.session()));
    }

    public static Future<?> defineDefaults(Call call) {
        String pattern = call.path("pattern");
        return call.noContentAfter(call.document()
                .compose(fields -> DestinationSection.LOG_DEFAULTS.define(call.session(), pattern, fields)));
    }

    public static Future<?> deleteDefaults(Call call) {
        return call.noContentAfter(call.session().logs().defineDefaults(call.path("pattern"), Settings.NONE));
    }

    private static String name(Call call) {
        return new Address.Log(call.path("name")).name();
    }

    private static Future<Void> describe(Call call, int status) {
        return call.session().logs().describe(name(call)).compose(log -> call.json(status, write(log)));
    }

    private static Map<String, Object> write(LogStatus log) {
        Map<String, Object> fields =
                Definitions.write(log.spec().name(), log.spec().subscriptions());
        fields.put("status", Map.of("partitions", Json.map(log.partitions(), LogResource::write)));
        fields.putAll(Definitions.write(log.spec().settings(), LogSettings.all()));
        return fields;
    }

    private static Map<String, Object> write(LogStatus.Partition partition) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("partition", partition.index());
        fields.put("startOffset", partition.startOffset());
        fields.put("endOffset", partition.endOffset());
        fields.put("sizeBytes", partition.sizeBytes());
        fields.put("localBytes", partition.localBytes());
        return fields;
    }
}
