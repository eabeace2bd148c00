package io.crossdock.system.crossing;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.JmsNames;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Objects;

/** Any JMS client. A reply goes to a temporary queue, and has the request's message id as its correlation id. */
final class JmsParty implements Party {
    private static final String KEY = "JMSXGroupID";

    private final Connection connection;

    JmsParty(ConnectionFactory factory) throws JMSException {
        connection = factory.createConnection();
        connection.start();
    }

    static Topic topic(String name) {
        return JmsNames.topic(JmsNames.filter(name, TopicFilter.Level::literal), name);
    }

    private static Destination destination(Session session, Address address, String logOptions) throws JMSException {
        if (address instanceof Address.Queue) {
            return session.createQueue(address.name());
        }
        return session.createTopic(
                address instanceof Topic
                        ? address.name().replace(".", "\\.").replace('/', '.')
                        : "$log/" + address.name() + logOptions);
    }

    @Override
    public void send(Address to, Parcel parcel) throws JMSException {
        try (Session session = connection.createSession()) {
            Message message =
                    parcel.body instanceof String text ? session.createTextMessage(text) : session.createMessage();
            if (parcel.body instanceof byte[] bytes) {
                BytesMessage binary = session.createBytesMessage();
                binary.writeBytes(bytes);
                message = binary;
            }
            for (var property : parcel.properties.entrySet()) {
                message.setObjectProperty(property.getKey(), property.getValue());
            }
            if (parcel.key != null) {
                message.setStringProperty(KEY, parcel.key);
            }
            message.setJMSCorrelationID(parcel.correlationId);
            session.createProducer(destination(session, to, ""))
                    .send(
                            message,
                            DeliveryMode.PERSISTENT,
                            Objects.requireNonNullElse(parcel.priority, 4),
                            Objects.requireNonNullElse(parcel.ttlMillis, 0L));
            parcel.messageId = message.getJMSMessageID();
        }
    }

    @Override
    public Inbox receive(Address from) throws JMSException {
        Session session = connection.createSession();
        MessageConsumer consumer = session.createConsumer(destination(session, from, ";from=earliest"));
        return new Inbox(() -> parcel(consumer.receive(PATIENCE_MILLIS)), session);
    }

    private static Object body(Message message) throws JMSException {
        if (message instanceof BytesMessage binary) {
            byte[] bytes = new byte[(int) binary.getBodyLength()];
            binary.readBytes(bytes);
            return bytes;
        }
        return message instanceof TextMessage text ? text.getText() : null;
    }

    private static Parcel parcel(Message message) throws JMSException {
        Parcel parcel = new Parcel(body(requireNonNull(message, "nothing arrived")));
        for (Object name : Collections.list((Enumeration<?>) message.getPropertyNames())) {
            if (!name.toString().matches("JMS.*|_AMQ_.*|NATIVE_MESSAGE_ID")) {
                parcel.properties.put(name.toString(), message.getObjectProperty(name.toString()));
            }
        }
        parcel.key = message.getStringProperty(KEY);
        // Artemis's client can show only a UUID as the id.
        parcel.messageId = Objects.requireNonNullElse(
                message.getStringProperty("NATIVE_MESSAGE_ID"), String.valueOf(message.getJMSMessageID()));
        parcel.correlationId = message.getJMSCorrelationID();
        parcel.priority = message.getJMSPriority();
        parcel.expiresAt(message.getJMSExpiration());
        parcel.topic = message.getJMSDestination() instanceof jakarta.jms.Topic topic
                ? topic(topic.getTopicName().replaceFirst("^topic://", ""))
                : null;
        return parcel;
    }

    @Override
    public String ask(Address service, String question) throws JMSException {
        try (Session session = connection.createSession()) {
            Message request = session.createTextMessage(question);
            request.setJMSReplyTo(session.createTemporaryQueue());
            session.createProducer(destination(session, service, "")).send(request);
            Message reply = session.createConsumer(
                            request.getJMSReplyTo(), "JMSCorrelationID = '" + request.getJMSMessageID() + "'")
                    .receive(PATIENCE_MILLIS);
            assertThat(reply).as("a reply that the selector picks").isNotNull();
            assertThat(reply.getJMSCorrelationID()).isEqualTo(request.getJMSMessageID());
            return ((TextMessage) reply).getText();
        }
    }

    @Override
    public AutoCloseable serve(Address from) throws JMSException {
        Session session = connection.createSession();
        session.createConsumer(destination(session, from, ""))
                .setMessageListener(request -> Party.unchecked(() -> {
                    Message reply = session.createTextMessage(Party.answer(((TextMessage) request).getText()));
                    reply.setJMSCorrelationID(request.getJMSMessageID());
                    session.createProducer(request.getJMSReplyTo()).send(reply);
                    return reply;
                }));
        return session;
    }

    @Override
    public void close() throws JMSException {
        connection.close();
    }
}
