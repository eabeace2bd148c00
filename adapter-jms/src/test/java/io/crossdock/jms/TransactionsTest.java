package io.crossdock.jms;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.crossdock.core.broker.config.BrokerSettings;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.util.List;
import java.util.Map;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionsTest extends JmsFixture {
    private static final Queue IN = queue("in");
    private static final Queue OUT = queue("out");
    private final XATransactionId xid = new XATransactionId();

    @BeforeEach
    void fillTheInput() throws Exception {
        xid.setFormatId(7);
        xid.setGlobalTransactionId("order-17".getBytes(UTF_8));
        xid.setBranchQualifier(new byte[] {0, -1});
        declare(QueueSpec.named("out"));
        send(session(), IN, "work");
    }

    private XASession xaSession() throws JMSException {
        XAConnection connection = new ActiveMQXAConnectionFactory(url(NO_DELAY)).createXAConnection();
        opened.push(connection);
        connection.start();
        return connection.createXASession();
    }

    private void moveInBranch(XASession session, MessageConsumer consumer) throws Exception {
        session.getXAResource().start(xid, XAResource.TMNOFLAGS);
        send(session, OUT, texts(consumer, 1).get(0));
        session.getXAResource().end(xid, XAResource.TMSUCCESS);
    }

    private void assertMovedOnce() {
        awaitDepth("in", 0);
        assertThat(storedTexts("out")).containsExactly("work");
    }

    private static void assertXaError(int code, org.assertj.core.api.ThrowableAssert.ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        XAException.class, e -> assertThat(e.errorCode).isEqualTo(code));
    }

    @Test
    void aRollbackDropsTheSendsAndTheMessageComesAgain() throws Exception {
        Session session = session(NO_DELAY, Session.SESSION_TRANSACTED);
        MessageConsumer consumer = session.createConsumer(IN);
        send(session, OUT, texts(consumer, 1).get(0));
        session.rollback();

        assertThat(next(consumer).getJMSRedelivered()).isTrue();
        send(session, OUT, "work");
        session.commit();

        assertMovedOnce();
    }

    @Test
    void aRefusedCommitLeavesOneCopyWithTheConsumer() throws Exception {
        declare(QueueSpec.named("full").with(QueueSettings.MAX_MESSAGES, 1L));
        send(session(), queue("full"), "a");
        Session session = session(NO_DELAY, Session.SESSION_TRANSACTED);
        MessageConsumer consumer = session.createConsumer(IN);
        send(session, queue("full"), texts(consumer, 1).get(0));
        assertThatThrownBy(session::commit).isInstanceOf(TransactionRolledBackException.class);

        send(session(), IN, "end");
        assertThat(texts(consumer, 2)).containsExactlyInAnyOrder("work", "end");
        session.commit();

        awaitDepth("in", 0);
    }

    @Test
    void aRefusedAsynchronousSendFailsTheCommit() throws Exception {
        Session session = session("", Session.SESSION_TRANSACTED);
        send(session, OUT, "good");
        session.createProducer(null).send(queue("$nowhere"), session.createMessage());

        assertThatThrownBy(session::commit)
                .isInstanceOf(TransactionRolledBackException.class)
                .hasMessageContaining("$nowhere");
        assertThat(stored("out")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBranchCommitsInOneOrTwoPhases(boolean onePhase) throws Exception {
        XASession session = xaSession();
        moveInBranch(session, session.createConsumer(IN));
        if (!onePhase) {
            assertThat(session.getXAResource().prepare(xid)).isEqualTo(XAResource.XA_OK);
        }
        assertThat(stored("out")).isEmpty();

        session.getXAResource().commit(xid, onePhase);

        assertMovedOnce();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void afterAPreparedBranchRollsBackItsMessageComesExactlyOnceMore(boolean elsewhere) throws Exception {
        XASession session = xaSession();
        MessageConsumer consumer = session.createConsumer(IN);
        moveInBranch(session, consumer);
        session.getXAResource().prepare(xid);
        (elsewhere ? xaSession() : session).getXAResource().rollback(xid);

        moveInBranch(session, consumer);
        session.getXAResource().commit(xid, true);

        assertMovedOnce();
        send(session(), IN, "end");
        session.getXAResource().start(xid, XAResource.TMNOFLAGS);
        assertThat(texts(consumer, 1)).containsExactly("end");
        session.getXAResource().end(xid, XAResource.TMSUCCESS);
        session.getXAResource().rollback(xid);
    }

    @Test
    void aPreparedBranchIsRecoveredAfterARestartUnderAReadableName() throws Exception {
        XASession session = xaSession();
        moveInBranch(session, session.createConsumer(IN));
        session.getXAResource().prepare(xid);
        restart(Map.of());
        List<String> branches = broker.call(core -> core.preparedBranches());
        assertThat(branches).containsExactly("xa:7:order-17:0x00ff");

        XAResource recovery = xaSession().getXAResource();
        assertThat(recovery.recover(XAResource.TMSTARTRSCAN)).containsExactly(xid);
        recovery.commit(xid, false);
        recovery.forget(xid);

        assertMovedOnce();
        assertXaError(XAException.XAER_NOTA, () -> recovery.commit(xid, false));
        assertXaError(XAException.XAER_NOTA, () -> recovery.rollback(xid));
    }

    @Test
    void aBranchBelongsToOneConnectionAndIsReadOnlyWithoutWork() throws Exception {
        XAResource first = xaSession().getXAResource();
        XAResource second = xaSession().getXAResource();
        assertThat(first.isSameRM(second)).isFalse();
        first.start(xid, XAResource.TMNOFLAGS);
        first.end(xid, XAResource.TMSUCCESS);

        second.start(xid, XAResource.TMJOIN);
        assertXaError(XAException.XAER_NOTA, () -> second.end(xid, XAResource.TMSUCCESS));
        assertXaError(XAException.XAER_PROTO, () -> first.commit(xid, false));
        assertThat(first.prepare(xid)).isEqualTo(XAResource.XA_RDONLY);
    }

    @Test
    void anotherUserNeitherSeesNorResolvesABranch() throws Exception {
        XASession session = xaSession();
        moveInBranch(session, session.createConsumer(IN));
        session.getXAResource().prepare(xid);
        restart(Map.of(BrokerSettings.ADMIN_PASSWORD.key(), "secret"));
        broker.call(core ->
                AdminSession.of(core).users().define(UserSpec.of("other"), new Users.Password("secret", false)));

        XAResource other = resourceOf("other");
        assertThat(other.recover(XAResource.TMSTARTRSCAN)).isEmpty();
        assertXaError(XAException.XAER_NOTA, () -> other.rollback(xid));
        resourceOf("admin").commit(xid, false);
        assertMovedOnce();
    }

    private XAResource resourceOf(String user) throws JMSException {
        XAConnection connection = new ActiveMQXAConnectionFactory(url("jms.watchTopicAdvisories=false"))
                .createXAConnection(user, "secret");
        opened.push(connection);
        return connection.createXASession().getXAResource();
    }
}
