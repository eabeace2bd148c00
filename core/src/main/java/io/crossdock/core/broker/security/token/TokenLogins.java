package io.crossdock.core.broker.security.token;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.security.Hashing;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.TokenCheck;
import io.crossdock.core.broker.security.trust.Watched;
import io.vertx.core.Future;
import java.util.Optional;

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
        Tokens tried = keys.current();
        Identity known = tried.cached(token);
        if (known != null) {
            return Future.succeededFuture(known);
        }
        return checkAgainst(loop, tried, token).compose(passed -> {
            if (passed.isPresent()) {
                return Future.succeededFuture(passed.get());
            }
            return keys.current().equals(tried) ? checkAfterFetch(loop, token) : check(loop, token);
        });
    }

    /** The token's kid is not consulted, since an issuer may give a new key the id of the old one, or none. */
    private Future<Identity> checkAfterFetch(Loop loop, byte[] token) {
        if (!(keys instanceof Issuer issuer)) {
            return Future.failedFuture(unsigned());
        }
        return issuer.fetchFor(loop)
                .compose(fetched -> checkAgainst(loop, issuer.current(), token)
                        .map(passed -> passed.orElseThrow(() -> fetched
                                ? unsigned()
                                : Refusal.unavailable("the issuer's keys cannot be fetched now; try again later"))));
    }

    private Future<Optional<Identity>> checkAgainst(Loop loop, Tokens tokens, byte[] token) {
        return Hashing.run(loop, () -> Optional.ofNullable(tokens.check(token, keys::current)));
    }

    private static Refusal unsigned() {
        return TokenCheck.refused("is not signed by a known key");
    }
}
