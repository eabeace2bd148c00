package io.crossdock.jms.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.kit.BlockingLink;
import java.util.Hashtable;
import java.util.Objects;
import java.util.stream.Stream;
import javax.naming.InitialContext;
import org.jspecify.annotations.Nullable;

/** A bridge's connection to a JMS provider. It uses only what JMS 1.1 has. */
abstract class JmsBridgeLink extends BlockingLink {
    /** JMS has no way to bound what a client fetches ahead, and ActiveMQ's takes 1,000 messages of any size. */
    private static final String ACTIVEMQ_PREFETCH = "prefetchPolicy.all";

    final AdapterHost host;
    private @Nullable InitialContext naming;
    private @Nullable ProviderObject connection;

    JmsBridgeLink(AdapterHost host, Connector.Target target, Connector.Events events) {
        super(target, events);
        this.host = host;
    }

    /**
     * Makes the session, and its producer or consumer.
     *
     * @param found the destination if {@code remote} is a JNDI name
     */
    abstract void attach(ProviderObject connected, @Nullable ProviderObject found) throws Exception;

    /** Called by the provider's exception listener, on the provider's thread. */
    void reported(Throwable why) {
        events.failed(why);
    }

    @Override
    @SuppressWarnings({"JdkObsolete", "BanJNDI"}) // Only an administrator names what is looked up.
    protected final void connect() throws Exception {
        ClassLoader provider = host.library(target.url().getRawAuthority());
        Thread.currentThread().setContextClassLoader(provider);
        Hashtable<String, String> environment = new Hashtable<>(target.options());
        String factoryName = Objects.requireNonNullElse(environment.remove(JmsConnector.FACTORY), "ConnectionFactory");
        if (!environment.toString().contains("prefetchPolicy")) {
            environment.put(ACTIVEMQ_PREFETCH, "1");
        }
        naming = new InitialContext(environment);
        ProviderObject factory = new ProviderObject(naming.lookup(factoryName));
        ProviderObject found =
                target.remote().startsWith("jndi://") ? new ProviderObject(naming.lookup(name(target.remote()))) : null;
        // A provider that fails over by itself waits in these calls for as long as its broker is away.
        interruptibly(() -> {
            connection = target.user().isEmpty()
                    ? factory.make("createConnection")
                    : factory.make("createConnection", target.user(), target.password());
            attach(connection, found);
        });
    }

    private static String name(String remote) {
        return remote.substring(remote.indexOf("://") + 3);
    }

    static ProviderObject destination(ProviderObject session, String remote) throws Exception {
        return remote.startsWith("topic://")
                ? session.make("createTopic", name(remote).replace('/', '.'))
                : session.make("createQueue", name(remote));
    }

    /** The provider has its own copy of JMS's classes, so an exception is known by the simple names of its types. */
    static boolean is(Throwable failure, String type) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(4)
                .flatMap(cause -> Stream.<Class<?>>iterate(cause.getClass(), Objects::nonNull, Class::getSuperclass))
                .anyMatch(each -> each.getSimpleName().equals(type));
    }

    /** Without a listener, an idle bridge would not notice an outage. */
    final void listen() throws Exception {
        Class<?> type = requireNonNull(connection)
                .target()
                .getClass()
                .getMethod("getExceptionListener")
                .getReturnType();
        Object listener = java.lang.reflect.Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getDeclaringClass() == Object.class) {
                        return method.invoke(this, arguments);
                    }
                    reported((Throwable) arguments[0]);
                    return null;
                });
        connection.call("setExceptionListener", listener);
    }

    @Override
    protected final void disconnect() throws Exception {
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
