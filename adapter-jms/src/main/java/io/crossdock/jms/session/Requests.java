package io.crossdock.jms.session;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.jms.advisory.Statistics;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.delivery.Peer;
import io.crossdock.jms.schedule.ScheduleManagement;
import io.vertx.core.Future;
import java.util.Map;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.jspecify.annotations.Nullable;

/** The messages that go to ActiveMQ's own services: the statistics plug-in and the scheduler's management. */
record Requests(Peer peer) {
    static boolean isFor(@Nullable ActiveMQDestination destination) {
        return destination != null
                && !destination.isComposite()
                && ActiveMqNames.isService(destination.getPhysicalName());
    }

    Future<?> answer(ActiveMQMessage request, Map<String, @Nullable Object> properties) {
        Session broker = peer.broker();
        if (request.getDestination().getPhysicalName().equals(ScheduleManagement.NAME)) {
            return new ScheduleManagement(
                            peer.shared().host().of(broker),
                            broker,
                            peer.shared().format())
                    .act(properties, content -> reply(request, content));
        }
        return new Statistics(broker)
                .answer(
                        request.getDestination(),
                        properties.containsKey("ActiveMQ.Statistics.Destination.List.End.With.Null"))
                .compose(all -> Futures.forEach(
                        all.stream(), content -> reply(request, content.withIds(null, request.getCorrelationId()))));
    }

    private Future<?> reply(ActiveMQMessage request, Content content) {
        if (request.getReplyTo() == null) {
            throw Refusal.invalid("the request needs a JMSReplyTo");
        }
        Address to = JmsDestinations.resolve(request.getReplyTo(), peer.broker().queues());
        return peer.broker()
                .publish(Message.to(to, content)
                        .origin("service")
                        .durable(false)
                        .timestampMillis(peer.broker().loop().nowMillis())
                        .build());
    }
}
