package io.crossdock.core.definitions;

import io.crossdock.api.PasswordHash;
import io.crossdock.api.UserSpec;
import org.jspecify.annotations.Nullable;

/** A stored user. */
public record Account(UserSpec spec, @Nullable PasswordHash password) {}
