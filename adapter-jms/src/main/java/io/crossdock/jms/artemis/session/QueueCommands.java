package io.crossdock.jms.artemis.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsSubscription;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.jms.artemis.codec.CoreError;
import io.crossdock.jms.artemis.codec.CoreNames;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.activemq.artemis.api.core.ActiveMQExceptionType;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateQueueMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSharedQueueMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionBindingQueryResponseMessage_V4;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionBindingQueryResponseMessage_V5;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCreateConsumerMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionQueueQueryResponseMessage_V3;
import org.apache.activemq.artemis.core.server.QueueQueryResult;
import org.jspecify.annotations.Nullable;

/** Acts on one session's packets that ask about queues, make them and delete them, and finds what a consumer is to read. */
final class QueueCommands {
    private static final String NOT_DURABLE = "nonDurable.";
    private static final Pattern CLIENT_AND_NAME = Pattern.compile("(?s)((?:[^.\\\\]|\\\\.)++)\\.(.*)");

    /** The client marks a temporary topic by a queue with this filter, which no message passes. */
    private static final String TOPIC_MARKER = "_AMQX=-1";

    /**
     * What a consumer reads.
     *
     * @param shown the queue's name for its messages, or null for those of a topic or a log
     * @param replays whether a message that is given back comes again
     */
    record Feed(
            ConsumerSource source, String place, @Nullable String shown, boolean replays) {}

    /** What one of the client's names of queues stands for. It has no definition if that does not exist. */
    private record Found(
            String queue,
            @Nullable QueueSpec spec,
            @Nullable JmsSubscription subscription) {}

    private final Peer peer;
    private final Session broker;
    private final Names names;

    /** The readers of logs that the client has made as queues, with their addresses. */
    private final Map<String, CreateQueueMessage_V2> logs = new HashMap<>();

    private String lastAddress = "";
    private String lastQueue = "";

    QueueCommands(Peer peer) {
        this.peer = peer;
        broker = peer.broker;
        names = peer.names;
    }

    /** Any address can be used for both kinds of routing, and is made by that. */
    Packet describeAddress(String address) {
        lastAddress = address;
        List<SimpleString> queues = new ArrayList<>();
        String topic = JmsTemporaries.TOPIC_PREFIX + address;
        if (names.exists(topic)) {
            queues.add(SimpleString.of(address));
            TopicFilter filter = TopicFilter.exactly(Topic.of(topic));
            broker.queues().list().stream()
                    .filter(queue -> queue.subscriptions().stream()
                            .anyMatch(each -> each.filter().equals(filter)))
                    .forEach(queue -> queues.add(SimpleString.of(queue.name())));
        } else if (names.exists(names.queue(address))) {
            queues.add(SimpleString.of(Names.isQualified(address) ? names.queue(address) : address));
        }
        boolean exists = !queues.isEmpty();
        return peer.version >= PacketImpl.ARTEMIS_2_29_0_VERSION
                ? new SessionBindingQueryResponseMessage_V5(
                        exists, queues, true, true, false, -1, null, null, null, null, null, null, true, true)
                : new SessionBindingQueryResponseMessage_V4(
                        exists, queues, true, true, false, -1, null, null, null, null, null, null);
    }

    /** The subscription that the client's name for its queue stands for: {@code CLIENT-ID.NAME}, or a global one's name. */
    private JmsSubscription subscription(String queue, boolean durable) {
        String rest = durable || !queue.startsWith(NOT_DURABLE) ? queue : queue.substring(NOT_DURABLE.length());
        Matcher parts = CLIENT_AND_NAME.matcher(rest);
        return parts.matches() && peer.mayBe(unescaped(parts.group(1)))
                ? new JmsSubscription(broker, unescaped(parts.group(1)), unescaped(parts.group(2)), durable)
                : new JmsSubscription(broker, "", unescaped(rest), durable);
    }

    private static String unescaped(String part) {
        return part.replaceAll("(?s)\\\\(.)", "$1");
    }

