package io.crossdock.amqp.v10;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.vertx.amqp.AmqpClient;
import io.vertx.amqp.AmqpClientOptions;
import io.vertx.amqp.AmqpConnection;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.proton.ProtonConnection;
import io.vertx.proton.ProtonDelivery;
import io.vertx.proton.ProtonLink;
import io.vertx.proton.ProtonLinkOptions;
import io.vertx.proton.ProtonReceiver;
import io.vertx.proton.ProtonSender;
import java.io.IOException;
import java.util.Objects;
import java.util.Set;
import org.apache.qpid.proton.amqp.Symbol;
import org.apache.qpid.proton.amqp.messaging.Accepted;
import org.apache.qpid.proton.amqp.messaging.Rejected;
import org.apache.qpid.proton.amqp.messaging.Source;
import org.apache.qpid.proton.amqp.messaging.Terminus;
import org.apache.qpid.proton.amqp.messaging.TerminusDurability;
import org.apache.qpid.proton.amqp.messaging.TerminusExpiryPolicy;
import org.apache.qpid.proton.amqp.transport.DeliveryState;
import org.apache.qpid.proton.amqp.transport.ErrorCondition;
import org.apache.qpid.proton.codec.DroppingWritableBuffer;
import org.apache.qpid.proton.codec.WritableBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A bridge's connection to an AMQP 1.0 broker. It uses the links below vertx-amqp-client's own, which hide the outcome of a
 * send and grant credit before a message is stored. Owned by one loop.
 */
final class AmqpBridgeLink implements Connector.Link {
    private static final int IDLE_MILLIS = 30_000;
    private static final String TOPIC = "topic://";

    /** Rejections that are the message's own fault. Any other, such as a full queue, may pass. */
    private static final Set<String> FINAL_ERRORS = Set.of(
            "amqp:decode-error",
            "amqp:invalid-field",
            "amqp:link:message-size-exceeded",
            "amqp:not-implemented",
            "amqp:not-allowed");

    private final AdapterHost host;
    private final AmqpFormat format;
    private final Connector.Target target;
    private final Connector.Events events;
    private final AmqpClient client;
    private final Promise<Void> opened = Promise.promise();
    private @Nullable ProtonConnection connection;
    private @Nullable ProtonSender sender;
    private boolean closed;

