package io.crossdock.jms.delivery;

import io.crossdock.api.Address;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.codec.Replies;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.ConsumerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DestinationInfo;
import org.apache.activemq.command.MessageId;

/**
 * Tells a connection which temporary destinations exist, those of other protocols too. Its client refuses to send to
 * one that it has not heard of. Advisories go through the same loop as messages, so one arrives before any request that
 * names its destination.
 */
public final class Advisories {
    private static final String PREFIX = "ActiveMQ.Advisory.";
    private static final ActiveMQTopic QUEUES = new ActiveMQTopic(PREFIX + "TempQueue");
    private static final ActiveMQTopic TOPICS = new ActiveMQTopic(PREFIX + "TempTopic");

    private final Peer peer;
    private final Map<ConsumerId, Runnable> watches = new HashMap<>();

    public Advisories(Peer peer) {
        this.peer = peer;
    }

    /** Returns false for an ordinary consumer, and throws a refusal for any other kind of advisory. */
    public boolean add(ConsumerInfo info) {
        List<ActiveMQDestination> parts = JmsDestinations.parts(info.getDestination());
        if (parts.stream()
                .noneMatch(part -> part.isTopic() && part.getPhysicalName().startsWith(PREFIX))) {
            return false;
        }
        for (ActiveMQDestination part : parts) {
            if (!part.equals(QUEUES) && !part.equals(TOPICS)) {
                throw JmsError.unsupported("the advisory topic " + Text.quote(part.getPhysicalName())
                        + ", only those of temporary queues and topics");
            }
        }
        remove(info.getConsumerId());
        Peer.checkRoom(watches.size(), "consumers of advisories");
        boolean queues = parts.contains(QUEUES);
        boolean topics = parts.contains(TOPICS);
        Predicate<String> wanted = name -> (queues && name.startsWith(JmsTemporaries.QUEUE_PREFIX))
                || (topics && name.startsWith(JmsTemporaries.TOPIC_PREFIX));
        Queues all = peer.broker().queues();
        watches.put(info.getConsumerId(), all.watch(wanted, (name, exists) -> tell(info, name, exists)));
        all.list().stream().map(QueueSpec::name).filter(wanted).forEach(name -> tell(info, name, true));
        return true;
    }

    public void remove(ConsumerId id) {
        Runnable stop = watches.remove(id);
        if (stop != null) {
            stop.run();
        }
    }

    private void tell(ConsumerInfo consumer, String name, boolean exists) {
        boolean topic = name.startsWith(JmsTemporaries.TOPIC_PREFIX);
        long number = peer.shared().dispatchNumbers().incrementAndGet();
        ActiveMQMessage advisory = new ActiveMQMessage();
        advisory.setMessageId(new MessageId("ID:crossdock-advisory-" + number + ":0:0", 1));
        advisory.setDestination(topic ? TOPICS : QUEUES);
        advisory.setType("Advisory");
        advisory.setDataStructure(new DestinationInfo(
                null,
                exists ? DestinationInfo.ADD_OPERATION_TYPE : DestinationInfo.REMOVE_OPERATION_TYPE,
                JmsDestinations.of(topic ? Topic.of(name) : new Address.Queue(name))));
        peer.out().send(Replies.envelope(consumer, advisory));
    }
}
