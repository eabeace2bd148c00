package io.crossdock.amqp.v091.management;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.admin.RabbitUsers;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.NameExpression;
import io.crossdock.api.admin.NameRights;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Permissions and topic permissions. Both are in the role that {@link RabbitUsers#roleOf} names, in the virtual host's
 * namespace. A user has a permission there while it holds that role.
 */
final class PermissionRoutes {
    private static final NameExpression NOTHING = NameExpression.of("");
    private static final NameRights NONE = new NameRights(NOTHING, NOTHING, NOTHING, Map.of());

    private PermissionRoutes() {}

    static Stream<Route> all() {
        String permission = "permissions/{vhost}/{user}";
        String topics = "topic-" + permission;
        Route.Action clearKeys = visit -> list(visit, true)
                .map(found -> Visit.found(found.stream(), "topic permission"))
                .compose(found -> changeKeys(
                        visit,
                        visit.get("vhost"),
                        visit.get("user"),
                        keys -> keys.keySet()
                                .removeIf(
                                        exchange -> !visit.has("exchange") || exchange.equals(visit.get("exchange")))))
                .mapEmpty();
        return Stream.concat(
                Stream.of("", "vhosts/{vhost}/", "users/{user}/")
                        .flatMap(start -> Stream.of(
                                Route.of("GET " + start + "permissions", visit -> list(visit, false)),
                                Route.of("GET " + start + "topic-permissions", visit -> list(visit, true)))),
                Stream.of(
                        Route.of(
                                "GET " + permission,
                                visit -> list(visit, false).map(all -> Visit.found(all.stream(), "permission"))),
                        Route.of(
                                "PUT " + permission,
                                visit -> grant(visit, visit.get("vhost"), visit.get("user"), visit.body)),
                        Route.of("DELETE " + permission, PermissionRoutes::revoke),
                        Route.of(
                                "GET " + topics,
                                visit -> list(visit, true)
                                        .map(all ->
                                                all.isEmpty() ? Visit.found(all.stream(), "topic permission") : all)),
                        Route.of(
                                "PUT " + topics,
                                visit -> limitKeys(visit, visit.get("vhost"), visit.get("user"), visit.body)),
                        Route.of("DELETE " + topics, clearKeys),
                        Route.of("DELETE " + topics + "/{exchange}", clearKeys)));
    }

    static Future<List<Item>> list(Visit visit, boolean ofTopics) {
        return visit.users().compose(users -> {
            List<UserSpec> wanted = visit.has("user")
                    ? List.of(UserRoutes.require(users, visit.get("user")))
                    : UserRoutes.specs(users).toList();
            return visit.list(host -> {
                Map<String, NameRights> roles = roles(host);
                return Future.succeededFuture(wanted.stream()
                        .flatMap(user -> describe(host, user, roles.get(RabbitUsers.roleOf(user.name())), ofTopics))
                        .toList());
            });
        });
    }

    private static Map<String, NameRights> roles(Host host) {
        return host.admin().users().roles().stream()
                .filter(role -> role.names() != null)
                .collect(Collectors.toMap(RoleSpec::name, role -> requireNonNull(role.names())));
    }

    private static Stream<Item> describe(Host host, UserSpec user, @Nullable NameRights rights, boolean ofTopics) {
        Supplier<Item> whose = () -> Item.of("user", user.name()).and("vhost", host.name());
        if (rights == null || (!ofTopics && !holds(host, user))) {
            return Stream.empty();
        }
        return !ofTopics
                ? Stream.of(whose.get().and(rights.fields()).only("user", "vhost", "configure", "write", "read"))
                : rights.routingKeys().entrySet().stream()
                        .map(keys -> whose.get()
                                .and("exchange", keys.getKey())
                                .and("write", keys.getValue().write())
                                .and("read", keys.getValue().read()));
    }

    private static boolean holds(Host host, UserSpec user) {
        return user.rolesIn(host.session().namespace()).contains(RabbitUsers.roleOf(user.name()));
    }

    /** One change of a user's rights in a virtual host. */
    private interface Change {
        Future<?> apply(Users users, Host host, UserSpec user, NameRights old);
    }

    /** Tools send a user's permissions side by side, and each change reads what the last has stored. */
    private static Future<?> change(Visit visit, String virtualHost, String name, Change change) {
        return visit.users()
                .compose(users -> visit.enter(virtualHost)
                        .recover(failure -> Future.failedFuture(
                                Refusal.from(failure).reason() == Reason.NOT_FOUND
                                        ? Refusal.invalid("vhost_or_user_not_found")
                                        : failure))
                        .compose(host -> visit.session.exclusively(
                                "permissions/" + name,
                                () -> Futures.attempt(() -> {
                                    Users.Status user = users.find(name);
                                    if (user == null) {
                                        throw Refusal.invalid("vhost_or_user_not_found");
                                    }
                                    return change.apply(
                                            users,
                                            host,
                                            user.spec(),
                                            roles(host).getOrDefault(RabbitUsers.roleOf(name), NONE));
                                }))));
    }

    private static Future<?> store(Host host, UserSpec user, NameRights rights) {
        String name = RabbitUsers.roleOf(user.name());
        RoleSpec role = host.admin().users().roles().stream()
                .filter(old -> old.name().equals(name))
                .findAny()
                .orElse(new RoleSpec(name, List.of(), List.of(), List.of(), UserSpec.Source.API));
        return host.admin().users().defineRole(role.withNames(rights));
    }

    private static Future<?> hold(Users users, Host host, UserSpec user, boolean held) {
        String role = RabbitUsers.roleOf(user.name());
        String namespace = host.session().namespace();
        List<String> roles = new ArrayList<>(user.rolesIn(namespace));
        roles.remove(role);
        if (held) {
            roles.add(role);
        }
        return users.define(user.withRolesIn(namespace, roles), null);
    }

    static Future<?> grant(Visit visit, String virtualHost, String name, Document fields) {
        if (Stream.of("configure", "write", "read")
                .anyMatch(field -> fields.fields().get(field) == null)) {
            throw Refusal.invalid("a permission needs configure, write and read");
        }
        return change(visit, virtualHost, name, (users, host, user, old) -> {
            // The user of admin.password may do anything, and is not stored.
            if (user.source() == UserSpec.Source.SETTINGS) {
                return Future.succeededFuture(Visit.stored(false));
            }
            return store(host, user, RabbitUsers.rights(fields, old.routingKeys()))
                    .compose(stored -> hold(users, host, user, true))
                    .map(Visit.stored(!holds(host, user)));
        });
    }

    private static Future<?> revoke(Visit visit) {
        return list(visit, false)
                .map(found -> Visit.found(found.stream(), "permission"))
                .compose(found -> change(
                                visit,
                                visit.get("vhost"),
                                visit.get("user"),
                                (users, host, user, old) -> old.routingKeys().isEmpty()
                                        ? host.admin().users().deleteRole(RabbitUsers.roleOf(user.name()))
                                        : hold(users, host, user, false))
                        .mapEmpty());
    }

    static Future<?> limitKeys(Visit visit, String virtualHost, String name, Document fields) {
        NameRights.Keys allowed = RabbitUsers.keys(fields, virtualHost);
        return changeKeys(
                visit, virtualHost, name, keys -> keys.put(VirtualHost.coreName(fields.text("exchange", "")), allowed));
    }

    private static Future<?> changeKeys(
            Visit visit, String virtualHost, String name, Handler<Map<String, NameRights.Keys>> edit) {
        return change(visit, virtualHost, name, (users, host, user, old) -> {
            Map<String, NameRights.Keys> keys = new HashMap<>(old.routingKeys());
            edit.handle(keys);
            return store(host, user, new NameRights(old.configure(), old.write(), old.read(), keys))
                    .map(Visit.stored(old.routingKeys().isEmpty()));
        });
    }
}
