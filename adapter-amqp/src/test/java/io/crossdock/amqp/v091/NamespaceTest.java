package io.crossdock.amqp.v091;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.GetResponse;
import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import jakarta.jms.JMSContext;
import java.util.List;
import java.util.Map;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;

/** Virtual hosts, mounts, and the places where other protocols meet this one. */
class NamespaceTest extends RabbitFixture {
    private Channel openIn(String virtualHost) throws Exception {
        ConnectionFactory factory = factory();
        factory.setVirtualHost(virtualHost);
        return open(factory);
    }

    private void subscribe(String queue, String filter) {
        broker.declare(QueueSpec.named(queue).withSubscriptions(List.of(Subscription.of(TopicFilter.parse(filter)))));
    }

    private void publishOn(String topic, String text) {
        broker.publish(Message.to(Topic.of(topic), Content.text(text)).build());
    }

    private JMSContext amqp10() {
        return new JmsConnectionFactory("amqp://127.0.0.1:" + broker.port()).createContext();
    }

    @Test
    void anUnknownVirtualHostIsRefusedByName() {
        assertThatThrownBy(() -> openIn("/nowhere"))
                .cause()
                .hasMessageContainingAll("reply-code=530", "'/nowhere'", "there is no namespace 'nowhere'");
    }

    @Test
    void virtualHostsShareNeitherQueuesNorExchangesNorTopics() throws Exception {
        broker.restartWith(AmqpSettings.VIRTUAL_HOSTS, List.of("/test", "prod"));
        for (String host : List.of("/test", "/prod")) {
            channel = openIn(host);
            channel.exchangeDeclare("x", host.equals("/test") ? "direct" : "fanout");
            boundQueue("q", "amq.topic", "#");
            channel.queueBind("q", "x", "k");
        }
        channel = openIn("test");
        send("q", "by name");
        send("prod.q", "astray");
        publish("x", "k", "by exchange");
        publish("amq.topic", "prod.a", "by topic");
        assertThat(drain("q")).containsExactly("by name", "by exchange", "by topic");
        publishOn("test/a/b", "from default");
        broker.call(
                "test",
                session -> session.publish(
                        Message.to(Topic.of("a/b"), Content.text("from inside")).build()));
        assertThat(channel.basicGet("q", true).getEnvelope().getRoutingKey()).isEqualTo("a.b");
        assertThat(openIn("/prod").messageCount("q")).isZero();
        assertThat(channel.messageCount("q")).isZero();
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void deadLettersAndRepliesStayInTheirVirtualHost() throws Exception {
        broker.restartWith(AmqpSettings.VIRTUAL_HOSTS, List.of("test"));
        channel = openIn("/test");
        queue("dead");
        queue("q", Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", "dead", "x-message-ttl", 0));
        publish("", "q", properties().replyTo("answers"), "a");
        Delivery letter = consume("dead").next();
        assertThat(letter.getEnvelope().getRoutingKey()).isEqualTo("dead");
        assertThat(letter.getProperties().getHeaders().get("x-first-death-queue"))
                .hasToString("q");
        assertThat(broker.call("test", session -> session.queues().browse("dead", -1, 1, null))
                        .get(0)
                        .message()
                        .content()
                        .replyTo())
                .isEqualTo(new Address.Queue("answers"));
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void aMountNamesItsNamespaceAsAPrefix() {
        VirtualHosts hosts = new VirtualHosts(Settings.NONE.with(AmqpSettings.MOUNTS, List.of("x=a", "shop.y=b")));
        assertThat(hosts.of("shop").mounts()).isEqualTo(Map.of("y", "b"));
        assertThat(hosts.of("default").mounts()).containsEntry("x", "a");
    }

    @Test
    void amqTopicIsTheSharedTopicTree() throws Exception {
        subscribe("outside", "hosts/+/load");
        boundQueue("inside", "amq.topic", "hosts.*.load");
        publish("amq.topic", "hosts.example/org.load", "a");
        assertThat(drain("inside")).containsExactly("a");
        assertThat(broker.browse("outside"))
                .extracting(Message::address)
                .containsExactly(Topic.of("hosts/example.org/load"));
        publishOn("hosts/example.net/load", "b");
        GetResponse got = channel.basicGet("inside", true);
        assertThat(got.getEnvelope().getExchange()).isEqualTo("amq.topic");
        assertThat(got.getEnvelope().getRoutingKey()).isEqualTo("hosts.example/net.load");
    }

    @Test
    void aMountJoinsAnExchangeToTopicsInBothDirections() throws Exception {
        channel.exchangeDeclare("old", "direct", true);
        broker.restartWith(AmqpSettings.MOUNTS, List.of("old=app/old", "new=app/new"));
        reconnect();
        channel.exchangeDeclare("new", "topic");
        for (String exchange : List.of("old", "new")) {
            subscribe("outside-" + exchange, "app/" + exchange + "/#");
            boundQueue(exchange, exchange, "order.paid");
            publish(exchange, "order.paid", "a");
            assertThat(drain(exchange)).containsExactly("a");
            publishOn("app/" + exchange + "/order/paid", "b");
            publishOn("app/" + exchange + "/order/lost", "c");
            GetResponse got = channel.basicGet(exchange, true);
            assertThat(got.getEnvelope().getExchange()).isEqualTo(exchange);
            assertThat(got.getEnvelope().getRoutingKey()).isEqualTo("order.paid");
            assertThat(got.getMessageCount()).isZero();
            assertThat(broker.browse("outside-" + exchange))
                    .extracting(message -> message.address().name().substring("app/old/".length()))
                    .containsExactly("order/paid", "order/paid", "order/lost");
        }
    }

    @Test
    void badMountsAndVirtualHostsNameTheirSetting() {
        assertThatThrownBy(() -> new VirtualHosts(Settings.NONE.with(AmqpSettings.MOUNTS, List.of("events=app/#"))))
                .hasMessageContaining("amqp.mounts");
        assertThatThrownBy(() -> new VirtualHosts(Settings.NONE.with(AmqpSettings.VIRTUAL_HOSTS, List.of("a/b"))))
                .hasMessageContaining("amqp.virtualHosts");
    }

    @Test
    void amqp10ReachesAnyExchange() throws Exception {
        channel.exchangeDeclare("my events", "topic");
        boundQueue("q", "my events", "order.*");
        try (JMSContext jms = amqp10()) {
            jms.createProducer().setProperty("n", 7).send(jms.createQueue("/exchanges/my%20events/order.paid"), "a");
            assertThatThrownBy(() -> jms.createProducer().send(jms.createQueue("/exchanges/none/k"), "b"))
                    .hasMessageContaining("no exchange 'none'");
        }
        GetResponse got = channel.basicGet("q", true);
        assertThat(got.getBody()).asString(UTF_8).isEqualTo("a");
        assertThat(got.getEnvelope().getExchange()).isEqualTo("my events");
        assertThat(got.getEnvelope().getRoutingKey()).isEqualTo("order.paid");
        assertThat(got.getProps().getHeaders()).containsEntry("n", 7);
    }

    @Test
    void aJmsRequestIsAnsweredOnATemporaryQueueOrTopic() throws Exception {
        queue("q");
        Inbox requests = consume("q");
        try (JMSContext jms = amqp10()) {
            for (var replyTo : List.of(jms.createTemporaryQueue(), jms.createTemporaryTopic())) {
                var replies = jms.createConsumer(replyTo);
                jms.createProducer()
                        .setJMSReplyTo(replyTo)
                        .setJMSCorrelationID("c1")
                        .send(jms.createQueue("q"), "ping");
                AMQP.BasicProperties request = requests.next().getProperties();
                publish(
                        "",
                        request.getReplyTo(),
                        properties().contentType("text/plain").correlationId(request.getCorrelationId()),
                        "pong");
                var reply = replies.receive(PATIENCE_SECONDS * 1_000);
                assertThat(reply.getBody(String.class)).isEqualTo("pong");
                assertThat(reply.getJMSCorrelationID()).isEqualTo("c1");
            }
        }
    }

    @Test
    void propertiesCrossWithTheirTypes() throws Exception {
        queue("q");
        publish(
                "",
                "q",
                properties()
                        .contentType("application/json")
                        .messageId("m1")
                        .type("order")
                        .headers(Map.of("n", 7, "s", "text", "Crossdock-Key", "k")),
                "{}");
        broker.awaitDepth("q", 1);
        Message sent = broker.browse("q").get(0);
        assertThat(sent.key()).asString(UTF_8).isEqualTo("k");
        assertThat(sent.content().isText()).isTrue();
        assertThat(sent.content().properties()).contains(new Property("n", 7), new Property("s", "text"));
        broker.publish(Message.to(new Address.Queue("q"), sent.content()).build());
        AMQP.BasicProperties direct = channel.basicGet("q", true).getProps();
        assertThat(channel.basicGet("q", true).getProps())
                .isEqualTo(direct.builder().deliveryMode(2).build());
    }

    @Test
    void aMessageThatCannotBeConvertedIsDeadLetteredAndTheQueueMovesOn() throws Exception {
        // A classic queue drops what its consumers reject, but nobody has rejected this.
        queue("q");
        Address queue = new Address.Queue("q");
        Content longId = new Content(BodyKind.BYTES, new byte[1], null, List.of(), "i".repeat(300), null, null, null);
        broker.publish(Message.to(queue, longId).build());
        broker.publish(Message.to(queue, Content.text("next")).build());
        assertThat(consume("q").texts(1)).containsExactly("next");
        broker.awaitDepth("dead-letters", 1);
        assertThat(broker.browse("dead-letters").get(0).content().property("deadLetterDetail"))
                .asString()
                .contains("255 bytes");
    }
}
