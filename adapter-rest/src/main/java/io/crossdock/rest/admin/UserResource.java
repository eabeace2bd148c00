package io.crossdock.rest.admin;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Denial;
import io.crossdock.api.admin.NameRights;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.crossdock.rest.codec.Documents;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Users and roles. No answer ever holds a password or a hash. */
public final class UserResource {
    static final String NAMESPACES = "namespaces";

    private static final String NAMESPACE = "namespace";
    private static final int MAX_NAMED = 20;
    private static final List<String> READ_ONLY = List.of("name", "source", "hasPassword", "connections", "feeds");

    private static final List<String> ROLE_FIELDS = List.of("send", "receive", "manage", "deny");
    private static final List<String> USER_FIELDS = Stream.concat(
                    Stream.of("roles", NAMESPACE, NAMESPACES, "password", "passwordHash"),
                    UserSettings.all().stream().map(Setting::key))
            .toList();

    private UserResource() {}

    public static Future<?> self(Call call) {
        Users users = call.admin().users();
        Map<String, Object> fields = new TreeMap<>(Map.of("user", call.session().user(), "roles", users.ownRoles()));
        fields.put("loginsRequired", users.loginsRequired());
        Namespaces namespaces = call.admin().namespaces();
        fields.put(NAMESPACE, call.session().namespace());
        fields.put(NAMESPACES, namespaces.own());
        fields.put("administersBroker", namespaces.administersBroker());
        fields.put("may", Documents.write(call.admin().abilities().all()));
        return call.json(200, fields);
    }

    public static Future<?> list(Call call) {
        Map<String, Users.Status> all = new LinkedHashMap<>();
        call.admin().users().list().forEach(user -> all.put(user.spec().name(), user));
        return Definitions.list(
                call,
                "users",
                all.keySet().stream(),
                name -> Future.succeededFuture(describe(requireNonNull(all.get(name)))));
    }

    public static Future<?> describe(Call call) {
        Users.Status user = call.admin().users().find(call.path("name"));
        if (user == null) {
            throw Refusal.notFound("there is no user " + Text.quote(call.path("name")));
        }
        Map<String, Object> fields = describe(user);
        fields.put("feeds", call.admin().users().feeds(user.spec().name()));
        return call.json(200, fields);
    }

    /** Answers with what it was given, since the change may have cost the session its right to read users. */
    public static Future<?> define(Call call) {
        Users users = call.admin().users();
        users.checkAdmin();
        return call.document().compose(fields -> {
            UserSpec spec = user(call.session(), call.path("name"), fields);
            Users.Password password = password(fields);
            Users.Status old = users.find(spec.name());
            Users.Status next = new Users.Status(
                    spec, password != null || (old != null && old.hasPassword()), old == null ? 0 : old.connections());
            return users.define(spec, password).compose(created -> call.json(created ? 201 : 200, describe(next)));
        });
    }

    public static Future<?> delete(Call call) {
        Users users = call.admin().users();
        users.checkAdmin();
        String name = call.path("name");
        List<String> fed =
                call.query().flag("force", false) || users.find(name) == null ? List.of() : users.feeds(name);
        if (!fed.isEmpty()) {
            throw Refusal.conflict("these would stop filling: "
                    + String.join(", ", fed.subList(0, Math.min(fed.size(), MAX_NAMED)))
                    + (fed.size() > MAX_NAMED ? " and " + (fed.size() - MAX_NAMED) + " more" : "")
                    + "; first define them as another user, or add ?force=true");
        }
        return call.noContentAfter(users.delete(name));
    }

    public static Future<?> listRoles(Call call) {
        return call.json(200, Map.of("roles", Json.map(call.admin().users().roles(), UserResource::describe)));
    }

    public static Future<?> describeRole(Call call) {
        String name = call.path("name");
        RoleSpec found = call.admin().users().roles().stream()
                .filter(role -> role.name().equals(name))
                .findAny()
                .orElseThrow(() -> Refusal.notFound("no role " + Text.quote(name) + " has been defined"));
        return call.json(200, describe(found));
    }

