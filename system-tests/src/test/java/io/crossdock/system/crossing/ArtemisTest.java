package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonObject;
import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.InvalidSelectorRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TextMessage;
import jakarta.jms.TransactionRolledBackRuntimeException;
import jakarta.jms.XAJMSContext;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.artemis.core.transaction.impl.XidImpl;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Artemis's client, on its default settings unless a test says otherwise. */
class ArtemisTest {
    @RegisterExtension
    static final Stage STAGE = new Stage();

    private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();
    private final String name = Stage.unique("artemis");

    @AfterEach
    void close() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    private <T extends AutoCloseable> T keep(T closeable) {
        opened.push(closeable);
        return closeable;
    }

    private ActiveMQConnectionFactory factory(String options) {
        return keep(new ActiveMQConnectionFactory(
                "tcp://127.0.0.1:" + STAGE.receiverPort("openwire") + "?useTopologyForLoadBalancing=false&" + options));
    }

    private JMSContext context(String options, int mode) {
        return keep(factory(options).createContext(mode));
    }

    private JMSContext context() {
        return context("", JMSContext.AUTO_ACKNOWLEDGE);
    }

    private List<ConnectionFactory> otherClients() {
        return List.of(
                new JmsConnectionFactory("amqp://127.0.0.1:" + STAGE.senderPort("amqp")),
                new org.apache.activemq.ActiveMQConnectionFactory("tcp://127.0.0.1:" + STAGE.senderPort("openwire")));
    }

    private static Message next(JMSConsumer consumer) {
        return requireNonNull(consumer.receive(Party.PATIENCE_MILLIS), "nothing arrived");
    }

