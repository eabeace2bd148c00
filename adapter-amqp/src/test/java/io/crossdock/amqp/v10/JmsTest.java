package io.crossdock.amqp.v10;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.core.broker.config.BrokerSettings;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.TransactionRolledBackRuntimeException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Enumeration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.apache.qpid.jms.message.JmsMessageSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a JMS application sees, through Qpid JMS 2.x. */
class JmsTest extends BrokerFixture {
    private final Queue orders = new JmsQueue("orders");
    private final Topic prices = new JmsTopic("prices.eu");

    private static String text(JMSConsumer consumer) {
        return consumer.receiveBody(String.class, PATIENCE_MILLIS);
    }

    private void send(Destination to, String... texts) {
        try (JMSContext context = factory("").createContext()) {
            for (String text : texts) {
                context.createProducer().send(to, text);
            }
        }
    }

    @Test
    void deliversByPriorityAndSurvivesARestart() {
        try (JMSContext context = factory("").createContext()) {
            context.createProducer().setPriority(1).send(orders, "low");
            context.createProducer().setPriority(8).send(orders, "high");
        }
        broker.restart();
        JMSConsumer consumer = jms().createConsumer(orders);
        assertThat(List.of(text(consumer), text(consumer))).containsExactly("high", "low");
    }

    @Test
    void holdsBackADelayedMessageAndDeadLettersAnExpiredOne() throws Exception {
        JMSContext context = jms("jms.localMessageExpiry=false", JMSContext.AUTO_ACKNOWLEDGE);
        context.createProducer().setDeliveryDelay(50).setTimeToLive(1).send(orders, "expired");
        context.createProducer().setDeliveryDelay(400).send(orders, "delayed");
        Message message = context.createConsumer(orders).receive(PATIENCE_MILLIS);
        assertThat(message.getBody(String.class)).isEqualTo("delayed");
        assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(message.getJMSDeliveryTime());
        assertThat(text(jms().createConsumer(new JmsQueue("dead-letters")))).isEqualTo("expired");
    }

    @Test
    void twentyConsumersWorkThroughOnePartitionInParallelPastARecordThatAlwaysFails() {
        send(
                new JmsTopic("$log/jobs"),
                IntStream.range(0, 200).mapToObj(Integer::toString).toArray(String[]::new));
        Collection<String> done = new ConcurrentLinkedQueue<>();
        // None gets past its first record until all twenty hold one.
        Phaser allBusy = new Phaser(20);
        for (int i = 0; i < 20; i++) {
            JMSContext context = jms("jms.prefetchPolicy.all=1", JMSContext.CLIENT_ACKNOWLEDGE);
            context.createConsumer(new JmsTopic("$log/jobs;from=earliest;group=workers"))
                    .setMessageListener(message -> {
                        if (allBusy.getPhase() == 0) {
                            allBusy.arriveAndAwaitAdvance();
                        }
                        assertDoesNotThrow(() -> {
                            String body = message.getBody(String.class);
                            if (body.equals("7")) {
                                message.setIntProperty(
                                        JmsMessageSupport.JMS_AMQP_ACK_TYPE, JmsMessageSupport.MODIFIED_FAILED);
                            } else {
                                done.add(body);
                            }
                            message.acknowledge();
                        });
                    });
        }
        assertThat(text(jms().createConsumer(new JmsQueue("dead-letters")))).isEqualTo("7");
        await().until(() -> done.size() >= 199);
        assertThat(done).hasSize(199).doesNotHaveDuplicates();
    }

    @Test
    void pullsWithoutPrefetch() {
        JMSConsumer consumer =
                jms("jms.prefetchPolicy.all=0", JMSContext.AUTO_ACKNOWLEDGE).createConsumer(orders);
        assertThat(consumer.receiveNoWait()).isNull();
        assertThat(consumer.receive(10)).isNull();
        send(orders, "a", "b");
        assertThat(consumer.receiveBodyNoWait(String.class)).isEqualTo("a");
        assertThat(broker.status("orders").ready()).isEqualTo(1);
    }

