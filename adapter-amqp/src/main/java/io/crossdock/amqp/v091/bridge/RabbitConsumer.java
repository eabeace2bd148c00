package io.crossdock.amqp.v091.bridge;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.message.Inbound;
import io.crossdock.amqp.v091.topology.Streams;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Connector.Arrival;
import io.crossdock.api.Digests;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An inbound bridge's link to a queue or a stream. It acknowledges each message once that is stored. */
final class RabbitConsumer extends RabbitLink {
    /** These tell of the delivery from the source, and so are no part of the message. */
    private static final Set<String> OF_THE_DELIVERY = Set.of("x-delivery-count", "x-acquired-count", Streams.OFFSET);

    private final Connector.InboundEvents events;
    private final boolean stream;
    private final String positionKey;

    /** The offset that a stream must go on at, until its first message has come. Otherwise -1. */
    private long expectedOffset;

    private boolean atGap;

    RabbitConsumer(AdapterHost host, Connector.Target target, Connector.InboundEvents events) {
        super(host, target, events);
        this.events = events;
        stream = target.remote().startsWith(RabbitConnector.STREAM);
        positionKey = "offset/"
                + Digests.fingerprint(
                        target.url(), target.remote(), target.options().get(RabbitConnector.VIRTUAL_HOST));
        expectedOffset = Long.parseLong(events.remembered().getOrDefault(positionKey, "-1"));
    }

    @Override
    void received(Method method) {
        switch (method.type()) {
            case CHANNEL_OPEN_OK -> send(CHANNEL, MethodType.BASIC_QOS.with(0, target.window(), false));
            case BASIC_QOS_OK -> {
                Map<String, ?> arguments =
                        stream ? Map.of(Streams.OFFSET, expectedOffset < 0 ? "first" : expectedOffset) : Map.of();
                send(
                        CHANNEL,
                        MethodType.BASIC_CONSUME.with(
                                0,
                                RabbitConnector.name(target.remote()),
                                "",
                                false,
                                false,
                                false,
                                false,
                                FieldTable.encode(arguments)));
            }
            case BASIC_CONSUME_OK -> opened.tryComplete();
            case BASIC_CANCEL ->
                fail(new IOException("the other broker cancelled the consumer; its queue may have been deleted"));
            default -> {}
        }
    }

    @Override
    void received(Method deliver, BasicProperties sent, byte @Nullable [] whole) {
        if (atGap) {
            return;
        } else if (whole == null) {
            events.warn("leftAtSource", "a message is too large to be read, and stays unsettled at the source");
            return;
        }
        long tag = deliver.number("tag");
        Runnable stored = () -> send(CHANNEL, MethodType.BASIC_ACK.with(tag, false));
        Long offset = null;
        Arrival arrival;
        try {
            Map<String, @Nullable Object> headers = sent.headers();
            offset = stream ? FieldTable.integer(headers.get(Streams.OFFSET)) : null;
            Inbound content = Collections.disjoint(headers.keySet(), OF_THE_DELIVERY)
                    ? new Inbound(whole, sent, headers)
                    : withoutDeliveryHeaders(sent, whole);
            Message message = toMessage(deliver, content);
            arrival = new Arrival(
                    message,
                    message.duplicateId(),
                    "",
                    content.pastLimits(host.limits()),
                    Map.of(),
                    stored,
                    deliver.flag("redelivered"));
        } catch (AmqpError | Refusal unreadable) {
            arrival = Arrival.unreadable(whole, String.valueOf(unreadable.getMessage()), stored);
        }
        if (offset == null) {
            events.received(arrival);
        } else if (follows(offset)) {
            events.received(arrival.at(positionKey, offset + 1));
        }
    }

    private static Inbound withoutDeliveryHeaders(BasicProperties sent, byte[] whole) {
        BasicProperties own = sent.withHeaders(Map.of(), OF_THE_DELIVERY);
        return Inbound.of(
                own.headers().isEmpty() ? own.with(BasicProperties.Field.HEADERS, null) : own,
                Arrays.copyOfRange(whole, 1 + sent.sizeBytes(), whole.length));
    }

    /** Its topic, should it go to one, is its routing key. Clients of this protocol are shown the exchange that it came by. */
    private Message toMessage(Method deliver, Inbound content) {
        Address.Exchange via =
                new Address.Exchange(VirtualHost.coreName(deliver.text("exchange")), deliver.text("key"));
        Topic topic = Topic.of(
                Address.Exchange.respell(via.key().isEmpty() ? RabbitConnector.name(target.remote()) : via.key()));
        return content.builder(topic, loop.nowMillis(), 0).via(via).build();
    }

    /** A stream's later offsets may skip, since it stores more than messages. */
    private boolean follows(long offset) {
        long expected = expectedOffset;
        expectedOffset = -1;
        atGap = expected >= 0
                && offset > expected
                && !events.gap(expected, "the source no longer has offsets " + expected + " to " + (offset - 1));
        return !atGap;
    }

    @Override
    public Future<?> send(Message message, String remote) {
        throw new IllegalStateException("an inbound link sends nothing");
    }
}
