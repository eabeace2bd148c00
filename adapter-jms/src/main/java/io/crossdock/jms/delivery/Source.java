package io.crossdock.jms.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Topic;
import io.crossdock.api.kit.ActiveMqNames;
import io.vertx.core.Future;
import java.util.UUID;
import org.apache.activemq.command.ActiveMQDestination;
import org.jspecify.annotations.Nullable;

/** One queue or log that a consumer reads. A wildcard or composite consumer has several, each with a full prefetch. */
final class Source implements Receiver {
    private final JmsConsumer owner;
    private final String idPrefix;
    private final @Nullable ActiveMQDestination queue;
    private final boolean virtual;
    private @Nullable Consumer consumer;
    private int credit;

    /** Sent, and not yet taken by the application. */
    int prefetched;

    boolean browsed;

    /** The queue is as the client knows it, and null behind a topic. */
    Source(JmsConsumer owner, String name, @Nullable ActiveMQDestination queue) {
        this.owner = owner;
        this.queue = queue;
        idPrefix = "ID:crossdock-" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
        virtual = queue != null && ActiveMqNames.isVirtualTopicQueue(name);
    }

    void attach(Consumer opened) {
        consumer = opened;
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

    /** Credit goes in batches, small enough that a client which acknowledges at 65% of its prefetch gets there. */
    void fill(int prefetch) {
        int room = prefetch - prefetched - credit;
        if (room > prefetch / 8) {
            grant(room);
        }
    }

    void allowOne() {
        if (credit == 0) {
            grant(1);
        }
    }

    private void grant(int more) {
        if (consumer != null) {
            credit += more;
            consumer.grant(more);
        }
    }

    /** Takes the credit back, after using it for what is available now if asked to. */
    Future<Void> dropCredit(boolean drain) {
        return consumer == null
                ? Future.succeededFuture()
                : (drain ? consumer.drain() : consumer.revoke()).andThen(dropped -> credit = 0);
    }

    void pause(boolean paused) {
        if (consumer != null) {
            consumer.pause(paused);
        }
    }

    /** Call it before settling, so that nothing comes straight back. */
    void cancel() {
        if (consumer != null) {
            consumer.cancel();
        }
    }

    /** What is still unsettled came back from a branch that somebody else rolled back. */
    Future<Void> close() {
        return consumer == null ? Future.succeededFuture() : consumer.close(Settlement.FAIL);
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        credit--;
        owner.deliver(this, delivery, message);
    }

    @Override
    public void ended(Refusal why) {
        consumer = null;
        owner.ended(this, why);
    }

    @Override
    public void browsed() {
        browsed = true;
        owner.checkBrowsed();
    }
}