    @Test
    void aConsumerForEachMessageCostsThePrefetchedOnesNoAttempt() throws Exception {
        send(orders, IntStream.range(0, 15).mapToObj(Integer::toString).toArray(String[]::new));
        JMSContext context = jms();
        for (int i = 0; i < 15; i++) {
            try (JMSConsumer consumer = context.createConsumer(orders)) {
                Message message = consumer.receive(PATIENCE_MILLIS);
                assertThat(message.getBody(String.class)).isEqualTo(Integer.toString(i));
                assertThat(message.getJMSRedelivered()).isFalse();
            }
        }
    }

    @Test
    void whatTheApplicationSawAndDidNotAcknowledgeIsRedelivered() throws Exception {
        send(orders, "seen", "prefetched");
        try (JMSContext context = factory("").createContext(JMSContext.CLIENT_ACKNOWLEDGE)) {
            assertThat(text(context.createConsumer(orders))).isEqualTo("seen");
        }
        JMSConsumer consumer = jms().createConsumer(orders);
        assertThat(consumer.receive(PATIENCE_MILLIS).getIntProperty("JMSXDeliveryCount"))
                .isEqualTo(2);
        assertThat(consumer.receive(PATIENCE_MILLIS).getJMSRedelivered()).isFalse();
    }

    @Test
    void aTransactionMovesAMessageOrDoesNothing() throws Exception {
        send(orders, "a");
        JMSContext context = jms("", JMSContext.SESSION_TRANSACTED);
        JMSConsumer consumer = context.createConsumer(orders);
        context.createProducer().send(new JmsQueue("done"), text(consumer) + " rolled back");
        context.rollback();
        Message again = consumer.receive(PATIENCE_MILLIS);
        assertThat(again.getJMSRedelivered()).isTrue();
        context.createProducer().send(new JmsQueue("done"), again.getBody(String.class) + " committed");
        context.commit();
        assertThat(broker.status("orders").messages()).isZero();
        assertThat(broker.browse("done"))
                .extracting(message -> new String(message.content().body(), UTF_8))
                .containsExactly("a committed");
    }

    @Test
    void aRefusedSendFailsTheCommit() {
        JMSContext context = jms("", JMSContext.SESSION_TRANSACTED);
        broker.declare(QueueSpec.named("orders").with(QueueSettings.MAX_MESSAGES, 1L));
        send(orders, "fills it");
        context.createProducer().send(orders, "one too many");
        assertThatThrownBy(context::commit).isInstanceOf(TransactionRolledBackRuntimeException.class);
        assertThat(broker.status("orders").messages()).isEqualTo(1);
    }

    @Test
    void aDeadLetterSaysWhyInItsProperties() throws Exception {
        broker.declare(QueueSpec.named("orders").with(QueueSettings.MAX_DELIVERIES, 2));
        send(orders, "poison");
        JMSContext context = jms("", JMSContext.SESSION_TRANSACTED);
        JMSConsumer consumer = context.createConsumer(orders);
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThat(text(consumer)).isEqualTo("poison");
            context.rollback();
        }

