package io.crossdock.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.kit.JmsNames;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueuesTest extends JmsFixture {
    private static final Queue JOBS = queue("jobs");

    @ParameterizedTest
    @CsvSource({
        "'', 1",
        "'', 3",
        "jms.prefetchPolicy.all=0, 1",
        "jms.prefetchPolicy.all=1, 1",
        "jms.prefetchPolicy.all=10, 2",
        "jms.prefetchPolicy.all=10, 0",
        "jms.prefetchPolicy.all=100&jms.optimizeAcknowledge=true, 1",
        "jms.sendAcksAsync=false&wireFormat.version=9, 1"
    })
    void everyModeAndPrefetchGetsAllInOrderAndSettlesIt(String options, int mode) throws Exception {
        send(session("jms.useAsyncSend=true&jms.producerWindowSize=4096", 1), JOBS, numbers(200));
        Session session = session(options, mode);
        MessageConsumer consumer = session.createConsumer(JOBS);

        assertThat(texts(consumer, 199)).containsExactly(numbers(199));
        next(consumer).acknowledge();
        if (session.getTransacted()) {
            session.commit();
        }
        consumer.close();

        awaitDepth("jobs", 0);
    }

    @Test
    void holdsNoMoreThanThePrefetch() throws Exception {
        send(session(), JOBS, numbers(10));
        session("jms.prefetchPolicy.all=3", 1).createConsumer(JOBS);

        eventually(() -> status("jobs").inFlight() == 3);
        assertThat(texts(session().createConsumer(JOBS), 7)).startsWith("3");
    }

    @Test
    void aPullEndsAtOnceOrOnTimeAndLeavesNoCredit() throws Exception {
        Session session = session(PULL, 1);
        MessageConsumer consumer = session.createConsumer(JOBS);
        assertThat(consumer.receiveNoWait()).isNull();
        assertThat(consumer.receive(20)).isNull();

        send(session, JOBS, "a");

        assertThat(status("jobs").inFlight()).isZero();
        assertThat(consumer.receiveNoWait()).isNotNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"consumer", "session", "connection"})
    void whatWasSeenComesBackRedeliveredAndWhatWasOnlyPrefetchedDoesNot(String closed) throws Exception {
        send(session(), JOBS, "seen", "prefetched");
        Connection connection = connect("");
        Session session = connection.createSession(false, Session.CLIENT_ACKNOWLEDGE);
        MessageConsumer consumer = session.createConsumer(JOBS);
        next(consumer);
        eventually(() -> status("jobs").inFlight() == 2);

        Map.of("consumer", consumer, "session", session, "connection", connection)
                .get(closed)
                .close();

        MessageConsumer after = session().createConsumer(JOBS);
        assertThat(next(after).getIntProperty("JMSXDeliveryCount")).isEqualTo(2);
        assertThat(next(after).getJMSRedelivered()).isFalse();
    }

    @Test
    void anIndividualAcknowledgementSettlesOnlyItsMessage() throws Exception {
        Session session = session("", ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE);
        send(session, JOBS, "a", "b", "c");
        MessageConsumer consumer = session.createConsumer(JOBS);
        next(consumer);
        next(consumer).acknowledge();

        awaitDepth("jobs", 2);
        assertThat(storedTexts("jobs")).containsExactly("a", "c");
    }

    @Test
    void aClientThatSortsByPriorityAcknowledgesOnlyWhatItHandedOver() throws Exception {
        Session session = session("jms.messagePrioritySupported=true", Session.CLIENT_ACKNOWLEDGE);
        var consumer = (org.apache.activemq.ActiveMQMessageConsumer) session.createConsumer(JOBS);
        send(session, JOBS, "first", "passed over");
        next(consumer);
        eventually(() -> consumer.getMessageSize() == 1);
        session.createProducer(JOBS).send(session.createTextMessage("urgent"), DeliveryMode.PERSISTENT, 9, 0);
        eventually(() -> consumer.getMessageSize() == 2);

        next(consumer).acknowledge();

        awaitDepth("jobs", 1);
        assertThat(storedTexts("jobs")).containsExactly("passed over");
    }

    @Test
    void aPoisonMessageIsFoundAtActiveMqDlq() throws Exception {
        send(session(), JOBS, "poison");
        Session session = session(NO_DELAY + "&jms.redeliveryPolicy.maximumRedeliveries=2", Session.CLIENT_ACKNOWLEDGE);
        MessageConsumer consumer = session.createConsumer(JOBS);
        for (int attempt = 1; attempt <= 3; attempt++) {
            assertThat(next(consumer).getIntProperty("JMSXDeliveryCount")).isEqualTo(attempt);
            session.recover();
        }
        awaitDepth("dead-letters", 1);

        ActiveMQMessage dead = (ActiveMQMessage) next(session().createConsumer(queue("ActiveMQ.DLQ")));

        assertThat(dead.getBody(String.class)).isEqualTo("poison");
        assertThat(dead.getJMSDestination()).isEqualTo(queue("ActiveMQ.DLQ"));
        assertThat(dead.getOriginalDestination()).isEqualTo(JOBS);
        assertThat(dead.getStringProperty("dlqDeliveryFailureCause")).contains("redelivery policy");
    }

    @Test
    void aMessageThatExpiresInThePrefetchIsExpiredByItsQueue() throws Exception {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(JOBS);
        Message brief = session.createTextMessage("brief");
        session.createProducer(JOBS).send(brief, DeliveryMode.PERSISTENT, 4, 200);
        send(session, JOBS, "lasting");
        eventually(() -> System.currentTimeMillis() > brief.getJMSExpiration());

        assertThat(texts(consumer, 1)).containsExactly("lasting");
        eventually(() -> status("jobs").expired() == 1);
    }

    @Test
    void aPersistentMessageThatExpiresIsDeadLetteredUnlessItsQueueSaysOtherwise() throws Exception {
        declare(QueueSpec.named("dead-letters"));
        Session session = session("jms.clientID=reader", Session.AUTO_ACKNOWLEDGE);
        session.createDurableSubscriber(topic("news"), "durable").close();
        declare(QueueSpec.named("dropping")
                .withSettings(JmsNames.QUEUE_SETTINGS)
                .with(QueueSettings.DEAD_LETTER_EXPIRED, false));
        MessageProducer producer = session.createProducer(null);
        producer.send(JOBS, session.createTextMessage("transient"), DeliveryMode.NON_PERSISTENT, 4, 1);
        producer.send(queue("dropping"), session.createTextMessage("unwanted"), DeliveryMode.PERSISTENT, 4, 1);
        producer.send(JOBS, session.createTextMessage("queued"), DeliveryMode.PERSISTENT, 4, 1);
        producer.send(topic("news"), session.createTextMessage("published"), DeliveryMode.PERSISTENT, 4, 1);

        awaitDepth("jobs", 0);
        awaitDepth("dropping", 0);
        awaitDepth("dead-letters", 2);
        assertThat(storedTexts("dead-letters")).containsExactlyInAnyOrder("queued", "published");
        assertThat(status("jobs").expired()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "jms.prefetchPolicy.all=2", PULL})
    void aBrowserSeesWhatItsSelectorPicksAndTakesNothing(String options) throws Exception {
        Session session = session(options, 1);
        MessageProducer producer = session.createProducer(JOBS);
        for (int n = 0; n < 6; n++) {
            Message message = session.createMessage();
            message.setIntProperty("n", n);
            producer.send(message, DeliveryMode.NON_PERSISTENT, 4, 0);
        }

        java.util.Enumeration<?> seen = session.createBrowser(JOBS, "n >= 1").getEnumeration();

        assertThat(Collections.list(seen)).hasSize(5);
        assertThat(status("jobs").ready()).isEqualTo(6);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", PULL})
    void aWildcardReadsExistingAndLaterQueues(String options) throws Exception {
        send(session(), queue("orders.eu"), "old");
        MessageConsumer consumer = session(options, 1).createConsumer(queue("orders.>"));
        send(session(), queue("other"), "unrelated");
        send(session(), queue("orders,orders.us.west"), "new");

        assertThat(texts(consumer, 3)).containsExactlyInAnyOrder("old", "new", "new");
        assertThat(status("other").ready()).isEqualTo(1);
    }

    @Test
    void aCompositeReachesQueuesAndTopics() throws Exception {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(queue("a,topic://t"));

        send(session, queue("a,b,topic://t"), "x");

        assertThat(List.of(next(consumer).getJMSDestination(), next(consumer).getJMSDestination()))
                .containsExactlyInAnyOrder(queue("a"), topic("t"));
        assertThat(storedTexts("b")).containsExactly("x");
    }

    @Test
    void anExclusiveConsumerGetsEverythingUntilItLeaves() throws Exception {
        Queue exclusive = queue("jobs?consumer.exclusive=true");
        MessageConsumer first = session().createConsumer(exclusive);
        MessageConsumer standby = session().createConsumer(exclusive);
        send(session(), JOBS, numbers(5));

        assertThat(texts(first, 4)).containsExactly(numbers(4));
        first.close();
        assertThat(texts(standby, 1)).containsExactly("4");
    }

    @Test
    void theFirstMessageGoesToTheFirstConsumerAlsoAfterOthersHaveLeft() throws Exception {
        send(session(), queue("q"), "earlier");
        try (MessageConsumer earlier = session().createConsumer(queue("q"))) {
            next(earlier);
        }
        MessageConsumer first = session().createConsumer(queue("q"));
        MessageConsumer second = session().createConsumer(queue("q"));

        send(session(), queue("q"), "a", "b");

        assertThat(texts(first, 1)).containsExactly("a");
        assertThat(texts(second, 1)).containsExactly("b");
    }

    @Test
    void aGroupStaysWithOneConsumer() throws Exception {
        Session session = session();
        List<MessageConsumer> consumers =
                List.of(session().createConsumer(JOBS), session().createConsumer(JOBS));
        MessageProducer producer = session.createProducer(JOBS);
        for (String group : List.of("a", "b", "b", "a", "a", "b")) {
            Message message = session.createTextMessage(group);
            message.setStringProperty("JMSXGroupID", group);
            producer.send(message);
        }

        for (MessageConsumer consumer : consumers) {
            assertThat(Set.copyOf(texts(consumer, 3))).hasSize(1);
        }
    }

    @Test
    void aScheduledMessageWaitsAndLosesItsDelay() throws Exception {
        Session session = session();
        Message later = session.createTextMessage("later");
        later.setLongProperty("AMQ_SCHEDULED_DELAY", 300);
        session.createProducer(JOBS).send(later);

        Message received = next(session.createConsumer(JOBS));

        assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(later.getJMSTimestamp() + 300);
        assertThat(received.propertyExists("AMQ_SCHEDULED_DELAY")).isFalse();
    }

    @Test
    void aFullQueueRefusesASendToItsCallerOrToTheExceptionListener() throws Exception {
        declare(QueueSpec.named("jobs").with(QueueSettings.MAX_MESSAGES, 1L));
        assertThatThrownBy(() -> send(session(), JOBS, "a", "b")).isInstanceOf(ResourceAllocationException.class);

        Connection connection = connect("jms.useAsyncSend=true");
        List<JMSException> heard = new CopyOnWriteArrayList<>();
        connection.setExceptionListener(heard::add);
        send(connection.createSession(false, 1), JOBS, "c");

        eventually(() -> !heard.isEmpty());
        assertThat(heard.get(0)).isInstanceOf(ResourceAllocationException.class);
    }

    @Test
    void deletingAQueueTellsItsConsumer() throws Exception {
        ActiveMQConnection connection = connect("");
        List<JMSException> heard = new CopyOnWriteArrayList<>();
        connection.setExceptionListener(heard::add);
        connection.createSession(false, 1).createConsumer(JOBS);
        assertThatThrownBy(() -> connection.destroyDestination((ActiveMQQueue) JOBS))
                .hasMessageContaining("consumer");

        broker.call(core -> core.queues().delete("jobs"));

        eventually(() -> !heard.isEmpty());
        assertThat(heard.get(0)).isInstanceOf(InvalidDestinationException.class);
    }
}