    /** A queue and a global subscription may share a name, and then the client's last word counts. */
    private Future<Found> resolve(String name) {
        Queues queues = broker.queues();
        String queue = names.exists(names.subscriber(name)) ? names.subscriber(name) : names.queue(name);
        Found plain = new Found(queue, queues.find(queue), null);
        if (name.equals(lastQueue) || (plain.spec() != null && (name.equals(lastAddress) || !queue.equals(name)))) {
            return Future.succeededFuture(plain);
        }
        JmsSubscription subscription = subscription(name, !name.startsWith(NOT_DURABLE));
        // A client's own is asked for on its shard, which a global one never needs.
        Future<Optional<QueueSpec>> stored = subscription.isGlobal()
                ? Future.succeededFuture(Optional.ofNullable(queues.find(subscription.queue())))
                : queues.lookUp(subscription.queue());
        return stored.map(found ->
                found.map(spec -> new Found(spec.name(), spec, subscription)).orElse(plain));
    }

    /** The client makes a queue that is not durable again when it comes back, from what it is told here. */
    Future<Packet> describeQueue(String name, boolean counted) {
        return resolve(name).compose(found -> describe(name, found.spec(), counted));
    }

    private Future<Packet> describe(String name, @Nullable QueueSpec spec, boolean counted) {
        CreateQueueMessage_V2 log = logs.get(name);
        QueueConfiguration queue = log != null
                ? log.toQueueConfiguration()
                : QueueConfiguration.of(name)
                        .setAddress(name)
                        .setRoutingType(RoutingType.ANYCAST)
                        .setDurable(true)
                        .setTemporary(false);
        if (spec != null && spec.kind() == QueueSpec.Kind.TEMPORARY) {
            queue.setDurable(false).setTemporary(true);
        }
        if (spec != null
                && spec.kind() != QueueSpec.Kind.ORDINARY
                && !spec.subscriptions().isEmpty()) {
            Subscription first = spec.subscriptions().get(0);
            // The client deletes a durable subscription whose address differs from its own by so much as a slash for a
            // dot.
            boolean asked =
                    !lastAddress.isEmpty() && CoreNames.filter(lastAddress).equals(first.filter());
            queue.setAddress(
                            asked
                                    ? lastAddress
                                    : CoreNames.spell(first.filter()).replace(JmsTemporaries.TOPIC_PREFIX, ""))
                    .setRoutingType(RoutingType.MULTICAST)
                    .setFilterString(CoreNames.spellFilter(first))
                    .setDurable(spec.kind() == QueueSpec.Kind.SUBSCRIPTION && !name.startsWith(NOT_DURABLE));
        }
        queue.setAutoCreated(false)
                .setPurgeOnNoConsumers(false)
                .setMaxConsumers(-1)
                .setConfigurationManaged(false);
        Future<QueueStatus> status = spec == null || !counted
                ? Future.succeededFuture()
                : broker.queues().describe(spec.name()).otherwiseEmpty();
        return status.map(found -> new SessionQueueQueryResponseMessage_V3(new QueueQueryResult(
                queue,
                found == null ? 0 : found.consumers(),
                found == null ? 0 : found.messages(),
                true,
                spec != null || log != null,
                null)));
    }

    Future<?> create(CreateQueueMessage_V2 request) {
        String name = request.getQueueName().toString();
        // Newer clients split a qualified name here, so only the query before shows that it was one.
        String address = lastAddress.equals(request.getAddress() + CoreNames.QUALIFIER + name)
                ? lastAddress
                : request.getAddress().toString();
        if (TOPIC_MARKER.equals(String.valueOf(request.getFilterString()))) {
            return temporary(true, name);
        } else if (request.getRoutingType() == RoutingType.ANYCAST) {
            return createAnycast(request, name, address);
        } else if (Names.isQualified(name) || Names.isQualified(address)) {
            return createQualified(request, Names.isQualified(name) ? name : address);
        } else if (address.startsWith(JmsNames.LOG_PREFIX) && request.isTemporary()) {
            broker.memory().holdState("reader of a log", request.getPacketSize());
            logs.put(name, request);
            return Futures.done();
        } else if (!request.isTemporary()) {
            JmsSubscription subscription = subscription(name, request.isDurable());
            return subscribe(
                    subscription, address, request.getFilterString(), !request.isDurable() || subscription.isGlobal());
        }
        return broker.queues()
                .declare(QueueSpec.named(names.subscriber(name))
                        .withKind(QueueSpec.Kind.TEMPORARY)
                        .withScope(QueueSpec.Scope.GENERATED)
                        .withSubscriptions(topics(address, request.getFilterString(), false)));
    }

