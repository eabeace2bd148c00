package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Work;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks one session's messages and finds their routes, remembering the last address. Owned by the session's loop. */
public final class SessionRouter {
    private final ClientSession session;
    private final Catalog catalog;
    private final SendChecks sendChecks;
    private final Gateway gateway;
    private final Schemas schemas;
    private final Routing routing;
    private final Watch watch;
    private final Loop loop;
    private final RouteCache routes;
    private @Nullable Address checkedAddress;
    private @Nullable QueueDefinition lastQueue;
    private Route lastQueueRoute = Route.NOWHERE;
    private boolean repliesAcross;

    public SessionRouter(
            ClientSession session,
            Catalog catalog,
            SendChecks sendChecks,
            Gateway gateway,
            Schemas schemas,
            Routing routing,
            Watch watch) {
        this.session = session;
        this.catalog = catalog;
        this.sendChecks = sendChecks;
        this.gateway = gateway;
        this.schemas = schemas;
        this.routing = routing;
        this.watch = watch;
        loop = session.loop();
        routes = routing.routes(loop);
    }

    /** Checks a message, and returns it as it is routed. That is null for a reply whose requester is gone. */
    @SuppressWarnings("ReferenceEquality") // Only a shortcut for an address that is used again.
    public @Nullable Message admit(Message message) {
        session.limits().message(message);
        if (message.address() != checkedAddress) {
            String token = ReplyTokens.in(message.address());
            if (token != null) {
                return admitReply(message, token);
            }
            sendChecks.check(session, message.address());
            checkedAddress = message.address();
        }
        return gateway.admit(session, message);
    }

    /** A reply into another namespace keeps its token as its address, by which {@link #route} takes it there. */
    private @Nullable Message admitReply(Message message, String token) {
        Gateway.Reply reply = gateway.reply(session, message, token);
        if (reply == null) {
            session.traffic.unmatched++;
            return null;
        } else if (reply.namespace() == catalog.id()) {
            return gateway.admit(session, reply.message());
        }
        repliesAcross = true;
        return gateway.admit(
                session,
                message.toBuilder()
                        .address(Topic.of(token))
                        .via(null)
                        .retain(false)
                        .build());
    }

    private boolean isReplyAcross(Message message) {
        return repliesAcross && message.address() instanceof Topic topic && ReplyTokens.isToken(topic.name());
    }

    private Optional<Gateway.Reply> replyAcross(Message message) {
        return Optional.ofNullable(
                gateway.reply(session, message, message.address().name()));
    }

    /** Makes what a reply into another namespace is the first to use. Null if there is nothing to wait for. */
    @Nullable
    Future<Void> prepare(Message message) {
        return !isReplyAcross(message)
                ? null
                : replyAcross(message)
                        .map(reply -> routing.crossings().prepare(reply, loop))
                        .orElse(null);
    }

    public void forgetChecks() {
        checkedAddress = null;
    }

    public Route route(Message message) {
        Route route = routeIfKnown(message);
        if (route == null) {
            throw Refusal.notFound(Text.quote(message.address().toString()) + " was deleted");
        }
        return route;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable Route routeIfKnown(Message message) {
        Address address = message.address();
        if (isReplyAcross(message)) {
            return replyAcross(message)
                    .map(reply -> routing.crossings().routeOf(reply, catalog.id()))
                    .orElse(Route.NOWHERE);
        }
        if (address instanceof Topic topic) {
            return checked(routes.route(topic, message, session.client()));
        }
        if (address instanceof Address.Exchange) {
            if (!catalog.exists(address)) {
                return null;
            }
            return checked(routes.route(address, message, session.client()));
        }
        if (catalog.loan(address) != null) {
            Route lent = routing.routeHere(loop, message);
            return lent == null ? null : lent.crossed(message);
        }
        if (address instanceof Address.Log) {
            LogDefinition log = catalog.log(address.name());
            return log == null ? null : Route.toLog(log);
        }
        QueueDefinition queue = catalog.queue(address.name());
        if (queue == null) {
            return routing.routeHere(loop, message);
        } else if (queue != lastQueue) {
            lastQueue = queue;
            lastQueueRoute = Route.toQueue(queue);
        }
        return lastQueueRoute;
    }

    private Route checked(Route route) {
        if (!route.named().isEmpty() || !route.captures().isEmpty()) {
            session.access().checkRoute(route);
        }
        return route;
    }

    /** Counts a message that goes nowhere, and tells any trace where it goes. */
    public void noteRouted(Message message, Route route) {
        if (isUnmatched(message, route)) {
            noteUnmatched(message);
        }
        if (watch.isOn()) {
            watch.published(loop, session.party(), message, route);
        }
        if (message.trace() != null && watch.spans().isOn()) {
            watch.spans().routed(message, route);
        }
        routing.crossings().noteArrivals(loop, route);
    }

    void noteUnmatched(Message message) {
        session.traffic.unmatched++;
        routing.unmatched(loop).add(message.address(), session.party(), loop.nowMillis());
    }

    /** Whether a schema of its topic keeps the message from everyone. */
    public boolean isStopped(Message message) {
        return schemas.stops(message);
    }

    /** Routes a message past the schemas, and adds the dead letters of those that it fails to the work. */
    public Route screen(Message message, Work work) {
        return schemas.screen(message, route(message), true, work, loop.nowMillis(), watch.spans());
    }

    boolean hasSchemas() {
        return schemas.any();
    }

    /** A retained message is kept, and one that fails a schema becomes a dead letter, so neither is unmatched. */
    public boolean isUnmatched(Message message, Route route) {
        return !route.isLive() && !route.isStored() && !Work.isRetained(message) && !schemas.stops(message);
    }

    void noteRefused(List<Message> messages, Refusal refusal) {
        session.traffic.refused(refusal.reason());
        if (watch.isOn()) {
            messages.forEach(
                    message -> watch.tell(TraceEvent.Step.REFUSED, message, null, session.party(), refusal.detail()));
        }
    }
}
