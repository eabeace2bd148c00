package io.crossdock.compat.artemis;

import io.crossdock.api.QueueSpec;
import java.util.Properties;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import org.apache.activemq.artemis.jndi.ActiveMQInitialContextFactory;
import org.objectweb.jtests.jms.admin.Admin;

/** Gives JORAM its JNDI names, by the same properties that an application puts in {@code jndi.properties}. */
public final class ArtemisAdmin implements Admin {
    private final Properties jndi = new Properties();

    @Override
    public String getName() {
        return "Crossdock with Artemis's client";
    }

    @Override
    public Context createContext() throws NamingException {
        jndi.put(Context.INITIAL_CONTEXT_FACTORY, ActiveMQInitialContextFactory.class.getName());
        return new InitialContext(jndi);
    }

    @Override
    public void createConnectionFactory(String name) {
        jndi.put("connectionFactory." + name, "tcp://127.0.0.1:" + JoramTest.broker.port("openwire"));
    }

    @Override
    public void createQueueConnectionFactory(String name) {
        createConnectionFactory(name);
    }

    @Override
    public void createTopicConnectionFactory(String name) {
        createConnectionFactory(name);
    }

    @Override
    public void createQueue(String name) {
        JoramTest.broker.call(session -> session.queues().declare(QueueSpec.named(name)));
        jndi.put("queue." + name, name);
    }

    @Override
    public void createTopic(String name) {
        jndi.put("topic." + name, name);
    }

    @Override
    public void deleteQueue(String name) {
        JoramTest.broker.call(session -> session.queues().delete(name));
        jndi.remove("queue." + name);
    }

    @Override
    public void deleteTopic(String name) {
        jndi.remove("topic." + name);
    }

    @Override
    public void deleteConnectionFactory(String name) {
        jndi.remove("connectionFactory." + name);
    }

    @Override
    public void deleteQueueConnectionFactory(String name) {
        deleteConnectionFactory(name);
    }

    @Override
    public void deleteTopicConnectionFactory(String name) {
        deleteConnectionFactory(name);
    }

    // JORAM calls these four around each test, and the suite keeps one broker for all.

    @Override
    public void startServer() {}

    @Override
    public void stopServer() {}

    @Override
    public void start() {}

    @Override
    public void stop() {}
}