    Future<?> create(CreateSharedQueueMessage_V2 request) {
        return subscribe(
                subscription(request.getQueueName().toString(), request.isDurable()),
                request.getAddress().toString(),
                request.getFilterString(),
                true);
    }

    private Future<?> subscribe(
            JmsSubscription subscription, String address, @Nullable SimpleString filter, boolean shared) {
        if (address.startsWith(JmsNames.LOG_PREFIX)) {
            throw Refusal.unsupported("a log has no durable or shared subscriptions; read it with ;group=NAME");
        }
        lastQueue = "";
        lastAddress = address;
        return subscription.create(topics(address, filter, shared));
    }

    private List<Subscription> topics(String address, @Nullable SimpleString filter, boolean shared) {
        CoreNames.Filter parsed = checked(filter);
        return JmsSubscription.topics(
                broker, List.of(names.topics(address)), parsed.selector(), parsed.noLocal(), shared);
    }

    private CoreNames.Filter checked(@Nullable SimpleString filter) {
        CoreNames.Filter parsed = CoreNames.parseFilter(filter);
        try {
            if (parsed.selector() != null) {
                broker.checkSelector(parsed.selector());
            }
            return parsed;
        } catch (Refusal refusal) {
            throw new CoreError(ActiveMQExceptionType.INVALID_FILTER_EXPRESSION, refusal.detail());
        }
    }

    /** A client that has just asked for the name is about to send to one that is gone, and does not mean to make it. */
    private Future<?> temporary(boolean topic, String name) {
        if (name.equals(lastAddress)) {
            throw Refusal.notFound("the temporary destination " + Text.quote(name) + " does not exist");
        }
        return broker.queues()
                .deleteIfOrphaned((topic ? JmsTemporaries.TOPIC_PREFIX : JmsTemporaries.QUEUE_PREFIX) + name)
                .compose(gone -> names.temporaries.create(topic, name));
    }

    private Future<?> createAnycast(CreateQueueMessage_V2 request, String name, String address) {
        if (request.getFilterString() != null
                || !(name.equals(address) || Names.isQualified(name) || Names.isQualified(address))) {
            throw Refusal.unsupported("an anycast queue has no filter here, and its address is its own name");
        } else if (request.isTemporary()) {
            return temporary(false, name);
        }
        lastQueue = name;
        names.allow(name);
        String queue = names.usableQueue(name);
        Settings settings = settings(request);
        // Otherwise its first use makes it, for which a user needs no right to manage it.
        return names.exists(queue) || (request.isAutoCreated() && settings.equals(JmsNames.QUEUE_SETTINGS))
                ? Futures.done()
                : broker.queues().declare(QueueSpec.named(queue).withSettings(settings));
    }

    /** {@code TOPIC::QUEUE} is an ordinary queue that subscribes to the topic. */
    private Future<?> createQualified(CreateQueueMessage_V2 request, String qualified) {
        String queue = names.queue(qualified);
        Subscription wanted = Subscription.of(
                CoreNames.filter(qualified.substring(0, qualified.indexOf(CoreNames.QUALIFIER))),
                checked(request.getFilterString()).selector());
        lastQueue = request.getQueueName().toString();
        return broker.queues()
                .declare(QueueSpec.named(queue).withSettings(settings(request)).withSubscriptions(List.of(wanted)));
    }

