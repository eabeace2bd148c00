package io.crossdock.jms.advisory;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Mapping;
import io.crossdock.api.Property;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.Outbound;
import io.crossdock.jms.codec.Replies;
import io.crossdock.jms.delivery.Peer;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.MessageId;

/** One consumer of advisory topics, and what its user may be told. Advisories are not acknowledged. */
final class AdvisoryConsumer {
    static final String PREFIX = "ActiveMQ.Advisory.";

    private final Peer peer;
    private final ConsumerInfo info;
    private final List<Runnable> stops = new ArrayList<>(1);
    private Future<?> inOrder = Futures.done();
    private boolean closed;

    AdvisoryConsumer(Peer peer, ConsumerInfo info) {
        this.peer = peer;
        this.info = info;
    }

    Session broker() {
        return peer.broker();
    }

    Peer peer() {
        return peer;
    }

    void onClose(Runnable stop) {
        stops.add(stop);
    }

    /** Runs the step, after the earlier ones, if the user may see the queue or subscribe to the topic. */
    void ifVisible(ActiveMQDestination destination, Runnable step) {
        inOrder = inOrder.transform(earlier -> Futures.attempt(() -> check(destination)))
                .onSuccess(visible -> step.run());
    }

    void inTurn(Runnable step) {
        inOrder = inOrder.andThen(earlier -> step.run());
    }

    private Future<Void> check(ActiveMQDestination destination) {
        if (destination.isQueue()) {
            // A queue that its producer has yet to make cannot be described.
            Address queue = JmsDestinations.resolve(destination, broker().queues());
            return broker().queues().describe(queue.name()).<Void>mapEmpty().recover(unseen -> {
                broker().checkPublish(queue);
                return Futures.done();
            });
        }
        LiveSubscriber probe = broker().live((message, matched) -> {});
        try {
            probe.subscribe(Subscription.of(JmsDestinations.filter(destination)));
        } finally {
            probe.close();
        }
        return Futures.done();
    }

    /** The topic is without the prefix. Properties are names and values in turn. */
    void tell(String topic, DataStructure subject, Object... properties) {
        if (closed) {
            return;
        }
        long number = peer.shared().dispatchNumbers().incrementAndGet();
        ActiveMQMessage advisory = new ActiveMQMessage();
        advisory.setMessageId(new MessageId("ID:crossdock-advisory-" + number + ":0:0", 1));
        advisory.setDestination(new ActiveMQTopic(PREFIX + topic));
        advisory.setType("Advisory");
        advisory.setDataStructure(subject);
        advisory.setMarshalledProperties(Outbound.properties(
                Mapping.fields(properties), List.of(new Property("originBrokerName", "crossdock"))));
        peer.out().send(Replies.envelope(info, advisory));
    }

    void close() {
        closed = true;
        stops.forEach(Runnable::run);
    }
}
