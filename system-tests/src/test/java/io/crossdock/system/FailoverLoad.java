package io.crossdock.system;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;

/**
 * An application that leaves every fault to OpenWire's {@code failover:}. It makes its connection and its listener once,
 * so it stalls if the broker ever closes that listener.
 */
final class FailoverLoad implements AutoCloseable {
    private static final String QUEUE = "failover";

    private final Clients clients;
    private final Connection connection;

    /** It connects to the first node that answers, beginning with node 0. */
    FailoverLoad(Clients clients) throws Exception {
        this.clients = clients;
        History.Trail trail = clients.queueTrail(QUEUE);
        clients.rest("PUT", "/v1/queues/" + QUEUE, "{'maxDeliveries': 0}");
        connection = factory(clients).createConnection();
        Session listening = connection.createSession();
        listening.createConsumer(listening.createQueue(QUEUE)).setMessageListener(this::received);
        connection.start();
        Session sending = connection.createSession();
        MessageProducer producer = sending.createProducer(sending.createQueue(QUEUE));
        clients.sender("failover-sender", any -> {
            while (clients.sending.get()) {
                String id = trail.next();
                producer.send(sending.createTextMessage(id));
                trail.acknowledged.add(id);
                clients.pause(150);
            }
        });
    }

    static ActiveMQConnectionFactory factory(Clients clients) {
        return new ActiveMQConnectionFactory("failover:(" + clients.everyNode("tcp://HOST:61616")
                + ")?randomize=false&maxReconnectDelay=200&jms.closeTimeout=500&jms.prefetchPolicy.all=20");
    }

    private void received(Message message) {
        try {
            clients.history.received(message.getBody(String.class));
        } catch (JMSException e) {
            clients.history.flag("unreadable: " + e);
        }
    }

    @Override
    public void close() throws JMSException {
        connection.close();
    }
}
