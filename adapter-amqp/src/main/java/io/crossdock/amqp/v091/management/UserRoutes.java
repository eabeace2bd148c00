package io.crossdock.amqp.v091.management;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.admin.RabbitUsers;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Users. Two tags are the built-in roles, and the others are only kept. No answer holds a password's hash. */
final class UserRoutes {
    private static final Map<String, Setting<Long>> LIMITS = Map.of("max-connections", UserSettings.MAX_CONNECTIONS);

    private UserRoutes() {}

    static Stream<Route> all() {
        String limit = "user-limits/{user}/{name}";
        return Stream.of(
                Route.of("GET whoami", UserRoutes::whoAmI),
                Route.of(
                        "GET users",
                        visit -> visit.users()
                                .map(users ->
                                        specs(users).map(UserRoutes::describe).toList())),
                Route.of(
                        "GET users/{user}",
                        visit -> visit.users().map(users -> describe(require(users, visit.get("user"))))),
                Route.of("PUT users/{user}", visit -> define(visit, visit.get("user"), visit.body)),
                Route.of("DELETE users/{user}", UserRoutes::delete),
                Route.of("GET user-limits", visit -> visit.users().map(users -> limits(specs(users)))),
                Route.of(
                        "GET user-limits/{user}",
                        visit -> visit.users().map(users -> limits(Stream.of(require(users, visit.get("user")))))),
                Route.of("PUT " + limit, visit -> limit(visit, visit.body.text("value", ""))),
                Route.of("DELETE " + limit, visit -> limit(visit, "-1")));
    }

    static Stream<UserSpec> specs(Users users) {
        return users.list().stream().map(Users.Status::spec);
    }

    static UserSpec require(Users users, String name) {
        return Visit.found(Stream.ofNullable(users.find(name)), "user").spec();
    }

    private static Future<?> whoAmI(Visit visit) {
        Users own = AdminSession.of(visit.session).users();
        return Future.succeededFuture(
                Item.of("name", visit.session.user()).and("tags", tags(own.ownLimits(), own.ownRoles())));
    }

    static Item describe(UserSpec user) {
        return Item.of("name", user.name())
                .and("tags", tags(user.limits(), user.roles()))
                .and("limits", VirtualHostRoutes.limitsIn(user.limits(), LIMITS))
                .and("password_hash", "")
                .and("hashing_algorithm", "rabbit_password_hashing_sha256");
    }

    /** The tags as they were given, unless the roles have been changed since. */
    private static List<String> tags(Settings limits, List<String> roles) {
        List<String> tags = new ArrayList<>(limits.get(UserSettings.TAGS));
        boolean admin = roles.contains(RoleSpec.ADMIN);
        boolean monitor = roles.contains(RoleSpec.MONITOR);
        tags.removeIf(tag ->
                !admin && (tag.equals(RabbitUsers.ADMINISTRATOR) || (!monitor && tag.equals(RabbitUsers.MONITORING))));
        String implied = admin ? RabbitUsers.ADMINISTRATOR : RabbitUsers.MONITORING;
        if ((admin || monitor) && !tags.contains(implied)) {
            tags.add(implied);
        }
        return tags;
    }

    /** It keeps the user's other roles, and its password unless it is given one. */
    static Future<?> define(Visit visit, String name, Document fields) {
        if (fields.fields().get("tags") == null) {
            throw Refusal.invalid("tags: they are required, though they may be empty");
        }
        List<String> tags = RabbitUsers.tags(fields);
        return visit.users().compose(users -> {
            Users.Status old = users.find(RabbitUsers.checkName(name));
            String home = visit.namespaces().administersBroker() ? visit.namespaceOf("/") : visit.session.namespace();
            UserSpec user = old != null ? old.spec() : UserSpec.of(name).withNamespaces(home, Map.of());
            List<String> roles = Stream.concat(
                            RabbitUsers.rolesFor(tags).stream(),
                            user.roles().stream().filter(role -> !RoleSpec.isBuiltIn(role)))
                    .toList();
            Settings limits = VirtualHostRoutes.withLimits(user.limits(), fields.table("limits"), LIMITS)
                    .with(UserSettings.TAGS, tags);
            return users.define(user.withRolesIn(user.home(), roles).withLimits(limits), RabbitUsers.password(fields))
                    .map(Visit::stored);
        });
    }

    /** In RabbitMQ a binding outlives its maker, and here it would stop, so that is refused rather than done in silence. */
    private static Future<?> delete(Visit visit) {
        String name = visit.get("user");
        return visit.users()
                .compose(users -> {
                    List<String> fed = users.feeds(require(users, name).name());
                    if (!fed.isEmpty() && !visit.asks("force")) {
                        throw Refusal.conflict("this user made the bindings of " + fed.get(0)
                                + ", which would stop filling; make them again as another user, or add ?force=true");
                    }
                    return users.delete(name);
                })
                .compose(deleted -> visit.listAll(host -> host.admin()
                        .users()
                        .deleteRole(RabbitUsers.roleOf(name))
                        .map(List.of())))
                .mapEmpty();
    }

    private static List<Item> limits(Stream<UserSpec> users) {
        return users.filter(user -> user.limits().get(UserSettings.MAX_CONNECTIONS) > 0)
                .map(user ->
                        Item.of("user", user.name()).and("value", VirtualHostRoutes.limitsIn(user.limits(), LIMITS)))
                .toList();
    }

    private static Future<?> limit(Visit visit, String value) {
        return visit.users().compose(users -> {
            UserSpec user = require(users, visit.get("user"));
            return users.define(
                            user.withLimits(VirtualHostRoutes.withLimits(
                                    user.limits(), Map.of(visit.get("name"), value), LIMITS)),
                            null)
                    .mapEmpty();
        });
    }
}
