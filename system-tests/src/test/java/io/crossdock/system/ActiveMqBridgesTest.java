package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import jakarta.jms.Connection;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bridges to ActiveMQ Classic, through its JMS client and over AMQP 1.0. */
@EnabledIfSystemProperty(named = "peers", matches = "true", disabledReason = "the profile peers runs it")
class ActiveMqBridgesTest extends PeerBridges {
    private interface Work {
        void run(Session session) throws Exception;
    }

    @Override
    PeerBroker startPeer(Path folder) throws Exception {
        BridgesTest.installProvider(here);
        return new PeerBroker(
                "activemq", folder, "", "-Dpeer.openwireOptions=?wireFormat.maxFrameSize=" + PEER_LIMIT_BYTES);
    }

    private void there(Work work) throws Exception {
        try (Connection connection =
                new ActiveMQConnectionFactory("tcp://" + peer.address("openwire")).createConnection()) {
            connection.start();
            work.run(connection.createSession(false, Session.AUTO_ACKNOWLEDGE));
        }
    }

    @Override
    JsonObject create(String address) {
        Map<String, String> options = Map.of(
                "java.naming.factory.initial",
                "org.apache.activemq.jndi.ActiveMQInitialContextFactory",
                "java.naming.provider.url",
                "tcp://" + peer.address("openwire")
                        + "?jms.redeliveryPolicy.initialRedeliveryDelay=10&jms.redeliveryPolicy.redeliveryDelay=10");
        return JsonObject.of("url", "jms://activemq", "remote", "queue://" + address, "options", options);
    }

    private JsonObject overAmqp(String address) {
        return JsonObject.of("url", "amqp://" + peer.address("amqp10"), "remote", address);
    }

    @Override
    void sendThere(String address, List<String> bodies) throws Exception {
        there(session -> {
            MessageProducer producer = session.createProducer(session.createQueue(address));
            for (String body : bodies) {
                producer.send(session.createTextMessage(body));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFullQueueThereHoldsTheBridgeBackOnOneLink(boolean amqp) throws Exception {
        JsonObject fields = amqp ? overAmqp("small." + name) : create("small." + name);
        List<String> bodies =
                numbered(0, 30).stream().map(body -> body + "x".repeat(60_000)).toList();
        start("out", fields);

        sendHere(bodies);

        awaitStatus("out", "state", "blocked");
        start("in", fields);
        assertThat(take("in-" + name, 30).equals(bodies)).isTrue();
        awaitStatus("out", "messages", 30);
        assertRunsOnItsFirstLink("out");
    }

    @Test
    void anObjectMessageIsAloneLeftToTheProvidersDeadLetterQueue() throws Exception {
        sendThere(name, numbered(0, 3));
        there(session -> session.createProducer(session.createQueue(name)).send(session.createObjectMessage("object")));
        sendThere(name, numbered(3, 6));

        define("in", create(name));

        assertThat(take("in-" + name, 6)).isEqualTo(numbered(0, 6));
        assertThat(status("in").getMap()).containsKey("handedBack");
        there(session -> until(() -> assertThat(
                        Collections.list((Enumeration<?>) session.createBrowser(session.createQueue("ActiveMQ.DLQ"))
                                .getEnumeration()))
                .singleElement()
                .isInstanceOf(ObjectMessage.class)));
    }
}
