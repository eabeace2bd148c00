package io.crossdock.amqp.v10;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.ApplicationProperties;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.junit.jupiter.api.Test;

/** Messages to and from the neutral content in which other protocols meet this one. */
class CrossingTest extends BrokerFixture {
    private static final Address QUEUE = new Address.Queue("q");

    private final Queue queue = new JmsQueue("q");

    @Test
    void theSixJmsTypesSurviveTheWayThroughNeutralContent() throws Exception {
        JMSContext context = jms("jms.deserializationPolicy.allowList=java.util", JMSContext.AUTO_ACKNOWLEDGE);
        StreamMessage stream = context.createStreamMessage();
        stream.writeInt(7);
        stream.writeChar('c');
        Map<String, Object> map = Map.of("n", (short) 5, "f", 1.5f);
        context.createProducer()
                .send(queue, "tëxt")
                .send(queue, new byte[] {1, 2})
                .send(queue, map)
                .send(queue, stream)
                .send(queue, new UUID(1, 2))
                .send(queue, context.createMessage())
                .send(queue, context.createTextMessage());
        List<Content> contents =
                broker.browse("q").stream().map(Message::content).toList();
        assertThat(contents)
                .extracting(Content::kind)
                .containsExactly(
                        BodyKind.TEXT,
                        BodyKind.BYTES,
                        BodyKind.MAP,
                        BodyKind.LIST,
                        BodyKind.OBJECT,
                        BodyKind.NONE,
                        BodyKind.TEXT);

        contents.forEach(content ->
                broker.publish(Message.to(new Address.Queue("back"), content).build()));
        JMSConsumer back = context.createConsumer(new JmsQueue("back"));
        assertThat(((TextMessage) back.receive(PATIENCE_MILLIS)).getText()).isEqualTo("tëxt");
        assertThat(back.receiveBody(byte[].class, PATIENCE_MILLIS)).containsExactly(1, 2);
        assertThat((Map<?, ?>) back.receiveBody(Map.class, PATIENCE_MILLIS)).isEqualTo(map);
        StreamMessage streamed = (StreamMessage) back.receive(PATIENCE_MILLIS);
        assertThat(List.of(streamed.readObject(), streamed.readObject())).containsExactly(7, 'c');
        assertThat(((ObjectMessage) back.receive(PATIENCE_MILLIS)).getObject()).isEqualTo(new UUID(1, 2));
        assertThat(back.receive(PATIENCE_MILLIS)).isNotInstanceOfAny(TextMessage.class, BytesMessage.class);
        assertThat(((TextMessage) back.receive(PATIENCE_MILLIS)).getText()).isNull();
    }

    @Test
    void jmsHeadersAndPropertiesSurviveTheWayThroughNeutralContent() throws Exception {
        JMSContext context = jms();
        TextMessage sent = context.createTextMessage("x");
        context.createProducer()
                .setJMSType("order")
                .setJMSCorrelationID("c1")
                .setJMSReplyTo(new JmsTopic("replies.a\\.b"))
                .setProperty("JMSXGroupID", "customer-7")
                .setProperty("JMSXGroupSeq", 3)
                .setProperty("size", (byte) 9)
                .setPriority(7)
                .setTimeToLive(600_000)
                .send(queue, sent);
        Message stored = broker.browse("q").get(0);
        assertThat(stored.key()).asString(UTF_8).isEqualTo("customer-7");
        assertThat(stored.duplicateId()).isEqualTo(sent.getJMSMessageID());
        assertThat(stored.content().type()).isEqualTo("order");
        assertThat(stored.content().replyTo()).isEqualTo(Topic.of("replies/a.b"));

        JMSConsumer consumer = context.createConsumer(new JmsTopic("a.b"));
        broker.publish(Message.to(Topic.of("a/b"), stored.content())
                .origin(stored.origin())
                .key(stored.key())
                .priority(stored.priority())
                .timestampMillis(stored.timestampMillis())
                .expiresAtMillis(stored.expiresAtMillis())
                .build());
        TextMessage got = (TextMessage) consumer.receive(PATIENCE_MILLIS);
        assertThat(got.getJMSDestination()).isEqualTo(new JmsTopic("a.b"));
        assertThat(facts(got)).isEqualTo(facts(sent));
    }

    private static List<Object> facts(TextMessage message) throws JMSException {
        return List.of(
                message.getJMSMessageID(),
                message.getJMSCorrelationID(),
                message.getJMSType(),
                message.getJMSReplyTo(),
                message.getJMSPriority(),
                message.getJMSTimestamp(),
                message.getJMSExpiration(),
                message.getObjectProperty("JMSXGroupID"),
                message.getObjectProperty("JMSXGroupSeq"),
                message.getObjectProperty("size"));
    }

    @Test
    void bytesOfAProtocolThatCannotSayAreTextIfTheyLookIt() {
        broker.publish(Message.to(QUEUE, Content.of(BodyKind.UNSPECIFIED, "hi".getBytes(UTF_8)))
                .build());
        broker.publish(Message.to(QUEUE, Content.of(BodyKind.UNSPECIFIED, new byte[] {0}))
                .build());
        JMSConsumer consumer = jms().createConsumer(queue);
        assertThat(consumer.receive(PATIENCE_MILLIS)).isInstanceOf(TextMessage.class);
        assertThat(consumer.receive(PATIENCE_MILLIS)).isInstanceOf(BytesMessage.class);
    }

    @Test
    void jsonInAStringValueCrossesWithNoTypePrefix() throws Exception {
        RawClient client = raw();
        client.attach(RawClient.sender(0, "q"));
        client.publish(
                0, new ApplicationProperties(Map.of("region", Symbol.valueOf("eu"))), new AmqpValue<>("{\"a\":1}"));
        Content content = broker.browse("q").get(0).content();
        assertThat(content.body()).asString(UTF_8).isEqualTo("{\"a\":1}");
        assertThat(content.properties()).containsExactly(new Property("region", "eu"));
    }

    @Test
    void aMessageThatCannotBeConvertedIsDeadLetteredAndTheQueueMovesOn() throws Exception {
        MessageFormat broken = new MessageFormat() {
            @Override
            public String name() {
                return "broken";
            }

            @Override
            public Content decode(byte[] original) {
                throw Refusal.invalid("no sense");
            }
        };
        broker.publish(Message.to(QUEUE, broken, new byte[] {1}).build());
        broker.publish(Message.to(QUEUE, Content.text("next")).build());
        RawClient client = raw();
        client.attach(RawClient.receiver(0, "q"));
        client.send(RawClient.credit(0, 0, 1));
        client.expect(Transfer.class);
        assertThat(client.payload).asString(UTF_8).endsWith("next");
        broker.awaitDepth("dead-letters", 1);
        assertThat(broker.browse("dead-letters").get(0).annotations())
                .anyMatch(fact -> fact.text().contains("cannot be converted to AMQP 1.0"));
    }
}
