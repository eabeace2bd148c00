package io.crossdock.amqp.v10.address;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.api.kit.RabbitAddress;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Map;

/**
 * Reads and spells AMQP 1.0 addresses. A bare name is a queue unless the client marks it as a topic. In a topic both
 * {@code .} and {@code /} separate levels, and a backslash makes the next character an ordinary one.
 */
public final class Addresses {
    /** What an address names. */
    public enum Kind {
        QUEUE,
        TOPIC,
        LOG,
        /** A log that the address names as a queue. Only {@link Termini} tells this kind, and the next. */
        STREAM,
        /** Every queue that matches a name with ActiveMQ's wildcards. */
        QUEUE_PATTERN
    }

    /** An address without its prefix. A topic is still in AMQP's spelling, and a log still has its options. */
    public record Node(Kind kind, String name) {}

    private static final String QUEUES = "/queues/";
    private static final String EXCHANGES = "/exchanges/";
    private static final String TOPIC_EXCHANGE = EXCHANGES + "amq.topic/";
    private static final Map<String, Kind> PREFIXES = Map.of(
            "queue://",
            Kind.QUEUE,
            "$queue/",
            Kind.QUEUE,
            "topic://",
            Kind.TOPIC,
            "log://",
            Kind.LOG,
            JmsNames.LOG_PREFIX,
            Kind.LOG);

    private Addresses() {}

    public static Node node(String address, boolean markedAsTopic) {
        for (Map.Entry<String, Kind> prefix : PREFIXES.entrySet()) {
            if (address.startsWith(prefix.getKey())) {
                return new Node(
                        prefix.getValue(), address.substring(prefix.getKey().length()));
            }
        }
        if (address.startsWith(QUEUES)) {
            return new Node(Kind.QUEUE, percentDecoded(address.substring(QUEUES.length())));
        }
        if (address.startsWith(TOPIC_EXCHANGE)) {
            return new Node(Kind.TOPIC, percentDecoded(address.substring(TOPIC_EXCHANGE.length())));
        }
        if (address.startsWith(EXCHANGES)) {
            throw Refusal.notFound("cannot receive from " + Text.quote(address) + "; bind a queue to the exchange");
        }
        boolean topic = markedAsTopic || address.startsWith(JmsTemporaries.TOPIC_PREFIX);
        return new Node(topic ? Kind.TOPIC : Kind.QUEUE, address);
    }

    /** Where a message for this address goes. */
    public static Address target(String address, boolean markedAsTopic) {
        RabbitAddress rabbit = RabbitAddress.parse(address);
        if (rabbit != null) {
            return rabbit.address();
        }
        if (address.startsWith(EXCHANGES) && !address.startsWith(TOPIC_EXCHANGE)) {
            String[] parts = address.substring(EXCHANGES.length()).split("/", 2);
            return new Address.Exchange(percentDecoded(parts[0]), parts.length > 1 ? percentDecoded(parts[1]) : "");
        }
        return target(node(address, markedAsTopic));
    }

    static Address target(Node node) {
        return switch (node.kind()) {
            case QUEUE, QUEUE_PATTERN -> new Address.Queue(node.name());
            case LOG, STREAM -> new Address.Log(node.name());
            case TOPIC -> JmsNames.topic(filter(node.name()), node.name());
        };
    }

    static boolean namesExchange(String address) {
        return address.startsWith(EXCHANGES);
    }

    /** Whether it is percent-encoded, and so leaves no doubt about the name. */
    static boolean isVerbatim(String address) {
        return address.startsWith(QUEUES) || address.startsWith(EXCHANGES);
    }

    public static TopicFilter filter(String name) {
        return JmsNames.filter(name, TopicFilter.Level::parse);
    }

    /** Spells an address. JMS marks a topic by an annotation, so it needs no prefix. */
    public static String spell(Address address, boolean jms) {
        if (address instanceof Topic topic) {
            return spell(TopicFilter.exactly(topic), jms);
        }
        if (address instanceof Address.Exchange exchange) {
            return EXCHANGES + percentEncoded(exchange.name()) + "/" + percentEncoded(exchange.key());
        }
        String name = address.name();
        if (address instanceof Address.Log) {
            return (jms ? JmsNames.LOG_PREFIX : "log://") + name;
        }
        boolean ambiguous = name.startsWith("/")
                || name.startsWith(JmsTemporaries.TOPIC_PREFIX)
                || PREFIXES.keySet().stream().anyMatch(name::startsWith);
        return ambiguous ? "queue://" + name : name;
    }

    public static String spell(TopicFilter filter, boolean jms) {
        return (jms ? JmsNames.spell(filter, ".") : "topic://" + JmsNames.spell(filter, "/")).replace(",", "\\,");
    }

    private static String percentEncoded(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    private static String percentDecoded(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid(Text.quote(text) + " has a '%' without two hexadecimal digits");
        }
    }
}
