package io.crossdock.jms;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.BlockingLink;
import io.crossdock.api.Connector;
import io.crossdock.api.Field;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import java.util.ArrayList;
import java.util.Hashtable;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import javax.naming.InitialContext;
import org.jspecify.annotations.Nullable;

/**
 * A bridge's connection to a JMS provider. It sends in transactions, and acknowledges a batch once all of it is stored. It
 * uses only what JMS 1.1 has.
 */
final class JmsBridgeLink extends BlockingLink {
    private static final int SESSION_TRANSACTED = 0;
    private static final int CLIENT_ACKNOWLEDGE = 2;
    private static final int PERSISTENT = 2;
    private static final int MAX_PRIORITY = 9;

    private final AdapterHost host;
    private final Semaphore stored = new Semaphore(0);
    private @Nullable InitialContext naming;
    private @Nullable ProviderObject connection;
    private @Nullable ProviderObject session;

    /** The consumer or the producer. */
    private @Nullable ProviderObject end;

    JmsBridgeLink(AdapterHost host, Connector.Target target, Connector.Events events) {
        super(target, events);
        this.host = host;
    }

    @Override
    @SuppressWarnings({"JdkObsolete", "BanJNDI"}) // Only an administrator names what is looked up.
    protected void connect() throws Exception {
        ClassLoader provider = host.library(target.url().getRawAuthority());
        Thread.currentThread().setContextClassLoader(provider);
        Hashtable<String, String> environment = new Hashtable<>(target.options());
        String factoryName = Objects.requireNonNullElse(environment.remove(JmsConnector.FACTORY), "ConnectionFactory");
        naming = new InitialContext(environment);
        ProviderObject factory = new ProviderObject(naming.lookup(factoryName));
        connection = target.user().isEmpty()
                ? factory.make("createConnection")
                : factory.make("createConnection", target.user(), target.password());
        boolean topic = target.remote().startsWith("topic://");
        String name = target.remote().substring(target.remote().indexOf("://") + 3);
        ProviderObject found = target.remote().startsWith("jndi://") ? new ProviderObject(naming.lookup(name)) : null;
        boolean durable = target.inbound() && (found == null ? topic : !found.has("getQueueName"));
        if (durable && connection.call("getClientID") == null) {
            connection.call("setClientID", target.id());
        }
        connection.call("setExceptionListener", listener(connection));
        session = connection.make(
                "createSession", !target.inbound(), target.inbound() ? CLIENT_ACKNOWLEDGE : SESSION_TRANSACTED);
        if (!target.inbound()) {
            end = session.make("createProducer", found);
            return;
        }
        ProviderObject source = found != null ? found : destination(target.remote());
        end = durable
                ? session.make("createDurableSubscriber", source, target.id())
                : session.make("createConsumer", source);
        connection.call("start");
    }

    private ProviderObject destination(String remote) throws Exception {
        String name = remote.substring(remote.indexOf("://") + 3);
        return remote.startsWith("topic://")
                ? requireNonNull(session).make("createTopic", name.replace('/', '.'))
                : requireNonNull(session).make("createQueue", name);
    }

    /** Without one, an idle bridge would not notice an outage. */
    private Object listener(ProviderObject of) throws NoSuchMethodException {
        Class<?> type = of.target().getClass().getMethod("getExceptionListener").getReturnType();
        return java.lang.reflect.Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getDeclaringClass() == Object.class) {
                        return method.invoke(this, arguments);
                    }
                    events.failed((Throwable) arguments[0]);
                    return null;
                });
    }

    @Override
    protected void turn() throws Exception {
        if (target.inbound()) {
            receive(requireNonNull(end));
        } else {
            send(requireNonNull(session), requireNonNull(end));
        }
    }

    private void receive(ProviderObject consumer) throws Exception {
        ProviderObject last = null;
        int count = 0;
        for (Object next = consumer.call("receive", TURN_MILLIS);
                next != null;
                next = ++count < target.window() ? consumer.call("receiveNoWait") : null) {
            Message message;
            try {
                message = ProviderMessages.read(
                        new ProviderObject(next), host.limits().messageBytes());
            } catch (Refusal cannotCross) {
                // JMS acknowledges all or nothing, so all go back. Those already stored are then dropped as repeats.
                acquire(stored, count);
                throw cannotCross;
            }
            last = new ProviderObject(next);
            events.received(message, message.duplicateId(), stored::release);
        }
        if (last != null && acquire(stored, count)) {
            last.call("acknowledge");
        }
    }

    private void send(ProviderObject transacted, ProviderObject producer) throws Exception {
        List<Outgoing> batch = takeOutgoing();
        for (Outgoing next : batch) {
            Message message = next.message();
            List<Field> dropped = new ArrayList<>();
            ProviderObject out;
            try {
                out = ProviderMessages.write(transacted, message, dropped);
            } catch (Exception e) {
                if (!(e instanceof IllegalArgumentException)
                        && !e.getClass().getSimpleName().equals("MessageFormatException")) {
                    throw e;
                }
                next.confirmed().tryFail(Refusal.invalid("the provider cannot hold it: " + e.getMessage()));
                continue;
            }
            int priority = Math.min(message.priority(), MAX_PRIORITY);
            long ttlMillis = message.expiresAtMillis() == 0
                    ? 0
                    : Math.max(1, message.expiresAtMillis() - System.currentTimeMillis());
            if (next.remote().startsWith("jndi://")) {
                producer.call("send", out, PERSISTENT, priority, ttlMillis);
            } else {
                producer.call("send", destination(next.remote()), out, PERSISTENT, priority, ttlMillis);
            }
            host.conversions().count(message.origin(), "jms", dropped);
        }
        if (!batch.isEmpty()) {
            transacted.call("commit");
            batch.forEach(sent -> sent.confirmed().tryComplete());
        }
    }

    @Override
    protected void disconnect() throws Exception {
        try {
            if (connection != null) {
                connection.call("close");
            }
        } finally {
            if (naming != null) {
                naming.close();
            }
        }
    }
}
