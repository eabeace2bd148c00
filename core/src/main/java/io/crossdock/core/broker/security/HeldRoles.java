package io.crossdock.core.broker.security;

import io.crossdock.api.Namespace;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which roles a principal has in which namespace: a stored user's, or those that a token or a directory gave. */
sealed interface HeldRoles {
    List<String> in(String namespace);

    /** Apart from the roles that cover the whole broker. */
    boolean mayEnter(Catalog namespace);

    /** The namespace of a connection that names none, or null if its listener decides. */
    @Nullable
    String home(BrokerCatalog broker);

    /** A user who has never been given a role or a namespace may enter {@code default}, with no right there. */
    record Stored(UserSpec user) implements HeldRoles {
        @Override
        public List<String> in(String namespace) {
            return user.rolesIn(namespace);
        }

        @Override
        public boolean mayEnter(Catalog namespace) {
            return !in(namespace.name()).isEmpty()
                    || (namespace.isDefault()
                            && user.namespace().isEmpty()
                            && user.namespaces().isEmpty());
        }

        @Override
        public @Nullable String home(BrokerCatalog broker) {
            return user.namespace().isEmpty() ? null : user.namespace();
        }
    }

    /** {@code NAMESPACE:ROLE} holds in that namespace. In {@code default} each entry counts whole, since a role may have a colon. */
    record Given(List<String> entries) implements HeldRoles {
        @Override
        public List<String> in(String namespace) {
            String start = namespace + ":";
            return namespace.equals(Namespace.DEFAULT)
                    ? entries
                    : entries.stream()
                            .filter(entry -> entry.startsWith(start))
                            .map(entry -> entry.substring(start.length()))
                            .toList();
        }

        @Override
        public boolean mayEnter(Catalog namespace) {
            return namespace.isDefault()
                    ? entries.isEmpty()
                            || entries.stream().anyMatch(entry -> !entry.contains(":") || namespace.role(entry) != null)
                    : !in(namespace.name()).isEmpty();
        }

        /** Issuers add roles of their own to every token, so only a role that exists counts in {@code default}. */
        @Override
        public @Nullable String home(BrokerCatalog broker) {
            if (entries.stream()
                    .anyMatch(entry -> RoleSpec.isBuiltIn(entry)
                            || broker.defaultNamespace().role(entry) != null)) {
                return null;
            }
            List<String> named = entries.stream()
                    .map(entry -> entry.substring(0, Math.max(0, entry.indexOf(':'))))
                    .filter(name -> broker.namespace(name) != null)
                    .distinct()
                    .toList();
            return named.size() == 1 ? named.get(0) : null;
        }
    }
}