    private AmqpBridgeLink(AdapterHost host, AmqpFormat format, Connector.Target target, Connector.Events events) {
        this.host = host;
        this.format = format;
        this.target = target;
        this.events = events;
        boolean tls = target.url().getScheme().equals("amqps");
        AmqpClientOptions options = new AmqpClientOptions()
                .setHost(target.url().getHost())
                .setPort(target.port(tls ? 5671 : 5672))
                .setContainerId(target.id())
                .setSsl(tls)
                .setHostnameVerificationAlgorithm("HTTPS")
                .setHeartbeat(IDLE_MILLIS)
                .setVirtualHost(target.options().get(AmqpConnector.VIRTUAL_HOST));
        if (!target.user().isEmpty()) {
            options.setUsername(target.user()).setPassword(target.password());
        }
        if (!target.trust().isEmpty()) {
            options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(target.trust())));
        }
        client = AmqpClient.create(host.vertx(), options);
    }

    static Connector.Link open(AdapterHost host, AmqpFormat format, Connector.Target target, Connector.Events events) {
        AmqpBridgeLink link = new AmqpBridgeLink(host, format, target, events);
        link.client.connect().map(link::attach).onFailure(link.opened::tryFail);
        return link;
    }

    private ProtonLink<?> attach(AmqpConnection connected) {
        ProtonConnection proton = connected.unwrap();
        connection = proton;
        proton.disconnectHandler(gone -> lost("the connection was lost", null));
        proton.closeHandler(gone -> lost("the other broker closed the connection", proton.getRemoteCondition()));
        if (closed) {
            proton.disconnect();
        }
        ProtonLink<?> link = target.inbound() ? receiver(proton) : sender(proton);
        link.closeHandler(gone -> lost("the other broker closed the link", link.getRemoteCondition()));
        link.detachHandler(gone -> lost("the other broker detached the link", link.getRemoteCondition()));
        link.openHandler(answer -> {
            // A refusal is an attach without a terminus, and its reason follows in the detach.
            if ((target.inbound() ? link.getRemoteSource() : link.getRemoteTarget()) != null) {
                opened.tryComplete();
            }
        });
        link.open();
        return link;
    }

    private void lost(String what, @Nullable ErrorCondition error) {
        IOException why =
                new IOException(error == null || error.getCondition() == null ? what : what + ": " + describe(error));
        opened.tryFail(why);
        events.failed(why);
    }

    private static String describe(ErrorCondition error) {
        return error.getCondition() + " " + Objects.toString(error.getDescription(), "");
    }

    private boolean isTopic() {
        return target.remote().startsWith(TOPIC)
                || "topic".equals(target.options().get(AmqpConnector.CAPABILITY));
    }

    private boolean variesByMessage() {
        return target.remote().endsWith("#");
    }

    private void mark(Object terminus) {
        String capability = target.options().get(AmqpConnector.CAPABILITY);
        if (capability != null) {
            ((Terminus) terminus).setCapabilities(Symbol.valueOf(capability));
        }
    }

    private ProtonSender sender(ProtonConnection proton) {
        ProtonSender made = proton.createSender(variesByMessage() ? null : spelled(target.remote()));
        mark(made.getTarget());
        sender = made;
        return made;
    }

    /** A dot in one of our levels is no separator. */
    private static String spelled(String remote) {
        return remote.startsWith(TOPIC) ? Addresses.spell(Topic.of(remote.substring(TOPIC.length())), false) : remote;
    }

    private ProtonReceiver receiver(ProtonConnection proton) {
        ProtonReceiver receiver =
                proton.createReceiver(target.remote(), new ProtonLinkOptions().setLinkName(target.id()));
        mark(receiver.getSource());
        if (isTopic()) {
            Source source = (Source) receiver.getSource();
            source.setDurable(TerminusDurability.UNSETTLED_STATE);
            source.setExpiryPolicy(TerminusExpiryPolicy.NEVER);
        }
        receiver.setAutoAccept(false).setPrefetch(0).handler((delivery, message) -> take(receiver, delivery, message));
        opened.future().onSuccess(ready -> receiver.flow(target.window()));
        return receiver;
    }

    private void take(
            ProtonReceiver receiver, ProtonDelivery delivery, org.apache.qpid.proton.message.Message received) {
        try {
            DroppingWritableBuffer measure = new DroppingWritableBuffer();
            received.encode(measure);
            byte[] bytes = new byte[measure.position()];
            received.encode(WritableBuffer.ByteBufferWrapper.wrap(bytes));
            String to = Objects.requireNonNullElse(received.getAddress(), target.remote());
            Address address = isTopic() ? Addresses.target(to, true) : new Address.Queue(target.remote());
            Message message = new InboundMessage(bytes, host.limits())
                    .toMessage(address, format, false, System.currentTimeMillis());
            events.received(message, message.duplicateId(), () -> {
                delivery.disposition(Accepted.getInstance(), true);
                receiver.flow(1);
            });
        } catch (Refusal unreadable) {
            // The source dead-letters it.
            Rejected rejected = new Rejected();
            rejected.setError(new ErrorCondition(Symbol.valueOf("amqp:decode-error"), unreadable.detail()));
            delivery.disposition(rejected, true);
            receiver.flow(1);
        }
    }

    @Override
    public Future<?> opened() {
        return opened.future();
    }

    @Override
    public Future<?> send(Message message, String remote) {
        byte[] bytes = OutboundMessage.forBridge(message, format, System.currentTimeMillis());
        host.conversions().delivered(Conversion.MAPPING, message);
        org.apache.qpid.proton.message.Message out = org.apache.qpid.proton.message.Message.Factory.create();
        try {
            out.decode(bytes, 0, bytes.length);
        } catch (RuntimeException malformed) {
            throw Refusal.invalid("the message is not valid AMQP: " + malformed.getMessage());
        }
        out.setAddress(spelled(remote));
        // Most brokers store only what asks for it, and our copy is about to go.
        out.setDurable(true);
        Promise<Void> confirmed = Promise.promise();
        requireNonNull(sender).send(out, delivery -> answered(delivery.getRemoteState(), confirmed));
        return confirmed.future();
    }

    private static void answered(@Nullable DeliveryState state, Promise<Void> confirmed) {
        ErrorCondition error = state instanceof Rejected rejected ? rejected.getError() : null;
        if (state instanceof Accepted) {
            confirmed.tryComplete();
        } else if (error != null && FINAL_ERRORS.contains(String.valueOf(error.getCondition()))) {
            confirmed.tryFail(Refusal.invalid("the other broker rejected it: " + describe(error)));
        } else {
            confirmed.tryFail(new IOException(
                    "the other broker did not take a message: " + (error == null ? state : describe(error))));
        }
    }

    /** The link is not closed, since that would delete a durable subscription. */
    @Override
    public Future<?> close() {
        closed = true;
        if (connection != null && !connection.isDisconnected()) {
            connection.close().disconnect();
        }
        // Its future waits for an answer that the closed socket will not bring.
        client.close();
        return Future.succeededFuture();
    }
}
