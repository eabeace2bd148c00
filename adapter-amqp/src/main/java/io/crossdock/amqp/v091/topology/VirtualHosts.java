package io.crossdock.amqp.v091.topology;

import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.ExchangeSpec.Matching;
import io.crossdock.api.Exchanges;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The virtual hosts and mounts that the settings define. Immutable. */
public final class VirtualHosts {
    private static final Logger LOG = LoggerFactory.getLogger(VirtualHosts.class);
    private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9_-]{1,100}");

    private final Map<String, VirtualHost> byName = new HashMap<>();
    private final Map<String, String> mounts = new TreeMap<>();

    public VirtualHosts(List<String> names, List<String> mountRules) {
        for (String rule : mountRules) {
            String[] parts = rule.split("=", 2);
            if (parts.length < 2
                    || parts[0].isEmpty()
                    || parts[1].isEmpty()
                    || TopicFilter.parse(parts[1]).hasWildcards()) {
                throw Refusal.invalid("amqp.mounts: " + Text.quote(rule) + " must look like 'events=app/events'");
            }
            mounts.put(parts[0], parts[1]);
        }
        byName.put("", new VirtualHost("", "", mounts));
        for (String given : names) {
            String name = bare(given);
            if (!name.isEmpty() && (!NAME.matcher(name).matches() || name.equals("amq"))) {
                throw Refusal.invalid("amqp.virtualHosts: " + Text.quote(given)
                        + " must be up to 100 letters, digits, '_' or '-', and not 'amq'");
            }
            byName.putIfAbsent(name, new VirtualHost(name, name + ".", mounts));
        }
    }

    /** Clients disagree on whether the slash of a URL belongs to the name. */
    private static String bare(String name) {
        return name.startsWith("/") ? name.substring(1) : name;
    }

    public VirtualHost require(String name) {
        VirtualHost host = byName.get(bare(name));
        if (host == null) {
            throw ReplyCode.NOT_ALLOWED.error("vhost " + Text.quote(name) + " not found; add it to amqp.virtualHosts");
        }
        return host;
    }

    /** The virtual host to which a name in core belongs. */
    public VirtualHost of(String name) {
        return byName.getOrDefault(name.substring(0, Math.max(0, name.indexOf('.'))), require(""));
    }

    /**
     * Makes the standard exchanges and updates the mounts. Transient queues and exchanges are deleted unless other
     * nodes are serving.
     */
    public Future<Void> prepare(Session system, boolean alone) {
        Exchanges exchanges = system.exchanges();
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
                wanted.put(exchange.name(), exchange.withPrefix(mounts.get(exchange.name())));
            }
        }
        byName.values().stream()
                .flatMap(this::standardExchanges)
                .forEach(exchange -> wanted.put(exchange.name(), exchange));
        wanted.values().stream()
                .filter(exchange -> !exchange.equals(exchanges.find(exchange.name())))
                .forEach(exchange -> changes.add(exchanges.define(exchange)));
        return Future.join(changes)
                .onFailure(failure -> LOG.warn("Cannot bring the exchanges up to date: {}", failure.getMessage()))
                .otherwiseEmpty()
                .mapEmpty();
    }

    private Stream<ExchangeSpec> standardExchanges(VirtualHost host) {
        return Stream.of(
                ExchangeSpec.of(host.defaultExchange(), Matching.NAME).withPrefix(host.prefix()),
                ExchangeSpec.of(host.outside(VirtualHost.TOPIC_EXCHANGE), Matching.TOPIC)
                        .withPrefix(host.name()),
                mountable(host.outside("amq.direct"), Matching.EXACT),
                mountable(host.outside("amq.fanout"), Matching.ALL),
                mountable(host.outside("amq.headers"), Matching.HEADERS),
                mountable(host.outside("amq.match"), Matching.HEADERS));
    }

    private ExchangeSpec mountable(String name, Matching matching) {
        return ExchangeSpec.of(name, matching).withPrefix(mounts.get(name));
    }
}
