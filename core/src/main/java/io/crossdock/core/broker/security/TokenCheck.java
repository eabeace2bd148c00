package io.crossdock.core.broker.security;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;

/** Checks tokens. Any loop may call it, and gets its answer there. */
public interface TokenCheck {
    /** Whether what a client gave as its password has the form of a token. */
    boolean recognizes(byte[] password);

    Future<Identity> check(Loop loop, byte[] token);

    static Refusal refused(String why) {
        return Refusal.badLogin("the token " + why);
    }
}
