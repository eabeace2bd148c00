package io.crossdock.amqp.v10.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.amqp.v10.message.Conversion;
import io.crossdock.amqp.v10.message.OutboundMessage;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.proton.ProtonConnection;
import io.vertx.proton.ProtonDelivery;
import io.vertx.proton.ProtonLink;
import io.vertx.proton.ProtonSender;
import io.vertx.proton.impl.ProtonWritableBufferImpl;
import org.apache.qpid.proton.amqp.UnsignedLong;
import org.apache.qpid.proton.amqp.messaging.Accepted;
import org.apache.qpid.proton.amqp.messaging.AmqpValue;
import org.apache.qpid.proton.amqp.messaging.Outcome;
import org.apache.qpid.proton.amqp.messaging.Rejected;
import org.apache.qpid.proton.amqp.messaging.Released;
import org.apache.qpid.proton.amqp.messaging.Terminus;
import org.apache.qpid.proton.amqp.transport.DeliveryState;
import org.apache.qpid.proton.codec.WritableBuffer;
import org.apache.qpid.proton.message.impl.MessageImpl;
import org.jspecify.annotations.Nullable;

/** An outbound bridge's link to an AMQP 1.0 broker. */
final class BridgeSender extends AmqpBridgeLink {
    /** Proton would keep only the first of several body sections, so it is given only what precedes them. */
    private static final class Relayed extends MessageImpl {
        private final Sections sections;

        @SuppressWarnings("deprecation") // Proton's factory cannot make a subclass.
        Relayed(Sections sections) {
            this.sections = sections;
            decode(sections.bytes(), 0, sections.start(Sections.BODY));
            if (!sections.has(Sections.BODY)) {
                // RabbitMQ refuses a message that has no body section.
                setBody(new AmqpValue(null));
            }
        }

        @Override
        public int encode(WritableBuffer out) {
            int headBytes = super.encode(out);
            out.put(sections.bytes(), sections.start(Sections.BODY), sections.sizeBytes(Sections.BODY));
            return headBytes + sections.sizeBytes(Sections.BODY);
        }

        long sizeBytes() {
            return (long) super.encode(new ProtonWritableBufferImpl()) + sections.sizeBytes(Sections.BODY);
        }
    }

    private @Nullable ProtonSender sender;

    BridgeSender(AdapterHost host, AmqpFormat format, Connector.Target target, Connector.Events events) {
        super(host, format, target, events);
    }

    private boolean variesByMessage() {
        return target.remote().endsWith("#");
    }

    @Override
    ProtonLink<?> link(ProtonConnection proton) {
        sender = session(proton).createSender(variesByMessage() ? null : spelled(target.remote()));
        mark((Terminus) sender.getTarget());
        return sender;
    }

    /** Escapes a dot within a topic level, which would otherwise separate levels. */
    private static String spelled(String remote) {
        return remote.startsWith(AmqpConnector.TOPIC)
                ? Addresses.spell(Topic.of(remote.substring(AmqpConnector.TOPIC.length())), false)
                : remote;
    }

    @Override
    public Future<?> send(Message message, String remote) {
        Relayed out;
        long sizeBytes;
        try {
            out = new Relayed(new Sections(OutboundMessage.forBridge(message, format, System.currentTimeMillis())));
            out.setAddress(spelled(remote));
            // Most brokers store only durable messages, and our copy is about to be removed.
            out.setDurable(true);
            sizeBytes = out.sizeBytes();
        } catch (RuntimeException malformed) {
            throw Refusal.invalid("the message is not valid AMQP: " + malformed.getMessage());
        }
        UnsignedLong limit = requireNonNull(sender).getRemoteMaxMessageSize();
        if (limit != null && limit.longValue() > 0 && sizeBytes > limit.longValue()) {
            throw Refusal.tooLarge("it has " + sizeBytes + " bytes, and the other broker takes at most " + limit);
        }
        Promise<Void> confirmed = Promise.promise();
        sender.send(out, delivery -> answered(delivery, remote, confirmed));
        return confirmed.future().andThen(result -> {
            if (result.succeeded()) {
                host.conversions().delivered(Conversion.MAPPING, message);
            }
        });
    }

    private void answered(ProtonDelivery delivery, String remote, Promise<Void> confirmed) {
        DeliveryState state = delivery.getRemoteState();
        if (state instanceof Accepted) {
            confirmed.tryComplete();
        } else if (state instanceof Rejected rejected) {
            confirmed.tryFail(refusal(
                    rejected.getError() == null
                            ? "the other broker rejected a message, as it does when a queue is full"
                            : "the other broker rejected a message",
                    rejected.getError()));
        } else if (state instanceof Released) {
            boolean topic = variesByMessage() || AmqpConnector.isTopic(target);
            confirmed.tryFail(new Refusal(
                    topic ? Reason.NOT_FOUND : Reason.BUSY, "nothing at the other broker takes " + Text.quote(remote)));
        } else if (state instanceof Outcome || delivery.remotelySettled()) {
            confirmed.tryFail(Refusal.busy("the other broker did not take a message: " + state));
        }
    }
}
