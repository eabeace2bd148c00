package io.crossdock.core.broker.admin;

import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.engine.catalog.Account;
import io.crossdock.core.engine.catalog.Catalog;
import java.util.Map;
import java.util.stream.Stream;

/** Which of the broker's users a session sees and may change: in {@code default} all, and elsewhere that namespace's own. */
record UserScope(Catalog catalog, Permissions permissions, Rights rights) {
    boolean has(UserSpec user) {
        return catalog.isDefault() || user.home().equals(catalog.name());
    }

    /** A user that is defined in a namespace belongs to it. */
    UserSpec place(UserSpec user) {
        return catalog.isDefault() || !user.namespace().isEmpty()
                ? user
                : user.withNamespaces(catalog.name(), user.namespaces());
    }

    UserSpec shown(UserSpec user) {
        return rights.isBrokerMonitor() ? user : user.withNamespaces(user.namespace(), Map.of());
    }

    /** Call it before a password is compared with the stored one, since the time that takes tells whether they are equal. */
    void checkMayDefine(UserSpec user) {
        Account old = permissions.account(user.name());
        if (!has(user)) {
            throw rights.forbidden("define a user of another namespace here");
        } else if (old != null && !has(old.spec())) {
            throw Refusal.conflict("the user name " + Text.quote(user.name()) + " is taken; all namespaces share them");
        } else if (rights.isBrokerAdmin()) {
            return;
        } else if (!user.namespaces().isEmpty()) {
            throw rights.forbidden("give roles in another namespace");
        } else if (old != null) {
            checkOnlyHere(old.spec());
        }
        if (user.name().equals(UserSpec.ANONYMOUS)
                || (old == null && user.name().equals(UserSpec.ADMIN))) {
            throw rights.forbidden(
                    "define the user " + user.name() + ", whose name has a meaning for the whole broker");
        }
        // A stored user hides a directory's or an issuer's of the same name, whatever namespace that one is in.
        if (old == null && permissions.hasOutsideUsers() && !user.name().startsWith(catalog.name() + ".")) {
            throw Refusal.invalid("beside company logins, the name of a new user must start with "
                    + Text.quote(catalog.name() + "."));
        }
    }

    void checkMayDelete(String name) {
        Account old = permissions.account(name);
        if (old == null || !has(old.spec())) {
            throw Refusal.notFound("there is no user " + Text.quote(name));
        }
        if (!rights.isBrokerAdmin()) {
            checkOnlyHere(old.spec());
        }
    }

    /** Whoever sets a user's password has all of that user's roles. */
    private void checkOnlyHere(UserSpec user) {
        if (!user.namespaces().isEmpty()) {
            throw rights.forbidden("change " + Text.quote(user.name()) + ", whom the broker's administrator manages");
        }
    }

    /** The roles of {@code default} can be given in any namespace, but only by those who can see them. */
    void checkRoles(UserSpec user) {
        Account old = catalog.accounts().user(user.name());
        user.everywhere().forEach(name -> {
            Catalog where = catalog.broker().namespace(name);
            if (where == null) {
                throw Refusal.invalid((name.equals(user.home()) ? "namespace" : "namespaces")
                        + ": there is no namespace " + Text.quote(name));
            }
            for (String role : user.rolesIn(name)) {
                boolean held = old != null && old.spec().rolesIn(name).contains(role);
                RoleSpec found = rights.isBrokerAdmin() || held
                        ? where.role(role)
                        : where.roles().find(role);
                if (found == null && !RoleSpec.isBuiltIn(role)) {
                    Stream<String> defined = where.roles().all().stream().map(RoleSpec::name);
                    throw Refusal.invalid((name.equals(user.home()) ? "roles" : "namespaces") + ": there is no role "
                            + Text.quote(role)
                            + Settings.hint(role, Stream.concat(Stream.of(RoleSpec.ADMIN, RoleSpec.MONITOR), defined)));
                }
            }
        });
    }
}
