package io.crossdock.jms;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Property;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Future;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.activemq.advisory.DestinationSource;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DestinationInfo;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.command.RemoveInfo;
import org.junit.jupiter.api.Test;

/** ActiveMQ's advisories, statistics, schedules, retroactive consumers and groups. */
class ServicesTest extends JmsFixture {
    private static Object subject(MessageConsumer advisories) throws JMSException {
        return ((ActiveMQMessage) next(advisories)).getDataStructure();
    }

    private static MessageConsumer advisories(Session session, String name) throws JMSException {
        return session.createConsumer(topic("ActiveMQ.Advisory." + name));
    }

    private static void send(Session session, Destination to, String text, Map<String, Object> properties)
            throws JMSException {
        Message message = session.createTextMessage(text);
        for (var property : properties.entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        session.createProducer(to).send(message);
    }

    /** The replies, which are all there once the request has been answered. */
    private List<Message> ask(String service, Map<String, Object> properties) throws JMSException {
        Session session = session(PULL, Session.AUTO_ACKNOWLEDGE);
        Message request = session.createMessage();
        request.setJMSReplyTo(session.createTemporaryQueue());
        for (var property : properties.entrySet()) {
            request.setObjectProperty(property.getKey(), property.getValue());
        }
        session.createProducer(queue(service)).send(request);
        MessageConsumer consumer = session.createConsumer(request.getJMSReplyTo());
        List<Message> replies = new ArrayList<>();
        for (Message reply = consumer.receiveNoWait(); reply != null; reply = consumer.receiveNoWait()) {
            replies.add(reply);
        }
        return replies;
    }

    private List<Message> manage(String action, String jobId) throws JMSException {
        return ask("ActiveMQ.Scheduler.Management", Map.of("AMQ_SCHEDULER_ACTION", action, "scheduledJobId", jobId));
    }

    @Test
    void theDestinationSourceListsQueuesAndTopicsAsTheyComeAndGo() throws Exception {
        declare(QueueSpec.named("early").withSubscriptions(List.of(Subscription.of(TopicFilter.parse("a/b")))));
        DestinationSource source = connect("").getDestinationSource();
        await().untilAsserted(() -> assertThat(source.getTopics()).containsExactly(new ActiveMQTopic("a.b")));

        declare(QueueSpec.named("late"));
        broker.call(core -> core.queues().delete("early"));

        await().untilAsserted(() -> assertThat(source.getQueues()).containsExactly(new ActiveMQQueue("late")));
    }

    @Test
    void consumersProducersAndConnectionsAreAnnouncedWithTheirCounts() throws Exception {
        Session worker = session();
        MessageConsumer early = worker.createConsumer(queue("orders.eu"));
        Session watcher = session();
        MessageConsumer consumers = advisories(watcher, "Consumer.Queue.orders.>");
        MessageConsumer producers = advisories(watcher, "Producer.Topic.news");
        assertThat(((ConsumerInfo) subject(consumers)).getDestination()).isEqualTo(queue("orders.eu"));

        worker.createConsumer(queue("other"));
        worker.createConsumer(queue("orders.eu"));
        early.close();
        worker.createProducer(topic("news"));
        worker.close();

        for (int count : new int[] {2, 1, 0}) {
            assertThat(next(consumers).getIntProperty("consumerCount")).isEqualTo(count);
        }
        assertThat(subject(producers)).isInstanceOf(ProducerInfo.class);
        assertThat(subject(producers)).isInstanceOf(RemoveInfo.class);

        MessageConsumer connections = advisories(watcher, "Connection");
        assertThat(List.of(subject(connections), subject(connections))).hasOnlyElementsOfType(ConnectionInfo.class);
        connect("jms.clientID=visitor&jms.userName=u&jms.password=secret").close();
        ConnectionInfo visitor = (ConnectionInfo) subject(connections);
        assertThat(visitor.getClientId()).isEqualTo("visitor");
        assertThat(visitor.getPassword()).isNull();
        assertThat(((RemoveInfo) subject(connections)).getObjectId()).isEqualTo(visitor.getConnectionId());
    }

    @Test
    void aDeadLetterIsAnnouncedAndAnOldOneIsNot() throws Exception {
        Session worker = session("jms.redeliveryPolicy.maximumRedeliveries=0", Session.SESSION_TRANSACTED);
        MessageConsumer consumer = worker.createConsumer(queue("work"));
        for (int count = 1; count <= 2; count++) {
            MessageConsumer advisories = advisories(session(), "MessageDLQd.Queue.work");
            send(session(), queue("work"), "poison");
            String id = next(consumer).getJMSMessageID();
            worker.rollback();
            assertThat(next(advisories).getStringProperty("orignalMessageId")).isEqualTo(id);
        }
    }

    @Test
    void aUserIsToldOnlyOfWhatItMaySee() throws Exception {
        List.of("theirs", "mine").forEach(name -> declare(QueueSpec.named(name)));
        restart(Map.of("admin.password", "root", "security.passwordIterations", "4096"));
        broker.call(core -> AdminSession.of(core)
                .users()
                .defineRole(new RoleSpec("own", List.of(), List.of("queue://mine"), List.of(), UserSpec.Source.API)));
        broker.call(core ->
                AdminSession.of(core).users().define(UserSpec.of("ann", "own"), new Users.Password("p", false)));
        Session admin = session("jms.userName=admin&jms.password=root", Session.AUTO_ACKNOWLEDGE);
        Session ann = session("jms.userName=ann&jms.password=p", Session.AUTO_ACKNOWLEDGE);
        MessageConsumer queues = advisories(ann, "Queue");
        MessageConsumer consumers = advisories(ann, "Consumer.>");

        admin.createConsumer(queue("theirs"));
        admin.createConsumer(topic("theirs"));
        admin.createConsumer(queue("mine"));

        assertThat(((ConsumerInfo) subject(consumers)).getDestination()).isEqualTo(queue("mine"));
        assertThat(((DestinationInfo) subject(queues)).getDestination()).isEqualTo(queue("mine"));
        assertThat(queues.receiveNoWait()).isNull();
        assertThatThrownBy(() -> advisories(ann, "Connection")).hasMessageContaining("may not");
    }

    @Test
    void aRedriveGivesNothingToAnotherUserWhoHasTakenASubscriptionsName() throws Exception {
        restart(Map.of("admin.password", "root", "security.passwordIterations", "4096"));
        broker.call(core -> AdminSession.of(core)
                .users()
                .defineRole(new RoleSpec("news", List.of(), List.of("topic://news"), List.of(), UserSpec.Source.API)));
        broker.call(core ->
                AdminSession.of(core).users().define(UserSpec.of("bob", "news"), new Users.Password("p", false)));
        try (var first = connect(
                "jms.clientID=desk&jms.userName=admin&jms.password=root&jms.redeliveryPolicy.maximumRedeliveries=0")) {
            Session admin = first.createSession(true, Session.SESSION_TRANSACTED);
            try (MessageConsumer payroll = admin.createDurableSubscriber(topic("payroll"), "inbox")) {
                send(admin, topic("payroll"), "secret");
                admin.commit();
                next(payroll);
                admin.rollback();
                eventually(() -> queues().contains("dead-letters"));
                awaitDepth("dead-letters", 1);
            }
            admin.unsubscribe("inbox");
        }
        session("jms.clientID=desk&jms.userName=bob&jms.password=p", Session.AUTO_ACKNOWLEDGE)
                .createDurableSubscriber(topic("news"), "inbox");

        long moved = broker.call(core -> core.queues().redrive("dead-letters", 10));

        assertThat(moved).isZero();
        assertThat(storedTexts("dead-letters")).containsExactly("secret");
    }

    @Test
    void theStatisticsPlugInsQueriesAreAnswered() throws Exception {
        Session session = session();
        send(session, queue("a.x"), "1", "2");
        send(session, queue("a.y"), "3");
        send(session, queue("b"), "4");

        List<String> sizes = new ArrayList<>();
        for (Message reply : ask("ActiveMQ.Statistics.Destination.a.>", Map.of())) {
            sizes.add(((MapMessage) reply).getString("destinationName") + " " + ((MapMessage) reply).getLong("size"));
        }
        assertThat(sizes).containsExactly("queue://a.x 2", "queue://a.y 1");
        assertThat(((MapMessage) ask("ActiveMQ.Statistics.Broker", Map.of()).get(0)).getLong("size"))
                .isEqualTo(4);
    }

    @Test
    void aRepeatingScheduleSendsEachMessageOnceAcrossARestart() throws Exception {
        Session transacted = session("", Session.SESSION_TRANSACTED);
        Map<String, Object> schedule = Map.of("AMQ_SCHEDULED_PERIOD", 100L, "AMQ_SCHEDULED_REPEAT", 9);
        send(transacted, queue("ticks"), "dropped", schedule);
        transacted.rollback();
        send(transacted, queue("ticks"), "tick", schedule);
        transacted.commit();
        await().pollInterval(Duration.ofMillis(10))
                .until(() ->
                        broker.call(core -> Future.succeededFuture(core.queues().find("ticks") != null)));

        restart(Map.of());

        await().atMost(Duration.ofSeconds(30)).until(() -> manage("BROWSE", "").isEmpty());
        assertThat(stored("ticks")).hasSize(10).allSatisfy(content -> {
            assertThat(content.body()).asString(UTF_8).isEqualTo("tick");
            assertThat(content.properties()).extracting(Property::name).containsExactly("scheduledJobId");
        });
    }

    @Test
    void cronSchedulesAndDelayedMessagesAreListedAndRemoved() throws Exception {
        send(session(), topic("reports"), "yearly", Map.of("AMQ_SCHEDULED_CRON", "0 0 29 2 *"));
        send(session(), queue("later"), "delayed", Map.of("AMQ_SCHEDULED_DELAY", 3_600_000L));
        send(session(), queue("later"), "also", Map.of("AMQ_SCHEDULED_DELAY", 3_600_000L));

        List<Message> jobs = manage("BROWSE", "");
        assertThat(jobs).extracting(job -> ((TextMessage) job).getText()).containsExactly("yearly", "delayed", "also");
        manage("REMOVE", jobs.get(1).getStringProperty("scheduledJobId"));
        assertThat(manage("BROWSE", ""))
                .extracting(job -> ((TextMessage) job).getText())
                .containsExactly("yearly", "also");
        manage("REMOVEALL", "");
        assertThat(manage("BROWSE", "")).isEmpty();
        assertThat(stored("later")).isEmpty();
    }

    @Test
    void aRetroactiveConsumerStartsWithTheRetainedMessage() throws Exception {
        Session session = session();
        send(session, topic("prices.gold"), "retained", Map.of("ActiveMQ.Retain", true));
        MessageConsumer retroactive = session.createConsumer(topic("prices.>?consumer.retroactive=true"));
        MessageConsumer plain = session.createConsumer(topic("prices.>"));

        send(session, topic("prices.gold"), "live");

        assertThat(texts(retroactive, 2)).containsExactly("retained", "live");
        assertThat(texts(plain, 1)).containsExactly("live");
    }

    @Test
    void aGroupStaysWithItsConsumerUntilItIsClosedOrThatLeaves() throws Exception {
        Session sender = session();
        MessageConsumer one = session(PULL + "&jms.sendAcksAsync=false", Session.AUTO_ACKNOWLEDGE)
                .createConsumer(queue("q"));
        MessageConsumer other = session(PULL + "&jms.sendAcksAsync=false", Session.AUTO_ACKNOWLEDGE)
                .createConsumer(queue("q"));
        for (int sequence : new int[] {1, -1, 1, 2}) {
            send(sender, queue("q"), "text", Map.of("JMSXGroupID", "g", "JMSXGroupSeq", sequence));
        }

        assertThat(next(one).getBooleanProperty("JMSXGroupFirstForConsumer")).isTrue();
        assertThat(other.receiveNoWait()).isNull();
        assertThat(next(one).getBooleanProperty("JMSXGroupFirstForConsumer")).isFalse();
        assertThat(next(other).getBooleanProperty("JMSXGroupFirstForConsumer")).isTrue();
        assertThat(one.receiveNoWait()).isNull();
        other.close();
        assertThat(next(one).getIntProperty("JMSXGroupSeq")).isEqualTo(2);
    }
}
