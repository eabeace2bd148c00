package io.crossdock.core.engine.catalog;

import io.crossdock.api.admin.RoleSpec;
import io.netty.buffer.ByteBuf;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The committed users and roles. The definitions loop changes them, and any thread reads them. */
public final class Accounts {
    private final Map<String, Account> users = new ConcurrentHashMap<>();
    private final Map<String, RoleSpec> roles = new ConcurrentHashMap<>();
    private final Set<String> denyingRoles = ConcurrentHashMap.newKeySet();
    private long heapBytes;

    public @Nullable Account user(String name) {
        return users.get(name);
    }

    public @Nullable RoleSpec role(String name) {
        return roles.get(name);
    }

    public Collection<Account> users() {
        return Collections.unmodifiableCollection(users.values());
    }

    public Collection<RoleSpec> roles() {
        return Collections.unmodifiableCollection(roles.values());
    }

    public boolean hasUsers() {
        return !users.isEmpty();
    }

    public boolean anyRoleDenies() {
        return !denyingRoles.isEmpty();
    }

    long heapBytes() {
        return heapBytes;
    }

    /** Returns the one user whose rights it may have changed, or null if it may be anyone. */
    @Nullable
    String apply(AccountChange change) {
        if (change instanceof AccountChange.UserDefined defined) {
            String name = defined.account().spec().name();
            boolean turnsLoginsOn = users.isEmpty();
            heapBytes +=
                    DefinitionWeights.of(defined.account()) - DefinitionWeights.of(users.put(name, defined.account()));
            return turnsLoginsOn ? null : name;
        }
        if (change instanceof AccountChange.UserDeleted deleted) {
            heapBytes -= DefinitionWeights.of(users.remove(deleted.name()));
            return deleted.name();
        }
        if (change instanceof AccountChange.RoleDefined defined) {
            heapBytes += DefinitionWeights.of(defined.role())
                    - DefinitionWeights.of(roles.put(defined.role().name(), defined.role()));
            if (defined.role().deny().isEmpty()) {
                denyingRoles.remove(defined.role().name());
            } else {
                denyingRoles.add(defined.role().name());
            }
        } else if (change instanceof AccountChange.RoleDeleted deleted) {
            denyingRoles.remove(deleted.name());
            heapBytes -= DefinitionWeights.of(roles.remove(deleted.name()));
        } else if (change instanceof AccountChange.RoleRevoked revoked) {
            users.replaceAll((name, user) -> new Account(user.spec().without(revoked.name()), user.password()));
        }
        return null;
    }

    void save(ByteBuf out) {
        roles.values().forEach(role -> new AccountChange.RoleDefined(role).write(out));
        users.values().forEach(user -> new AccountChange.UserDefined(user).write(out));
    }
}
