package io.crossdock.core.broker.security;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Whom a login has proved the client to be.
 *
 * @param method how, for the audit log
 * @param expiresAtMillis zero for never
 * @param cached whether the same proof had been checked before
 * @param withdrawal why its proof no longer holds, or null while it does; any thread may ask
 */
public record Identity(
        String principal, String method, long expiresAtMillis, boolean cached, Supplier<@Nullable String> withdrawal) {
    public static Identity of(String principal, String method) {
        return new Identity(principal, method, 0, false, () -> null);
    }

    public Identity again() {
        return new Identity(principal, method, expiresAtMillis, true, withdrawal);
    }

    /** The same identity, which also ends when the supplier gives a reason. */
    public Identity until(Supplier<@Nullable String> other) {
        return new Identity(principal, method, expiresAtMillis, cached, () -> {
            String why = withdrawal.get();
            return why != null ? why : other.get();
        });
    }
}
