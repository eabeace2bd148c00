package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5DisconnectException;
import com.hivemq.client.mqtt.mqtt5.message.disconnect.Mqtt5Disconnect;
import com.hivemq.client.mqtt.mqtt5.message.disconnect.Mqtt5DisconnectReasonCode;
import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import com.rabbitmq.client.ShutdownSignalException;
import io.vertx.core.json.JsonObject;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Node;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What stock clients see when their node is drained, restarted or paused. One cluster serves it all, since that is slow to start. */
@Tag("load")
class MovingClientsTest {
    private static final long PATIENCE_SECONDS = Program.PATIENCE.toSeconds();

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private NodeProcesses nodes;

    @Test
    void clientsGoOnElsewhereWhenTheirNodeGoes() throws Exception {
        // A shorter lease could lapse in the rolling restart on a busy machine, and that would be another fault.
        try (NodeProcesses started = new NodeProcesses(broker, "cluster.lease=5s");
                Clients clients = new Clients(started, 3)) {
            nodes = started;
            nodes.startThree();
            try (FailoverLoad listener = new FailoverLoad(clients)) {
                aPausedNodeOnlyDropsItsSockets(clients);
                aDrainSendsClientsAwayUntilTheNodeIsResumed(clients);
                aRollingRestartAnswersAllThatWasTaken(clients);
            }
        }
    }

    /** Node 0 has the listener. It also leads a queue that is not durable, whose consumer it takes with it. */
    private void aPausedNodeOnlyDropsItsSockets(Clients clients) throws Exception {
        clients.awaitProgress();
        Channel doomed = rabbit(0);
        String queue = transientQueueLedBy(0, doomed);
        doomed.basicPublish("", queue, null, "held".getBytes(UTF_8));
        assertThat(awaitMessage(doomed, queue).getEnvelope().isRedeliver()).isFalse();
        CompletableFuture<String> cancelled = new CompletableFuture<>();
        doomed.basicConsume(
                doomed.queueDeclare("unused", true, false, false, null).getQueue(),
                (tag, delivery) -> {},
                cancelled::complete);
        CompletableFuture<ShutdownSignalException> closed = closeOf(doomed);
        int id = nodes.id(0);

        nodes.signal(0, "STOP");
        Channel survivor = rabbit(1);
        GetResponse again = awaitMessage(survivor, queue);
        await().atMost(Program.PATIENCE)
                .ignoreExceptions()
                .until(() -> clientsOf(id, 1).equals("gone"));
        nodes.signal(0, "CONT");

        assertThat(again.getEnvelope().isRedeliver()).isTrue();
        assertForced(closed);
        assertThat(cancelled).isNotDone();
        survivor.getConnection().close();
        nodes.awaitHealthy();
        clients.awaitProgress();
    }

    private String transientQueueLedBy(int node, Channel channel) throws Exception {
        for (int i = 0; i < 1_000; i++) {
            String queue = channel.queueDeclare("transient" + i, false, false, false, null)
                    .getQueue();
            if (nodes.leader(1 + status(queue).getInteger("shard")) == node) {
                return queue;
            }
        }
        throw new AssertionError("the node leads no shard");
    }

    private void aDrainSendsClientsAwayUntilTheNodeIsResumed(Clients clients) throws Exception {
        String host = nodes.host(1);
        String id = String.valueOf(nodes.id(1));
        String url = "--url=http://" + host + ":8080";
        CompletableFuture<Throwable> mqtt = new CompletableFuture<>();
        Mqtt5Client.builder()
                .serverHost(host)
                .addDisconnectedListener(context -> mqtt.complete(context.getCause()))
                .buildBlocking()
                .connect();
        Channel rabbit = rabbit(1);
        rabbit.queueDeclare("mine", false, true, false, null);
        CompletableFuture<ShutdownSignalException> closed = closeOf(rabbit);
        nodes.rest(1, "PUT", "/v1/queues/idle", "");
        var poll = Nodes.HTTP.sendAsync(
                http(host, "/v1/queues/idle/receive?wait=5m")
                        .POST(HttpRequest.BodyPublishers.noBody())
                        .build(),
                HttpResponse.BodyHandlers.discarding());
        Stream<String> events = Nodes.HTTP
                .send(http(host, "/v1/topics/quiet").build(), HttpResponse.BodyHandlers.ofLines())
                .body();
        Program.awaitUntil(() -> status("idle").getInteger("consumers") == 1);
        try (Connection jms = new JmsConnectionFactory("amqp://" + host + ":5672").createConnection();
                Admin kafka = Admin.create(Map.of("bootstrap.servers", clients.everyNode("HOST:9092")))) {
            CompletableFuture<JMSException> amqp = new CompletableFuture<>();
            jms.setExceptionListener(amqp::complete);
            jms.start();

            broker.crossdock("cluster", "drain", id, url).result();

            Mqtt5Disconnect goodbye = ((Mqtt5DisconnectException) mqtt.get(PATIENCE_SECONDS, SECONDS)).getMqttMessage();
            assertThat(goodbye.getReasonCode()).isEqualTo(Mqtt5DisconnectReasonCode.USE_ANOTHER_SERVER);
            assertThat(goodbye.getServerReference().orElseThrow().toString().split(" "))
                    .containsExactlyInAnyOrder(nodes.host(0) + ":1883", nodes.host(2) + ":1883");
            assertThat(amqp.get(PATIENCE_SECONDS, SECONDS))
                    .hasMessageContainingAll("drained", "amqp:connection:forced");
            assertForced(closed);
            rabbit(2).queueDeclare("mine", false, true, false, null);
            assertThat(poll.get(PATIENCE_SECONDS, SECONDS).statusCode()).isEqualTo(204);
            assertThat(events).contains("event: ended");
            awaitKafkaBrokers(kafka, nodes.host(0), nodes.host(2));
            for (int port : List.of(1883, 5672, 9092, 61616)) {
                assertThatThrownBy(() -> new Socket(host, port).close()).isInstanceOf(ConnectException.class);
            }
            assertThat(nodes.request(1, "GET", "/health/ready", "").body()).contains("503", "drained");
            assertThat(nodes.request(1, "POST", "/v1/queues/idle/messages", "x").statusCode())
                    .isEqualTo(503);
            clients.awaitProgress();

            nodes.rest(1, "POST", "/v1/cluster/nodes/" + id + "/resume", "");

            nodes.awaitHealthy();
            awaitKafkaBrokers(kafka, nodes.host(0), nodes.host(1), nodes.host(2));
            rabbit(1).getConnection().close();
            nodes.rest(1, "POST", "/v1/queues/idle/messages", "x");
        }
    }

