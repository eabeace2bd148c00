package io.crossdock.system;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;

/** Any JMS client: keyed sends to a queue that is ordered by key, transactions over two queues, and a consumer of each queue. */
final class JmsLoad {
    /** So that the Raft logs are cut, and absent nodes must copy. */
    private static final String PADDING = "x".repeat(16_000);

    private final Clients clients;
    private final String name;
    private final Function<String, ConnectionFactory> factories;
    private final List<History.Trail> keys;
    private final Commits commits;

    private JmsLoad(Clients clients, String name, Function<String, ConnectionFactory> factories) throws Exception {
        this.clients = clients;
        this.name = name;
        this.factories = factories;
        keys = IntStream.range(0, 3)
                .mapToObj(
                        key -> clients.history.trail(name + ".key" + key, false).consumedMeanwhile())
                .toList();
        commits = new Commits(clients, name, 150);
        clients.rest("PUT", "/v1/queues/keyed" + name, "{'orderByKey': true, 'maxDeliveries': 0}");
        clients.sender(name + "-sender", this::send);
        clients.sender(name + "-transactions", host -> transact(factories.apply(host), commits));
        clients.receiver(name + "-consumer", this::consume);
    }

    static JmsLoad overAmqp(Clients clients) throws Exception {
        return new JmsLoad(
                clients,
                "amqp",
                host -> new JmsConnectionFactory(
                        "amqp://" + host
                                + ":5672?jms.sendTimeout=6000&jms.requestTimeout=6000&jms.connectTimeout=4000&jms.closeTimeout=500&jms.prefetchPolicy.all=20&amqp.idleTimeout=5000"));
    }

    static JmsLoad overOpenWire(Clients clients) throws Exception {
        return new JmsLoad(
                clients,
                "openwire",
                host -> new ActiveMQConnectionFactory(
                        "tcp://" + host + ":61616?jms.closeTimeout=500&jms.prefetchPolicy.all=20"));
    }

    static JmsLoad overArtemis(Clients clients) throws Exception {
        return new JmsLoad(
                clients,
                "artemis",
                host -> new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                        "tcp://" + host + ":61616?callTimeout=6000&useTopologyForLoadBalancing=false"));
    }

    private JMSContext connect(String host, int mode) {
        return factories.apply(host).createContext(null, null, mode);
    }

    private void send(String host) {
        try (JMSContext jms = connect(host, JMSContext.AUTO_ACKNOWLEDGE)) {
            for (int turn = 0; clients.sending.get(); turn++) {
                History.Trail trail = keys.get(turn % keys.size());
                String id = trail.next();
                jms.createProducer()
                        .setProperty("JMSXGroupID", "key" + turn % keys.size())
                        .setProperty("padding", PADDING)
                        .send(jms.createQueue("keyed" + name), id);
                trail.acknowledged.add(id);
                clients.pause(50);
            }
        }
    }

    private void consume(String host) throws Exception {
        try (JMSContext jms = connect(host, JMSContext.CLIENT_ACKNOWLEDGE)) {
            JMSConsumer consumer = jms.createConsumer(jms.createQueue("keyed" + name));
            while (clients.receiving.get()) {
                Message message = consumer.receive(500);
                if (message != null) {
                    clients.history.received(message.getBody(String.class));
                    message.acknowledge();
                }
            }
        }
    }

    static void transact(ConnectionFactory factory, Commits commits) throws Exception {
        try (Connection connection = factory.createConnection()) {
            Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
            MessageProducer producer = session.createProducer(null);
            commits.run(new Commits.Transacted() {
                @Override
                public void send(int side, String id) throws JMSException {
                    producer.send(session.createQueue(commits.queue(side)), session.createTextMessage(id));
                }

                @Override
                public boolean commit() throws JMSException {
                    try {
                        session.commit();
                        return true;
                    } catch (TransactionRolledBackException rolledBack) {
                        return false;
                    }
                }

                @Override
                public void rollBack() throws JMSException {
                    session.rollback();
                }
            });
        }
    }

    void readBack() throws Exception {
        commits.readBack();
    }
}
