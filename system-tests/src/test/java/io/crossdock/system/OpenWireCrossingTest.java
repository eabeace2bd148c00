package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Destination;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** ActiveMQ's client beside the stock clients of the other protocols. */
class OpenWireCrossingTest {
    private static final long PATIENCE_MILLIS = Program.PATIENCE.toMillis();
    private static final String TEXT = "{\"größe\": \"😀\"}";

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private JMSContext openWire() {
        return new ActiveMQConnectionFactory("tcp://127.0.0.1:" + broker.port("openwire")
                        + "?jms.useCompression=true&jms.trustAllPackages=true")
                .createContext();
    }

    private JMSContext amqp() {
        return new JmsConnectionFactory("amqp://127.0.0.1:" + broker.port("amqp")).createContext();
    }

    @Test
    void textReachesEveryProtocolAsTextAndComesBackAsATextMessage() throws Exception {
        broker.start();
        broker.rest("PUT", "/v1/queues/rest", "{\"topics\": [\"out/#\"]}");
        BlockingQueue<String> byMqtt = new LinkedBlockingQueue<>();
        try (JMSContext openWire = openWire();
                JMSContext amqp = amqp();
                MqttClient mqtt =
                        new MqttClient("tcp://127.0.0.1:" + broker.port("mqtt"), "m", new MemoryPersistence())) {
            mqtt.connect();
            mqtt.subscribe(
                    "out/+", (topic, message) -> byMqtt.add(topic + " " + new String(message.getPayload(), UTF_8)));
            JMSConsumer byAmqp = amqp.createConsumer(amqp.createTopic("out.eu"));
            JMSConsumer byOpenWire = openWire.createConsumer(openWire.createTopic("in.>"));

            openWire.createProducer().send(openWire.createTopic("out.eu"), TEXT);
            mqtt.publish("in/mqtt", TEXT.getBytes(UTF_8), 1, false);
            amqp.createProducer().send(amqp.createTopic("in.amqp"), TEXT);
            broker.outside("curl", "-sS", "--fail", "--json", "{}", broker.url("/v1/topics/in/rest"))
                    .result();

            assertThat(byMqtt.poll(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)).isEqualTo("out/eu " + TEXT);
            assertThat(((TextMessage) byAmqp.receive(PATIENCE_MILLIS)).getText())
                    .isEqualTo(TEXT);
            var byRest = broker.request("POST", "/v1/queues/rest/receive?ack=auto", "");
            assertThat(byRest.body()).isEqualTo(TEXT);
            assertThat(byRest.headers().firstValue("Content-Type").orElseThrow())
                    .startsWith("text/plain");
            for (String expected : List.of(TEXT, TEXT, "{}")) {
                assertThat(((TextMessage) byOpenWire.receive(PATIENCE_MILLIS)).getText())
                        .isEqualTo(expected);
            }
            mqtt.disconnect();
        }
    }

    @Test
    void theTwoJmsClientsExchangeObjectsThroughTemporaryDestinations() throws Exception {
        broker.start();
        try (JMSContext openWire = openWire();
                JMSContext amqp = amqp()) {
            askAndAnswer(openWire, amqp, openWire.createTemporaryQueue());
            askAndAnswer(amqp, openWire, amqp.createTemporaryQueue());
            askAndAnswer(openWire, amqp, openWire.createTemporaryTopic());
            askAndAnswer(amqp, openWire, amqp.createTemporaryTopic());
        }
    }

    private static void askAndAnswer(JMSContext asker, JMSContext answerer, Destination replyTo) throws JMSException {
        try (JMSConsumer replies = asker.createConsumer(replyTo);
                JMSConsumer requests = answerer.createConsumer(answerer.createQueue("requests"))) {
            Message question = asker.createObjectMessage(Duration.ofDays(1));
            question.setJMSReplyTo(replyTo);
            asker.createProducer().send(asker.createQueue("requests"), question);

            ObjectMessage request = (ObjectMessage) requests.receive(PATIENCE_MILLIS);
            Message answer = answerer.createObjectMessage(((Duration) request.getObject()).multipliedBy(2));
            answer.setJMSCorrelationID(request.getJMSMessageID());
            answerer.createProducer().send(request.getJMSReplyTo(), answer);

            ObjectMessage reply = (ObjectMessage) replies.receive(PATIENCE_MILLIS);
            assertThat(reply.getObject()).isEqualTo(Duration.ofDays(2));
            assertThat(reply.getJMSCorrelationID()).isEqualTo(question.getJMSMessageID());
        }
    }
}
