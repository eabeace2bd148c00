package io.crossdock.benchmarks.clients;

import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.SequenceChecker;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.activemq.ActiveMQConnectionFactory;

/** JMS with ActiveMQ's client or Artemis's: synchronous persistent senders, a connection each, and one consumer. */
public final class OpenWireTraffic {
    private static final int PAYLOAD_BYTES = 1024;
    private static final int SENDERS = 8;

    private OpenWireTraffic() {}

    public static void start(InetSocketAddress address, Load load) throws JMSException {
        start(factory(address), load);
    }

    /** The same work through Artemis's client, which sends persistent messages synchronously by default. */
    public static void startWithArtemis(InetSocketAddress address, Load load) throws JMSException {
        start(
                load.own(new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                        "tcp://" + address.getHostString() + ":" + address.getPort())),
                load);
    }

    private static void start(ConnectionFactory factory, Load load) throws JMSException {
        String queue = "bench-" + Payloads.uniqueName();
        consume(session(factory, load), queue, load);
        for (int sender = 0; sender < SENDERS; sender++) {
            produce(session(factory, load), queue, sender, load);
        }
    }

    private static ActiveMQConnectionFactory factory(InetSocketAddress address) {
        ActiveMQConnectionFactory factory =
                new ActiveMQConnectionFactory("tcp://" + address.getHostString() + ":" + address.getPort());
        factory.setAlwaysSyncSend(true);
        factory.setWatchTopicAdvisories(false);
        // The client would otherwise hide the repeats that we are here to catch.
        factory.setCheckForDuplicates(false);
        return factory;
    }

    /** Starts the consumer alone, and returns its queue. */
    public static String read(InetSocketAddress address, Load load) throws JMSException {
        String queue = "bench-" + Payloads.uniqueName();
        consume(session(factory(address), load), queue, load);
        return queue;
    }

    private static Session session(ConnectionFactory factory, Load load) throws JMSException {
        Connection connection = load.own(factory.createConnection());
        connection.setExceptionListener(load::fail);
        connection.start();
        return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    }

    private static void consume(Session session, String queue, Load load) throws JMSException {
        SequenceChecker[] checkers = new SequenceChecker[SENDERS];
        Arrays.setAll(checkers, sender -> new SequenceChecker("the consumer, from sender " + sender + ","));
        byte[] body = new byte[PAYLOAD_BYTES];
        session.createConsumer(session.createQueue(queue))
                .setMessageListener(message -> load.guard(() -> {
                    BytesMessage bytes = (BytesMessage) message;
                    Payloads.requireSize((int) bytes.getBodyLength(), PAYLOAD_BYTES);
                    bytes.readBytes(body);
                    checkers[Payloads.producer(body)].accept(Payloads.sequence(body));
                    load.addDelivered(1);
                }));
    }

    private static void produce(Session session, String queue, int sender, Load load) throws JMSException {
        MessageProducer producer = session.createProducer(session.createQueue(queue));
        producer.setDeliveryMode(DeliveryMode.PERSISTENT);
        byte[] body = Payloads.template(PAYLOAD_BYTES, sender);
        AtomicLong sequence = new AtomicLong();
        load.produce(Load.MAX_LEAD_BYTES / PAYLOAD_BYTES, () -> {
            BytesMessage message = session.createBytesMessage();
            message.writeBytes(Payloads.stamp(body, sequence.getAndIncrement()));
            load.expectDeliveries(1);
            producer.send(message);
        });
    }
}
