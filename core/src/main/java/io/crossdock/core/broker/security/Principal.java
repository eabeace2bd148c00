package io.crossdock.core.broker.security;

import io.crossdock.api.admin.UserSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The text that names a session's or an owner's user: its name, and for a token with its own roles a line for each
 * role.
 */
public final class Principal {
    /** Anyone, while logins are off. What it left stored goes on working once they are on. */
    public static final String OPEN = "$open";

    private Principal() {}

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
