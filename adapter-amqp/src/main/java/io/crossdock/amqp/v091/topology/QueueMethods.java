package io.crossdock.amqp.v091.topology;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.PolicySpec;
import io.vertx.core.Future;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Declares, finds, purges and deletes queues and streams, which share one set of names. Any other log can be
 * read and bound as a stream, but does not answer to the methods that declare, purge or delete a queue.
 */
public final class QueueMethods {
    /** Consuming it makes a temporary queue, whose name then replaces this one in {@code reply-to}. */
    public static final String DIRECT_REPLY = "amq.rabbitmq.reply-to";

    private static final SecureRandom RANDOM = new SecureRandom();

    private final Set<String> exclusiveQueues;
    private final Session session;
    private final VirtualHost host;

    /** The queue that an empty name stands for. */
    private String lastDeclared = "";

    /** It keeps the names of the connection's exclusive queues in the set. */
    public QueueMethods(Session session, VirtualHost host, Set<String> exclusiveQueues) {
        this.session = session;
        this.host = host;
        this.exclusiveQueues = exclusiveQueues;
    }

    /** A name that nobody can guess. */
    public static String unique(String prefix) {
        byte[] random = new byte[16];
        RANDOM.nextBytes(random);
        return prefix + Base64.getUrlEncoder().withoutPadding().encodeToString(random);
    }

    String name(Method method) {
        String name = method.name("queue").isEmpty() ? lastDeclared : method.name("queue");
        if (name.isEmpty()) {
            throw ReplyCode.NOT_FOUND.error("no previously declared queue; give the queue's name");
        }
        return name;
    }

    /** Null if there is none. Another connection's exclusive queue is refused. */
    @Nullable
    Address find(String name) {

        QueueSpec queue = session.queues().find(name);
        if (queue == null) {
            return session.logs().find(name) == null ? null : new Address.Log(name);
        }
        if (queue.kind() == QueueSpec.Kind.TEMPORARY && !exclusiveQueues.contains(name)) {
            throw locked(name);
        }
        return new Address.Queue(name);
    }

    /** As {@link #find}, for what a client could have declared. */
    private @Nullable Address findDeclared(String name) {
        Address address = find(name);
        if (address instanceof Address.Log) {
            LogSpec log = session.logs().find(address.name());
            return log != null && log.isStream() ? address : null;
        }
        if (session.queues().isForSubscription(name)) {
            throw ReplyCode.ACCESS_REFUSED.error(Text.quote(name)
                    + " is a name for a subscription of another protocol, and no queue to declare, purge or delete");
        }
        return address;
    }

    private AmqpError locked(String name) {
        return ReplyCode.RESOURCE_LOCKED.error(
                "cannot obtain exclusive access to locked " + host.describe("queue", name)
                        + ": another connection has it, or it was not declared with the same exclusive flag");
    }

    public Address require(Method method) {
        return require(method, find(name(method)));
    }

    private Address require(Method method, @Nullable Address address) {
        if (address == null) {
            throw ReplyCode.NOT_FOUND.error("no " + host.describe("queue", name(method)));
        }
        return address;
    }

    /** The name in core of a queue that is not a stream. */
    public String requireQueue(Method method) {
        Address address = require(method);
        if (address instanceof Address.Log) {
            throw ReplyCode.NOT_IMPLEMENTED.error(method.type().label() + " is not supported by streams");
        }
        return address.name();
    }

    /** Gives a declare without a type the namespace's default, or the type of the queue that exists. */
    private Method withDefaultType(Method declare) {
        String type = AdminSession.of(session).namespaces().settings().get(NamespaceSettings.DEFAULT_QUEUE_TYPE);
        String name = declare.name("queue");
        if (type.equals("classic")
                || !mayBeReplicated(declare)
                || declare.table("arguments").containsKey("x-queue-type")) {
            return declare;
        }
        QueueSpec existing = session.queues().find(name);
        LogSpec log = session.logs().find(name);
        String meant = existing != null ? typeOf(existing) : log != null && log.isStream() ? "stream" : type;
        return declare.with(
                "arguments", FieldTable.edit(declare.bytes("arguments"), Map.of("x-queue-type", meant), Set.of()));
    }