    private static List<String> texts(JMSConsumer consumer, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> consumer.receiveBody(String.class, Party.PATIENCE_MILLIS))
                .toList();
    }

    private static void send(JMSContext jms, Destination to, String... texts) {
        Stream.of(texts).forEach(text -> jms.createProducer().send(to, text));
    }

    private JsonObject status(String queue) {
        return STAGE.rest("GET", "/v1/queues/" + queue, "").getJsonObject("status");
    }

    @Test
    void everyTypeOfMessagePassesToTheOtherJmsClientsAndBack() throws Exception {
        Session artemis = keep(factory("").createConnection()).createSession();
        for (ConnectionFactory other : otherClients()) {
            Connection theirs = keep(other.createConnection());
            Connection ours = keep(factory("").createConnection());
            theirs.start();
            ours.start();
            exchange(artemis, theirs.createSession(), Stage.unique(name));
            exchange(theirs.createSession(), ours.createSession(), Stage.unique(name));
        }
    }

    private static void exchange(Session from, Session to, String queue) throws JMSException {
        MapMessage map = from.createMapMessage();
        map.setString("text", "世界");
        map.setBytes("bytes", new byte[] {1});
        map.setChar("char", 'c');
        StreamMessage stream = from.createStreamMessage();
        List<Object> items = List.of("a", "longer than nine letters", "x".repeat(5_000), 1, 2L, true, 1.5f, (short) 3);
        for (Object item : items) {
            stream.writeObject(item);
        }
        Message typed = from.createMessage();
        typed.setJMSType("kind");
        for (Message message :
                List.of(map, stream, from.createObjectMessage("an object"), from.createTextMessage(), typed)) {
            from.createProducer(from.createQueue(queue)).send(message);
        }

        MessageConsumer consumer = to.createConsumer(to.createQueue(queue));
        MapMessage gotMap = (MapMessage) consumer.receive(Party.PATIENCE_MILLIS);
        assertThat(List.of(gotMap.getString("text"), gotMap.getBytes("bytes")[0], gotMap.getChar("char")))
                .containsExactly("世界", (byte) 1, 'c');
        StreamMessage gotStream = (StreamMessage) consumer.receive(Party.PATIENCE_MILLIS);
        for (Object item : items) {
            assertThat(gotStream.readObject()).isEqualTo(item);
        }
        assertThat(((ObjectMessage) consumer.receive(Party.PATIENCE_MILLIS)).getObject())
                .isEqualTo("an object");
        assertThat(((TextMessage) consumer.receive(Party.PATIENCE_MILLIS)).getText())
                .isNull();
        assertThat(consumer.receive(Party.PATIENCE_MILLIS).getJMSType()).isEqualTo("kind");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "consumerWindowSize=0",
                "consumerWindowSize=-1",
                "consumerWindowSize=700&producerWindowSize=700",
                "preAcknowledge=true",
                "blockOnAcknowledge=true"
            })
    void aBacklogArrivesInOrderUnderAnyCredit(String options) {
        JMSContext jms = context(options, JMSContext.AUTO_ACKNOWLEDGE);
        Queue queue = jms.createQueue(name);
        String[] numbers =
                IntStream.range(0, 200).mapToObj(i -> i + " ".repeat(i * 20)).toArray(String[]::new);
        JMSProducer producer = jms.createProducer().setDeliveryMode(DeliveryMode.NON_PERSISTENT);
        Stream.of(numbers).forEach(text -> producer.send(queue, text));

        assertThat(Party.unchecked(() -> Collections.list(
                        (java.util.Enumeration<?>) jms.createBrowser(queue).getEnumeration())))
                .hasSize(numbers.length);
        JMSConsumer consumer = jms.createConsumer(queue);
        assertThat(consumer.receiveBodyNoWait(String.class)).isEqualTo(numbers[0]);
        assertThat(texts(consumer, numbers.length - 1))
                .isEqualTo(List.of(numbers).subList(1, numbers.length));
        assertThat(consumer.receiveNoWait()).isNull();
        consumer.close();
        await().until(() -> status(name).getLong("messages") == 0);
    }

    @Test
    void aConsumerWithNoWindowTakesOnlyWhatItAsksFor() {
        JMSContext jms = context("consumerWindowSize=0", JMSContext.AUTO_ACKNOWLEDGE);
        Queue queue = jms.createQueue(name);
        JMSConsumer idle = jms.createConsumer(queue);
        assertThat(idle.receiveNoWait()).isNull();
        send(jms, queue, "1", "2", "3");

        assertThat(texts(idle, 1)).containsExactly("1");
        assertThat(texts(context().createConsumer(queue), 2)).containsExactly("2", "3");
    }

    @ParameterizedTest
    @ValueSource(ints = {JMSContext.SESSION_TRANSACTED, JMSContext.CLIENT_ACKNOWLEDGE})
    void whatWasSeenComesAgainInOrderAndWhatWasOnlyPrefetchedAsItWas(int mode) throws Exception {
        JMSContext jms = context("", mode);
        Queue queue = jms.createQueue(name);
        send(context(), queue, "1", "2", "3");
        JMSConsumer consumer = jms.createConsumer(queue);
        assertThat(texts(consumer, 2)).containsExactly("1", "2");

        Runnable undo = mode == JMSContext.SESSION_TRANSACTED ? jms::rollback : jms::recover;
        undo.run();

        List<String> again = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            Message message = next(consumer);
            again.add(message.getBody(String.class) + " " + message.getIntProperty("JMSXDeliveryCount"));
        }
        assertThat(again).containsExactly("1 2", "2 2", "3 1");
        (mode == JMSContext.SESSION_TRANSACTED ? (Runnable) jms::commit : (Runnable) jms::acknowledge).run();
        // By default the client does not wait for the answer to an acknowledgement.
        await().until(() -> status(name).getLong("messages") == 0);
    }

    @Test
    void aListenerThatKeepsFailingEndsInTheDeadLetters() throws Exception {
        STAGE.rest("PUT", "/v1/queues/" + name, "{'maxDeliveries': 3, 'deadLetterQueue': '" + name + ".dead'}");
        JMSContext jms = context();
        AtomicInteger attempts = new AtomicInteger();
        jms.createConsumer(jms.createQueue(name)).setMessageListener(message -> {
            throw new IllegalArgumentException("attempt " + attempts.incrementAndGet());
        });
        JMSContext other = context();
        send(other, other.createQueue(name), "poison");

        Message letter = next(other.createConsumer(other.createQueue(name + ".dead")));
        assertThat(letter.getStringProperty("deadLetterQueue")).isEqualTo(name);
        assertThat(attempts).hasValue(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "compressLargeMessage=true"})
    void aLargeMessageStreamsInAndOutAndReachesAnotherProtocol(String options) throws Exception {
        byte[] noise = new byte[1 << 20];
        new Random(1).nextBytes(noise);
        JMSContext jms = context(options, JMSContext.AUTO_ACKNOWLEDGE);
        JMSConsumer consumer = jms.createConsumer(jms.createTopic(name));
        try (Party.Inbox mqtt = STAGE.receiver(Protocol.MQTT_5).receive(io.crossdock.api.Topic.of(name))) {
            for (byte[] body : List.of(noise, new byte[1 << 20])) {
                BytesMessage streamed = jms.createBytesMessage();
                streamed.setObjectProperty("JMS_AMQ_InputStream", new ByteArrayInputStream(body));
                jms.createProducer().send(jms.createTopic(name), streamed);

                ByteArrayOutputStream saved = new ByteArrayOutputStream();
                next(consumer).setObjectProperty("JMS_AMQ_SaveStream", saved);
                assertThat(Arrays.mismatch(saved.toByteArray(), body)).isEqualTo(-1);
                assertThat(Arrays.mismatch(mqtt.next().bytes(), body)).isEqualTo(-1);
            }
            String text = "grüß ".repeat(100_000);
            send(jms, jms.createTopic(name), text);
            assertThat(text.equals(texts(consumer, 1).get(0))
                            && text.equals(mqtt.next().text()))
                    .isTrue();
        }
    }

    @Test
    void aDurableSubscriptionIsSharedWithTheOtherClientsAndKeepsItsBacklog() throws Exception {
        String selector = "JMSPriority > 3 AND JMSDeliveryMode = 'PERSISTENT' AND note <> 'JMSPriority'";
        List<ConnectionFactory> clients = new ArrayList<>(otherClients());
        clients.add(0, factory(""));
        clients.add(factory(""));
        JMSContext sender = context();
        String waiting = null;
        for (ConnectionFactory client : clients) {
            try (Connection connection = client.createConnection()) {
                connection.setClientID(name + ".id");
                connection.start();
                Session session = connection.createSession();
                MessageConsumer consumer =
                        session.createDurableSubscriber(session.createTopic(name + "/a"), "my.sub", selector, false);
                if (waiting != null) {
                    assertThat(((TextMessage) consumer.receive(Party.PATIENCE_MILLIS)).getText())
                            .isEqualTo(waiting);
                }
                assertThatThrownBy(() -> keep(factory("").createConnection()).setClientID(name + ".id"))
                        .isInstanceOf(InvalidClientIDException.class);
            }
            waiting = Stage.unique("kept");
            sender.createProducer().setProperty("note", "").setPriority(1).send(sender.createTopic(name + ".a"), "low");
            sender.createProducer()
                    .setProperty("note", "")
                    .setPriority(4)
                    .send(sender.createTopic(name + ".a"), waiting);
        }

        JMSContext owner = context();
        owner.setClientID(name + ".id");
        owner.unsubscribe("my.sub");
        assertThatThrownBy(() -> owner.unsubscribe("my.sub")).isInstanceOf(InvalidDestinationRuntimeException.class);
    }

    @Test
    void sharedSubscriptionsSplitTheirMessagesWithQpidJms() {
        JMSContext ours = context("consumerWindowSize=0", JMSContext.AUTO_ACKNOWLEDGE);
        JMSContext theirs = keep(
                new JmsConnectionFactory("amqp://127.0.0.1:" + STAGE.senderPort("amqp") + "?jms.prefetchPolicy.all=0")
                        .createContext());
        List<JMSConsumer> pairs = List.of(
                ours.createSharedConsumer(ours.createTopic(name + ".*"), name),
                theirs.createSharedConsumer(theirs.createTopic(name + ".*"), name),
                theirs.createSharedDurableConsumer(theirs.createTopic(name + ".*"), name),
                ours.createSharedDurableConsumer(ours.createTopic(name + ".*"), name));
        send(ours, ours.createTopic(name + ".a"), "1", "2");

        assertThat(pairs.stream().map(consumer -> texts(consumer, 1).get(0))).containsExactly("1", "2", "1", "2");
        assertThatThrownBy(() -> ours.createSharedConsumer(ours.createTopic("other"), name))
                .hasMessageContaining("another topic");
    }

    @Test
    void aClientIdIsFreeOnceItsSessionHasClosedThoughTheSocketHasNot() throws Exception {
        var sessions = keep(factory("").getServerLocator().createSessionFactory());
        var first = sessions.createSession();
        first.addUniqueMetaData("jms-client-id", name);
        assertThatThrownBy(() -> context().setClientID(name))
                .isInstanceOf(jakarta.jms.InvalidClientIDRuntimeException.class);
        first.close();
        for (int i = 0; i < 20; i++) {
            try (JMSContext next = factory("").createContext()) {
                next.setClientID(name);
            }
        }
    }

    @Test
    void noLocalLeavesOutOnlyItsOwnConnection() throws Exception {
        JMSContext jms = context();
        JMSConsumer consumer = jms.createConsumer(jms.createTopic(name), null, true);
        send(jms, jms.createTopic(name), "own");
        send(context(), jms.createTopic(name), "other");
        STAGE.sender(Protocol.MQTT_5).send(io.crossdock.api.Topic.of(name), new Parcel("mqtt"));

        assertThat(texts(consumer, 2)).containsExactly("other", "mqtt");
    }

    @Test
    void delaysLastValuesDuplicateIdsAndQualifiedNamesWork() throws Exception {
        JMSContext jms = context();
        Queue prices = jms.createQueue(name + ".prices?last-value=true");
        for (String value : List.of("old", "new")) {
            jms.createProducer().setProperty("_AMQ_LVQ_NAME", "gold").send(prices, value);
        }
        assertThat(texts(jms.createConsumer(prices), 1)).containsExactly("new");

        Queue once = jms.createQueue(name + ".once");
        context().createProducer().setDeliveryDelay(3_600_000).send(once, "later");
        for (String id : List.of("a", "a", "b")) {
            jms.createProducer().setProperty("_AMQ_DUPL_ID", id).send(once, id);
        }
        assertThat(texts(jms.createConsumer(jms.createQueue(name + ".once::" + name + ".once")), 2))
                .containsExactly("a", "b");
        assertThat(status(name + ".once").getLong("delayed")).isOne();

        jms.createConsumer(jms.createTopic(name + ".news::" + name + ".reader")).close();
        send(jms, jms.createTopic(name + ".news"), "kept");
        assertThat(status(name + ".reader").getLong("messages")).isOne();
        assertThat(texts(jms.createConsumer(jms.createTopic(name + ".news::" + name + ".reader")), 1))
                .containsExactly("kept");
    }

    @Test
    void whatCannotBeDoneIsRefusedByName() {
        STAGE.rest("PUT", "/v1/queues/" + name, "{'maxMessages': 1}");
        JMSContext jms = context();
        Queue full = jms.createQueue(name);
        send(jms, full, "fits");
        assertThatThrownBy(() -> send(jms, full, "over")).hasMessageContaining(name);
        JMSContext transacted = context("blockOnDurableSend=false", JMSContext.SESSION_TRANSACTED);
        send(transacted, full, "over");
        assertThatThrownBy(transacted::commit).isInstanceOf(TransactionRolledBackRuntimeException.class);

        TemporaryQueue gone = jms.createTemporaryQueue();
        Party.unchecked(() -> {
            gone.delete();
            return gone;
        });
        assertThatThrownBy(() -> send(jms, gone, "late")).isInstanceOf(InvalidDestinationRuntimeException.class);
        assertThatThrownBy(() -> jms.createConsumer(full, "a = = 1"))
                .isInstanceOf(InvalidSelectorRuntimeException.class);
        assertThatThrownBy(() -> jms.createConsumer(jms.createQueue("orders.#")))
                .hasMessageContaining("wildcard");
        assertThatThrownBy(() -> send(jms, jms.createQueue(name + "x?non-destructive=true"), ""))
                .hasMessageContaining("non-destructive");
        assertThatThrownBy(() -> send(jms, jms.createQueue("activemq.management"), ""))
                .hasMessageContaining("REST API");
    }

    @Test
    void aCompletionListenerHearsOfEachSendAndOfARefusal() throws Exception {
        STAGE.rest("PUT", "/v1/queues/" + name, "{'maxMessages': 100}");
        JMSContext jms = context("confirmationWindowSize=1000", JMSContext.AUTO_ACKNOWLEDGE);
        BlockingQueue<Boolean> outcomes = new LinkedBlockingQueue<>();
        JMSProducer producer = jms.createProducer().setAsync(new CompletionListener() {
            @Override
            public void onCompletion(Message message) {
                outcomes.add(true);
            }

            @Override
            public void onException(Message message, Exception failure) {
                outcomes.add(false);
            }
        });
        Queue queue = jms.createQueue(name);
        IntStream.range(0, 103).forEach(i -> producer.send(queue, "text"));

        await().until(() -> outcomes.size() >= 103);
        assertThat(outcomes).hasSize(103).filteredOn(stored -> stored).hasSize(100);
    }

    @Test
    void aBranchIsPreparedOnOneConnectionAndResolvedOnAnother() throws Exception {
        ActiveMQConnectionFactory factory = factory("");
        XAJMSContext first = keep(factory.createXAContext());
        XAResource resource = first.getXAResource();
        XAResource other = keep(factory.createXAContext()).getXAResource();
        assertThat(resource.isSameRM(other)).isFalse();
        Queue in = first.createQueue(name + ".in");
        Queue out = first.createQueue(name + ".out");
        send(context(), in, "work");
        JMSConsumer consumer = first.createConsumer(in);

        for (String end : List.of("rollback", "prepare and rollback", "prepare and commit")) {
            Xid xid = new XidImpl(end.getBytes(UTF_8), 7, name.getBytes(UTF_8));
            resource.start(xid, XAResource.TMNOFLAGS);
            assertThat(texts(consumer, 1)).containsExactly("work");
            resource.end(xid, XAResource.TMSUSPEND);
            resource.start(xid, XAResource.TMRESUME);
            send(first, out, end);
            resource.end(xid, XAResource.TMSUCCESS);
            if (end.equals("rollback")) {
                resource.rollback(xid);
                continue;
            }
            assertThat(resource.prepare(xid)).isEqualTo(XAResource.XA_OK);
            assertThat(other.recover(XAResource.TMSTARTRSCAN)).contains(xid);
            if (end.endsWith("commit")) {
                other.commit(xid, false);
            } else {
                other.rollback(xid);
            }
            assertThatThrownBy(() -> other.commit(xid, false))
                    .isInstanceOfSatisfying(
                            XAException.class, e -> assertThat(e.errorCode).isEqualTo(XAException.XAER_NOTA));
        }

        assertThat(texts(context().createConsumer(out), 1)).containsExactly("prepare and commit");
        assertThat(status(name + ".in").getLong("messages")).isZero();
    }
}
