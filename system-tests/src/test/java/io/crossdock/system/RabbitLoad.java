package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MessageProperties;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** RabbitMQ's client: confirmed batches to a queue, its consumer, and transactions over two queues. */
final class RabbitLoad {
    private static final String QUEUE = "rabbit";

    private final Clients clients;
    private final History.Trail trail;
    private final Commits commits;

    RabbitLoad(Clients clients) throws Exception {
        this.clients = clients;
        trail = clients.queueTrail("rabbit");
        commits = transactions(clients, 150);
        clients.rest("PUT", "/v1/queues/" + QUEUE, "{'maxDeliveries': 0}");
        clients.sender("rabbit-publisher", host -> connected(host, this::publish));
        clients.receiver("rabbit-consumer", host -> connected(host, this::consume));
    }

    static Commits transactions(Clients clients, long paceMillis) throws Exception {
        Commits commits = new Commits(clients, "rabbit", paceMillis);
        for (int side = 0; side < 2; side++) {
            clients.rest("PUT", "/v1/queues/" + commits.queue(side), "");
        }
        clients.sender("rabbit-transactions", host -> connected(host, channel -> transact(channel, commits)));
        return commits;
    }

    private static void transact(Channel channel, Commits commits) throws Exception {
        channel.txSelect();
        commits.run(new Commits.Transacted() {
            @Override
            public void send(int side, String id) throws IOException {
                channel.basicPublish(
                        "", commits.queue(side), MessageProperties.PERSISTENT_TEXT_PLAIN, id.getBytes(UTF_8));
            }

            @Override
            public boolean commit() throws IOException {
                channel.txCommit();
                return true;
            }

            @Override
            public void rollBack() throws IOException {
                channel.txRollback();
            }
        });
    }

    void readBack() throws Exception {
        commits.readBack();
    }

    private static void connected(String host, Door.Use<Channel> use) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost(host);
        factory.setAutomaticRecoveryEnabled(false);
        Connection connection = factory.newConnection();
        try {
            use.run(connection.createChannel());
        } finally {
            connection.abort(500);
        }
    }

    private void publish(Channel channel) throws Exception {
        channel.confirmSelect();
        while (clients.sending.get()) {
            List<String> ids = Stream.generate(trail::next).limit(5).toList();
            for (String id : ids) {
                channel.basicPublish("", QUEUE, MessageProperties.PERSISTENT_BASIC, id.getBytes(UTF_8));
            }
            channel.waitForConfirmsOrDie(6_000);
            trail.acknowledged.addAll(ids);
            clients.pause(60);
        }
    }

    private void consume(Channel channel) throws Exception {
        channel.basicQos(20);
        channel.basicConsume(
                QUEUE,
                (tag, delivery) -> {
                    clients.history.received(new String(delivery.getBody(), UTF_8));
                    channel.basicAck(delivery.getEnvelope().getDeliveryTag(), false);
                },
                tag -> {});
        while (clients.receiving.get() && channel.isOpen()) {
            Clients.pace(50);
        }
    }
}
