package io.crossdock.jms.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.CreditWindow;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.UUID;
import org.apache.activemq.command.ActiveMQDestination;
import org.jspecify.annotations.Nullable;

/** One queue or log that a consumer reads. A wildcard or composite consumer has several, each with a full prefetch. */
final class Source implements Receiver {
    private static final int MAX_GROUPS = 4_096;

    private final Set<ByteBuffer> groups = new LinkedHashSet<>();
    private final JmsConsumer owner;
    private final String idPrefix;
    private final @Nullable ActiveMQDestination queue;
    private final boolean virtual;
    final CreditWindow window;
    boolean browsed;

    /** Takes the queue as the client names it, or null for a topic or a log. */
    Source(Peer peer, JmsConsumer owner, String name, @Nullable ActiveMQDestination queue) {
        this.owner = owner;
        this.queue = queue;
        idPrefix = "ID:crossdock-" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
        virtual = queue != null && ActiveMqNames.isVirtualTopicQueue(name);
        window = new CreditWindow(peer.broker(), this, () -> !peer.out().isWritable());
    }

    /** Whether this is the first message of its group here. It remembers as many idle groups as a queue does. */
    boolean startsGroup(Message message) {
        if (message.key() == null || queue == null) {
            return false;
        }
        ByteBuffer group = ByteBuffer.wrap(message.key());
        boolean first = !groups.remove(group);
        if (!message.endsKey() && groups.add(group) && groups.size() > MAX_GROUPS) {
            groups.remove(groups.iterator().next());
        }
        return first;
    }

    /** Starts the ids of messages that came by other protocols. */
    String idPrefix() {
        return idPrefix;
    }

    /** The JMSDestination to show, or null for the topic that the message was published on. */
    @Nullable
    ActiveMQDestination destinationOf(Message message) {
        boolean published =
                message.address() instanceof Topic && message.annotations().isEmpty();
        return published && !virtual ? null : queue;
    }

    @Override
    public void deliver(Delivery delivery, Message message) {

        owner.deliver(this, delivery, message);
    }

    @Override
    public void ended(Refusal why) {

        owner.ended(this, why);
    }

    @Override
    public void browsed() {
        browsed = true;
        owner.checkBrowsed();
    }
}
