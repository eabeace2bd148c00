package io.crossdock.core.broker.security;

import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.engine.catalog.Catalog;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The text that names a session's or an owner's user: its name, and for a token with its own roles a line for each
 * role. In such a line, {@code NAMESPACE:ROLE} is a role in that namespace. Adapters get it with the id of the session's
 * namespace before it, as {@code $ID/}, which no user's name starts with.
 */
public final class Principal {
    /** Anyone, while logins are off. What it left stored goes on working once they are on. */
    public static final String OPEN = "$open";

    private static final Pattern PLACED = Pattern.compile("^\\$(\\d{1,18})/");

    private Principal() {}

    /** As adapters get it. */
    public static String placed(long namespace, String principal) {
        return namespace == Catalog.DEFAULT_ID ? principal : "$" + namespace + "/" + principal;
    }

    public static long namespaceOf(String placed) {
        Matcher start = PLACED.matcher(placed);
        return start.lookingAt() ? Long.parseLong(start.group(1)) : Catalog.DEFAULT_ID;
    }

    public static String withoutNamespace(String placed) {
        return placed.startsWith("$") ? PLACED.matcher(placed).replaceFirst("") : placed;
    }

    public static String withRoles(String name, List<String> roles) {
        return name + "\n" + String.join("\n", roles);
    }

    public static String name(String principal) {
        int end = principal.indexOf('\n');
        return end >= 0 ? principal.substring(0, end) : principal.equals(OPEN) ? UserSpec.ANONYMOUS : principal;
    }

    /** For a token with roles of its own, the same user with each one alone. Otherwise only the principal itself. */
    public static List<String> byRole(String principal) {
        List<String> roles = roles(principal);
        return roles == null
                ? List.of(principal)
                : roles.stream()
                        .map(role -> withRoles(name(principal), List.of(role)))
                        .toList();
    }

    /** Null if it has the roles of the stored user. */
    static @Nullable List<String> roles(String principal) {
        return principal.indexOf('\n') < 0 ? null : principal.lines().skip(1).toList();
    }
}
