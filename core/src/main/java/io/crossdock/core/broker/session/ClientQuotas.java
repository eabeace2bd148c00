package io.crossdock.core.broker.session;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.core.broker.security.quota.ListenerQuota;
import io.crossdock.core.broker.security.quota.Quota;
import io.crossdock.core.broker.security.quota.Usage;
import io.crossdock.core.engine.catalog.Catalog;

/** Holds one namespace's clients to the limits on connections and rates: its own, their users' and their listeners'. Any loop may call it. */
public final class ClientQuotas {
    private final Catalog catalog;
    private final Usage usage;

    /** The namespace is counted as a user would be, under a name that no user can have. */
    private final String key;

    private volatile long maxConnections;
    private volatile long maxRate;

    public ClientQuotas(Catalog catalog, Usage usage) {
        this.catalog = catalog;
        this.usage = usage;
        key = "$" + catalog.id();
    }

    /** Takes up the namespace's current quotas. */
    public void review() {
        maxConnections = catalog.settings().get(NamespaceSettings.MAX_CONNECTIONS);
        maxRate = catalog.settings().get(NamespaceSettings.MAX_RATE);
        usage.setLimit(key, maxConnections);
    }

    /** Those on this node. */
    public int connections() {
        return usage.connections(key);
    }

    /** Throws a refusal at a limit. One who is exempt from the namespace's still counts against it. */
    void connect(String user, long userLimit, boolean exempt) {
        long limit = maxConnections;
        try {
            usage.connect(key, exempt && limit > 0 ? Long.MAX_VALUE : limit);
        } catch (Refusal full) {
            throw NamespaceSettings.reached(Reason.FULL, catalog.name(), NamespaceSettings.MAX_CONNECTIONS, limit);
        }
        try {
            usage.connect(user, userLimit);
        } catch (Refusal full) {
            usage.disconnect(key);
            throw full;
        }
    }

    void disconnect(String user) {
        usage.disconnect(user);
        usage.disconnect(key);
    }

    /**
     * Counts messages against the rates of a session's namespace, user and listener. Returns zero, or else how many
     * milliseconds they are early, which is a refusal for a session that cannot wait.
     */
    public long charge(ClientSession session, int messages, boolean cannotWait) {
        long rate = session.rights().quota().rate();
        long ownRate = maxRate;
        ListenerQuota listener = session.listenerQuota;
        if (rate == 0 && ownRate == 0 && listener.rate() == 0) {
            return 0;
        }
        ownRate = session.isSystem() ? 0 : ownRate;
        // The wider limits are asked first and charged last, so that none pays for messages that another holds back.
        boolean userMayPay = rate > 0 && listener.tryTake(usage, 0) == 0 && tryTake(0, ownRate) == 0;
        long userMillis = userMayPay ? usage.userRates.tryTake(session.user(), messages, rate) : 0;
        long ownMillis = userMillis > 0 ? 0 : tryTake(listener.tryTake(usage, 0) == 0 ? messages : 0, ownRate);
        long waitMillis = userMillis + ownMillis > 0 ? userMillis + ownMillis : listener.tryTake(usage, messages);
        if (waitMillis == 0 || !cannotWait) {
            return waitMillis;
        } else if (userMillis > 0) {
            throw Refusal.busy(
                    Quota.reached(session.user(), UserSettings.MAX_RATE, rate).detail());
        }
        throw ownMillis > 0
                ? NamespaceSettings.reached(Reason.BUSY, catalog.name(), NamespaceSettings.MAX_RATE, ownRate)
                : listener.reached(Reason.BUSY, ListenerSettings::maxRate);
    }

    private long tryTake(int messages, long perSecond) {
        return perSecond == 0 ? 0 : usage.userRates.tryTake(key, messages, perSecond);
    }
}
