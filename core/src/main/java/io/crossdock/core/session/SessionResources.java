package io.crossdock.core.session;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Resources;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.loop.Calls;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Checks that a session's user is an administrator, and passes its requests on bridges, webhooks and schemas on. */
record SessionResources(Node node, ClientSession session) implements Resources {
    private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9][a-zA-Z0-9._-]{0,99}");

    @Override
    public Future<Boolean> define(String kindName, String name, Map<String, ?> fields) {
        return on(kindName, kind -> {
            if (!NAME.matcher(name).matches()) {
                throw Refusal.invalid(
                        "the name " + Text.quote(name) + " must be 1 to 100 letters, digits, '.', '_' or '-'");
            }
            Settings settings = kind.parse(fields);
            return kind.prepare(session, name, settings)
                    .compose(ready -> node.definitions.defineResource(session.loop(), kindName, name, settings, true));
        });
    }

    @Override
    public Future<Void> delete(String kindName, String name) {
        return on(kindName, kind -> {
            Settings settings = require(kindName, name);
            return node.definitions
                    .defineResource(session.loop(), kindName, name, null, true)
                    .compose(deleted -> node.gateway.jobs.settled(session.loop(), kindName, name))
                    .compose(stopped -> kind.remove(session, name, settings).mapEmpty());
        });
    }

    @Override
    public Future<List<Resource>> list(String kindName) {
        return on(
                kindName,
                kind -> Calls.all(node.catalog.resources().all(kindName).entrySet().stream()
                        .map(entry -> show(kind, entry.getKey(), entry.getValue()))
                        .toList()));
    }

    @Override
    public Future<Resource> describe(String kindName, String name) {
        return on(kindName, kind -> show(kind, name, require(kindName, name)));
    }

    private Settings require(String kind, String name) {
        Settings settings = node.catalog.resources().find(kind, name);
        if (settings == null) {
            throw new Refusal(Reason.NOT_FOUND, "there is no " + Text.quote(name) + " among the " + kind);
        }
        return settings;
    }

    private Future<Resource> show(ResourceKind kind, String name, Settings settings) {
        Map<String, String> shown = new LinkedHashMap<>();
        kind.settings().stream()
                .filter(setting -> setting.type() != Setting.Type.SECRET)
                .forEach(setting -> shown.put(setting.key(), settings.print(setting)));
        List<String> secrets = settings.values().keySet().stream()
                .filter(key -> !shown.containsKey(key))
                .toList();
        return node.gateway
                .jobs
                .status(session.loop(), kind.name(), name)
                .map(status -> new Resource(name, shown, secrets, status));
    }

    private <T> Future<T> on(String kind, Function<ResourceKind, Future<T>> request) {
        return Calls.attempt(() -> {
            node.gateway.checkAdministrator(session);
            return request.apply(node.gateway.jobs.kind(kind));
        });
    }
}
