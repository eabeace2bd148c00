package io.crossdock.core.broker.session;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.core.broker.security.quota.ListenerQuota;
import io.crossdock.core.broker.security.quota.Quota;
import java.util.stream.LongStream;

/** The limits, rights and quotas that a session's subscriptions must pass. Call it on the session's loop. */
public record SubscriptionChecks(ClientSession session) {

    public void subscription(Subscription subscription) {
        session.limits().filter(subscription.filter());
        session.limits().selector(subscription.selector());
        filter(subscription.filter());
    }

    public void filter(TopicFilter filter) {
        String first = filter.levels().get(0).text();
        boolean ownTemporary = filter.levels().size() == 1
                && session.access().catalog().hasScope(first, QueueSpec.Scope.TEMPORARY_TOPIC)
                && session.temporaryQueues().isOwned(first);
        if (!ownTemporary) {
            session.rights().checkSubscribe(filter, session.widerFilters);
        }
    }

    /** Throws if this many subscriptions are over the user's limit, or the listener's. */
    public void count(long wanted) {
        long limit = session.rights().quota().subscriptions();
        if (limit > 0 && wanted > limit) {
            throw Quota.reached(session.user(), UserSettings.MAX_SUBSCRIPTIONS, limit);
        }
        ListenerQuota listener = session.listenerQuota;
        if (listener.subscriptions() > 0 && wanted > listener.subscriptions()) {
            throw listener.reached(Reason.FULL, ListenerSettings::maxSubscriptions);
        }
    }

    /** The most subscriptions that {@link #count} lets pass, or zero for any number. */
    public long limit() {
        return LongStream.of(session.rights().quota().subscriptions(), session.listenerQuota.subscriptions())
                .filter(limit -> limit > 0)
                .min()
                .orElse(0);
    }

    /** Call it before the session gains a live subscription or a consumer. */
    public void oneMore() {
        if (session.rights().quota().subscriptions() > 0 || session.listenerQuota.subscriptions() > 0) {
            count(1L + session.subscriptions());
        }
    }
}
