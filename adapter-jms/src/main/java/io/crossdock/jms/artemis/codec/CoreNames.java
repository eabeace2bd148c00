package io.crossdock.jms.artemis.codec;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsTemporaries;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.utils.SelectorTranslator;
import org.jspecify.annotations.Nullable;

/** How Artemis's client spells addresses and selectors. */
public final class CoreNames {
    /** Separates an address from one of its queues. */
    public static final String QUALIFIER = "::";

    /** Follows a reply token, before the id of its request. See {@link CoreInbound}. */
    static final char REQUEST_ID = '~';

    private static final Pattern TOKEN = Pattern.compile("'[^']*'|[\\p{javaJavaIdentifierPart}]+");
    private static final Map<String, String> JMS_NAMES = Map.of(
            "AMQDurable",
            "JMSDeliveryMode",
            "AMQPriority",
            "JMSPriority",
            "AMQTimestamp",
            "JMSTimestamp",
            "AMQUserID",
            "JMSMessageID",
            "AMQExpiration",
            "JMSExpiration",
            "AMQGroupID",
            "JMSXGroupID");
    private static final Map<String, String> MODES =
            Map.of("'DURABLE'", "'PERSISTENT'", "'NON_DURABLE'", "'NON_PERSISTENT'");
    private static final Pattern NO_LOCAL = Pattern.compile("(?s)(?:(.*) AND )?__AMQ_CID<>'(.*)'");

    /** A filter of Artemis's, split into a JMS selector and whether it leaves out the connection's own messages. */
    public record Filter(@Nullable String selector, boolean noLocal) {}

    private CoreNames() {}

    public static TopicFilter filter(String address) {
        return JmsNames.filter(address, level -> switch (level) {
            case "*" -> TopicFilter.Level.ONE;
            case "#" -> TopicFilter.Level.ZERO_OR_MORE;
            default -> TopicFilter.Level.literal(level);
        });
    }

    public static String spell(TopicFilter filter) {
        return filter.levels().stream()
                .map(level -> switch (level.kind()) {
                    case ONE -> "*";
                    case ZERO_OR_MORE -> "#";
                    case ONE_OR_MORE -> "*.#";
                    case LITERAL -> level.text().isEmpty() ? "" : JmsNames.spell(TopicFilter.of(List.of(level)), ".");
                })
                .collect(Collectors.joining("."));
    }

    /** A multicast address as a topic or a log. */
    public static Address multicast(String address) {
        return address.startsWith(JmsNames.LOG_PREFIX)
                ? new Address.Log(address.substring(JmsNames.LOG_PREFIX.length()))
                : JmsNames.topic(filter(address), address);
    }

    public static String spell(Address address) {
        String name = address.name();
        if (address instanceof Topic topic) {
            return name.startsWith(JmsTemporaries.TOPIC_PREFIX)
                    ? name.substring(JmsTemporaries.TOPIC_PREFIX.length())
                    : spell(TopicFilter.exactly(topic));
        } else if (address instanceof Address.Log) {
            return JmsNames.LOG_PREFIX + name;
        }
        return name.startsWith(JmsTemporaries.QUEUE_PREFIX)
                ? name.substring(JmsTemporaries.QUEUE_PREFIX.length())
                : name;
    }

    static boolean isMulticast(Address address) {
        return address instanceof Topic || address instanceof Address.Log;
    }

    /** As JMSReplyTo holds it. */
    static String qualified(Address address) {
        boolean temporary = address.name().startsWith(JmsTemporaries.QUEUE_PREFIX)
                || address.name().startsWith(JmsTemporaries.TOPIC_PREFIX);
        return (temporary ? "temp-" : "") + (isMulticast(address) ? "topic://" : "queue://") + spell(address);
    }

    /** One that names no single place is kept as a queue's name, since that is no reason to hold its message back. */
    static Address parseQualified(String text) {
        String[] parts = text.split("://", 2);
        try {
            return switch (parts.length == 1 ? "" : parts[0]) {
                case "queue" -> new Address.Queue(parts[1]);
                case "topic" -> multicast(parts[1]);
                case "temp-queue" -> new Address.Queue(JmsTemporaries.QUEUE_PREFIX + parts[1]);
                case "temp-topic" -> Topic.of(JmsTemporaries.TOPIC_PREFIX + parts[1]);
                default -> new Address.Queue(text);
            };
        } catch (Refusal noAddress) {
            return new Address.Queue(text);
        }
    }

    /** A reply token without the id that was put after it. Any other name stays as it is. */
    public static String withoutRequestId(String name) {
        int at = ReplyTokens.isToken(name) ? name.indexOf(REQUEST_ID) : -1;
        return at < 0 ? name : name.substring(0, at);
    }

    /** Undoes the client's translation of a JMS selector. */
    public static Filter parseFilter(@Nullable SimpleString filter) {
        String text = filter == null ? "" : filter.toString();
        Matcher noLocal = NO_LOCAL.matcher(text);
        String rest = noLocal.matches() ? Objects.requireNonNullElse(noLocal.group(1), "") : text;
        Map<String, String> modes = rest.contains("AMQDurable") ? MODES : Map.of();
        String selector = TOKEN.matcher(rest)
                .replaceAll(token -> Matcher.quoteReplacement(
                        JMS_NAMES.getOrDefault(token.group(), modes.getOrDefault(token.group(), token.group()))));
        return new Filter(selector.isBlank() ? null : selector, noLocal.matches());
    }

    /** The very text that the client makes for this subscription. If it saw another, it would delete the subscription. */
    public static @Nullable String spellFilter(Subscription subscription) {
        String text = Stream.of(
                        subscription.selector(),
                        subscription.exceptClient() == null ? null : "__AMQ_CID<>'" + subscription.exceptClient() + "'")
                .filter(Objects::nonNull)
                .collect(Collectors.joining(" AND "));
        return text.isEmpty() ? null : SelectorTranslator.convertToActiveMQFilterString(text);
    }
}
