package io.crossdock.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailoverTest extends JmsFixture {
    private static final Queue JOBS = queue("jobs");
    private final ExecutorService application = Executors.newSingleThreadExecutor();
    private Relay relay;

    @BeforeEach
    void startRelay() throws IOException {
        relay = new Relay(this::port);
        opened.push(relay);
        opened.push(application::shutdownNow);
        declare(QueueSpec.named("jobs").withSubscriptions(List.of(Subscription.of(TopicFilter.parse("t")))));
    }

    /** Lets the broker do the work, loses its answer, and has the client ask again. */
    private void replay(Callable<?> call, long depth, boolean restart) throws Exception {
        relay.loseAnswers();
        var waiting = application.submit(call);
        awaitDepth("jobs", depth);
        if (restart) {
            restart(Map.of());
        }
        relay.cut();
        waiting.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false"})
    void aSendWhoseAnswerWasLostIsStoredOnce(boolean byTopic, boolean restart) throws Exception {
        Connection connection = connectTo(relay.url("jms.clientID=app"));
        Session session = connection.createSession(false, 1);
        MessageProducer producer = session.createProducer(byTopic ? topic("t") : JOBS);

        replay(
                () -> {
                    producer.send(session.createTextMessage("once"));
                    return null;
                },
                1,
                restart);
        producer.send(session.createTextMessage("next"));

        assertThat(storedTexts("jobs")).containsExactly("once", "next");
    }

    @Test
    void cachedAsynchronousSendsAreNotStoredAgain() throws Exception {
        Session session =
                connectTo(relay.url("trackMessages=true&jms.useAsyncSend=true")).createSession(false, 1);
        send(session, JOBS, numbers(20));
        awaitDepth("jobs", 20);

        relay.cut();

        eventually(() -> broker.counters().getOrDefault("openwire.replaysDropped", 0L) == 20);
        assertThat(storedTexts("jobs")).containsExactly(numbers(20));
    }

    @Test
    void aBreakInsideATransactionRepeatsWhatWasReceivedAndNotWhatWasSent() throws Exception {
        publish(io.crossdock.api.Message.to(new Address.Queue("in"), Content.text("foreign")));
        send(session(), queue("in"), "native");
        Session session = connectTo(relay.url(NO_DELAY)).createSession(true, Session.SESSION_TRANSACTED);
        MessageConsumer consumer = session.createConsumer(queue("in"));
        send(session, JOBS, texts(consumer, 2).toArray(String[]::new));

        relay.cut();
        eventually(() -> broker.call(core -> core.queues().browse("in", -1, 1, null))
                        .get(0)
                        .failures()
                > 0);
        try {
            session.commit();
        } catch (TransactionRolledBackException allowed) {
            send(session, JOBS, texts(consumer, 2).toArray(String[]::new));
            session.commit();
        }

        awaitDepth("in", 0);
        assertThat(storedTexts("jobs")).containsExactlyInAnyOrder("foreign", "native");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBranchThatWasCommittedIsNotDoneAgainWhenItIsReplayed(boolean restart) throws Exception {
        XAConnection connection = new ActiveMQXAConnectionFactory(relay.url("")).createXAConnection();
        opened.push(connection);
        XASession session = connection.createXASession();
        XAResource resource = session.getXAResource();
        XATransactionId xid = new XATransactionId();
        xid.setGlobalTransactionId(new byte[] {1});
        xid.setBranchQualifier(new byte[] {2});
        resource.start(xid, XAResource.TMNOFLAGS);
        send(session, JOBS, "once");
        resource.end(xid, XAResource.TMSUCCESS);
        resource.prepare(xid);

        replay(() -> assertThatThrownBy(() -> resource.commit(xid, false)).isInstanceOf(XAException.class), 1, restart);

        assertThat(resource.recover(XAResource.TMSTARTRSCAN)).isEmpty();
        assertThat(storedTexts("jobs")).containsExactly("once");
    }

    @Test
    void consumersAndTemporaryQueuesComeBackAfterARestart() throws Exception {
        Session session = connectTo(relay.url("")).createSession(false, 1);
        TemporaryQueue temporary = session.createTemporaryQueue();
        MessageConsumer replies = session.createConsumer(temporary);
        MessageConsumer jobs = session.createConsumer(JOBS);

        restart(Map.of());
        relay.cut();
        eventually(() -> status("jobs").consumers() == 1);
        send(session(), temporary, "reply");
        send(session(), JOBS, numbers(3));

        assertThat(texts(replies, 1)).containsExactly("reply");
        assertThat(texts(jobs, 3)).containsExactly(numbers(3));
    }
}
