package io.crossdock.stomp.message;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.api.kit.RabbitAddress;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One part of a {@code destination} header, as it is spelled.
 *
 * @param name for an exchange, the whole destination
 */
public record Destination(Kind kind, String name) {
    /** Each has the prefixes that ActiveMQ and RabbitMQ give it. The first is the one that receivers are shown. */
    public enum Kind {
        QUEUE("/queue/"),
        EXISTING_QUEUE("/amq/queue/"),
        TOPIC("/topic/"),
        LOG("/log/"),
        EXCHANGE("/exchange/"),
        /** Named by the connection that owns it. */
        OWN_QUEUE("/temp-queue/"),
        OWN_TOPIC("/temp-topic/"),
        /** A temporary one, as other connections name it. */
        REMOTE_QUEUE("/remote-temp-queue/", "/reply-queue/"),
        REMOTE_TOPIC("/remote-temp-topic/");

        @SuppressWarnings("ImmutableEnumChecker")
        private final List<String> prefixes;

        Kind(String... prefixes) {
            this.prefixes = List.of(prefixes);
        }
    }

    private static final Pattern NEXT_PART = Pattern.compile(",\\s*(?=/(queue|topic)/)");
    private static final int MAX_PARTS = 1_000;

    /** More than one for ActiveMQ's composite, such as {@code /queue/a,/topic/b}. */
    public static List<Destination> parse(String header) {
        String[] parts = NEXT_PART.split(header, MAX_PARTS + 1);
        if (parts.length > MAX_PARTS) {
            throw Refusal.invalid("a composite destination can have " + MAX_PARTS + " parts");
        }
        return Stream.of(parts).map(Destination::part).distinct().toList();
    }

    private static Destination part(String text) {
        for (Kind kind : Kind.values()) {
            for (String prefix : kind.prefixes) {
                if (text.startsWith(prefix) && text.length() > prefix.length()) {
                    String name = text.substring(prefix.length());
                    if (ActiveMqNames.isService(name) || name.startsWith("ActiveMQ.Advisory.")) {
                        throw Refusal.unsupported(Text.quote(name) + " is served only over OpenWire; use the REST API");
                    }
                    boolean queue = kind == Kind.QUEUE || kind == Kind.EXISTING_QUEUE;
                    return new Destination(
                            kind, kind == Kind.EXCHANGE ? text : queue ? name.replace("%2F", "/") : name);
                }
            }
        }
        throw Refusal.invalid(
                "the destination " + Text.quote(text)
                        + " must be /queue/NAME, /topic/NAME, /log/NAME, /exchange/NAME/KEY, /amq/queue/NAME or /temp-queue/NAME");
    }

    /** Both brokers' wildcards work: {@code *} is one level, and {@code #} or {@code >} any number. */
    public TopicFilter filter() {
        return JmsNames.filter(name, level -> switch (level) {
            case "*" -> TopicFilter.Level.ONE;
            case "#", ">" -> TopicFilter.Level.ZERO_OR_MORE;
            default -> TopicFilter.Level.literal(level);
        });
    }

    public boolean isOwn() {
        return kind == Kind.OWN_QUEUE || kind == Kind.OWN_TOPIC;
    }

    /** Where a message for it goes. A connection's own temporary ones have no address by themselves. */
    public Address address() {
        return switch (kind) {
            case QUEUE, EXISTING_QUEUE -> new Address.Queue(name);
            case TOPIC -> JmsNames.topic(filter(), name);
            case LOG -> new Address.Log(name);
            case EXCHANGE -> requireNonNull(RabbitAddress.parse(name)).address();
            case REMOTE_QUEUE -> new Address.Queue(JmsTemporaries.QUEUE_PREFIX + name);
            case REMOTE_TOPIC -> Topic.of(JmsTemporaries.TOPIC_PREFIX + name);
            case OWN_QUEUE, OWN_TOPIC -> throw new IllegalStateException(this + " is its connection's to resolve");
        };
    }

    public static String spell(Address address) {
        String name = address.name();
        if (address instanceof Address.Exchange exchange) {
            return "/exchange/" + name.replace("/", "%2F")
                    + (exchange.key().isEmpty() ? "" : "/" + exchange.key().replace("/", "%2F"));
        } else if (address instanceof Topic topic) {
            return name.startsWith(JmsTemporaries.TOPIC_PREFIX)
                    ? new Destination(Kind.REMOTE_TOPIC, name.substring(JmsTemporaries.TOPIC_PREFIX.length()))
                            .toString()
                    : "/topic/" + JmsNames.spell(TopicFilter.exactly(topic), ".");
        } else if (name.startsWith(JmsTemporaries.QUEUE_PREFIX)) {
            return new Destination(Kind.REMOTE_QUEUE, name.substring(JmsTemporaries.QUEUE_PREFIX.length())).toString();
        }
        return (address instanceof Address.Log ? "/log/" : "/queue/") + name;
    }

    @Override
    public String toString() {
        return kind == Kind.EXCHANGE ? name : kind.prefixes.get(0) + name;
    }
}
