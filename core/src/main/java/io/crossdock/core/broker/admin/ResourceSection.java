package io.crossdock.core.broker.admin;

import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Resources;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A kind of resource as a section of the configuration file and of an export. */
public record ResourceSection(ResourceKind kind) implements Section {
    /** The field that lists the secret settings which keep their stored values. */
    public static final String SECRETS = "secrets";

    private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9][a-zA-Z0-9._-]{0,99}");

    @Override
    public String key() {
        return kind.name();
    }

    @Override
    public void check(String name, Map<String, ?> fields) {
        read(name, fields);
    }

    /** Parsing may take long, so call it off the event loops. */
    public Settings read(String name, Map<String, ?> fields) {
        if (!NAME.matcher(name).matches()) {
            throw Refusal.invalid(
                    "the name " + Text.quote(name) + " must be 1 to 100 letters, digits, '.', '_' or '-'");
        }
        Map<String, ?> given = new HashMap<>(fields);
        given.remove(SECRETS);
        Settings settings = kind.parse(given);
        kind.check(name, settings);
        return settings;
    }

    @Override
    public Future<?> define(Session session, String name, Map<String, ?> fields) {
        return AdminSession.of(session).resources().define(kind.name(), name, fields);
    }

    /** A resource that has left the file is deleted, since its job would go on sending messages away. */
    @Override
    public Future<?> declare(Session system, Map<String, Map<String, ?>> entries) {
        Resources resources = AdminSession.of(system).resources();
        return defineAll(system, entries)
                .compose(defined -> resources.declared(kind.name()))
                .compose(names -> Futures.forEach(
                        names.stream().filter(name -> !entries.containsKey(name)),
                        name -> Futures.unless(Reason.NOT_FOUND, resources.delete(kind.name(), name), Futures::done)));
    }

    /** Only this field survives, since the others may have been set for another URL or address than the file's. */
    @Override
    public boolean leavesAlone(String field) {
        return field.equals("paused");
    }

    @Override
    public Future<Map<String, Map<String, Object>>> export(Session session) {
        return AdminSession.of(session).resources().list(kind.name()).map(resources -> {
            Map<String, Map<String, Object>> all = new TreeMap<>();
            for (Resources.Resource resource : resources) {
                Map<String, Object> fields = new LinkedHashMap<>(resource.settings());
                if (!resource.secrets().isEmpty()) {
                    fields.put(SECRETS, resource.secrets());
                }
                all.put(resource.name(), fields);
            }
            return all;
        });
    }
}