    private static void awaitKafkaBrokers(Admin kafka, String... hosts) {
        await().atMost(Program.PATIENCE)
                .untilAsserted(() -> assertThat(kafka.describeCluster().nodes().get())
                        .extracting(Node::host)
                        .containsExactlyInAnyOrder(hosts));
    }

    /** The transactions follow each other with hardly a pause, so each stop finds some under way. */
    private void aRollingRestartAnswersAllThatWasTaken(Clients clients) throws Exception {
        MqttLoad mqtt = new MqttLoad(clients);
        mqtt.addPublisher("mqtt.window", 10);
        List<Commits> commits = new ArrayList<>(List.of(RabbitLoad.transactions(clients, 1)));
        String qpid = "failover:(" + clients.everyNode("amqp://HOST:5672") + ")?failover.maxReconnectDelay=200";
        Map.of("qpid", new JmsConnectionFactory(qpid), "activemq", FailoverLoad.factory(clients))
                .forEach((name, factory) -> {
                    Commits own = new Commits(clients, name, 1);
                    commits.add(own);
                    clients.sender(name, any -> JmsLoad.transact(factory, own));
                });
        Channel consumer = rabbit(0);
        consumeAutoDeleted(consumer);

        for (int node = 0; node < 3; node++) {
            clients.speedUp();
            mqtt.hurry(true);
            clients.awaitProgress();
            CompletableFuture<ShutdownSignalException> closed = closeOf(consumer);
            nodes.stop(node);
            mqtt.hurry(false);
            clients.slowDownIn(0);
            assertForced(closed);
            int next = (node + 1) % 3;
            assertThat(nodes.rest(next, "GET", "/v1/queues/fleeting", "").getString("expiresAfter"))
                    .isEqualTo("1m");
            nodes.rest(next, "POST", "/v1/queues/fleeting/messages", "meanwhile");
            consumer = rabbit(next);
            assertThat(consumeAutoDeleted(consumer).poll(PATIENCE_SECONDS, SECONDS))
                    .isEqualTo("meanwhile");
            nodes.start(node);
            nodes.awaitHealthy();
        }

        consumer.getConnection().close();
        assertThat(nodes.request(0, "GET", "/v1/queues/fleeting", "").statusCode())
                .isEqualTo(404);
        clients.stopSending();
        for (Commits each : commits) {
            each.readBack();
            assertThat(each.storedUnanswered()).isEmpty();
        }
        await().atMost(Program.PATIENCE)
                .untilAsserted(() -> assertThat(clients.history.violations()).isEmpty());
    }

    private static BlockingQueue<String> consumeAutoDeleted(Channel channel) throws Exception {
        BlockingQueue<String> received = new LinkedBlockingQueue<>();
        channel.queueDeclare("fleeting", true, false, true, null);
        channel.basicConsume(
                "fleeting", true, (tag, delivery) -> received.add(new String(delivery.getBody(), UTF_8)), tag -> {});
        return received;
    }

    /** Every connection ends with its node, at the latest. */
    private Channel rabbit(int node) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost(nodes.host(node));
        factory.setAutomaticRecoveryEnabled(false);
        return factory.newConnection().createChannel();
    }

    private static GetResponse awaitMessage(Channel channel, String queue) {
        return await().atMost(Program.PATIENCE).until(() -> channel.basicGet(queue, false), got -> got != null);
    }

    private static CompletableFuture<ShutdownSignalException> closeOf(Channel channel) {
        CompletableFuture<ShutdownSignalException> closed = new CompletableFuture<>();
        channel.getConnection().addShutdownListener(closed::complete);
        return closed;
    }

    private static void assertForced(CompletableFuture<ShutdownSignalException> closed) throws Exception {
        assertThat(closed.get(PATIENCE_SECONDS, SECONDS).getReason())
                .isInstanceOfSatisfying(
                        AMQP.Connection.Close.class,
                        close -> assertThat(close.getReplyCode()).isEqualTo(AMQP.CONNECTION_FORCED));
    }

    private JsonObject status(String queue) throws Exception {
        return nodes.rest(0, "GET", "/v1/queues/" + queue, "").getJsonObject("status");
    }

    private String clientsOf(int id, int askedNode) throws Exception {
        return nodes.status(askedNode, "nodes").stream()
                .filter(node -> node.getInteger("id") == id)
                .findFirst()
                .orElseThrow()
                .getString("clients");
    }

    private static HttpRequest.Builder http(String host, String path) {
        return HttpRequest.newBuilder(URI.create("http://" + host + ":8080" + path));
    }
}
