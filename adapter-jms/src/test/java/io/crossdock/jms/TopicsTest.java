package io.crossdock.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.Map;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQTempQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicsTest extends JmsFixture {
    @Test
    void wildcardsAreActiveMqsAndSlashesSeparateToo() throws Exception {
        Session session = session();
        MessageConsumer any = session.createConsumer(topic("a.>"));
        MessageConsumer one = session.createConsumer(topic("a/*"));
        MessageConsumer literal = session.createConsumer(topic("a.#,*.#"));

        for (String name : List.of("a", "a.b.c", "a.b\\.c", "a.#")) {
            send(session, topic(name), name);
        }
        send(session, topic("z.#"), "end");

        assertThat(texts(any, 4)).containsExactly("a", "a.b.c", "a.b\\.c", "a.#");
        assertThat(texts(one, 2)).containsExactly("a.b\\.c", "a.#");
        assertThat(texts(literal, 2)).containsExactly("a.#", "end");
    }

    @Test
    void noLocalLeavesOutTheOwnConnection() throws Exception {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(topic("t"), null, true);
        send(session, topic("t"), "own");
        send(session(), topic("t"), "foreign");

        assertThat(texts(consumer, 1)).containsExactly("foreign");
        consumer.close();
        eventually(() -> queues().isEmpty());
    }

    @Test
    void aDurableSubscriptionOutlivesARestartUntilItIsRemoved() throws Exception {
        session("jms.clientID=app", 1)
                .createDurableSubscriber(topic("t"), "news")
                .close();
        restart(Map.of());
        send(session(), topic("t"), "kept");
        assertThat(storedTexts("$jms/durable/app/news")).containsExactly("kept");

        Session session = session("jms.clientID=app", 1);
        MessageConsumer consumer = session.createDurableSubscriber(topic("t"), "news");
        assertThat(texts(consumer, 1)).containsExactly("kept");
        assertThatThrownBy(() -> session.unsubscribe("news")).hasMessageContaining("still has a consumer");
        consumer.close();
        session.unsubscribe("news");

        assertThatThrownBy(() -> session.unsubscribe("news")).isInstanceOf(InvalidDestinationException.class);
    }

    @Test
    void eachVirtualTopicQueueGetsACopyAlsoWithoutAConsumer() throws Exception {
        Session session = session();
        MessageConsumer a = session.createConsumer(queue("Consumer.A.VirtualTopic.Orders"));
        session.createConsumer(queue("Consumer.B.VirtualTopic.>")).close();

        send(session, topic("VirtualTopic.Orders"), "x");

        assertThat(next(a).getJMSDestination()).isEqualTo(queue("Consumer.A.VirtualTopic.Orders"));
        assertThat(storedTexts("Consumer.B.VirtualTopic.>")).containsExactly("x");
    }

    @Test
    void aLogIsATopicThatCanBeReplayed() throws Exception {
        Session session = session();
        send(session, topic("$log/sales"), "a", "b");

        assertThat(texts(session.createConsumer(topic("$log/sales;from=earliest")), 2))
                .containsExactly("a", "b");
        assertThatThrownBy(() -> session.createConsumer(topic("$log/sales;form=1")))
                .hasMessageContaining("form");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResponderOnANewConnectionCanReplyAtOnce(boolean byTopic) throws Exception {
        Session requester = session();
        Destination replies = byTopic ? requester.createTemporaryTopic() : requester.createTemporaryQueue();
        MessageConsumer waiting = requester.createConsumer(replies);
        Message request = requester.createMessage();
        request.setJMSReplyTo(replies);
        requester.createProducer(queue("requests")).send(request);

        Session responder = session();
        send(responder, next(responder.createConsumer(queue("requests"))).getJMSReplyTo(), "reply");

        assertThat(texts(waiting, 1)).containsExactly("reply");
    }

    @Test
    void otherConnectionsHearOfTemporaryQueuesThatComeAndGo() throws Exception {
        ActiveMQConnection observer = connect("");
        Connection owner = connect("");
        ActiveMQTempQueue temporary =
                (ActiveMQTempQueue) owner.createSession(false, 1).createTemporaryQueue();
        eventually(() -> !observer.isDeleted(temporary));

        owner.close();

        eventually(() -> observer.isDeleted(temporary));
        assertThatThrownBy(() -> send(session("jms.watchTopicAdvisories=false", 1), temporary, "late"))
                .isInstanceOf(InvalidDestinationException.class);
    }
}
