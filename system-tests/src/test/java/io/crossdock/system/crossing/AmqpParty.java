package io.crossdock.system.crossing;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.qpid.protonj2.client.Client;
import org.apache.qpid.protonj2.client.Connection;
import org.apache.qpid.protonj2.client.ConnectionOptions;
import org.apache.qpid.protonj2.client.Delivery;
import org.apache.qpid.protonj2.client.Message;
import org.apache.qpid.protonj2.client.Receiver;

/** Qpid ProtonJ2, with a dynamic reply node and a UUID as the message id. */
final class AmqpParty implements Party {
    private final Client client = Client.create();
    private final Connection connection;

    AmqpParty(int port) throws Exception {
        ConnectionOptions options = new ConnectionOptions();
        options.transportOptions().allowNativeIO(false);
        connection = client.connect("127.0.0.1", port, options);
    }

    private static String name(Address address) {
        return address instanceof Topic ? address.toString().replace(".", "\\.") : address.toString();
    }

    @Override
    public void send(Address to, Parcel parcel) throws Exception {
        Message<Object> message = Message.create()
                .to(name(to))
                .groupId(parcel.key)
                .contentType(parcel.contentType)
                .messageId(parcel.messageId)
                .correlationId(parcel.correlationId);
        if (parcel.body != null) {
            message.body(parcel.body);
        } else {
            message.toAdvancedMessage().addBodySection(new org.apache.qpid.protonj2.types.messaging.AmqpValue<>(null));
        }
        for (var property : parcel.properties.entrySet()) {
            message.property(property.getKey(), property.getValue());
        }
        if (parcel.ttlMillis != null) {
            message.timeToLive(parcel.ttlMillis).priority(parcel.priority.byteValue());
        }
        connection.send(message).awaitAccepted(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
    }

    private Receiver open(Address from) throws Exception {
        return connection
                .openReceiver(name(from) + (from instanceof Address.Log ? ";from=earliest" : ""))
                .openFuture()
                .get();
    }

    @Override
    public Inbox receive(Address from) throws Exception {
        Receiver receiver = open(from);
        return new Inbox(
                () -> parcel(
                        receiver.receive(PATIENCE_MILLIS, TimeUnit.MILLISECONDS).message()),
                receiver);
    }

    private static Parcel parcel(Message<Object> message) throws Exception {
        Parcel parcel = new Parcel(
                message.body() instanceof org.apache.qpid.protonj2.types.Binary binary
                        ? binary.asByteArray()
                        : message.body());
        message.forEachProperty(parcel.properties::put);
        parcel.key = message.groupId();
        parcel.contentType = message.contentType();
        parcel.messageId = (String) message.messageId();
        parcel.correlationId = message.correlationId() == null
                ? null
                : Values.text(
                        message.correlationId() instanceof org.apache.qpid.protonj2.types.Binary binary
                                ? binary.asByteArray()
                                : message.correlationId());
        parcel.priority = (int) message.priority();
        parcel.expiresAt(message.absoluteExpiryTime());
        if (parcel.ttlMillis == null && message.timeToLive() > 0 && message.timeToLive() < 0xffff_ffffL) {
            parcel.ttlMillis = message.timeToLive();
        }
        parcel.topic = JmsParty.topic(String.valueOf(message.to()).replaceFirst("^topic://", ""));
        return parcel;
    }

    @Override
    public String ask(Address service, String question) throws Exception {
        try (Receiver replies = connection.openDynamicReceiver()) {
            UUID id = UUID.randomUUID();
            connection.send(
                    Message.create(question).to(name(service)).messageId(id).replyTo(replies.address()));
            Message<Object> reply =
                    replies.receive(PATIENCE_MILLIS, TimeUnit.MILLISECONDS).message();
            assertThat(reply.correlationId()).isEqualTo(id);
            return new Parcel(reply.body()).text();
        }
    }

    @Override
    public AutoCloseable serve(Address from) throws Exception {
        Receiver requests = open(from);
        return Party.repeat(() -> {
            Delivery delivery = requests.receive(20, TimeUnit.MILLISECONDS);
            if (delivery == null) {
                return null;
            }
            Message<Object> request = delivery.message();
            Object id = request.correlationId() != null ? request.correlationId() : request.messageId();
            return connection.send(Message.create(Party.answer(request.body()))
                    .to(request.replyTo())
                    .correlationId(id));
        });
    }

    @Override
    public void close() {
        client.close();
    }
}
