package io.crossdock.core.broker.reply;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.bridge.Jobs;
import io.crossdock.core.broker.log.RetentionHolds;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a node does to messages because they may cross protocols, and the jobs that reach other systems. Any loop may call it. */
public final class Gateway {
    public final Jobs jobs;
    public final Schemas schemas;
    private final Node node;
    private final RetentionHolds holds;
    private final Replies replies;
    private final BodyRules bodies;

    public Gateway(Node node, Settings settings) {
        this.node = node;
        jobs = new Jobs(node.catalog, node.peers.cluster(), node.loops.get(0), Gateway::chargeAsJob);
        holds = new RetentionHolds(node, jobs, node.loops.get(0));
        schemas = new Schemas(node.catalog, node::inflater);
        replies = new Replies(node.catalog, settings);
        bodies = new BodyRules(settings);
    }

    private static void chargeAsJob(Session session, int stallTimeouts, Handler<Refusal> evictor) {
        ((ClientSession) session).chargeAsJob(stallTimeouts, evictor);
    }

    /** On the steward's first loop. A full disk must not keep a broker from starting, so nothing here is waited for then. */
    public Future<?> takeCharge(AdapterHost host) {
        Future<?> ready = Site.create(node.definitions, host.currentLoop()).onSuccess(made -> {
            jobs.takeCharge(host);
            holds.start();
        });
        return node.pressure.holdsAll() ? Future.succeededFuture() : ready;
    }

    /** On the first loop. */
    public Future<Void> stop() {
        holds.stop();
        return jobs.stop();
    }

    private boolean anyoneMaySend(Address address) {
        return new Access(node.catalog, node.permissions.ofAnyone()).maySend(address);
    }

    /** Adds a reply token and a forced kind, where they are due. */
    public Message admit(ClientSession session, Message message) {
        Message forced = bodies.any() ? withForcedKind(message) : message;
        return forced.isRequest()
                ? replies.withToken(
                        forced,
                        address -> lender(session, address),
                        session.loop().nowMillis())
                : forced;
    }

    /** An exchange's key may name a queue, a log or a topic, and then that name decides. */
    private Message withForcedKind(Message message) {
        ExchangeSpec spec = message.address() instanceof Address.Exchange
                ? node.catalog.exchanges().find(message.address().name())
                : null;
        if (spec == null
                || spec.prefix() == null
                || !(message.address() instanceof Address.Exchange exchange)
                || exchange.key().isEmpty()) {
            return bodies.apply(message, message.address());
        }
        if (spec.mount() != null) {
            return bodies.apply(
                    message,
                    Topic.of((spec.prefix().isEmpty() ? "" : spec.prefix() + "/")
                            + Address.Exchange.respell(exchange.key())));
        }
        String name = spec.prefix() + exchange.key();
        return bodies.apply(
                message,
                node.catalog.queue(name) == null && node.catalog.log(name) != null
                        ? new Address.Log(name)
                        : new Address.Queue(name));
    }

    /** The broker's own sessions pass on what others wrote, so their rights are not lent out. */
    private boolean grants(ClientSession session, Address replyTo) {
        QueueDefinition queue = replyTo instanceof Address.Queue ? node.catalog.queue(replyTo.name()) : null;
        if (queue != null && queue.name().startsWith(ReplyTokens.QUEUE_PREFIX)) {
            return session.owns(queue.owner().user());
        }
        return session.principal().equals(Permissions.SYSTEM)
                ? anyoneMaySend(replyTo)
                : session.access().maySend(replyTo);
    }

    /** A token has little room, so this is the least of the requester that has the right: one role, and no client id. */
    private @Nullable Lender lender(ClientSession session, Address replyTo) {
        if (!grants(session, replyTo)) {
            return null;
        }
        boolean ownReplies = replyTo instanceof Address.Queue
                && replyTo.name().startsWith(ReplyTokens.QUEUE_PREFIX)
                && node.catalog.exists(replyTo);
        if (ownReplies || anyoneMaySend(replyTo)) {
            return Lender.NOT_NEEDED;
        }
        for (String clientId : List.of("", session.client().id())) {
            for (String principal : Principal.byRole(session.principal())) {
                Lender lender = new Lender(principal, clientId);
                if (maySend(lender, replyTo)) {
                    return lender;
                }
            }
        }
        return null;
    }

    private boolean maySend(Lender lender, Address address) {
        return new Access(node.catalog, node.permissions.of(lender.principal(), lender.clientId())).maySend(address);
    }

    /** As {@link #admit}, for a message whose sender is not known. */
    public Message admit(Message message, long nowMillis) {
        return replies.withToken(
                bodies.apply(message, message.address()),
                address -> anyoneMaySend(address) ? Lender.NOT_NEEDED : null,
                nowMillis);
    }

    /** A Kafka producer's batch is stored unopened, so its records are admitted when they are read. */
    public LogPage admit(LogPage page, String log, long nowMillis) {
        if (!bodies.any()
                && page.records().stream().noneMatch(record -> record.message().isRequest())) {
            return page;
        }
        List<LogRecord> records = new ArrayList<>(page.records().size());
        for (LogRecord record : page.records()) {
            Message message = bodies.apply(admit(record.message(), nowMillis), new Address.Log(log));
            records.add(new LogRecord(
                    record.partition(), record.offset(), bodies.apply(message, HomeTopic.of(log)), record.captured()));
        }
        return new LogPage(records, page.nextOffset(), page.endOffset());
    }

    /** Throws unless the token is ours, and its requester or this responder may now send where it leads. */
    public void checkToken(ClientSession session, String token) {
        Address target = replies.verify(token, this::maySend);
        if (target != null && !grants(session, target)) {
            throw new Refusal(
                    Reason.FORBIDDEN,
                    "neither the requester nor the user " + Text.quote(session.user())
                            + " may send to the reply address");
        }
    }

    /** The reply, readdressed to its requester; null if that is gone. */
    public @Nullable Message reply(ClientSession session, Message message, String token) {
        checkToken(session, token);
        Message reply = replies.readdress(message, token, session.loop().nowMillis());
        session.traffic.unmatched += reply == null ? 1 : 0;
        QueueDefinition queue =
                reply != null && reply.address() instanceof Address.Queue to ? node.catalog.queue(to.name()) : null;
        ExchangeSpec exchange = reply != null && reply.address() instanceof Address.Exchange to
                ? node.catalog.exchanges().find(to.name())
                : null;
        boolean backsSubscription = queue != null
                && queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION
                && !queue.name().startsWith(ReplyTokens.QUEUE_PREFIX);
        if (backsSubscription || (exchange != null && exchange.internal())) {
            throw new Refusal(Reason.FORBIDDEN, "the reply address leads to a place that takes no sends");
        }
        return reply;
    }

    /** Adds the dead letters of a message that fails a schema to the work, and returns where it still goes. */
    public Route screen(Message message, Route route, boolean mayRefuse, Work work, long nowMillis) {
        if (!schemas.any()) {
            return route;
        }
        Schemas.Screened screened = schemas.screen(message, route, mayRefuse, nowMillis);
        screened.deadLetters()
                .forEach((queue, letter) -> work.add(queue.shard(), new Op.Enqueue(letter, new long[] {queue.id()})));
        return screened.route();
    }
}
