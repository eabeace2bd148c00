package io.crossdock.rest.admin;

import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Future;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Roles and users, as the configuration file and an export hold them. An entry removed from the file is deleted. */
public enum AccountSection implements Section {
    ROLES("roles", 80) {
        @Override
        public void check(String name, Map<String, ?> fields) {
            UserResource.role(name, fields, UserSpec.Source.FILE);
        }

        @Override
        public Future<?> define(Session session, String name, Map<String, ?> fields) {
            return users(session).defineRole(UserResource.role(name, fields, source(session)));
        }

        @Override
        public Future<Map<String, Map<String, Object>>> export(Session session) {
            Map<String, Map<String, Object>> all = new TreeMap<>();
            users(session).roles().forEach(role -> all.put(role.name(), UserResource.write(role)));
            return Future.succeededFuture(all);
        }

        @Override
        Stream<Future<Void>> deleteDeclared(Users users, Set<String> kept) {
            return users.roles().stream()
                    .filter(role -> role.source() == UserSpec.Source.FILE && !kept.contains(role.name()))
                    .map(role -> users.deleteRole(role.name()));
        }
    },
    USERS("users", 90) {
        @Override
        public void check(String name, Map<String, ?> fields) {
            UserResource.user(name, fields, UserSpec.Source.FILE);
            UserResource.password(fields);
        }

        @Override
        public Future<?> define(Session session, String name, Map<String, ?> fields) {
            UserSpec user = source(session) == UserSpec.Source.FILE
                    ? UserResource.user(name, fields, UserSpec.Source.FILE)
                    : UserResource.user(session, name, fields);
            return users(session).define(user, UserResource.password(fields));
        }

        @Override
        public boolean isBrokerWide() {
            return true;
        }

        /** The upgrade of a virtual host gives roles in its namespace, of which an older file says nothing. */
        @Override
        public boolean leavesAlone(String field) {
            return field.equals(UserResource.NAMESPACES);
        }

        @Override
        public Future<Map<String, Map<String, Object>>> export(Session session) {
            Map<String, Map<String, Object>> all = new TreeMap<>();
            users(session).list().stream()
                    .map(Users.Status::spec)
                    .filter(user -> user.source() != UserSpec.Source.SETTINGS)
                    .forEach(user -> all.put(user.name(), UserResource.write(user)));
            return Future.succeededFuture(all);
        }

        @Override
        Stream<Future<Void>> deleteDeclared(Users users, Set<String> kept) {
            return users.list().stream()
                    .map(Users.Status::spec)
                    .filter(user -> user.source() == UserSpec.Source.FILE && !kept.contains(user.name()))
                    .map(user -> users.delete(user.name()));
        }
    };

    private final String key;
    private final int order;

    AccountSection(String key, int order) {
        this.key = key;
        this.order = order;
    }

    abstract Stream<Future<Void>> deleteDeclared(Users users, Set<String> kept);

    @Override
    public String key() {
        return key;
    }

    @Override
    public int order() {
        return order;
    }

    /** NOT_FOUND is ignored, since another node may be deleting the same entries. */
    @Override
    public Future<?> declare(Session system, Map<String, Map<String, ?>> entries) {
        return defineAll(system, entries)
                .compose(defined -> Future.join(deleteDeclared(users(system), entries.keySet())
                        .map(deleted -> Futures.unless(Reason.NOT_FOUND, deleted, Future::succeededFuture))
                        .toList()));
    }

    private static UserSpec.Source source(Session session) {
        return session.client().protocol().equals(Section.FILE_PROTOCOL) ? UserSpec.Source.FILE : UserSpec.Source.API;
    }

    private static Users users(Session session) {
        return AdminSession.of(session).users();
    }
}
