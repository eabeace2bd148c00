package io.crossdock.embed;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Message;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.server.Broker;
import io.netty.util.NetUtil;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A broker in this JVM, with every protocol. By default it listens on free ports of 127.0.0.1, and keeps its data in a
 * temporary folder that is deleted when it closes. Its methods block.
 */
public final class Crossdock implements AutoCloseable {
    private final Declarations declarations;
    private final @Nullable Path temporary;
    private Settings settings;
    private Broker broker;

    private Crossdock(Settings given, Declarations declarations) throws IOException {
        this.declarations = declarations;
        temporary = given.has(BrokerSettings.DATA) ? null : Files.createTempDirectory("crossdock");
        settings = temporary == null
                ? given
                : given.over(Settings.NONE
                        .with(BrokerSettings.DATA, temporary.toString())
                        .with(BrokerSettings.RESERVE, 0L));
        try {
            broker = Broker.start(settings, declarations);
        } catch (RuntimeException e) {
            delete(temporary);
            throw e;
        }
    }

    public static Crossdock start() {
        return builder().start();
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Collects what a configuration file would hold. A mistake is refused at once. */
    public static final class Builder {
        private static final String NAMESPACES = "namespaces";

        private final Map<String, Map<String, Map<String, ?>>> sections = new LinkedHashMap<>();
        private Settings settings = Settings.NONE.with(BrokerSettings.FREE_PORTS, true);

        private String namespace = Namespace.DEFAULT;

        private Builder() {}

        /** Any setting of the broker's. With {@code freePorts} false, the listeners take their usual ports. */
        public Builder set(String key, Object value) {
            settings = Settings.parse(Map.of(key, value.toString()), Broker.settings())
                    .over(settings);
            return this;
        }

        public Builder data(Path folder) {
            return set(BrokerSettings.DATA.key(), folder);
        }

        public Builder queue(String name, String... topics) {
            return declare("queues", name, Map.of("topics", List.of(topics)));
        }

        public Builder log(String name, int partitions, String... topics) {
            return declare("logs", name, Map.of("partitions", partitions, "topics", List.of(topics)));
        }

        /** The first user turns logins on. */
        public Builder user(String name, String password, String... roles) {
            return declare("users", name, Map.of("password", password, "roles", List.of(roles)));
        }

        /** Makes a namespace. What is declared from here on belongs to it, and that includes users. */
        public Builder namespace(String name) {
            namespace = Namespace.checkName(name);
            return name.equals(Namespace.DEFAULT) ? this : declare(NAMESPACES, name, Map.of());
        }

        /** Shows one namespace's topics in another, or with rights lends it a queue or a log. */
        public Builder share(String name, String from, String address, String to, String as, String... rights) {
            return declare("shares", name, new ShareSpec(name, from, address, to, as, List.of(rights)).fields());
        }

        /** An entry of any section of the configuration file. Those of one namespace add up. */
        public Builder declare(String section, String name, Map<String, ?> fields) {
            List<Section> known = Broker.sections();
            Section found = known.stream()
                    .filter(each -> each.key().equals(section))
                    .findAny()
                    .orElseThrow(() -> Refusal.invalid("unknown section " + Text.quote(section)
                            + Settings.hint(section, known.stream().map(Section::key))));
            Map<String, Object> all = new LinkedHashMap<>(section.equals(NAMESPACES) ? declared(name) : Map.of());
            if (section.equals("users") && !namespace.equals(Namespace.DEFAULT)) {
                all.put("namespace", namespace);
            }
            all.putAll(fields);
            found.check(name, all);
            if (!found.isBrokerWide() && !namespace.equals(Namespace.DEFAULT)) {
                Map<Object, Object> entries = new LinkedHashMap<>(
                        declared(namespace).get(section) instanceof Map<?, ?> earlier ? earlier : Map.of());
                entries.put(name, all);
                return declare(NAMESPACES, namespace, Map.of(section, entries));
            }
            sections.computeIfAbsent(section, unused -> new LinkedHashMap<>()).put(name, all);
            return this;
        }

        private Map<String, ?> declared(String name) {
            return sections.getOrDefault(NAMESPACES, Map.of()).getOrDefault(name, Map.of());
        }

        /** Returns once clients can connect. */
        public Crossdock start() {
            Map<String, Map<String, Map<String, ?>>> declared = new HashMap<>();
            sections.forEach((section, entries) -> declared.put(section, Map.copyOf(entries)));
            try {
                return new Crossdock(settings, new Declarations(declared, !declared.isEmpty()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** A listener is mqtt, amqp, openwire, stomp, kafka or http, with -tls after it for its TLS port. */
    public synchronized int port(String listener) {
        return broker.port(listener);
    }

    public String mqttUrl() {
        return "tcp://" + address("mqtt");
    }

    /** For AMQP 1.0 and 0-9-1 alike. */
    public String amqpUrl() {
        return "amqp://" + address("amqp");
    }

    public String openWireUrl() {
        return "tcp://" + address("openwire");
    }

    public String kafkaBootstrapServers() {
        return address("kafka");
    }

    public String httpUrl() {
        return "http://" + address("http");
    }

    private synchronized String address(String listener) {
        int port = port(listener);
        InetSocketAddress bound = requireNonNull(broker.listeners().get(listener));
        return NetUtil.toSocketAddressString(
                bound.getAddress().isAnyLocalAddress()
                        ? "127.0.0.1"
                        : bound.getAddress().getHostAddress(),
                port);
    }

    /** Sends text to {@code topic://a/b}, {@code queue://NAME} or {@code log://NAME}, and returns once it is stored. */
    public void publish(String address, String text) {
        in(Namespace.DEFAULT).publish(address, text);
    }

    /** How many messages a queue holds, with those that are unsettled. */
    public long messages(String queue) {
        return in(Namespace.DEFAULT).messages(queue);
    }

    /** Runs the action on one of the broker's loops, with a session that may do anything, and waits for it. */
    public <T> T call(Function<Session, Future<T>> action) {
        return in(Namespace.DEFAULT).call(action);
    }

    public InNamespace in(String namespace) {
        return new InNamespace(namespace);
    }

    /** The broker's {@code publish}, {@code messages} and {@code call}, in a namespace that exists. */
    public final class InNamespace {
        private final String namespace;

        private InNamespace(String namespace) {
            this.namespace = namespace;
        }

        public void publish(String address, String text) {
            Message message =
                    Message.to(Address.parse(address), Content.text(text)).build();
            call(session -> session.publish(message));
        }

        public long messages(String queue) {
            return call(session -> session.queues().describe(queue)).messages();
        }

        public <T> T call(Function<Session, Future<T>> action) {
            synchronized (Crossdock.this) {
                return broker.call(namespace, action);
            }
        }
    }

    /** Restarts the broker with the same data and ports. */
    public synchronized void restart() {
        Map<String, String> ports =
                new HashMap<>(Map.of(BrokerSettings.FREE_PORTS.key(), "false", BrokerSettings.PORT_OFFSET.key(), "0"));
        broker.listeners()
                .forEach((name, bound) -> ports.put(
                        name.endsWith(ListenerSettings.TLS_SUFFIX)
                                ? name.replace(ListenerSettings.TLS_SUFFIX, ".tlsPort")
                                : name + ".port",
                        String.valueOf(bound.getPort())));
        settings = new Settings(ports).over(settings);
        broker.close();
        broker = Broker.start(settings, declarations);
    }

    @Override
    public synchronized void close() {
        broker.close();
        delete(temporary);
    }

    private static void delete(@Nullable Path folder) {
        if (folder == null || !Files.exists(folder)) {
            return;
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
