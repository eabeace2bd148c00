package io.crossdock.core.broker.admin;

import io.crossdock.api.Client;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Resources;
import io.crossdock.core.broker.bridge.Jobs;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Background;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks that a session's user is an administrator, and passes its requests on bridges, webhooks and schemas on. */
public record SessionResources(Definitions definitions, Jobs jobs, Background background, ClientSession session)
        implements Resources {
    /** Marks a resource that the configuration file defined. No setting can have this key. */
    private static final String FROM_FILE = "$file";

    @Override
    public Future<Boolean> define(String kindName, String name, Map<String, ?> fields) {
        Loop loop = session.loop();
        return on(kindName, kind -> {
            if (kind.opensConnections()) {
                session.rights().checkBrokerAdmin();
            }
            Future<Settings> read =
                    Calls.offLoop(loop, background.executor(loop), () -> new ResourceSection(kind).read(name, fields));
            return read.compose(given -> {
                Settings old = definitions.catalog().resources().find(kindName, name);
                Settings settings = withKeptSecrets(given, fields.get(ResourceSection.SECRETS), old);
                definitions.checkCondition();
                return asBroker(kindName, system -> kind.prepare(system, name, settings))
                        .compose(ready -> store("resource-defined", kindName, name, withSource(settings)));
            });
        });
    }

    private Future<Boolean> store(String event, String kindName, String name, @Nullable Settings settings) {
        Future<Boolean> stored = definitions.defineResource(session.loop(), kindName, name, settings, true);
        return session.audited(event, kindName + "/" + name, stored);
    }

    Future<Void> asBroker(String kindName, Function<Session, Future<?>> work) {
        Session system = session.openAs(Permissions.SYSTEM, new Client(kindName, Permissions.SYSTEM, "local"));
        return Calls.attempt(() -> work.apply(system).<Void>mapEmpty()).eventually(system::close);
    }

    private boolean isFile() {
        return session.client().protocol().equals(Section.FILE_PROTOCOL);
    }

    private Settings withSource(Settings settings) {
        Map<String, String> values = new HashMap<>(settings.values());
        values.compute(FROM_FILE, (key, old) -> isFile() ? "true" : null);
        return new Settings(values);
    }

    @Override
    public Future<List<String>> declared(String kindName) {
        return on(
                kindName,
                kind -> Future.succeededFuture(definitions.catalog().resources().all(kindName).entrySet().stream()
                        .filter(entry -> entry.getValue().values().containsKey(FROM_FILE))
                        .map(Map.Entry::getKey)
                        .toList()));
    }

    /** A stored secret is kept only for the same URL, since sending it to another would be a way to read it. */
    private static Settings withKeptSecrets(Settings given, @Nullable Object names, @Nullable Settings old) {
        Map<String, String> values = new HashMap<>(given.values());
        String oldUrl = old == null ? "" : old.values().getOrDefault(SecretUrl.KEY, "");
        values.computeIfPresent(SecretUrl.KEY, (key, url) -> url.equals(SecretUrl.shown(oldUrl)) ? oldUrl : url);
        if (SecretUrl.isMasked(values.getOrDefault(SecretUrl.KEY, ""))) {
            throw Refusal.invalid("url: what follows its host is a secret that is not stored here; give the whole URL");
        }
        boolean sameUrl = oldUrl.equals(values.getOrDefault(SecretUrl.KEY, ""));
        Map<String, String> stored = old != null && sameUrl ? old.values() : Map.of();
        for (Object name : names instanceof List<?> listed ? listed : List.of()) {
            if (values.computeIfAbsent(String.valueOf(name), stored::get) == null) {
                throw Refusal.invalid("secrets: none is stored as " + Text.quote(String.valueOf(name))
                        + " for this url; give it again, or take it off the list");
            }
        }
        return new Settings(values);
    }

    @Override
    public Future<Void> delete(String kindName, String name) {
        return on(kindName, kind -> {
            Settings settings = require(kindName, name);
            return store("resource-deleted", kindName, name, null)
                    .compose(deleted -> jobs.settled(session.loop(), kindName, name))
                    .compose(stopped -> asBroker(
                            kindName,
                            system -> isFile()
                                    ? kind.retire(system, name, settings)
                                    : kind.remove(system, name, settings)));
        });
    }

    @Override
    public Future<List<Resource>> list(String kindName) {
        return on(
                kindName,
                kind -> Calls.map(
                        definitions.catalog().resources().all(kindName).entrySet(),
                        entry -> show(kind, entry.getKey(), entry.getValue())));
    }

    @Override
    public Future<Resource> describe(String kindName, String name) {
        return on(kindName, kind -> show(kind, name, require(kindName, name)));
    }

    @Override
    public List<Setting<?>> settings(String kindName) {
        return jobs.kind(kindName).settings();
    }

    private Settings require(String kind, String name) {
        Settings settings = definitions.catalog().resources().find(kind, name);
        if (settings == null) {
            throw Refusal.notFound("there is no " + Text.quote(name) + " among the " + kind);
        }
        return settings;
    }

    /** Every setting but the secret ones. */
    static Map<String, String> shown(ResourceKind kind, Settings settings) {
        Map<String, String> shown = new LinkedHashMap<>();
        kind.settings().stream()
                .filter(setting -> setting.type() != Setting.Type.SECRET)
                .forEach(setting -> shown.put(setting.key(), settings.print(setting)));
        shown.computeIfPresent(SecretUrl.KEY, (key, url) -> SecretUrl.shown(url));
        return shown;
    }

    private Future<Resource> show(ResourceKind kind, String name, Settings settings) {
        Map<String, String> shown = shown(kind, settings);
        List<String> secrets = settings.values().keySet().stream()
                .filter(key -> key.equals(SecretUrl.KEY)
                        ? SecretUrl.isMasked(shown.getOrDefault(key, ""))
                        : !shown.containsKey(key) && !key.equals(FROM_FILE))
                .toList();
        return jobs.status(session.loop(), kind.name(), name).map(status -> new Resource(name, shown, secrets, status));
    }

    private <T> Future<T> on(String kind, Function<ResourceKind, Future<T>> request) {
        return Calls.attempt(() -> {
            session.rights().checkAdmin();
            return request.apply(jobs.kind(kind));
        });
    }
}
