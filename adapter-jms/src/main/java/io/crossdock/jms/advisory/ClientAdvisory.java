package io.crossdock.jms.advisory;

import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.ProducerInfo;
import org.jspecify.annotations.Nullable;

/** Tells a consumer of the connections, consumers or producers that exist, and then of each that comes or goes. */
final class ClientAdvisory {
    private final AdvisoryConsumer consumer;
    private final String kind;
    private final Predicate<ActiveMQDestination> wanted;
    private final Map<String, Set<Object>> knownByTopic = new HashMap<>();

    private ClientAdvisory(AdvisoryConsumer consumer, String kind, Predicate<ActiveMQDestination> wanted) {
        this.consumer = consumer;
        this.kind = kind;
        this.wanted = wanted;
    }

    /** The kind is Connection, Consumer or Producer. */
    static Future<?> open(
            AdvisoryConsumer consumer, Session system, String kind, Predicate<ActiveMQDestination> wanted) {
        ClientAdvisory advisory = new ClientAdvisory(consumer, kind, wanted);
        LiveSubscriber events = system.live((event, matched) -> advisory.heard(
                Announcements.read(event),
                Announcements.ADDED.equals(event.content().type())));
        consumer.onClose(events::close);
        events.subscribe(Subscription.of(TopicFilter.exactly(Announcements.EVENTS)));
        return events.established().onSuccess(established -> Announcements.repeat(system));
    }

    private void heard(@Nullable DataStructure subject, boolean added) {
        if (subject instanceof ConnectionInfo info && kind.equals("Connection")) {
            tell(kind, info.getConnectionId(), added ? info : info.createRemoveCommand(), added);
        } else if (subject instanceof ConsumerInfo info && kind.equals("Consumer")) {
            about(info.getDestination(), info.getConsumerId(), added ? info : info.createRemoveCommand(), added);
        } else if (subject instanceof ProducerInfo info && kind.equals("Producer")) {
            about(info.getDestination(), info.getProducerId(), added ? info : info.createRemoveCommand(), added);
        }
    }

    /** A composite is left out, since its command would show all its parts. */
    private void about(ActiveMQDestination destination, Object id, DataStructure subject, boolean added) {
        if (!destination.isComposite() && wanted.test(destination)) {
            Runnable step = () -> tell(
                    kind + (destination.isQueue() ? ".Queue." : ".Topic.") + destination.getPhysicalName(),
                    id,
                    subject,
                    added);
            if (added) {
                consumer.ifVisible(destination, step);
            } else {
                consumer.inTurn(step);
            }
        }
    }

    /** Each new reader has all announced again, so what this one knows is not told twice. */
    private void tell(String topic, Object id, DataStructure subject, boolean added) {
        Set<Object> known = knownByTopic.computeIfAbsent(topic, key -> new HashSet<>());
        if (added ? known.add(id) : known.remove(id)) {
            consumer.tell(topic, subject, kind.toLowerCase(Locale.ROOT) + "Count", known.size());
        }
        if (known.isEmpty()) {
            knownByTopic.remove(topic);
        }
    }
}