    /** A queue of another protocol has the settings of a quorum queue, unless it drops what is rejected. */
    public static String typeOf(QueueSpec queue) {
        Declaration declared = Declaration.parse(queue.attribute());
        return declared != null
                ? QueueArguments.type(new Arguments(declared.arguments()))
                : PolicySpec.Target.of(queue) == PolicySpec.Target.CLASSIC_QUEUE ? "classic" : "quorum";
    }

    private static boolean mayBeReplicated(Method declare) {
        return declare.flag("durable")
                && !declare.flag("exclusive")
                && !declare.flag("autoDelete")
                && !declare.name("queue").isEmpty();
    }

    public Future<Method> declare(Method sent) {
        Method method = withDefaultType(sent);
        String given = method.name("queue");
        if (!given.equals(DIRECT_REPLY) && !(given.startsWith(DIRECT_REPLY) && GeneratedName.matches(given))) {
            return declare(method, given);
        }
        // By this a responder learns whether its requester is still there, which only the queue's shard knows.
        Future<Boolean> exists = given.equals(DIRECT_REPLY)
                ? Future.succeededFuture(true)
                : session.queues().lookUp(given).map(Optional::isPresent);
        return exists.compose(found -> found
                ? Future.succeededFuture(MethodType.QUEUE_DECLARE_OK.with(given, 0, 1))
                : Future.failedFuture(ReplyCode.NOT_FOUND.error("no " + host.describe("queue", given))));
    }

    private Future<Method> declare(Method method, String given) {
        if (method.flag("passive")) {
            Address address = require(method, findDeclared(name(method)));
            return renew(address).compose(renewed -> describe(address));
        }
        String name = given.isEmpty() ? unique("amq.gen-") : given;
        if (given.startsWith("amq.") && find(name) == null) {
            throw ReplyCode.ACCESS_REFUSED.error(
                    "queue name " + Text.quote(name) + " contains reserved prefix 'amq.*'");
        }
        Arguments arguments = new Arguments(method.table("arguments"));
        String type = QueueArguments.type(arguments);
        if (!type.equals("classic") && !mayBeReplicated(method)) {
            throw ReplyCode.PRECONDITION_FAILED.error(
                    "a " + type + " queue must be named and durable, and neither exclusive nor auto-delete");
        }
        // A client that has lost its node declares its exclusive queue again, perhaps before the cluster has noticed.
        return session.queues()
                .deleteIfOrphaned(name)
                .compose(settled -> type.equals("stream")
                        ? declareStream(name, method, arguments)
                        : declareQueue(name, method, arguments));
    }

    private Future<Method> declareStream(String name, Method method, Arguments arguments) {
        Address address = new Address.Log(name);
        if (find(name) instanceof Address.Queue) {
            Declaration.requireSame("x-queue-type", "stream", "a queue", host.describe("queue", name));
        }
        Declaration received = Declaration.of(method);
        return session.logs()
                .declare(Streams.spec(address.name(), arguments, received))
                .compose(created -> {
                    LogSpec log = session.logs().find(address.name());
                    Declaration current = log == null
                            ? null
                            : Declaration.parse(log.settings().get(LogSettings.DECLARED_AS));
                    if (current != null) {
                        received.requireEquivalent(current, Streams.COMPARED, host.describe("queue", name));
                    }
                    return describe(address);
                });
    }

    private Future<Method> declareQueue(String name, Method method, Arguments arguments) {
        QueueArguments settings = new QueueArguments(arguments);
        Address address = new Address.Queue(name);
        if (findDeclared(name) instanceof Address.Log) {
            Declaration.requireSame(
                    "x-queue-type", QueueArguments.type(arguments), "stream", host.describe("queue", name));
        }
        QueueSpec existing = session.queues().find(address.name());
        if (existing != null) {
            return redeclare(existing, method, settings).compose(same -> describe(address));
        }
        Declaration declared = Declaration.of(method);
        boolean exclusive = method.flag("exclusive");
        boolean generated = exclusive && method.name("queue").isEmpty();
        QueueSpec spec = QueueSpec.named(address.name())
                .withKind(exclusive ? QueueSpec.Kind.TEMPORARY : QueueSpec.Kind.ORDINARY)
                .withScope(generated ? QueueSpec.Scope.GENERATED : QueueSpec.Scope.PLAIN)
                .withSettings(settings.all(declared.durable()))
                .withAttribute(declared.attribute());
        return session.queues()
                .declare(spec)
                .recover(failure ->
                        Future.failedFuture(Refusal.from(failure).reason() == Reason.CONFLICT ? locked(name) : failure))
                .compose(created -> {
                    if (!created) {
                        return declareQueue(name, method, arguments);
                    }
                    if (exclusive) {
                        exclusiveQueues.add(address.name());
                    }
                    return describe(address);
                });
    }

