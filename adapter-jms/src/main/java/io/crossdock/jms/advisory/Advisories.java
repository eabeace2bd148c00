package io.crossdock.jms.advisory;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.delivery.Peer;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DestinationInfo;
import org.jspecify.annotations.Nullable;

/**
 * One connection's consumers of advisories. Every client has one for temporary destinations, and refuses to send to one
 * that it has not heard of. That goes through the same loop as messages, so it arrives before any request that names one.
 * Nobody is told of a generated queue when it is made, so a client hears of one just before a request that names it.
 */
public final class Advisories {
    private static final Pattern OF_DESTINATIONS =
            Pattern.compile("(?s)(Consumer|Producer|MessageDLQd)\\.(?:(Queue|Topic|\\*)\\.(.+)|>)");

    private static final String TEMP_QUEUE = "TempQueue";

    /** The client keeps each until it is told to forget it. This is several times what it prefetches by default. */
    private static final int MAX_INTRODUCED = 4_096;

    private final Peer peer;
    private final Session system;
    private final Map<ConsumerId, AdvisoryConsumer> consumers = new HashMap<>();
    private final List<AdvisoryConsumer> ofTemporaryQueues = new ArrayList<>(1);

    /** The generated queues that the client has heard of, the one that was named longest ago first. */
    private final Set<Address> introduced = new LinkedHashSet<>();

    /** The system's session hears the events, and each consumer's own decides what it is told. */
    public Advisories(Peer peer, Session system) {
        this.peer = peer;
        this.system = system;
    }

    public static boolean isAdvisory(ConsumerInfo info) {
        return JmsDestinations.parts(info.getDestination()).stream()
                .anyMatch(part -> part.isTopic() && part.getPhysicalName().startsWith(AdvisoryConsumer.PREFIX));
    }

    public Future<?> add(ConsumerInfo info) {
        remove(info.getConsumerId());
        Peer.checkRoom(consumers.size(), "consumers of advisories");
        if (info.isDurable() || info.getSelector() != null || info.getPrefetchSize() == 0) {
            throw JmsError.unsupported("advisories for a durable subscription, a selector or a prefetch of zero");
        }
        AdvisoryConsumer consumer = new AdvisoryConsumer(peer, info);
        consumers.put(info.getConsumerId(), consumer);
        return Futures.forEach(
                        JmsDestinations.parts(info.getDestination()).stream(),
                        part -> Futures.attempt(() -> open(consumer, part).mapEmpty()))
                .onFailure(refused -> remove(info.getConsumerId()));
    }

    private Future<?> open(AdvisoryConsumer consumer, ActiveMQDestination part) {
        String name = part.getPhysicalName();
        String topic = part.isTopic() && name.startsWith(AdvisoryConsumer.PREFIX)
                ? name.substring(AdvisoryConsumer.PREFIX.length())
                : "";
        Matcher of = OF_DESTINATIONS.matcher(topic);
        if (of.matches()) {
            TopicFilter names = ActiveMqNames.filter(Objects.requireNonNullElse(of.group(3), ">"));
            Predicate<ActiveMQDestination> wanted = destination -> !destination.isTemporary()
                    && !(destination.isQueue() ? "Topic" : "Queue").equals(of.group(2))
                    && names.matches(Topic.of(destination.getPhysicalName().replace('.', '/')));
            return of.group(1).equals("MessageDLQd")
                    ? DeadLetterAdvisory.open(consumer, wanted, names.hasWildcards() ? null : of.group(3))
                    : ClientAdvisory.open(consumer, system, of.group(1), wanted);
        }
        switch (topic) {
            case TEMP_QUEUE -> {
                temporaries(consumer, topic, JmsTemporaries.QUEUE_PREFIX, Address.Queue::new);
                introduced.forEach(queue -> tell(consumer, topic, queue, true));
                ofTemporaryQueues.add(consumer);
                consumer.onClose(() -> ofTemporaryQueues.remove(consumer));
            }
            case "TempTopic" -> temporaries(consumer, topic, JmsTemporaries.TOPIC_PREFIX, Topic::of);
            case "Queue" -> queues(consumer);
            case "Topic" -> topics(consumer);
            case "Connection" -> {
                return AdminSession.of(peer.broker())
                        .insight()
                        .connections("", ConnectionStatus.Order.AGE, 1)
                        .compose(allowed -> ClientAdvisory.open(consumer, system, topic, any -> true));
            }
            default ->
                throw JmsError.unsupported("the advisory topic " + Text.quote(name)
                        + ", only those of destinations, connections, consumers, producers and dead letters");
        }
        return Futures.done();
    }