    private static Settings settings(CreateQueueMessage_V2 request) {
        SimpleString lastValueKey = request.getLastValueKey();
        if (Boolean.TRUE.equals(request.isNonDestructive())
                || request.isPurgeOnNoConsumers()
                || (lastValueKey != null && !lastValueKey.toString().equals("_AMQ_LVQ_NAME"))) {
            throw Refusal.unsupported(
                    "non-destructive, purge-on-no-consumers and a last-value-key other than _AMQ_LVQ_NAME are not served");
        }
        Settings settings = JmsNames.QUEUE_SETTINGS;
        if (Boolean.TRUE.equals(request.isLastValue()) || lastValueKey != null) {
            settings = settings.with(QueueSettings.LAST_VALUE, true);
        }
        if (Boolean.TRUE.equals(request.isExclusive()) || request.getMaxConsumers() == 1) {
            settings = settings.with(QueueSettings.SINGLE_ACTIVE_CONSUMER, true);
        }
        if (request.getRingSize() != null && request.getRingSize() > 0) {
            settings = settings.with(QueueSettings.MAX_MESSAGES, request.getRingSize())
                    .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST);
        }
        return settings;
    }

    Future<?> delete(String name) {
        return resolve(name).compose(found -> delete(name, found.queue(), found.subscription()));
    }

    private Future<Void> delete(String name, String queue, @Nullable JmsSubscription subscription) {
        CreateQueueMessage_V2 log = logs.remove(name);
        if (log != null) {
            broker.memory().holdState("reader of a log", -log.getPacketSize());
            return Futures.done();
        } else if (subscription != null) {
            return subscription.leave(true);
        } else if (names.exists(JmsTemporaries.TOPIC_PREFIX + name)) {
            return names.temporaries.delete(JmsTemporaries.TOPIC_PREFIX + name);
        }
        return broker.queues()
                .describe(queue)
                .compose(status -> status.consumers() > 0
                        ? Future.failedFuture(Refusal.conflict(Text.quote(name) + " still has a consumer"))
                        : queue.startsWith(JmsTemporaries.QUEUE_PREFIX)
                                ? names.temporaries.delete(queue)
                                : broker.queues().delete(queue));
    }

    Future<Feed> feed(SessionCreateConsumerMessage request) {
        return resolve(request.getQueueName().toString()).map(found -> feed(request, found));
    }

    private Feed feed(SessionCreateConsumerMessage request, Found found) {
        String name = request.getQueueName().toString();
        String selector = checked(request.getFilterString()).selector();
        CreateQueueMessage_V2 log = logs.get(name);
        JmsSubscription subscription = found.subscription();
        if (log != null) {
            LogQuery query = LogQuery.parse(
                            log.getAddress().toString().substring(JmsNames.LOG_PREFIX.length()),
                            broker.loop().nowMillis())
                    .and(selector);
            return new Feed(
                    ConsumerSource.log(query, true), JmsNames.LOG_PREFIX + query.log(), null, query.group() != null);
        } else if (subscription != null && !request.isBrowseOnly() && selector == null) {
            return new Feed(
                    ConsumerSource.subscription(
                            subscription, requireNonNull(found.spec()).subscriptions()),
                    subscription.queue(),
                    null,
                    true);
        }
        boolean subscriber = subscription != null || names.exists(names.subscriber(name));
        String queue = subscriber ? found.queue() : names.usableQueue(name);
        ConsumerOptions options = ConsumerOptions.DEFAULT
                .withMode(
                        request.isBrowseOnly()
                                ? ConsumerOptions.Mode.BROWSE
                                : ConsumerOptions.Mode.COMPETE_KEEPING_KEYS)
                .withSelector(selector)
                .withPriority(request.getPriority());
        ConsumerSource source = (session, receiver) -> session.queues()
                .consume(queue, options, receiver)
                .compose(consumer ->
                        ActiveMqNames.bindVirtualTopic(queue, session.queues()).map(consumer));
        return new Feed(source, queue, subscriber ? null : name, !request.isBrowseOnly());
    }
}
