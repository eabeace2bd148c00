package io.crossdock.amqp.v091.admin;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.topology.Declaration;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Futures;
import io.crossdock.api.Grant;
import io.crossdock.api.Namespace;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Exchanges and their bindings, as the configuration file and an export hold them.  */
public final class ExchangeSections {
    private static final String SCHEME = "exchange://";

    private volatile VirtualHosts hosts = new VirtualHosts(Settings.NONE);

    /** Throws a refusal for a mistake in the settings. */
    public void configure(Settings settings) {
        hosts = new VirtualHosts(settings);
    }

    public VirtualHosts virtualHosts() {
        return hosts;
    }

    public List<Section> all() {
        return List.of(new Exchanges(), new Bindings(), new PolicySection(false), new PolicySection(true));
    }

    static <T> T refusing(Supplier<T> reader) {
        try {
            return reader.get();
        } catch (AmqpError error) {
            throw Refusal.invalid(String.valueOf(error.getMessage()));
        }
    }

    private static boolean isLasting(Session session, Address address) {
        QueueSpec queue = address instanceof Address.Queue ? session.queues().find(address.name()) : null;
        ExchangeSpec exchange =
                address instanceof Address.Exchange ? session.exchanges().find(address.name()) : null;
        return (queue == null || queue.kind() == QueueSpec.Kind.ORDINARY)
                && (exchange == null || !Declaration.isTransient(exchange.attribute()));
    }

    private final class Exchanges implements Section {
        @Override
        public String key() {
            return "exchanges";
        }

        @Override
        public int order() {
            return 30;
        }

        @Override
        public void check(String name, Map<String, ?> fields) {
            spec(Namespace.DEFAULT, name, fields);
        }

        @Override
        public Future<?> define(Session session, String name, Map<String, ?> fields) {
            return session.exchanges().define(spec(session.namespace(), name, fields));
        }

        @Override
        public boolean leavesAlone(String field) {
            return true;
        }

        private ExchangeSpec spec(String namespace, String name, Map<String, ?> fields) {
            Document given = new Document(fields).only("type", "internal", "autoDelete", "arguments");
            VirtualHost host = hosts.of(namespace);
            if (isStandard(name) || name.isEmpty()) {
                throw Refusal.invalid("the standard exchanges cannot be defined");
            }
            return refusing(() -> ExchangeMethods.spec(
                    host,
                    name,
                    given.text("type", "direct"),
                    given.flag("internal", false),
                    new Declaration(
                            true, given.flag("autoDelete", false), FieldTable.encode(given.table("arguments")))));
        }

        private boolean isStandard(String name) {
            return name.startsWith("amq.");
        }

        @Override
        public Future<Map<String, Map<String, Object>>> export(Session session) {
            Map<String, Map<String, Object>> all = new TreeMap<>();
            for (ExchangeSpec exchange : session.exchanges().list()) {
                if (!isStandard(exchange.name()) && isLasting(session, Address.Exchange.named(exchange.name()))) {
                    all.put(
                            exchange.name(),
                            fields(
                                    exchange,
                                    ExchangeMethods.declaration(exchange).arguments()));
                }
            }
            return Future.succeededFuture(all);
        }
    }

    /** Bindings by source exchange. A binding that was never in the file is left alone. */
    private static final class Bindings implements Section {
        @Override
        public String key() {
            return "bindings";
        }

        @Override
        public int order() {
            return 40;
        }

        @Override
        public void check(String name, Map<String, ?> fields) {
            read(ExchangeSpec.of(name, ExchangeSpec.Matching.HEADERS), fields);
        }

        @Override
        public Future<?> define(Session session, String name, Map<String, ?> fields) {
            ExchangeSpec source = session.exchanges().find(name);
            if (source == null || source.matching() == ExchangeSpec.Matching.NAME) {
                throw Refusal.notFound("there is no such exchange to bind");
            }
            return Futures.forEach(read(source, fields).stream(), session.exchanges()::bind);
        }

        @Override
        public boolean withdraws(String field) {
            return true;
        }

        @Override
        public Future<?> withdraw(
                Session system, String name, Map<String, ?> former, Map<String, ?> fields, boolean inFile) {
            ExchangeSpec source = system.exchanges().find(name);
            if (source == null) {
                return Future.succeededFuture();
            }
            List<ExchangeBinding> wanted = read(source, fields);
            Stream<ExchangeBinding> stale = read(source, former).stream().filter(binding -> !wanted.contains(binding));
            return Futures.forEach(stale, system.exchanges()::unbind);
        }

        private static List<ExchangeBinding> read(ExchangeSpec source, Map<String, ?> fields) {
            List<ExchangeBinding> all = new ArrayList<>();
            for (Document target : new Document(fields).only("targets").items("targets")) {
                String to = target.only("to", "key", "arguments").text("to", "");
                if (!to.matches("(?s)(queue|log|exchange)://.+")) {
                    throw Refusal.invalid(
                            "targets: each needs 'to', which starts with queue://, log:// or exchange://");
                }
                Address destination = to.startsWith(SCHEME)
                        ? Address.Exchange.named(to.substring(SCHEME.length()))
                        : Address.parse(to);
                all.add(refusing(() -> ExchangeMethods.binding(
                        source, destination, target.text("key", ""), target.table("arguments"))));
            }
            return all;
        }

        @Override
        public Future<Map<String, Map<String, Object>>> export(Session session) {
            Map<String, Map<String, Object>> all = new TreeMap<>();
            Stream<String> lasting = session.exchanges().list().stream()
                    .map(ExchangeSpec::name)
                    .filter(name -> isLasting(session, Address.Exchange.named(name)));
            Future<Void> read = Futures.forEach(
                    lasting,
                    name -> session.exchanges().bindings(name).onSuccess(bindings -> {
                        List<?> targets = bindings.stream()
                                .filter(binding -> isLasting(session, binding.destination()))
                                .map(Bindings::write)
                                .toList();
                        if (!targets.isEmpty()) {
                            all.put(name, Map.of("targets", targets));
                        }
                    }));
            return read.map(all);
        }

        private static Map<String, Object> write(ExchangeBinding binding) {
            Address to = binding.destination();
            Map<String, ?> arguments = ExchangeMethods.arguments(binding);
            return new TreeMap<>(
                    Map.of("to", Grant.Kind.of(to).spell(to.name()), "key", binding.key(), "arguments", arguments));
        }
    }

    /** An exchange as the definitions spell it. */
    static Map<String, Object> fields(ExchangeSpec exchange, Map<String, ?> arguments) {
        Map<String, Object> fields =
                new TreeMap<>(Map.of("type", ExchangeMethods.declaredType(exchange), "arguments", arguments));
        fields.put("internal", exchange.internal());
        fields.put("autoDelete", exchange.autoDelete());
        return fields;
    }
}
