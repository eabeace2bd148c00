package io.crossdock.amqp.v091.topology;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.ExchangeSpec.Matching;
import io.crossdock.api.Exchanges;
import io.crossdock.api.Namespace;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Maps virtual hosts onto namespaces, and gives each its mounts and its standard exchanges. Immutable. */
public final class VirtualHosts {
    private static final Logger LOG = LoggerFactory.getLogger(VirtualHosts.class);

    private final Map<String, String> mounts = new TreeMap<>();
    private final List<String> declared;
    private final String usual;

    /** Throws a refusal for a mistake in the settings. */
    public VirtualHosts(Settings settings) {
        usual = settings.get(AmqpSettings.LISTENER.namespace());
        for (String rule : settings.get(AmqpSettings.MOUNTS)) {
            String[] parts = rule.split("=", 2);
            if (parts.length < 2
                    || parts[0].isEmpty()
                    || parts[1].isEmpty()
                    || TopicFilter.parse(parts[1]).hasWildcards()) {
                throw Refusal.invalid("amqp.mounts: " + Text.quote(rule) + " must look like 'events=app/events'");
            }
            mounts.put(parts[0], parts[1]);
        }
        try {
            declared = settings.get(AmqpSettings.VIRTUAL_HOSTS).stream()
                    .flatMap(given -> Stream.ofNullable(namespaceOf(given)))
                    .map(Namespace::checkName)
                    .toList();
        } catch (Refusal mistake) {
            throw mistake.within(AmqpSettings.VIRTUAL_HOSTS.key());
        }
    }

    /** Clients disagree on whether the slash of a URL belongs to the name. Null for {@code /}, which names none. */
    public static @Nullable String namespaceOf(String virtualHost) {
        String name = virtualHost.startsWith("/") ? virtualHost.substring(1) : virtualHost;
        return name.isEmpty() ? null : name;
    }

    /** The namespaces of {@code amqp.virtualHosts}. */
    public List<String> declared() {
        return declared;
    }

    /** A mount holds in the listener's namespace. One that is written {@code NAMESPACE.EXCHANGE} holds in that other one. */
    public VirtualHost of(String namespace) {
        String start = namespace.equals(usual) ? "" : namespace + ".";
        Map<String, String> own = new TreeMap<>();
        mounts.forEach((exchange, topic) -> {
            if (exchange.startsWith(start)) {
                own.put(exchange.substring(start.length()), topic);
            }
        });
        return new VirtualHost(namespace, own);
    }

    /**
     * Makes the standard exchanges and updates the mounts. Transient queues and exchanges are deleted unless other
     * nodes are serving.
     */
    public Future<Void> prepare(Session system, boolean alone) {
        Exchanges exchanges = system.exchanges();
        Map<String, String> mounted = of(system.namespace()).mounts();
        Map<String, ExchangeSpec> wanted = new HashMap<>();
        List<Future<?>> changes = new ArrayList<>();
        for (QueueSpec queue : system.queues().list()) {
            if (alone && queue.kind() == QueueSpec.Kind.ORDINARY && Declaration.isTransient(queue.attribute())) {
                changes.add(system.queues().delete(queue.name()));
            }
        }
        for (ExchangeSpec exchange : exchanges.list()) {
            if (alone && Declaration.isTransient(exchange.attribute())) {
                changes.add(exchanges.delete(exchange.name(), false));
            } else if (exchange.matching() != Matching.NAME) {
                wanted.put(exchange.name(), exchange.withPrefix(mounted.get(exchange.name())));
            }
        }
        standardExchanges(mounted).forEach(exchange -> wanted.put(exchange.name(), exchange));
        wanted.values().stream()
                .filter(exchange -> !exchange.equals(exchanges.find(exchange.name())))
                .forEach(exchange -> changes.add(exchanges.define(exchange)));
        return Future.join(changes)
                .onFailure(failure -> LOG.warn("Cannot bring the exchanges up to date: {}", failure.getMessage()))
                .otherwiseEmpty()
                .mapEmpty();
    }

    private static Stream<ExchangeSpec> standardExchanges(Map<String, String> mounted) {
        return Stream.concat(
                Stream.of(
                        ExchangeSpec.of(ExchangeSpec.BY_NAME, Matching.NAME).withPrefix(""),
                        ExchangeSpec.of(VirtualHost.TOPIC_EXCHANGE, Matching.TOPIC)
                                .withPrefix("")),
                Stream.of(
                                ExchangeSpec.of("amq.direct", Matching.EXACT),
                                ExchangeSpec.of("amq.fanout", Matching.ALL),
                                ExchangeSpec.of("amq.headers", Matching.HEADERS),
                                ExchangeSpec.of("amq.match", Matching.HEADERS))
                        .map(exchange -> exchange.withPrefix(mounted.get(exchange.name()))));
    }
}
