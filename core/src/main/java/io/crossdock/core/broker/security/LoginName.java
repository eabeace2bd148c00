package io.crossdock.core.broker.security;

import org.jspecify.annotations.Nullable;

/**
 * What a client gave as its user's name, which may be {@code NAMESPACE:USER}.
 *
 * @param namespace null if it names none
 */
public record LoginName(
        @Nullable String namespace, @Nullable String user) {}
