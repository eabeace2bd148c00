package io.crossdock.benchmarks.clients;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.MessageProperties;
import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.SequenceChecker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** AMQP 0-9-1 with RabbitMQ's client: one confirming producer and one consumer on a quorum queue. */
public final class RabbitTraffic {
    private static final int PAYLOAD_BYTES = 1024;
    private static final int IN_FLIGHT = 200;
    private static final int PREFETCH = 1000;
    private static final int REQUEUE_EVERY = 10;
    private static final int ACK_EVERY = 100;

    private interface Receiver {
        void take(Delivery delivery) throws IOException;
    }

    private RabbitTraffic() {}

    public static void start(InetSocketAddress address, Load load) throws Exception {
        start(address, address, load, IN_FLIGHT);
    }

    /** The node through which a quorum queue is declared leads it. */
    public static void start(InetSocketAddress leader, InetSocketAddress address, Load load, int inFlight)
            throws Exception {
        String queue = declare(leader, load);
        consume(channel(factory(address), load), queue, load);
        produce(channel(factory(address), load), queue, load, inFlight);
    }

    private static ConnectionFactory factory(InetSocketAddress address) {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost(address.getHostString());
        factory.setPort(address.getPort());
        factory.setAutomaticRecoveryEnabled(false);
        return factory;
    }

    /** Starts the consumer alone, and returns its queue. */
    public static String read(InetSocketAddress address, Load load) throws Exception {
        String queue = declare(address, load);
        consume(channel(factory(address), load), queue, load);
        return queue;
    }

    private static String declare(InetSocketAddress address, Load load) throws Exception {
        String queue = "bench-" + Payloads.uniqueName();
        Channel channel = channel(factory(address), load);
        // RabbitMQ's classic queues confirm without syncing, so this is its like-for-like type.
        channel.queueDeclare(queue, true, false, false, Map.of("x-queue-type", "quorum"));
        AutoCloseable unused = load.own(() -> channel.queueDelete(queue));
        return queue;
    }

    private static Channel channel(ConnectionFactory factory, Load load) throws Exception {
        Connection connection = load.own(factory.newConnection());
        Channel channel = connection.createChannel();
        channel.addShutdownListener(load::fail);
        return channel;
    }

    private static void consume(Channel channel, String queue, Load load) throws IOException {
        SequenceChecker checker = new SequenceChecker("the consumer");
        subscribe(channel, queue, load, delivery -> {
            checker.accept(Payloads.sequence(delivery.getBody()));
            if (checker.received() % ACK_EVERY == 0) {
                channel.basicAck(delivery.getEnvelope().getDeliveryTag(), true);
            }
            load.addDelivered(1);
        });
    }

    private static void subscribe(Channel channel, String queue, Load load, Receiver receiver) throws IOException {
        channel.basicQos(PREFETCH);
        channel.basicConsume(
                queue,
                false,
                (tag, delivery) -> load.guard(() -> {
                    Payloads.requireSize(delivery.getBody().length, PAYLOAD_BYTES);
                    receiver.take(delivery);
                }),
                tag -> load.fail(new BenchmarkFailure("the broker cancelled the consumer")));
    }

    private static void produce(Channel channel, String queue, Load load, int inFlight) throws IOException {
        Semaphore window = new Semaphore(inFlight);
        NavigableSet<Long> pending = new ConcurrentSkipListSet<>();
        channel.confirmSelect();
        channel.addConfirmListener(
                (tag, multiple) -> {
                    Set<Long> confirmed = pending.subSet(multiple ? 0 : tag, true, tag, true);
                    int count = confirmed.size();
                    confirmed.clear();
                    load.addConfirmed(count);
                    window.release(count);
                },
                (tag, multiple) -> load.fail(new BenchmarkFailure("the broker refused message " + tag)));
        byte[] body = Payloads.template(PAYLOAD_BYTES, 0);
        load.produce(Load.MAX_LEAD_BYTES / PAYLOAD_BYTES, () -> {
            if (window.tryAcquire(100, TimeUnit.MILLISECONDS)) {
                long tag = channel.getNextPublishSeqNo();
                pending.add(tag);
                load.expectDeliveries(1);
                load.expectConfirmations(1);
                channel.basicPublish(
                        "", queue, MessageProperties.MINIMAL_PERSISTENT_BASIC, Payloads.stamp(body, tag - 1));
            }
        });
    }

    /** Crossdock's queue must exist. The consumer settles each delivery by itself, and may requeue every tenth message once. */
    public static void startOn(String queue, InetSocketAddress address, Load load, int inFlight, boolean requeues)
            throws Exception {
        Channel channel = channel(factory(address), load);
        SequenceChecker first = new SequenceChecker("the consumer");
        SequenceChecker again = new SequenceChecker("the consumer of what was requeued");
        subscribe(channel, queue, load, delivery -> {
            long sequence = Payloads.sequence(delivery.getBody());
            boolean repeat = delivery.getEnvelope().isRedeliver();
            (repeat ? again : first).accept(repeat ? sequence / REQUEUE_EVERY : sequence);
            if (requeues && !repeat && sequence % REQUEUE_EVERY == 0) {
                channel.basicNack(delivery.getEnvelope().getDeliveryTag(), false, true);
            } else {
                channel.basicAck(delivery.getEnvelope().getDeliveryTag(), false);
                load.addDelivered(1);
            }
        });
        produce(channel(factory(address), load), queue, load, inFlight);
    }
}
