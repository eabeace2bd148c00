package io.crossdock.api.admin;

import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A user's definition, without the password.
 *
 * @param roles they hold in its own namespace
 * @param limits values of {@link UserSettings}
 * @param namespace its own namespace. If that is empty its roles hold in {@code default}, and a connection that names no
 *     namespace is in its listener's.
 * @param namespaces its roles in other namespaces
 */
public record UserSpec(
        String name,
        List<String> roles,
        Settings limits,
        Source source,
        String namespace,
        Map<String, List<String>> namespaces) {
    /** The user that {@code admin.password} makes. */
    public static final String ADMIN = "admin";
    /** Whoever gives no credentials is this user, if it exists. */
    public static final String ANONYMOUS = "anonymous";

    /** Where it was defined. */
    public enum Source {
        API,
        FILE,
        SETTINGS
    }

    public UserSpec {
        checkName("user", name);
        roles = checked(roles);
        String own = namespace.isEmpty() ? Namespace.DEFAULT : Namespace.checkName(namespace);
        if (namespaces.containsKey(own)) {
            throw Refusal.invalid(
                    "namespaces: " + Text.quote(own) + " is the user's own, so put its roles there in roles");
        }
        Map<String, List<String>> others = new TreeMap<>();
        namespaces.forEach((other, held) -> others.put(Namespace.checkName(other), checked(held)));
        namespaces = others.isEmpty() ? Map.of() : Collections.unmodifiableMap(others);
    }

    /** A user who has no namespace of its own, and roles in no other. */
    public UserSpec(String name, List<String> roles, Settings limits, Source source) {
        this(name, roles, limits, source, "", Map.of());
    }

    private static List<String> checked(List<String> roles) {
        roles.forEach(role -> checkName("role", role));
        return roles.stream().distinct().toList();
    }

    public static UserSpec of(String name, String... roles) {
        return new UserSpec(name, List.of(roles), Settings.NONE, Source.API);
    }

    /** The namespace in which {@link #roles} hold. */
    public String home() {
        return namespace.isEmpty() ? Namespace.DEFAULT : namespace;
    }

    public List<String> rolesIn(String where) {
        return where.equals(home()) ? roles : namespaces.getOrDefault(where, List.of());
    }

    /** Its own namespace, and those that it has been given roles in. */
    public Stream<String> everywhere() {
        return Stream.concat(Stream.of(home()), namespaces.keySet().stream());
    }

    public UserSpec withRolesIn(String where, List<String> held) {
        if (where.equals(home())) {
            return new UserSpec(name, held, limits, source, namespace, namespaces);
        }
        Map<String, List<String>> others = new HashMap<>(namespaces);
        others.compute(where, (same, old) -> held.isEmpty() ? null : held);
        return withNamespaces(namespace, others);
    }

    public UserSpec withNamespaces(String own, Map<String, List<String>> others) {
        return new UserSpec(name, roles, limits, source, own, others);
    }

    public UserSpec withLimits(Settings next) {
        return new UserSpec(name, roles, next, source, namespace, namespaces);
    }

    /** Whether it administers the whole broker. */
    public boolean isAdmin() {
        return rolesIn(Namespace.DEFAULT).contains(RoleSpec.ADMIN);
    }

    public static boolean isLegalName(String name) {
        return !name.isEmpty()
                && name.length() <= 256
                && !name.startsWith("$")
                && Text.printable(name).equals(name);
    }

    static void checkName(String kind, String name) {
        if (!isLegalName(name)) {
            throw Refusal.invalid("the " + kind + " name " + Text.quote(name)
                    + " must have 1 to 256 printable characters, and not start with $");
        }
    }
}
