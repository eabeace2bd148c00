package io.crossdock.rest.admin;

import io.crossdock.api.Address;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.TypedNames;
import io.crossdock.api.Values;
import io.crossdock.rest.codec.Envelope;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The JSON of a queue or a log: its settings as flat fields, beside "topics". */
final class Definitions {
    static final String TOPICS = "topics";

    /** A description has these fields too. They are ignored, so that a description can be edited and put back. */
    private static final List<String> READ_ONLY = List.of("name", "kind", "status");
    /** Lets the hint for a misspelt field suggest "topics" too. */
    private static final Setting<?> TOPICS_FIELD = new SettingGroup().list(TOPICS, "");

    private Definitions() {}

    /** Reads all fields but the topics. A null leaves the default. */
    static Settings settings(Map<String, ?> fields, List<Setting<?>> declared) {
        Map<String, String> given = new LinkedHashMap<>();
        fields.forEach((name, value) -> {
            boolean isDeclared =
                    declared.stream().anyMatch(setting -> setting.key().equals(name));
            if (isDeclared && (value instanceof Map || value instanceof List)) {
                throw Refusal.invalid(name + ": must be a single value");
            }
            if (isDeclared ? value != null : !name.equals(TOPICS) && !READ_ONLY.contains(name)) {
                // Some languages write every number with a point.
                given.put(
                        name,
                        value instanceof Number ? value.toString().replaceFirst("\\.0+$", "") : Values.text(value));
            }
        });
        List<Setting<?>> known = new ArrayList<>(declared);
        known.add(TOPICS_FIELD);
        return Settings.parse(given, known);
    }

    static List<Subscription> subscriptions(Map<String, ?> fields) {
        Object topics = fields.get(TOPICS);
        if (topics == null) {
            return List.of();
        }
        return Json.array(topics, TOPICS).stream()
                .map(item -> Fields.within(TOPICS, () -> subscription(item)))
                .distinct()
                .toList();
    }

    /** The old settings, but for those that the fields give or reset. */
    static Settings changed(Settings old, Map<String, ?> fields, List<Setting<?>> declared) {
        Map<String, String> others = new HashMap<>(old.values());
        others.keySet().removeAll(fields.keySet());
        return settings(fields, declared).over(new Settings(others));
    }

    static List<Subscription> changed(List<Subscription> old, Map<String, ?> fields) {
        return fields.containsKey(TOPICS) ? subscriptions(fields) : old;
    }

    static LogSpec log(String name, Map<String, ?> fields) {
        return new LogSpec(new Address.Log(name).name(), settings(fields, LogSettings.all()), subscriptions(fields));
    }

    static QueueSpec queue(String name, Map<String, ?> fields) {
        return QueueSpec.named(name)
                .withSettings(settings(fields, QueueSettings.all()))
                .withSubscriptions(subscriptions(fields));
    }

    static Map<String, Object> write(String name, List<Subscription> subscriptions) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("name", name);
        fields.put(TOPICS, subscriptions.stream().map(Definitions::write).toList());
        return fields;
    }

    static Map<String, Object> write(Settings settings, List<Setting<?>> which) {
        Map<String, Object> fields = new LinkedHashMap<>();
        which.forEach(setting -> fields.put(setting.key(), value(settings, setting)));
        return fields;
    }

    /** Writes only the settings that are set. */
    static Map<String, Object> writeGiven(Settings settings, List<Setting<?>> declared) {
        return write(settings, declared.stream().filter(settings::has).toList());
    }

    static Object value(Settings settings, Setting<?> setting) {
        boolean plain = setting.type() == Setting.Type.FLAG || setting.type() == Setting.Type.NUMBER;
        return plain ? settings.get(setting) : settings.print(setting);
    }

    /** Describes one page of the sorted names. An item that is deleted meanwhile is left out. */
    static Future<?> list(
            Call call, String field, Stream<String> names, Function<String, Future<Map<String, Object>>> describe) {
        String after = call.query().text("after");
        String match = call.query().text("match", "").toLowerCase(Locale.ROOT);
        int limit = call.query().limit();
        List<String> page = names.filter(name -> after == null || name.compareTo(after) > 0)
                .filter(name -> name.toLowerCase(Locale.ROOT).contains(match))
                .limit(limit + 1L)
                .toList();
        List<Future<Map<String, Object>>> described =
                page.stream().limit(limit).map(describe).toList();
        return Future.join(described).transform(all -> {
            List<Map<String, Object>> items = new ArrayList<>();
            for (Future<Map<String, Object>> one : described) {
                if (one.succeeded()) {
                    items.add(one.result());
                } else if (!isHidden(one.cause())) {
                    return Future.failedFuture(one.cause());
                }
            }
            Map<String, Object> answer = new LinkedHashMap<>(Map.of(field, items));
            Envelope.putIfPresent(answer, "next", page.size() > limit ? page.get(limit - 1) : null);
            return call.json(200, answer);
        });
    }

    private static boolean isHidden(Throwable failure) {
        return EnumSet.of(Reason.NOT_FOUND, Reason.GONE, Reason.FORBIDDEN)
                .contains(Refusal.from(failure).reason());
    }

    private static Subscription subscription(@Nullable Object item) {
        if (item instanceof String filter) {
            return Subscription.of(TypedNames.filter(filter));
        }
        Map<String, ?> fields = Json.object(item, "an item that is not a string");
        Fields.refuseUnknown(fields, List.of("filter", "selector"), List.of());
        return Subscription.of(
                TypedNames.filter(Fields.text("filter", fields.get("filter"))),
                Fields.optionalText(fields, "selector"));
    }

    private static Object write(Subscription subscription) {
        String filter = TypedNames.spell(subscription.filter());
        String selector = subscription.selector();
        return selector == null ? filter : new TreeMap<>(Map.of("filter", filter, "selector", selector));
    }
}