    /** A queue that another protocol made takes the arguments for which it has no setting of its own. */
    private Future<Void> redeclare(QueueSpec existing, Method method, QueueArguments settings) {
        String name = existing.name();
        if (method.flag("exclusive") != (existing.kind() == QueueSpec.Kind.TEMPORARY)) {
            throw locked(name);
        }
        Declaration current = Declaration.parse(existing.attribute());
        if (current == null) {
            Settings merged = existing.settings().over(settings.asked());
            return merged.equals(existing.settings())
                    ? Future.succeededFuture()
                    : session.queues().configure(existing.name(), merged);
        }
        Declaration received = Declaration.of(method);
        String what = host.describe("queue", name);
        received.requireEquivalent(current, QueueArguments.COMPARED, what);
        Declaration.requireSame(
                "x-queue-type",
                QueueArguments.type(new Arguments(received.arguments())),
                QueueArguments.type(new Arguments(current.arguments())),
                what);
        return renew(new Address.Queue(existing.name()));
    }

    /** A declare counts as use of a queue that expires, and core takes any configuring as use. */
    private Future<Void> renew(Address address) {
        QueueSpec queue = session.queues().find(address.name());
        return queue != null && queue.settings().has(QueueSettings.EXPIRES_AFTER)
                ? session.queues().configure(queue.name(), Settings.NONE).otherwiseEmpty()
                : Future.succeededFuture();
    }

    private Future<Method> describe(Address address) {
        lastDeclared = address.name();
        return count(address)
                .map(counts -> MethodType.QUEUE_DECLARE_OK.with(lastDeclared, counts.messages(), counts.consumers()));
    }

    private record Counts(long messages, int consumers) {}

    private Future<Counts> count(Address address) {
        if (address instanceof Address.Queue) {
            return session.queues()
                    .describe(address.name())
                    .map(status -> new Counts(status.ready(), status.consumers()));
        }
        return session.logs().describe(address.name()).map(status -> {
            long records = status.partitions().stream()
                    .mapToLong(part -> part.endOffset() - part.startOffset())
                    .sum();
            return new Counts(records, 0);
        });
    }

    public Future<Method> purge(Method method) {
        require(method, findDeclared(name(method)));
        return session.queues().purge(requireQueue(method)).map(purged -> MethodType.QUEUE_PURGE_OK.with(purged));
    }

    /** Deleting what is not there succeeds. */
    public Future<Method> delete(Method method) {
        String name = name(method);
        Address address = findDeclared(name);
        Future<Long> deleted = address == null
                ? Future.succeededFuture(0L)
                : count(address).compose(counts -> {
                    if (method.flag("ifUnused") && counts.consumers() > 0) {
                        throw ReplyCode.PRECONDITION_FAILED.error(host.describe("queue", name) + " in use");
                    }
                    if (method.flag("ifEmpty") && counts.messages() > 0) {
                        throw ReplyCode.PRECONDITION_FAILED.error(host.describe("queue", name) + " not empty");
                    }
                    return delete(address).map(counts.messages());
                });
        return Futures.unless(Reason.NOT_FOUND, deleted, () -> Future.succeededFuture(0L))
                .map(messages -> MethodType.QUEUE_DELETE_OK.with(messages));
    }

    public Future<Void> delete(Address address) {
        exclusiveQueues.remove(address.name());
        return address instanceof Address.Log
                ? session.logs().delete(address.name())
                : session.queues().delete(address.name());
    }

    /** With neither a queue nor a key, both are the name of the queue that was declared last. */
    public Future<?> bind(Method method, boolean present) {
        ExchangeMethods.notDefault(method.name("exchange"));
        String name = name(method);
        Address queue = present ? require(method) : find(name);
        String key = method.text("queue").isEmpty() && method.text("key").isEmpty() ? name : method.text("key");
        return queue == null
                ? Future.succeededFuture()
                : new ExchangeMethods(session, host).bind(method, queue, key, present);
    }
}
