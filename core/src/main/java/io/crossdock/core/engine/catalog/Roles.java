package io.crossdock.core.engine.catalog;

import io.crossdock.api.admin.RoleSpec;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The roles that one namespace defines. The definitions loop changes them, and any thread reads them. */
public final class Roles {
    private final Map<String, RoleSpec> roles = new ConcurrentHashMap<>();
    private final Set<String> denying = ConcurrentHashMap.newKeySet();
    private long heapBytes;

    public @Nullable RoleSpec find(String name) {
        return roles.get(name);
    }

    public Collection<RoleSpec> all() {
        return Collections.unmodifiableCollection(roles.values());
    }

    boolean anyDenies() {
        return !denying.isEmpty();
    }

    long heapBytes() {
        return heapBytes;
    }

    /** Null deletes the role. */
    void put(String name, @Nullable RoleSpec next) {
        heapBytes += DefinitionWeights.of(next)
                - DefinitionWeights.of(next == null ? roles.remove(name) : roles.put(name, next));
        if (next == null || next.deny().isEmpty()) {
            denying.remove(name);
        } else {
            denying.add(name);
        }
    }
}