        Message dead = jms().createConsumer(new JmsQueue("dead-letters")).receive(PATIENCE_MILLIS);
        assertThat(dead.getBody(String.class)).isEqualTo("poison");
        assertThat(dead.getStringProperty("deadLetterReason")).isEqualTo("delivery-limit");
        assertThat(dead.getStringProperty("deadLetterQueue")).isEqualTo("orders");
        assertThat(dead.getLongProperty("deadLetterTime")).isGreaterThanOrEqualTo(dead.getJMSTimestamp());
    }

    @ParameterizedTest
    @ValueSource(strings = {"DEFAULT", "UUID", "UUID_STRING", "PREFIXED_UUID_STRING"})
    void selectsByMessageIdAndCorrelationId(String idType) throws Exception {
        JMSContext context = jms("jms.messageIDPolicy.messageIDType=" + idType, JMSContext.AUTO_ACKNOWLEDGE);
        context.createProducer().send(orders, "other");
        Message request = context.createTextMessage("request");
        context.createProducer().send(orders, request);
        String id = request.getJMSMessageID();
        context.createProducer().setJMSCorrelationID(id).send(orders, "reply");
        assertThat(text(context.createConsumer(orders, "JMSCorrelationID = '" + id + "'")))
                .isEqualTo("reply");
        assertThat(text(context.createConsumer(orders, "JMSMessageID IN ('x', '" + id + "')")))
                .isEqualTo("request");
    }

    @Test
    void browsesWithoutTaking() throws Exception {
        send(orders, "a", "b");
        List<String> seen = new ArrayList<>();
        for (Enumeration<?> all = jms().createBrowser(orders).getEnumeration(); all.hasMoreElements(); ) {
            seen.add(((Message) all.nextElement()).getBody(String.class));
        }
        assertThat(seen).containsExactly("a", "b");
        assertThat(broker.status("orders").ready()).isEqualTo(2);
    }

    @Test
    void topicsTakeWildcardsAndLeaveOutLocalMessages() {
        JMSContext context = jms();
        JMSConsumer all = context.createConsumer(new JmsTopic("prices/>"));
        JMSConsumer foreign = context.createConsumer(new JmsTopic("*.eu"), null, true);
        context.createProducer().send(prices, "local");
        send(prices, "foreign");
        assertThat(List.of(text(all), text(all), text(foreign))).containsExactly("local", "foreign", "foreign");
        context.close();
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void aDurableSubscriptionOutlivesTheBrokerUntilItIsChangedOrRemoved() {
        try (JMSContext context = factory("jms.clientID=app").createContext()) {
            context.createDurableConsumer(prices, "mine").close();
        }
        send(prices, "kept");
        broker.restart();
        JMSContext context = jms("jms.clientID=app", JMSContext.AUTO_ACKNOWLEDGE);
        try (JMSConsumer consumer = context.createDurableConsumer(prices, "mine")) {
            assertThat(text(consumer)).isEqualTo("kept");
        }
        send(prices, "lost with the old selector");
        try (JMSConsumer consumer = context.createDurableConsumer(prices, "mine", "JMSPriority > 0", false)) {
            assertThat(consumer.receiveNoWait()).isNull();
        }
        assertThatThrownBy(() -> context.createSharedDurableConsumer(prices, "mine"))
                .hasMessageContaining("not shared");
        context.unsubscribe("mine");
        assertThat(broker.queueNames()).isEmpty();
        assertThatThrownBy(() -> context.unsubscribe("mine")).isInstanceOf(InvalidDestinationRuntimeException.class);
    }

    @Test
    void aSharedSubscriptionSplitsMessagesAndEndsWithItsLastConsumer() {
        JMSConsumer first =
                jms("jms.prefetchPolicy.all=0", JMSContext.AUTO_ACKNOWLEDGE).createSharedConsumer(prices, "team");
        JMSConsumer second =
                jms("jms.prefetchPolicy.all=0", JMSContext.AUTO_ACKNOWLEDGE).createSharedConsumer(prices, "team");
        assertThatThrownBy(() -> jms().createSharedConsumer(new JmsTopic("other"), "team"))
                .hasMessageContaining("in use");
        send(prices, "a", "b");
        assertThat(text(first)).isEqualTo("a");
        first.close();
        assertThat(text(second)).isEqualTo("b");
        second.close();
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void consumersCanJoinAndLeaveASharedSubscriptionAllAtOnce() {
        List<JMSContext> contexts = List.of(jms(), jms(), jms(), jms());
        contexts.stream()
                .map(context -> CompletableFuture.runAsync(
                        () -> {
                            for (int i = 0; i < 10; i++) {
                                context.createSharedConsumer(prices, "team").close();
                            }
                        },
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void aSharedDurableSubscriptionCannotBeRemovedWhileInUse() {
        JMSConsumer consumer = jms().createSharedDurableConsumer(prices, "team");
        JMSContext other = jms();
        assertThatThrownBy(() -> other.unsubscribe("team")).hasMessageContaining("still has a consumer");
        consumer.close();
        other.unsubscribe("team");
        assertThat(broker.queueNames()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void repliesReachATemporaryDestinationWhileItsConnectionLasts(boolean topic) throws Exception {
        JMSContext requester = jms();
        Destination replies = topic ? requester.createTemporaryTopic() : requester.createTemporaryQueue();
        JMSConsumer answers = requester.createConsumer(replies);
        requester.createProducer().setJMSReplyTo(replies).send(orders, "question");
        JMSContext responder = jms();
        Destination replyTo =
                responder.createConsumer(orders).receive(PATIENCE_MILLIS).getJMSReplyTo();
        responder.createProducer().send(replyTo, "answer");
        assertThat(text(answers)).isEqualTo("answer");
        requester.close();
        assertThatThrownBy(() -> responder.createProducer().send(replyTo, "late"))
                .isInstanceOf(InvalidDestinationRuntimeException.class);
        assertThat(broker.queueNames()).containsExactly("orders");
    }

    @Test
    void aClientIdBelongsToOneConnectionAtATime() throws Exception {
        JmsConnectionFactory factory = factory("");
        try (Connection first = factory.createConnection();
                Connection second = factory.createConnection()) {
            first.setClientID("app");
            assertThatThrownBy(() -> second.setClientID("app")).isInstanceOf(InvalidClientIDException.class);
        }
        closing(factory.createConnection()).setClientID("app");
    }

    @Test
    void checksLoginsAndPermissions() {
        broker.restartWith(BrokerSettings.DENY, List.of("send queue://audit*"));
        broker.restartWith(BrokerSettings.ADMIN_PASSWORD, "secret");
        assertThatThrownBy(() -> factory("").createContext("admin", "wrong"))
                .isInstanceOf(JMSSecurityRuntimeException.class);
        assertThatThrownBy(() -> factory("").createContext()).isInstanceOf(JMSSecurityRuntimeException.class);
        JMSProducer producer =
                closing(factory("").createContext("admin", "secret")).createProducer();
        assertThatThrownBy(() -> producer.send(new JmsQueue("audit"), "no"))
                .isInstanceOf(JMSSecurityRuntimeException.class);
        producer.send(orders, "yes");
    }

    @Test
    void anUnknownQueueIsRefusedWhenNoneIsCreatedByUse() throws Exception {
        broker.restartWith(BrokerSettings.AUTO_CREATE, false);
        Session session = closing(factory("").createConnection()).createSession();
        assertThatThrownBy(() -> session.createConsumer(orders)).isInstanceOf(InvalidDestinationException.class);
        assertThatThrownBy(() -> session.createProducer(orders)).isInstanceOf(InvalidDestinationException.class);
    }

    @Test
    void readsALogAsATopic() throws Exception {
        send(new JmsTopic("$log/sales"), "a", "b");
        Message message =
                jms().createConsumer(new JmsTopic("$log/sales;from=1")).receive(PATIENCE_MILLIS);
        assertThat(message.getBody(String.class)).isEqualTo("b");
        assertThat(message.getLongProperty("logOffset")).isEqualTo(1);
    }

    @Test
    void carriesALargeMessageOverWebSocket() {
        byte[] body = new byte[3 << 20];
        new Random(1).nextBytes(body);
        JMSContext context =
                closing(new JmsConnectionFactory("amqpws://127.0.0.1:" + broker.httpPort() + "/amqp").createContext());
        context.createProducer().send(orders, body);
        assertThat(context.createConsumer(orders).receiveBody(byte[].class, PATIENCE_MILLIS))
                .isEqualTo(body);
    }
}