    private void watch(AdvisoryConsumer consumer, Predicate<String> wanted, Queues.Watcher watcher) {
        Queues all = peer.broker().queues();
        consumer.onClose(all.watch(wanted, watcher));
        all.list().stream().map(QueueSpec::name).filter(wanted).forEach(name -> watcher.changed(name, true));
    }

    private void temporaries(AdvisoryConsumer consumer, String topic, String prefix, Function<String, Address> kind) {
        watch(
                consumer,
                name -> name.startsWith(prefix),
                (name, exists) -> tell(consumer, topic, kind.apply(name), exists));
    }

    private void queues(AdvisoryConsumer consumer) {
        Set<String> told = new HashSet<>();
        watch(consumer, name -> !name.startsWith(QueueSpec.RESERVED_PREFIX), (name, exists) -> {
            Address queue = new Address.Queue(name);
            Runnable step = () -> {
                if (exists ? told.add(name) : told.remove(name)) {
                    tell(consumer, "Queue", queue, exists);
                }
            };
            if (exists) {
                consumer.ifVisible(JmsDestinations.of(queue), step);
            } else {
                consumer.inTurn(step);
            }
        });
    }

    /** A topic is never created, so those count that a queue or a subscription names when it is made. */
    private void topics(AdvisoryConsumer consumer) {
        Set<Topic> told = new HashSet<>();
        watch(
                consumer,
                any -> true,
                (name, exists) -> Stream.ofNullable(
                                exists ? peer.broker().queues().find(name) : null)
                        .filter(queue -> queue.kind() != QueueSpec.Kind.TEMPORARY)
                        .flatMap(queue -> queue.subscriptions().stream())
                        .filter(subscription -> !subscription.filter().hasWildcards())
                        .map(subscription -> JmsNames.topic(subscription.filter(), subscription.id()))
                        .forEach(topic -> consumer.ifVisible(JmsDestinations.of(topic), () -> {
                            if (told.add(topic)) {
                                tell(consumer, "Topic", topic, true);
                            }
                        })));
    }

    private static void tell(AdvisoryConsumer consumer, String topic, Address address, boolean exists) {
        byte operation = exists ? DestinationInfo.ADD_OPERATION_TYPE : DestinationInfo.REMOVE_OPERATION_TYPE;
        consumer.tell(topic, new DestinationInfo(null, operation, JmsDestinations.of(address)));
    }

    /** Call it before a message with this reply address is sent to the client. */
    public void introduce(@Nullable ActiveMQDestination replyTo) {
        if (replyTo == null
                || !replyTo.isTemporary()
                || !replyTo.isQueue()
                || !GeneratedName.matches(replyTo.getPhysicalName())) {
            return;
        }
        Address queue = JmsDestinations.address(replyTo);
        if (!introduced.remove(queue)) {
            ofTemporaryQueues.forEach(consumer -> tell(consumer, TEMP_QUEUE, queue, true));
        }
        introduced.add(queue);
        if (introduced.size() > MAX_INTRODUCED) {
            Address oldest = introduced.iterator().next();
            introduced.remove(oldest);
            ofTemporaryQueues.forEach(consumer -> tell(consumer, TEMP_QUEUE, oldest, false));
        }
    }

    public void remove(ConsumerId id) {
        AdvisoryConsumer consumer = consumers.remove(id);
        if (consumer != null) {
            consumer.close();
        }
    }

    public void removeAll(Predicate<ConsumerId> which) {
        consumers.keySet().stream().filter(which).toList().forEach(this::remove);
    }
}