    public static Future<?> defineRole(Call call) {
        Users users = call.admin().users();
        users.checkAdmin();
        return call.document()
                .map(fields -> role(call.path("name"), fields, UserSpec.Source.API))
                .compose(role ->
                        users.defineRole(role).compose(created -> call.json(created ? 201 : 200, describe(role))));
    }

    public static Future<?> deleteRole(Call call) {
        return call.noContentAfter(call.admin().users().deleteRole(call.path("name")));
    }

    /** A namespace that is left out or null never moves a user, since its roles would then hold somewhere else. */
    static UserSpec user(Session session, String name, Map<String, ?> fields) {
        Users.Status old = AdminSession.of(session).users().find(name);
        String here = session.namespace().equals(Namespace.DEFAULT) ? "" : session.namespace();
        Map<String, @Nullable Object> all = new HashMap<>(fields);
        all.putIfAbsent(NAMESPACE, old == null ? here : old.spec().namespace());
        return user(name, all, UserSpec.Source.API);
    }

    static UserSpec user(String name, Map<String, ?> fields, UserSpec.Source source) {
        Fields.refuseUnknown(fields, USER_FIELDS, READ_ONLY);
        Map<String, Object> limits = new HashMap<>(fields);
        limits.keySet().retainAll(UserSettings.all().stream().map(Setting::key).toList());
        if (name.contains(":")) {
            throw Refusal.invalid("a user name cannot hold a colon, which ends it in HTTP's Basic login");
        }
        Object given = fields.get(NAMESPACES);
        Map<String, ?> others = Json.object(given == null ? Map.of() : given, NAMESPACES);
        Map<String, List<String>> roles = new HashMap<>();
        others.keySet().forEach(other -> roles.put(other, Fields.within(NAMESPACES, () -> texts(others, other))));
        return new UserSpec(
                name,
                texts(fields, "roles"),
                Definitions.settings(limits, UserSettings.all()),
                source,
                Objects.requireNonNullElse(Fields.optionalText(fields, NAMESPACE), ""),
                roles);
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
        Fields.refuseUnknown(
                fields,
                Stream.concat(ROLE_FIELDS.stream(), NameRights.FIELDS.stream()).toList(),
                READ_ONLY);
        RoleSpec role = new RoleSpec(
                name,
                texts(fields, "send"),
                texts(fields, "receive"),
                texts(fields, "manage"),
                texts(fields, "deny"),
                source,
                NameRights.parse(fields));
        for (String field : ROLE_FIELDS) {
            try {
                texts(fields, field)
                        .forEach(text -> TypedNames.checkAddress(
                                field.equals("deny") ? Denial.parse(text).pattern() : text));
            } catch (Refusal refusal) {
                throw refusal.within(field);
            }
        }
        return role;
    }

    /** A single string stands for a list of one. */
    private static List<String> texts(Map<String, ?> fields, String name) {
        Object value = fields.get(name);
        return value == null
                ? List.of()
                : (value instanceof List<?> items ? items : List.of(value))
                        .stream().map(item -> Fields.text(name, item)).toList();
    }

    static Map<String, Object> write(UserSpec user) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("roles", user.roles()));
        if (!user.namespace().isEmpty()) {
            fields.put(NAMESPACE, user.namespace());
        }
        if (!user.namespaces().isEmpty()) {
            fields.put(NAMESPACES, user.namespaces());
        }
        fields.putAll(Definitions.writeGiven(user.limits(), UserSettings.all()));
        return fields;
    }

    static Map<String, Object> write(RoleSpec role) {
        Map<String, Object> fields = new TreeMap<>(
                Map.of("send", spell(role.send()), "receive", spell(role.receive()), "manage", spell(role.manage())));
        if (role.names() != null) {
            fields.putAll(role.names().fields());
        }
        if (!role.deny().isEmpty()) {
            fields.put(
                    "deny",
                    role.deny().stream()
                            .map(Denial::parse)
                            .map(rule -> rule.action() + " " + TypedNames.spellAddress(rule.pattern()))
                            .toList());
        }
        return fields;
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
