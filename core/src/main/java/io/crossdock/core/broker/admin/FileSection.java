package io.crossdock.core.broker.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Futures;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies one section of the configuration file at a start, as a merge of what exists, what the file says, and what it
 * said last time. A field that the file states is set, and the change is logged. One that has left the file is reset,
 * unless somebody has changed it since. Any other is left alone, if its section allows that.
 *
 * <p>For each name it stores what the file stated and what the section then exported, as JSON and without secrets.
 */
public final class FileSection {
    private static final Logger LOG = LoggerFactory.getLogger(FileSection.class);
    private static final String STATED = "stated";
    private static final String RESULT = "result";

    private final Section section;
    private final Session system;
    private final Map<String, Map<String, ?>> entries;
    private final Map<String, JsonObject> lastTime = new TreeMap<>();
    private Map<String, Map<String, Object>> existing = Map.of();

    public FileSection(Section section, Session system, Map<String, Map<String, ?>> entries) {
        this.section = section;
        this.system = system;
        this.entries = entries;
    }

    public Future<Void> apply() {
        return system.state()
                .read(section.key())
                .compose(stored -> {
                    stored.forEach((name, json) -> lastTime.put(name, new JsonObject(new String(json, UTF_8))));
                    return export();
                })
                .compose(exported -> {
                    existing = exported;
                    Map<String, Map<String, ?>> merged = new LinkedHashMap<>();
                    entries.keySet().forEach(name -> merged.put(name, merged(name)));
                    return section.declare(system, merged);
                })
                .compose(declared -> Futures.inTurn(lastTime.keySet().iterator(), this::withdraw))
                .compose(withdrawn -> export())
                .compose(result -> {
                    entries.keySet().forEach(name -> logChanges(name, result));
                    return remember(result);
                });
    }

    private Future<Map<String, Map<String, Object>>> export() {
        return entries.isEmpty() && lastTime.isEmpty() ? Future.succeededFuture(Map.of()) : section.export(system);
    }

    private Map<String, ?> merged(String name) {
        JsonObject wasResult = last(name, RESULT);
        Map<String, Object> fields = new LinkedHashMap<>();
        existing.getOrDefault(name, Map.of()).forEach((field, value) -> {
            if (section.leavesAlone(field) && !json(value).equals(wasResult.getString(field))) {
                fields.put(field, value);
            }
        });
        fields.putAll(entries.getOrDefault(name, Map.of()));
        return fields;
    }

    private Future<?> withdraw(String name) {
        return section.withdraw(system, name, last(name, STATED).getMap(), merged(name), entries.containsKey(name));
    }

    private JsonObject last(String name, String part) {
        return lastTime.getOrDefault(name, new JsonObject()).getJsonObject(part, new JsonObject());
    }

    private void logChanges(String name, Map<String, Map<String, Object>> result) {
        Map<String, Object> before = existing.get(name);
        Map<String, Object> after = result.getOrDefault(name, Map.of());
        if (before == null) {
            return;
        }
        Set<String> fields = new TreeSet<>(before.keySet());
        fields.addAll(after.keySet());
        for (String field : fields) {
            if (!json(before.get(field)).equals(json(after.get(field)))) {
                LOG.warn(
                        "The configuration file overwrote {} of {} {}{}",
                        field,
                        section.key(),
                        Text.quote(name),
                        section.leavesAlone(field)
                                ? ", from " + show(before.get(field)) + " to " + show(after.get(field))
                                : "");
            }
        }
    }

    private Future<Void> remember(Map<String, Map<String, Object>> result) {
        List<StateChange> changes = new ArrayList<>();
        lastTime.keySet().stream()
                .filter(name -> !entries.containsKey(name))
                .forEach(name -> changes.add(StateChange.remove(section.key(), name)));
        entries.forEach((name, fields) -> {
            Map<String, Object> stated = new TreeMap<>();
            Map<String, Object> exported = new TreeMap<>();
            fields.forEach((field, value) -> {
                if (section.leavesAlone(field)) {
                    exported.put(field, json(result.getOrDefault(name, Map.of()).get(field)));
                } else if (section.withdraws(field)) {
                    stated.put(field, value);
                }
            });
            String next = json(Map.of(STATED, stated, RESULT, exported));
            boolean worthStoring = lastTime.containsKey(name) || !stated.isEmpty() || !exported.isEmpty();
            if (worthStoring && !Objects.equals(lastTime.get(name), new JsonObject(next))) {
                changes.add(StateChange.put(section.key(), name, next.getBytes(UTF_8)));
            }
        });
        return system.state().write(changes);
    }

    private static String show(@Nullable Object value) {
        return value == null ? "its default" : Text.quote(Values.text(value));
    }

    private static String json(@Nullable Object value) {
        return new String(Values.json(value), UTF_8);
    }
}
