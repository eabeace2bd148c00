package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.arjuna.common.recoveryPropertyManager;
import com.arjuna.ats.arjuna.recovery.RecoveryManager;
import com.arjuna.ats.internal.arjuna.recovery.AtomicActionRecoveryModule;
import com.arjuna.ats.internal.arjuna.utils.UuidProcessId;
import com.arjuna.ats.internal.jta.recovery.arjunacore.XARecoveryModule;
import com.arjuna.ats.jta.recovery.XAResourceRecoveryHelper;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import jakarta.transaction.TransactionManager;
import java.util.ArrayList;
import java.util.List;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.XATransactionId;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The broker is killed between prepare and commit. */
class XaRecoveryTest {
    private static final Queue IN = new ActiveMQQueue("in");
    private static final Queue OUT = new ActiveMQQueue("out");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @BeforeEach
    void startWithOneMessage() throws Exception {
        broker.start();
        broker.rest("POST", "/v1/queues/in/messages", "work");
    }

    private XASession connect() throws JMSException {
        XAConnection connection =
                new ActiveMQXAConnectionFactory("tcp://127.0.0.1:" + broker.port("openwire")).createXAConnection();
        connection.start();
        return connection.createXASession();
    }

    private static void move(Session session) throws JMSException {
        assertThat(session.createConsumer(IN).receive(Program.PATIENCE.toMillis()))
                .isNotNull();
        session.createProducer(OUT).send(session.createTextMessage("done"));
    }

    private List<Object> prepared() throws Exception {
        return broker.rest("GET", "/v1/transactions", "").getJsonArray("prepared").stream()
                .toList();
    }

    /** Takes all that a consumer can get. */
    private List<String> drain(String queue) throws Exception {
        List<String> bodies = new ArrayList<>();
        while (true) {
            var answer = broker.request("POST", "/v1/queues/" + queue + "/receive?ack=auto&wait=100ms", "");
            if (answer.statusCode() != 200) {
                return bodies;
            }
            bodies.add(answer.body());
        }
    }

    @Test
    void narayanaCommitsTheBranchOnceTheBrokerIsBack() throws Exception {
        RecoveryManager recovery = configureNarayana();
        TransactionManager manager = com.arjuna.ats.jta.TransactionManager.transactionManager();
        XASession session = connect();
        manager.begin();
        manager.getTransaction().enlistResource(session.getXAResource());
        manager.getTransaction().enlistResource(new KillsTheBroker());
        move(session);

        manager.commit();
        broker.start();
        assertThat(prepared()).hasSize(1);
        assertThat(drain("in")).isEmpty();
        assertThat(drain("out")).isEmpty();

        XAResource reconnected = connect().getXAResource();
        XARecoveryModule.getRegisteredXARecoveryModule().addXAResourceRecoveryHelper(new XAResourceRecoveryHelper() {
            @Override
            public boolean initialise(String unused) {
                return true;
            }

            @Override
            public XAResource[] getXAResources() {
                return new XAResource[] {reconnected};
            }
        });
        recovery.scan();
        recovery.terminate();

        assertThat(prepared()).isEmpty();
        assertThat(drain("in")).isEmpty();
        assertThat(drain("out")).containsExactly("done");
    }

    @Test
    void anOperatorRollsTheBranchBackOverRest() throws Exception {
        XATransactionId xid = new XATransactionId();
        xid.setFormatId(1);
        xid.setGlobalTransactionId("order-17".getBytes(UTF_8));
        xid.setBranchQualifier("jms".getBytes(UTF_8));
        XASession session = connect();
        session.getXAResource().start(xid, XAResource.TMNOFLAGS);
        move(session);
        session.getXAResource().end(xid, XAResource.TMSUCCESS);
        session.getXAResource().prepare(xid);
        broker.kill();
        broker.start();

        assertThat(prepared()).containsExactly("xa:1:order-17:jms");
        broker.rest("POST", "/v1/transactions/xa:1:order-17:jms/rollback", "");

        assertThat(drain("in")).containsExactly("work");
        assertThat(drain("out")).isEmpty();
    }

    /** With its log in the test's folder, and no sockets or background scans. */
    private RecoveryManager configureNarayana() throws Exception {
        String log = broker.folder().resolve("narayana").toString();
        BeanPopulator.getDefaultInstance(ObjectStoreEnvironmentBean.class).setObjectStoreDir(log);
        for (String store : List.of("stateStore", "communicationStore")) {
            BeanPopulator.getNamedInstance(ObjectStoreEnvironmentBean.class, store)
                    .setObjectStoreDir(log);
        }
        arjPropertyManager.getCoreEnvironmentBean().setNodeIdentifier("test");
        arjPropertyManager.getCoreEnvironmentBean().setProcessImplementation(new UuidProcessId());
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
        var settings = recoveryPropertyManager.getRecoveryEnvironmentBean();
        settings.setRecoveryListener(false);
        settings.setRecoveryBackoffPeriod(1);
        settings.setRecoveryModules(List.of(new AtomicActionRecoveryModule(), new XARecoveryModule()));
        return RecoveryManager.manager(RecoveryManager.DIRECT_MANAGEMENT);
    }

    /** Enlisted second, so it is prepared after the broker's branch. It votes to commit. */
    private final class KillsTheBroker implements XAResource {
        @Override
        public int prepare(Xid xid) {
            broker.kill();
            return XA_OK;
        }

        @Override
        public void start(Xid xid, int flags) {}

        @Override
        public void end(Xid xid, int flags) {}

        @Override
        public void commit(Xid xid, boolean onePhase) {}

        @Override
        public void rollback(Xid xid) {}

        @Override
        public void forget(Xid xid) {}

        @Override
        public Xid[] recover(int flags) {
            return new Xid[0];
        }

        @Override
        public boolean isSameRM(XAResource other) {
            return false;
        }

        @Override
        public int getTransactionTimeout() {
            return 0;
        }

        @Override
        public boolean setTransactionTimeout(int seconds) {
            return false;
        }
    }
}
