package io.crossdock.jms;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Property;
import io.crossdock.jms.codec.JmsDestinations;
import jakarta.jms.BytesMessage;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other protocols meet this one in {@link Content}. */
class CrossingTest extends JmsFixture {
    private static final String TEXT = "größe \0 😀";
    private static final byte[] BYTES = {0, -1, 7};

    private static io.crossdock.api.Message.Builder foreign(Content content) {
        return io.crossdock.api.Message.to(new Address.Queue("q"), content);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void allSixTypesLeaveAsTheirPlainContent(boolean compressed) throws Exception {
        Session session = session("jms.useCompression=" + compressed, 1);
        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes(BYTES);
        MapMessage map = session.createMapMessage();
        map.setString("k", TEXT);
        StreamMessage stream = session.createStreamMessage();
        stream.writeInt(1);
        stream.writeString("two");
        MessageProducer producer = session.createProducer(queue("q"));
        for (Message message : List.of(
                session.createTextMessage(TEXT),
                bytes,
                map,
                stream,
                session.createObjectMessage(7L),
                session.createMessage(),
                session.createTextMessage())) {
            producer.send(message);
        }

        List<Content> contents = stored("q");

        assertThat(contents)
                .extracting(content -> content.kind().name())
                .containsExactly("TEXT", "BYTES", "MAP", "LIST", "OBJECT", "NONE", "TEXT");
        assertThat(contents.get(0).body()).isEqualTo(TEXT.getBytes(UTF_8));
        assertThat(contents.get(1).body()).isEqualTo(BYTES);
        assertThat(contents.get(2).value()).isEqualTo(Map.of("k", TEXT));
        assertThat(contents.get(3).value()).isEqualTo(List.of(1, "two"));
        assertThat(contents.get(4).body()).startsWith(0xac, 0xed);
        assertThat(contents.get(6).body()).isNull();
        assertThat(texts(session.createConsumer(queue("q")), 1)).containsExactly(TEXT);
    }

    @Test
    void foreignBodiesArriveAsTheirJmsTypes() throws Exception {
        UUID id = UUID.randomUUID();
        publish(foreign(Content.text(TEXT)));
        publish(foreign(Content.of(BodyKind.UNSPECIFIED, "from MQTT 3".getBytes(UTF_8))));
        publish(foreign(Content.of(BodyKind.UNSPECIFIED, BYTES)));
        publish(foreign(Content.of(BodyKind.MAP, Map.of("id", id))));
        publish(foreign(Content.of(BodyKind.LIST, List.of(1, List.of(2)))));
        MessageConsumer consumer = session().createConsumer(queue("q"));

        assertThat(texts(consumer, 2)).containsExactly(TEXT, "from MQTT 3");
        assertThat(next(consumer).getBody(byte[].class)).isEqualTo(BYTES);
        assertThat(((MapMessage) next(consumer)).getString("id")).isEqualTo(id.toString());
        StreamMessage stream = (StreamMessage) next(consumer);
        assertThat(List.of(stream.readInt(), stream.readString())).isEqualTo(List.of(1, "[2]"));
    }

    @Test
    void headersCrossInBothDirections() throws Exception {
        List<Property> properties = List.of(Property.untyped("n", "5"), new Property("at", Instant.ofEpochMilli(9)));
        Address replyTo = new Address.Queue("what, me?");
        publish(foreign(new Content(BodyKind.NONE, null, null, properties, "ID:theirs", 42L, replyTo, "order"))
                .key("k".getBytes(UTF_8))
                .priority(200));
        Session session = session();

        Message message = next(session.createConsumer(queue("q"), "n > 4"));
        assertThat(message.getJMSMessageID()).isEqualTo("ID:theirs");
        assertThat(message.getJMSPriority()).isEqualTo(9);
        assertThat(message.getStringProperty("JMSXGroupID")).isEqualTo("k");
        session.createProducer(message.getJMSReplyTo()).send(message);

        Content back = stored(replyTo.name()).get(0);
        assertThat(back.properties()).containsExactlyInAnyOrder(new Property("n", "5"), new Property("at", 9L));
        assertThat(List.of(back.messageId(), back.correlationId(), back.type()))
                .isEqualTo(List.of(message.getJMSMessageID(), 42L, "order"));
        assertThat(back.replyTo().name()).startsWith("crossdock-reply.");
    }

    @Test
    void aMessageThatCannotBeWrittenIsDeadLetteredAndTheQueueMovesOn() throws Exception {
        publish(foreign(new Content(BodyKind.NONE, null, null, List.of(), null, "x".repeat(70_000), null, null)));
        publish(foreign(Content.text("next")));

        assertThat(texts(session(PULL, 1).createConsumer(queue("q")), 1)).containsExactly("next");
        awaitDepth("dead-letters", 1);
    }

    @Test
    void aCompressedBodyInflatesOnlyToTheMessageLimit() throws Exception {
        restart(Map.of("limits.messageSize", "64KiB"));
        send(session("jms.useCompression=true", 1), queue("q"), "x".repeat(1 << 20));

        assertThatThrownBy(() -> stored("q")).hasMessageContaining("limits.messageSize");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a,b", "a?b=%", " a ", "%2C", "100%", "a.b/c", "a/*/>", "a\\b"})
    void everyNameComesBackAsItWent(String name) {
        for (Address address : List.of(new Address.Queue(name), io.crossdock.api.Topic.of(name))) {
            assertThat(JmsDestinations.address(JmsDestinations.of(address))).isEqualTo(address);
        }
    }
}
