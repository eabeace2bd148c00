package io.crossdock.core.broker.security;

import io.crossdock.api.Loop;
import io.vertx.core.Future;
import java.util.function.BooleanSupplier;

/** Checks the passwords of users that the broker does not store. Any loop may call it, and gets its answer there. */
public interface PasswordCheck {
    /** A check that has to wait is left out once it is no longer {@code wanted}. */
    Future<Identity> check(Loop loop, String user, byte[] password, BooleanSupplier wanted);
}
