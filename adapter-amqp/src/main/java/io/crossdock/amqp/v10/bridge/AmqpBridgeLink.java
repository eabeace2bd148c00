package io.crossdock.amqp.v10.bridge;

import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.vertx.amqp.AmqpClient;
import io.vertx.amqp.AmqpClientOptions;
import io.vertx.amqp.AmqpConnection;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.proton.ProtonConnection;
import io.vertx.proton.ProtonLink;
import io.vertx.proton.ProtonSession;
import java.io.IOException;
import java.util.Objects;
import org.apache.qpid.proton.amqp.Symbol;
import org.apache.qpid.proton.amqp.messaging.Terminus;
import org.apache.qpid.proton.amqp.transport.ErrorCondition;
import org.jspecify.annotations.Nullable;

/**
 * A bridge's connection to an AMQP 1.0 broker. It uses the links below vertx-amqp-client's own, which hide the outcome of a
 * send and grant credit before a message is stored. Owned by one loop.
 */
abstract class AmqpBridgeLink implements Connector.Link {
    private static final int IDLE_MILLIS = 30_000;

    /** The most that a session takes in while its link is not read. */
    private static final int SESSION_BYTES = 2 << 20;

    final AdapterHost host;
    final AmqpFormat format;
    final Connector.Target target;
    private final Connector.Events events;
    private final AmqpClient client;
    private final Promise<Void> opened = Promise.promise();
    private @Nullable ProtonConnection connection;
    private boolean closed;

    AmqpBridgeLink(AdapterHost host, AmqpFormat format, Connector.Target target, Connector.Events events) {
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

    /** Makes the link that carries the messages, without opening it. */
    abstract ProtonLink<?> link(ProtonConnection proton);

    final Connector.Link start() {
        client.connect().map(this::attach).onFailure(opened::tryFail);
        return this;
    }

    private ProtonLink<?> attach(AmqpConnection connected) {
        ProtonConnection proton = connected.unwrap();
        connection = proton;
        proton.disconnectHandler(gone -> lost("the connection was lost", null));
        proton.closeHandler(gone -> lost("the other broker closed the connection", proton.getRemoteCondition()));
        if (closed) {
            proton.disconnect();
        }
        ProtonLink<?> link = watched(link(proton));
        link.openHandler(answer -> {
            // A refusal is an attach without a terminus, and its reason follows in the detach.
            if ((target.inbound() ? link.getRemoteSource() : link.getRemoteTarget()) != null) {
                opened.tryComplete();
            }
        });
        link.open();
        return link;
    }

    /** RabbitMQ reports most errors by ending the session, and leaves the connection open. */
    final ProtonSession session(ProtonConnection proton) {
        ProtonSession session = proton.createSession().setIncomingCapacity(SESSION_BYTES);
        return session.closeHandler(gone -> lost("the other broker ended the session", session.getRemoteCondition()))
                .open();
    }

    final <L extends ProtonLink<?>> L watched(L link) {
        link.closeHandler(gone -> lost("the other broker closed the link", link.getRemoteCondition()));
        link.detachHandler(gone -> lost("the other broker detached the link", link.getRemoteCondition()));
        return link;
    }

    final void mark(Terminus terminus) {
        String capability = target.options().get(AmqpConnector.CAPABILITY);
        if (capability != null) {
            terminus.setCapabilities(Symbol.valueOf(capability));
        }
    }

    private void lost(String what, @Nullable ErrorCondition error) {
        Refusal refusal = refusal(what, error);
        Exception why = refusal.reason() == Reason.BUSY ? new IOException(refusal.detail()) : refusal;
        opened.tryFail(why);
        events.failed(why);
    }

    /** Only a few conditions are the message's own fault. Any other, such as a full queue, may be temporary. */
    static Refusal refusal(String what, @Nullable ErrorCondition error) {
        if (error == null || error.getCondition() == null) {
            return Refusal.busy(what);
        }
        Reason reason = switch (error.getCondition().toString()) {
            case "amqp:decode-error",
                    "amqp:invalid-field",
                    "amqp:not-implemented",
                    "amqp:not-allowed",
                    "amqp:precondition-failed" -> Reason.INVALID;
            case "amqp:link:message-size-exceeded" -> Reason.TOO_LARGE;
            case "amqp:unauthorized-access" -> Reason.FORBIDDEN;
            default ->
                error.getInfo() != null && error.getInfo().containsKey(Symbol.valueOf(Connector.TOO_LARGE_MARK))
                        ? Reason.TOO_LARGE
                        : Reason.BUSY;
        };
        return new Refusal(
                reason, what + ": " + error.getCondition() + " " + Objects.toString(error.getDescription(), ""));
    }

    @Override
    public final Future<?> opened() {
        return opened.future();
    }

    /** The link is not closed, since that would delete a durable subscription. */
    @Override
    public final Future<?> close() {
        closed = true;
        if (connection != null && !connection.isDisconnected()) {
            connection.close().disconnect();
        }
        // The future of this close is ignored, since it waits for an answer that the closed socket will not bring.
        client.close();
        return Future.succeededFuture();
    }
}
