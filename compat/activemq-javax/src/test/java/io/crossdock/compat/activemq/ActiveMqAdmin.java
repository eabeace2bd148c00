package io.crossdock.compat.activemq;

import java.util.Properties;
import java.util.UUID;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import org.objectweb.jtests.jms.admin.Admin;

/** Gives JORAM its JNDI names. Each stands for a new destination, so that no test sees what another left. */
public final class ActiveMqAdmin implements Admin {
    private final Properties jndi = new Properties();

    @Override
    public String getName() {
        return "Crossdock with ActiveMQ's client";
    }

    @Override
    public Context createContext() throws NamingException {
        jndi.put(Context.INITIAL_CONTEXT_FACTORY, "org.apache.activemq.jndi.ActiveMQInitialContextFactory");
        jndi.put(Context.PROVIDER_URL, PackagedBroker.url());
        return new InitialContext(jndi);
    }

    @Override
    public void createConnectionFactory(String name) {
        jndi.merge("connectionFactoryNames", name, (earlier, added) -> earlier + "," + added);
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
        jndi.put("queue." + name, name + "-" + UUID.randomUUID());
    }

    @Override
    public void createTopic(String name) {
        jndi.put("topic." + name, name + "-" + UUID.randomUUID());
    }

    // No name is used twice, and all tests share one broker, so the rest have nothing to do.
    @Override
    public void deleteQueue(String name) {}

    @Override
    public void deleteTopic(String name) {}

    @Override
    public void deleteConnectionFactory(String name) {}

    @Override
    public void deleteQueueConnectionFactory(String name) {}

    @Override
    public void deleteTopicConnectionFactory(String name) {}

    @Override
    public void startServer() {}

    @Override
    public void stopServer() {}

    @Override
    public void start() {}

    @Override
    public void stop() {}
}
