package io.crossdock.jms;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.endpoint.MessageEndpoint;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import jakarta.resource.spi.work.WorkManager;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.command.XATransactionId;
import org.apache.activemq.ra.ActiveMQActivationSpec;
import org.apache.activemq.ra.ActiveMQManagedConnectionFactory;
import org.apache.activemq.ra.ActiveMQResourceAdapter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** ActiveMQ's resource adapter, with this test in the part of the application server. */
class ResourceAdapterTest extends JmsFixture {
    private final ActiveMQResourceAdapter adapter = new ActiveMQResourceAdapter();
    private final List<String> deliveries = new CopyOnWriteArrayList<>();

    @BeforeEach
    void deploy() throws Exception {
        adapter.setServerUrl(url(NO_DELAY));
        adapter.setInitialRedeliveryDelay(0L);
        adapter.start(server());
        opened.push(adapter::stop);
    }

    @Test
    void aPooledConnectionSendsEachTimeItIsTaken() throws Exception {
        ActiveMQManagedConnectionFactory managed = new ActiveMQManagedConnectionFactory();
        managed.setResourceAdapter(adapter);
        var pooled = managed.createManagedConnection(null, null);
        opened.push(pooled::destroy);

        for (String text : List.of("first", "second")) {
            try (Connection handle = (Connection) pooled.getConnection(null, null)) {
                send(handle.createSession(false, Session.AUTO_ACKNOWLEDGE), queue("orders"), text);
            }
            pooled.cleanup();
        }

        assertThat(storedTexts("orders")).containsExactly("first", "second");
    }

    @Test
    void aBeanGetsItsMessageAgainAfterARollbackAndRecoveryCommitsIt() throws Exception {
        send(session(), queue("orders"), "work");
        ActiveMQActivationSpec activation = new ActiveMQActivationSpec();
        activation.setResourceAdapter(adapter);
        activation.setDestinationType(Queue.class.getName());
        activation.setDestination("orders");

        adapter.endpointActivation(new Beans(), activation);
        eventually(() -> !broker.call(core -> core.preparedBranches()).isEmpty());
        assertThat(deliveries).containsExactly("work", "work again");

        XAResource recovery = adapter.getXAResources(new ActivationSpec[] {activation})[0];
        Xid[] inDoubt = recovery.recover(XAResource.TMSTARTRSCAN);
        assertThat(inDoubt).hasSize(1);
        recovery.commit(inDoubt[0], false);

        awaitDepth("orders", 0);
        assertThat(recovery.recover(XAResource.TMSTARTRSCAN)).isEmpty();
    }

    /** All that the adapter asks of a server is to run its work. */
    private static BootstrapContext server() {
        WorkManager threads = proxy(WorkManager.class, (self, scheduleWork, arguments) -> {
            new Thread((Runnable) arguments[0]).start();
            return null;
        });
        return proxy(BootstrapContext.class, (self, getWorkManager, none) -> threads);
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private final class Beans implements MessageEndpointFactory {
        @Override
        public MessageEndpoint createEndpoint(XAResource resource) {
            return new Bean(resource);
        }

        @Override
        public MessageEndpoint createEndpoint(XAResource resource, long timeoutMillis) {
            return new Bean(resource);
        }

        @Override
        public boolean isDeliveryTransacted(Method method) {
            return true;
        }

        @Override
        public String getActivationName() {
            return "orders";
        }

        @Override
        public Class<?> getEndpointClass() {
            return Bean.class;
        }
    }

    /** Rolls its first delivery back, and leaves its second prepared. */
    private final class Bean implements MessageEndpoint, MessageListener {
        private final XAResource resource;
        private XATransactionId xid;

        Bean(XAResource resource) {
            this.resource = resource;
        }

        @Override
        public void beforeDelivery(Method method) throws ResourceException {
            xid = new XATransactionId();
            xid.setGlobalTransactionId(new byte[] {(byte) deliveries.size()});
            xid.setBranchQualifier(new byte[] {1});
            try {
                resource.start(xid, XAResource.TMNOFLAGS);
            } catch (XAException e) {
                throw new ResourceException(e);
            }
        }

        @Override
        public void onMessage(Message message) {
            try {
                deliveries.add(((TextMessage) message).getText() + (message.getJMSRedelivered() ? " again" : ""));
            } catch (JMSException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public void afterDelivery() throws ResourceException {
            try {
                resource.end(xid, XAResource.TMSUCCESS);
                if (deliveries.size() == 1) {
                    resource.rollback(xid);
                } else {
                    resource.prepare(xid);
                }
            } catch (XAException e) {
                throw new ResourceException(e);
            }
        }

        @Override
        public void release() {}
    }
}
