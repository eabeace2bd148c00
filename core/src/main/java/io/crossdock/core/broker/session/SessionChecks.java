package io.crossdock.core.broker.session;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.ListenerQuota;
import io.crossdock.core.broker.security.Quota;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.vertx.core.Future;

/** What a session must pass to send, subscribe or read: limits, rights and quotas. Call it on the session's loop. */
public record SessionChecks(Node node) {
    public void send(ClientSession session, Address address) {
        String token = ReplyTokens.in(address);
        if (token != null) {
            node.gateway.checkToken(session, token);
            return;
        }
        node.checks.address(address);
        session.access().checkSend(address);
        node.destinations.checkUsable(address);
        ExchangeSpec exchange =
                address instanceof Address.Exchange ? node.catalog.exchanges().find(address.name()) : null;
        if (exchange != null && exchange.internal()) {
            throw new Refusal(
                    Reason.FORBIDDEN, Text.quote(exchange.name()) + " is internal; publish to one that is bound to it");
        }
        QueueDefinition queue = address instanceof Address.Queue ? node.catalog.queue(address.name()) : null;
        if (queue != null && queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION) {
            throw new Refusal(
                    Reason.FORBIDDEN,
                    Text.quote(queue.name()) + " backs a subscription; publish to its topics instead");
        }
    }

    public void subscription(ClientSession session, Subscription subscription) {
        node.checks.filter(subscription.filter());
        node.checks.selector(subscription.selector());
        filter(session, subscription.filter());
    }

    public void filter(ClientSession session, TopicFilter filter) {
        String first = filter.levels().get(0).text();
        boolean ownTemporary = filter.levels().size() == 1
                && first.startsWith(JmsTemporaries.TOPIC_PREFIX)
                && session.equals(node.temporaryOwners.get(first));
        if (!ownTemporary) {
            session.rights().checkSubscribe(filter);
        }
    }

    /** Throws if so many are over the user's limit, or the listener's. */
    public void subscriptionCount(ClientSession session, long wanted) {
        long limit = session.rights().quota().subscriptions();
        if (limit > 0 && wanted > limit) {
            throw Quota.reached(session.user(), UserSettings.MAX_SUBSCRIPTIONS, limit);
        }
        ListenerQuota listener = session.listenerQuota;
        if (listener.subscriptions() > 0 && wanted > listener.subscriptions()) {
            throw listener.reached(Reason.FULL, ListenerSettings::maxSubscriptions);
        }
    }

    /** Call it before the session gains a live subscription or a consumer. */
    public void oneMoreSubscription(ClientSession session) {
        if (session.rights().quota().subscriptions() > 0 || session.listenerQuota.subscriptions() > 0) {
            subscriptionCount(session, 1L + session.subscriptions());
        }
    }

    /** Creates what is about to be read, if that is wanted and allowed. */
    public Future<Void> prepareToRead(ClientSession session, Address address, boolean create) {
        node.checks.address(address);
        if (!create || node.destinations.exists(address)) {
            return Future.succeededFuture();
        }
        session.rights().check(Action.RECEIVE, address);
        return node.destinations.ensure(session, address);
    }
}
