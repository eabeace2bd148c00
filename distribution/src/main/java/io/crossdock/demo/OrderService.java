package io.crossdock.demo;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.TransactionRolledBackException;
import org.apache.activemq.ActiveMQConnectionFactory;

/** A JMS service works off cake orders. Each must be baked once, even if the service was down, so this is a queue. */
final class OrderService {
    private static final long BAKE_MILLIS = 300;

    private OrderService() {}

    static void run(String url) throws JMSException, InterruptedException {
        ActiveMQConnectionFactory factory =
                new ActiveMQConnectionFactory("failover:(" + url + ")?maxReconnectAttempts=5");
        factory.setClientID("order-service");
        factory.getPrefetchPolicy().setQueuePrefetch(2);
        // This client retries by itself, and then has the broker dead-letter the message.
        factory.getRedeliveryPolicy().setMaximumRedeliveries(1);
        factory.getRedeliveryPolicy().setInitialRedeliveryDelay(BAKE_MILLIS);
        try (Connection connection = factory.createConnection()) {
            Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
            MessageConsumer orders = session.createConsumer(session.createQueue("orders"));
            connection.start();
            for (Message order = orders.receive(); order != null; order = orders.receive()) {
                Thread.sleep(BAKE_MILLIS);
                if (order instanceof TextMessage text && !text.getText().contains("unicorn")) {
                    commit(session);
                } else {
                    session.rollback();
                }
            }
        }
    }

    private static void commit(Session session) throws JMSException {
        try {
            session.commit();
        } catch (TransactionRolledBackException disconnected) {
            // The connection broke while the cake was baking, so its order comes again.
        }
    }
}
