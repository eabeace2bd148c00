package io.crossdock.core.security;

/**
 * Whom a login has proved the client to be.
 *
 * @param method how, for the audit log
 * @param expiresAtMillis zero for never
 * @param cached whether the same proof had been checked before
 */
public record Identity(String principal, String method, long expiresAtMillis, boolean cached) {
    static Identity of(String principal, String method) {
        return new Identity(principal, method, 0, false);
    }

    Identity again() {
        return new Identity(principal, method, expiresAtMillis, true);
    }
}
