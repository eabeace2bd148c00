package io.crossdock.core.security;

import java.util.function.BooleanSupplier;

/**
 * Whom a login has proved the client to be.
 *
 * @param method how, for the audit log
 * @param expiresAtMillis zero for never
 * @param cached whether the same proof had been checked before
 * @param trusted whether the key that vouched for it is still among the broker's; any thread may ask
 */
public record Identity(String principal, String method, long expiresAtMillis, boolean cached, BooleanSupplier trusted) {
    static Identity of(String principal, String method) {
        return new Identity(principal, method, 0, false, () -> true);
    }

    Identity again() {
        return new Identity(principal, method, expiresAtMillis, true, trusted);
    }
}
