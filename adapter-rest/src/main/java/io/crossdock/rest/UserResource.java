package io.crossdock.rest;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Users and roles. No password or hash ever leaves. */
final class UserResource {
    private static final int MAX_NAMED = 20;
    private static final List<String> READ_ONLY = List.of("name", "source", "hasPassword", "connections", "feeds");
    private static final List<String> ACTIONS = List.of("send", "receive", "manage");
    private static final List<String> USER_FIELDS = Stream.concat(
                    Stream.of("roles", "password", "passwordHash"),
                    UserSettings.all().stream().map(Setting::key))
            .toList();

    private UserResource() {}

    static Future<?> self(Exchange exchange) {
        Session session = exchange.session();
        return exchange.json(
                200,
                new TreeMap<>(Map.of(
                        "user",
                        session.user(),
                        "roles",
                        AdminSession.of(session).users().ownRoles(),
                        "loginsRequired",
                        AdminSession.of(session).users().loginsRequired())));
    }

    static Future<?> list(Exchange exchange) {
        Map<String, Users.Status> all = new LinkedHashMap<>();
        AdminSession.of(exchange.session())
                .users()
                .list()
                .forEach(user -> all.put(user.spec().name(), user));
        return Definitions.list(
                exchange,
                "users",
                all.keySet().stream(),
                name -> Future.succeededFuture(describe(requireNonNull(all.get(name)))));
    }

    static Future<?> describe(Exchange exchange) {
        Users.Status user = AdminSession.of(exchange.session()).users().find(exchange.path("name"));
        if (user == null) {
            throw new Refusal(Reason.NOT_FOUND, "there is no user " + Text.quote(exchange.path("name")));
        }
        Map<String, Object> fields = describe(user);
        fields.put(
                "feeds",
                AdminSession.of(exchange.session()).users().feeds(user.spec().name()));
        return exchange.json(200, fields);
    }

    /** It answers with what it was given, since the change may have cost the session its right to look. */
    static Future<?> define(Exchange exchange) {
        Users users = AdminSession.of(exchange.session()).users();
        users.checkAdmin();
        return exchange.document().compose(fields -> {
            UserSpec spec = user(exchange.path("name"), fields, UserSpec.Source.API);
            Users.Password password = password(fields);
            Users.Status old = users.find(spec.name());
            Users.Status next = new Users.Status(
                    spec, password != null || (old != null && old.hasPassword()), old == null ? 0 : old.connections());
            return users.define(spec, password).compose(created -> exchange.json(created ? 201 : 200, describe(next)));
        });
    }

    static Future<?> delete(Exchange exchange) {
        Users users = AdminSession.of(exchange.session()).users();
        users.checkAdmin();
        String name = exchange.path("name");
        List<String> fed =
                exchange.query().flag("force", false) || users.find(name) == null ? List.of() : users.feeds(name);
        if (!fed.isEmpty()) {
            throw new Refusal(
                    Reason.CONFLICT,
                    "these would stop filling: " + String.join(", ", fed.subList(0, Math.min(fed.size(), MAX_NAMED)))
                            + (fed.size() > MAX_NAMED ? " and " + (fed.size() - MAX_NAMED) + " more" : "")
                            + "; first define them as another user, or add ?force=true");
        }
        return exchange.noContentAfter(users.delete(name));
    }

    static Future<?> listRoles(Exchange exchange) {
        return exchange.json(
                200,
                Map.of(
                        "roles",
                        AdminSession.of(exchange.session()).users().roles().stream()
                                .map(UserResource::describe)
                                .toList()));
    }

    static Future<?> describeRole(Exchange exchange) {
        String name = exchange.path("name");
        return exchange.json(
                200,
                describe(AdminSession.of(exchange.session()).users().roles().stream()
                        .filter(role -> role.name().equals(name))
                        .findAny()
                        .orElseThrow(() ->
                                new Refusal(Reason.NOT_FOUND, "no role " + Text.quote(name) + " has been defined"))));
    }

    static Future<?> defineRole(Exchange exchange) {
        AdminSession.of(exchange.session()).users().checkAdmin();
        return exchange.document()
                .map(fields -> role(exchange.path("name"), fields, UserSpec.Source.API))
                .compose(role -> AdminSession.of(exchange.session())
                        .users()
                        .defineRole(role)
                        .compose(created -> exchange.json(created ? 201 : 200, describe(role))));
    }

    static Future<?> deleteRole(Exchange exchange) {
        return exchange.noContentAfter(
                AdminSession.of(exchange.session()).users().deleteRole(exchange.path("name")));
    }

    static UserSpec user(String name, Map<String, ?> fields, UserSpec.Source source) {
        Fields.refuseUnknown(fields, USER_FIELDS, READ_ONLY);
        Map<String, Object> limits = new HashMap<>(fields);
        limits.keySet().retainAll(UserSettings.all().stream().map(Setting::key).toList());
        if (name.contains(":")) {
            throw Refusal.invalid("a user name cannot hold a colon, which ends it in HTTP's Basic login");
        }
        return new UserSpec(name, texts(fields, "roles"), Definitions.settings(limits, UserSettings.all()), source);
    }

    static Users.@Nullable Password password(Map<String, ?> fields) {
        String plain = Fields.optionalText(fields, "password");
        String hash = Fields.optionalText(fields, "passwordHash");
        if (plain != null && hash != null) {
            throw Refusal.invalid("passwordHash: give it or a password, not both");
        }
        return plain != null ? new Users.Password(plain, false) : hash != null ? new Users.Password(hash, true) : null;
    }

    static RoleSpec role(String name, Map<String, ?> fields, UserSpec.Source source) {
        Fields.refuseUnknown(fields, ACTIONS, READ_ONLY);
        RoleSpec role =
                new RoleSpec(name, texts(fields, "send"), texts(fields, "receive"), texts(fields, "manage"), source);
        for (String action : ACTIONS) {
            try {
                texts(fields, action).forEach(TypedNames::checkAddress);
            } catch (Refusal slip) {
                throw slip.within(action);
            }
        }
        return role;
    }

    /** One text stands for a list of one. */
    private static List<String> texts(Map<String, ?> fields, String name) {
        Object value = fields.get(name);
        return value == null
                ? List.of()
                : (value instanceof List<?> items ? items : List.of(value))
                        .stream().map(item -> Fields.text(name, item)).toList();
    }

    static Map<String, Object> write(UserSpec user) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("roles", user.roles()));
        fields.putAll(Definitions.writeGiven(user.limits(), UserSettings.all()));
        return fields;
    }

    static Map<String, Object> write(RoleSpec role) {
        return new TreeMap<>(
                Map.of("send", spell(role.send()), "receive", spell(role.receive()), "manage", spell(role.manage())));
    }

    private static List<String> spell(List<String> patterns) {
        return patterns.stream().map(TypedNames::spellAddress).toList();
    }

    private static Map<String, Object> describe(Users.Status user) {
        Map<String, Object> fields = describe(user.spec().name(), user.spec().source(), write(user.spec()));
        fields.put("hasPassword", user.hasPassword());
        fields.put("connections", user.connections());
        return fields;
    }

    private static Map<String, Object> describe(RoleSpec role) {
        return describe(role.name(), role.source(), write(role));
    }

    private static Map<String, Object> describe(String name, UserSpec.Source source, Map<String, Object> definition) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("name", name));
        fields.putAll(definition);
        fields.put("source", source.name().toLowerCase(Locale.ROOT));
        return fields;
    }
}
