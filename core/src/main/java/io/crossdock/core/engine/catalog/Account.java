package io.crossdock.core.engine.catalog;

import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSpec;
import org.jspecify.annotations.Nullable;

/** A stored user. */
public record Account(UserSpec spec, @Nullable PasswordHash password) {}
