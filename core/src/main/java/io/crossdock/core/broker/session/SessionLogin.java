package io.crossdock.core.broker.session;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.security.Rights;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A session's hold on its rights: the proof that it logged in with, and its end when that or a right goes. Owned by the session's loop. */
final class SessionLogin {
    private final ClientSession session;
    Rights rights;
    boolean admitted;
    long expiresAtMillis;

    @Nullable
    Handler<Refusal> onRevoked;

    private boolean renewing;
    private Supplier<@Nullable String> withdrawal = () -> null;
    private Loop.@Nullable Timer expiry;

    SessionLogin(ClientSession session, Rights rights) {
        this.session = session;
        this.rights = rights;
    }

    private Permissions permissions() {
        return session.host().permissions();
    }

    private boolean isShutOut() {
        return session.actor().equals(Principal.OPEN) && permissions().loginsRequired();
    }

    void admit(Identity identity) {
        checkNotWithdrawn(identity);
        if (!rights.isKnown() || isShutOut()) {
            throw Refusal.badLogin("there is no such user");
        }
        // An operator must get into a namespace whose clients have filled it.
        boolean exempt = rights.isBrokerAdmin() && permissions().loginsRequired();
        session.host().quotas().connect(session.user(), rights.quota().connections(), exempt);
        admitted = true;
        relyOn(identity);
    }

    Future<Void> renew(Supplier<Future<Identity>> check) {
        if (renewing) {
            return Future.failedFuture(Refusal.badLogin("an earlier renewal has not been answered"));
        }
        renewing = true;
        return check.get().andThen(checked -> renewing = false).compose(identity -> {
            session.requireOpen();
            checkNotWithdrawn(identity);
            if (!identity.principal().equals(session.actor())) {
                throw Refusal.badLogin("the new token is for another user or other roles; connect again with it");
            }
            relyOn(identity);
            return Future.succeededFuture();
        });
    }

    private static void checkNotWithdrawn(Identity identity) {
        String withdrawn = identity.withdrawal().get();
        if (withdrawn != null) {
            throw Refusal.badLogin(withdrawn);
        }
    }

    private void relyOn(Identity identity) {
        withdrawal = identity.withdrawal();
        expiresAtMillis = identity.expiresAtMillis();
        if (expiry != null) {
            expiry.cancel();
        }
        if (expiresAtMillis > 0) {
            Loop loop = session.loop();
            expiry = loop.schedule(
                    Math.max(0, expiresAtMillis - loop.nowMillis()),
                    () -> revoke(permissions().none(), "its token has expired"));
        }
    }

    /** Takes up the user's current rights. If any was lost the session ends, rather than finding out what relied on it. */
    void review() {
        String withdrawn = session.host().catalog().isDeleted() ? "its namespace has been deleted" : withdrawal.get();
        if (withdrawn != null || (admitted && isShutOut())) {
            revoke(permissions().none(), withdrawn != null ? withdrawn : "logins have been turned on");
            return;
        }
        Rights now = permissions().of(session.actor(), session.client().id());
        if (!now.includes(rights)) {
            revoke(
                    now,
                    permissions().exists(session.actor()) ? "its user has lost a right" : "its user has been deleted");
            return;
        }
        rights = now;
        if (admitted) {
            session.host().node().usage.setLimit(session.user(), now.quota().connections());
        }
    }

    /** The session has yet to use what its former id gave it, so it does not end for losing that. */
    void clientChanged() {
        rights = permissions().of(session.actor(), session.client().id());
        session.rightsRevoked();
    }

    private void revoke(Rights left, String why) {
        rights = left;
        session.host().sessions().on(session.loop()).remove(session);
        session.rightsRevoked();
        if (admitted) {
            session.audit("revoked", why);
        }
        if (onRevoked == null) {
            session.close();
        } else {
            onRevoked.handle(Refusal.forbidden(why));
        }
    }

    void end() {
        if (admitted) {
            session.host().quotas().disconnect(session.user());
        }
        if (expiry != null) {
            expiry.cancel();
        }
    }
}
