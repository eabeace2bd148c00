package io.crossdock.core.broker.reply;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Prepares messages to cross between protocols: it gives requests their reply tokens, and readdresses the replies. Any loop may call it. */
public final class Gateway {
    private final Catalog catalog;
    private final Permissions permissions;
    private final Replies replies;
    private final BodyRules bodies;

    private final LongFunction<@Nullable Gateway> others;

    /**
     * A reply as its requester gets it.
     *
     * @param access the rights in the requester's namespace under which it is sent
     */
    public record Reply(long namespace, Message message, Access access) {}

    /** {@code others} gives the gateway of another namespace. */
    public Gateway(
            Destinations destinations,
            Permissions permissions,
            Settings settings,
            LongFunction<@Nullable Gateway> others) {
        this.others = others;
        this.catalog = destinations.definitions().catalog();
        this.permissions = permissions;
        replies = new Replies(destinations, settings);
        bodies = new BodyRules(settings);
    }

    private boolean anyoneMaySend(Address address) {
        return new Access(catalog, permissions.ofAnyone()).maySend(address);
    }

    /** Adds a reply token and a forced kind, where they are due. */
    public Message admit(ClientSession session, Message message) {
        Message forced = bodies.any() ? withForcedKind(message) : message;
        Loop loop = session.loop();
        return forced.isRequest() ? replies.withToken(forced, to -> lender(session, to), loop.nowMillis()) : forced;
    }

    /** An exchange's key may name a queue, a log or a topic, and then that name decides. */
    private Message withForcedKind(Message message) {
        ExchangeSpec spec = message.address() instanceof Address.Exchange
                ? catalog.exchanges().find(message.address().name())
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
        boolean toLog = catalog.queue(name) == null && catalog.log(name) != null;
        return bodies.apply(message, toLog ? new Address.Log(name) : new Address.Queue(name));
    }

    /** The broker's own sessions pass on what others wrote, so their own rights do not count here. */
    private boolean grants(ClientSession session, Address replyTo) {
        QueueDefinition queue = replyTo instanceof Address.Queue ? catalog.queue(replyTo.name()) : null;
        if (queue != null && queue.scope() == QueueSpec.Scope.REPLY) {
            return isOwn(session) && session.owns(queue.owner().user());
        } else if (isGeneratedForReplies(replyTo)) {
            return isOwn(session) && session.temporaryQueues().isOwned(replyTo.name());
        }
        return session.isSystem() ? anyoneMaySend(replyTo) : accessOf(session).maySend(replyTo);
    }

    private static boolean isGeneratedForReplies(Address address) {
        return address instanceof Address.Queue
                && address.name().startsWith(ReplyTokens.QUEUE_PREFIX)
                && GeneratedName.matches(address.name());
    }

    private boolean isOwn(ClientSession session) {
        return session.host().catalog() == catalog;
    }

    /** What the session's user may do in this namespace, which need not be the session's. */
    private Access accessOf(ClientSession session) {
        return isOwn(session)
                ? session.access()
                : new Access(
                        catalog,
                        permissions.of(session.actor(), session.client().id()));
    }

    /** A token is short, so it names the least that gives the right: one role if possible, and no client id. */
    private @Nullable Lender lender(ClientSession session, Address replyTo) {
        if (!grants(session, replyTo)) {
            return null;
        }
        boolean ownReplies =
                replyTo instanceof Address.Queue && catalog.hasScope(replyTo.name(), QueueSpec.Scope.REPLY);
        if (ownReplies || isGeneratedForReplies(replyTo) || anyoneMaySend(replyTo)) {
            return Lender.NOT_NEEDED;
        }
        for (String clientId : List.of("", session.client().id())) {
            for (String principal : Principal.byRole(session.actor())) {
                Lender lender = new Lender(principal, clientId);
                if (maySend(lender, replyTo)) {
                    return lender;
                }
            }
        }
        return null;
    }

    private boolean maySend(Lender lender, Address address) {
        return new Access(catalog, permissions.of(lender.principal(), lender.clientId())).maySend(address);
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
        ReplyToken known = replies.verify(token);
        Gateway home = homeOf(known, token);
        if (home != null) {
            home.check(session, known);
        }
    }

    /** A token leads out of its namespace only while shares join the two. Null if its namespace has been deleted. */
    private @Nullable Gateway homeOf(ReplyToken known, String token) {
        Gateway home = known.namespace() == catalog.id() ? this : others.apply(known.namespace());
        if (home != null && home != this && !catalog.shares().leadTo(home.catalog)) {
            throw ReplyToken.notOurs(token);
        }
        return home;
    }

    /** Returns the rights that let the reply through. */
    private Access check(ClientSession session, ReplyToken known) {
        Lender lender = known.lender();
        if (lender != null && lender.equals(Lender.NOT_NEEDED)) {
            return new Access(catalog, permissions.ofAnyone());
        } else if (lender != null && maySend(lender, known.target())) {
            return new Access(catalog, permissions.of(lender.principal(), lender.clientId()));
        } else if (grants(session, known.target())) {
            return accessOf(session);
        }
        throw Refusal.forbidden(
                "neither the requester nor the user " + Text.quote(session.user()) + " may send to the reply address");
    }

    /** Null if the requester has gone. */
    public @Nullable Reply reply(ClientSession session, Message message, String token) {
        ReplyToken known = replies.verify(token);
        Gateway home = homeOf(known, token);
        return home == null ? null : home.follow(session, message, known);
    }

    private @Nullable Reply follow(ClientSession session, Message message, ReplyToken known) {
        Access access = check(session, known);
        Message reply = replies.readdress(message, known, session.loop().nowMillis());
        // A token lends a grant, and no grant outweighs a denial.
        if (reply != null && accessOf(session).rights().roleDenies(Action.SEND, reply.address())) {
            throw session.rights().forbidden("send to the reply address");
        }
        QueueDefinition queue =
                reply != null && reply.address() instanceof Address.Queue to ? catalog.queue(to.name()) : null;
        ExchangeSpec exchange = reply != null && reply.address() instanceof Address.Exchange to
                ? catalog.exchanges().find(to.name())
                : null;
        boolean backsSubscription = queue != null
                && queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION
                && queue.scope() != QueueSpec.Scope.REPLY;
        if (backsSubscription || (exchange != null && exchange.internal())) {
            throw Refusal.forbidden("the reply address leads to a place that takes no sends");
        }
        return reply == null ? null : new Reply(catalog.id(), reply, access);
    }
}
