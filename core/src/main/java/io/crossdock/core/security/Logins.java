package io.crossdock.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** Checks passwords. With no user defined, any login is accepted, as the user {@link #ANONYMOUS}. */
public final class Logins {
    public static final String ANONYMOUS = "anonymous";
    private static final String ADMIN = "admin";

    private final byte[] adminPassword;

    public Logins(String adminPassword) {
        this.adminPassword = adminPassword.getBytes(UTF_8);
    }

    public boolean areRequired() {
        return adminPassword.length > 0;
    }

    /** Returns the user. */
    public Future<String> check(@Nullable String user, byte @Nullable [] password) {
        if (!areRequired()) {
            return Future.succeededFuture(ANONYMOUS);
        }
        // The time that this comparison takes depends only on its first argument.
        return password != null && MessageDigest.isEqual(password, adminPassword) && ADMIN.equals(user)
                ? Future.succeededFuture(ADMIN)
                : Future.failedFuture(new Refusal(Reason.BAD_LOGIN, "wrong user name or password"));
    }
}
