package io.crossdock.api.admin;

import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.util.List;

/**
 * A user's definition, without the password.
 *
 * @param limits values of {@link UserSettings}
 */
public record UserSpec(String name, List<String> roles, Settings limits, Source source) {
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
        roles.forEach(role -> checkName("role", role));
        roles = roles.stream().distinct().toList();
    }

    public static UserSpec of(String name, String... roles) {
        return new UserSpec(name, List.of(roles), Settings.NONE, Source.API);
    }

    public UserSpec without(String role) {
        return new UserSpec(
                name, roles.stream().filter(held -> !held.equals(role)).toList(), limits, source);
    }

    public boolean isAdmin() {
        return roles.contains(RoleSpec.ADMIN);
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
