package io.crossdock.core.engine.catalog;

import io.crossdock.api.admin.UserSpec;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The committed users, which all namespaces share. The definitions loop changes them, and any thread reads them. */
public final class Accounts {
    private final Map<String, Account> users = new ConcurrentHashMap<>();
    private final Map<String, Long> heapBytesByHome = new HashMap<>();

    public @Nullable Account user(String name) {
        return users.get(name);
    }

    public Collection<Account> users() {
        return Collections.unmodifiableCollection(users.values());
    }

    public boolean hasUsers() {
        return !users.isEmpty();
    }

    /** What the users whose own namespace this is take. */
    long heapBytes(String namespace) {
        return heapBytesByHome.getOrDefault(namespace, 0L);
    }

    /** Null deletes the user. Returns what it replaces. */
    @Nullable
    Account put(String name, @Nullable Account next) {
        Account old = next == null ? users.remove(name) : users.put(name, next);
        weigh(old, -1);
        weigh(next, 1);
        return old;
    }

    private void weigh(@Nullable Account user, int sign) {
        if (user != null) {
            heapBytesByHome.merge(
                    user.spec().home(), sign * DefinitionWeights.of(user), (a, b) -> a + b == 0 ? null : a + b);
        }
    }

    /** Takes a role from every user, in the namespaces that pass the test. */
    void revoke(String role, Predicate<String> within) {
        for (Account user : List.copyOf(users.values())) {
            UserSpec next = user.spec();
            for (String namespace : user.spec().everywhere().filter(within).toList()) {
                next = next.withRolesIn(
                        namespace,
                        next.rolesIn(namespace).stream()
                                .filter(held -> !held.equals(role))
                                .toList());
            }
            put(next.name(), new Account(next, user.password()));
        }
    }

    /** Deletes a namespace's own users, and the roles that others have there. */
    void forget(String namespace) {
        for (Account user : List.copyOf(users.values())) {
            UserSpec spec = user.spec();
            if (spec.home().equals(namespace)) {
                put(spec.name(), null);
            } else if (spec.namespaces().containsKey(namespace)) {
                put(spec.name(), new Account(spec.withRolesIn(namespace, List.of()), user.password()));
            }
        }
    }
}
