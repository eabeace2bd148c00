package io.crossdock.system;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;

/** Either JMS client: keyed sends to a queue that is ordered by key, transactions over two queues, and a consumer of each queue. */
final class JmsLoad {
    /** So that the Raft logs are cut, and absent nodes must copy. */
    private static final String PADDING = "x".repeat(20_000);

    private final Clients clients;
    private final String name;
    private final Function<String, ConnectionFactory> factories;
    private final List<History.Trail> keys;
    private final List<History.Trail> pair;

    private JmsLoad(Clients clients, String name, Function<String, ConnectionFactory> factories) throws Exception {
        this.clients = clients;
        this.name = name;
        this.factories = factories;
        keys = IntStream.range(0, 3)
                .mapToObj(key -> clients.history.trail(name + ".key" + key, false))
                .toList();
        pair = clients.history.atomicPair(name + ".transaction");
        clients.nodes.rest(0, "PUT", "/v1/queues/keyed" + name, "{'orderByKey': true, 'maxDeliveries': 0}");
        clients.sender(name + "-sender", this::send);
        clients.sender(name + "-transactions", this::transact);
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
                Clients.pace(30);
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

    private void transact(String host) {
        try (JMSContext jms = connect(host, JMSContext.SESSION_TRANSACTED)) {
            while (clients.sending.get()) {
                List<String> ids = pair.stream().map(History.Trail::next).toList();
                jms.createProducer()
                        .send(jms.createQueue("left" + name), ids.get(0))
                        .send(jms.createQueue("other" + name), ids.get(1));
                jms.commit();
                pair.get(0).acknowledged.add(ids.get(0));
                pair.get(1).acknowledged.add(ids.get(1));
                Clients.pace(150);
            }
        }
    }

    /** These queues are read only now, so their messages have lived through every fault. */
    void readBack() throws Exception {
        try (JMSContext jms = connect(clients.nodes.host(0), JMSContext.AUTO_ACKNOWLEDGE)) {
            for (String queue : List.of("left" + name, "other" + name)) {
                long stored = clients.nodes
                        .rest(0, "GET", "/v1/queues/" + queue, "")
                        .getJsonObject("status")
                        .getLong("messages");
                JMSConsumer consumer = jms.createConsumer(jms.createQueue(queue));
                for (long i = 0; i < stored; i++) {
                    clients.history.received(
                            consumer.receive(Program.PATIENCE.toMillis()).getBody(String.class));
                }
            }
        }
    }
}
