package io.crossdock.core.broker.security.token;

import io.crossdock.api.Loop;
import io.crossdock.core.broker.security.Hashing;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.TokenCheck;
import io.crossdock.core.broker.security.trust.Watched;
import io.vertx.core.Future;

/** Checks each token against the keys that are current, off the event loops unless it has passed before. */
public final class TokenLogins implements TokenCheck {
    private final Watched<Tokens> keys;

    public TokenLogins(Watched<Tokens> keys) {
        this.keys = keys;
    }

    @Override
    public boolean recognizes(byte[] password) {
        return Tokens.looksLikeOne(password);
    }

    @Override
    public Future<Identity> check(Loop loop, byte[] token) {
        Identity known = keys.current().cached(token);
        if (known != null) {
            return Future.succeededFuture(known);
        }
        Future<Tokens> ready =
                keys instanceof Issuer issuer ? issuer.keysFor(loop, token) : Future.succeededFuture(keys.current());
        return ready.compose(current -> Hashing.run(loop, () -> current.check(token, keys::current)));
    }
}
