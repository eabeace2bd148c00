package io.crossdock.core.broker.admin;

import io.crossdock.api.Futures;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Namespaces, as the configuration file and an export hold them: each with its quotas, and with sections of its own. One
 * that has left the file stays, with its messages, and what the file declared in it is withdrawn.
 *
 * @param inner the sections that each namespace has, in their order
 */
public record NamespaceSection(List<Section> inner) implements Section {
    @Override
    public String key() {
        return "namespaces";
    }

    @Override
    public int order() {
        return 10;
    }

    @Override
    public boolean isBrokerWide() {
        return true;
    }

    @Override
    public boolean leavesAlone(String field) {
        return NamespaceSettings.all().stream().anyMatch(quota -> quota.key().equals(field));
    }

    @Override
    public void check(String name, Map<String, ?> fields) {
        quotas(name, fields);
        for (Section section : inner) {
            Map<String, Map<String, ?>> entries = entries(section, fields);
            if (name.equals(Namespace.DEFAULT) && !entries.isEmpty()) {
                throw Refusal.invalid(section.key() + ": those of the namespace default stand at the top");
            }
            entries.forEach((each, its) -> {
                try {
                    section.check(each, its);
                } catch (Refusal mistake) {
                    throw mistake.within(section.key() + " " + Text.quote(each));
                }
            });
        }
    }

    private Settings quotas(String name, Map<String, ?> fields) {
        Map<String, String> given = new HashMap<>();
        fields.forEach((field, value) -> {
            boolean nested = inner.stream().anyMatch(section -> section.key().equals(field));
            if (!nested && !leavesAlone(field)) {
                Stream<String> known = Stream.concat(
                        NamespaceSettings.all().stream().map(Setting::key),
                        inner.stream().map(Section::key));
                throw Refusal.invalid("unknown field " + Text.quote(field)
                        + (field.equals("users")
                                ? "; users stand at the top, each with its namespace"
                                : Settings.hint(field, known)));
            }
            if (!nested && value != null) {
                given.put(field, Values.text(value));
            }
        });
        return NamespaceSettings.parse(name, given);
    }

    private static Map<String, Map<String, ?>> entries(Section section, Map<String, ?> fields) {
        Map<String, Map<String, ?>> entries = new LinkedHashMap<>();
        object(section.key(), fields.get(section.key()))
                .forEach((name, value) -> entries.put(name, object(section.key() + " " + Text.quote(name), value)));
        return entries;
    }

    @SuppressWarnings("unchecked") // The keys of JSON's and of the file's objects are text.
    private static Map<String, ?> object(String what, @Nullable Object value) {
        if (value != null && !(value instanceof Map)) {
            throw Refusal.invalid(what + ": must be an object");
        }
        return value == null ? Map.of() : (Map<String, ?>) value;
    }

    @Override
    public Future<?> define(Session session, String name, Map<String, ?> fields) {
        Namespaces namespaces = AdminSession.of(session).namespaces();
        // An import leaves the quotas that it does not state. The file's have been merged already.
        boolean keeps = !isFile(session)
                && namespaces.administersBroker()
                && broker(session).namespace(name) != null;
        return namespaces
                .define(
                        name,
                        quotas(name, fields)
                                .over(keeps ? namespaces.describe(name).quotas() : Settings.NONE))
                .compose(defined -> inEachSection(session, name, (section, within) -> {
                    Map<String, Map<String, ?>> entries = entries(section, fields);
                    return isFile(session)
                            ? new FileSection(section, within, entries).apply()
                            : section.defineAll(within, entries);
                }));
    }

    @Override
    public Future<?> declare(Session system, Map<String, Map<String, ?>> entries) {
        List<String> left = broker(system).namespaces().stream()
                .filter(namespace -> namespace.settings().values().containsKey(SessionNamespaces.FROM_FILE))
                .map(Catalog::name)
                .filter(name -> !entries.containsKey(name))
                .toList();
        return defineAll(system, entries)
                .compose(defined -> Calls.forEach(
                        left,
                        name -> inEachSection(
                                system,
                                name,
                                (section, within) -> new FileSection(section, within, Map.of()).apply())));
    }

    /** At a start, only the quotas are compared here, since each inner section compares its own. */
    @Override
    public Future<Map<String, Map<String, Object>>> export(Session session) {
        Map<String, Map<String, Object>> all = new TreeMap<>();
        Future<Void> read = Calls.forEach(AdminSession.of(session).namespaces().list(), namespace -> {
            Map<String, Object> fields = new LinkedHashMap<>(namespace.quotas().values());
            if (!fields.isEmpty() || !namespace.name().equals(Namespace.DEFAULT)) {
                all.put(namespace.name(), fields);
            }
            return isFile(session)
                    ? Futures.done()
                    : inEachSection(
                            session,
                            namespace.name(),
                            (section, within) -> section.export(within)
                                    .map(entries -> entries.isEmpty() ? null : fields.put(section.key(), entries)));
        });
        return read.map(all);
    }

    /** A section that is refused does not keep the later ones from being tried. The first refusal is the result. */
    private Future<Void> inEachSection(Session session, String name, BiFunction<Section, Session, Future<?>> work) {
        Catalog namespace = broker(session).namespace(name);
        if (namespace == null || namespace.isDefault()) {
            return Futures.done();
        }
        return ((ClientSession) session).openIn(namespace).compose(within -> {
            List<Future<?>> done = new ArrayList<>();
            return Futures.inTurn(inner.iterator(), section -> {
                        Future<?> step =
                                Calls.attempt(() -> work.apply(section, within).mapEmpty());
                        done.add(step);
                        return step;
                    })
                    .eventually(within::close)
                    .compose(all -> Future.join(done).mapEmpty());
        });
    }

    private static BrokerCatalog broker(Session session) {
        return ((ClientSession) session).host().catalog().broker();
    }

    private static boolean isFile(Session session) {
        return session.client().protocol().equals(FILE_PROTOCOL);
    }
}
