package io.crossdock.mqtt.codec;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Maps MQTT's topic names and filters to the broker's addresses, and back.
 *
 * <p>Other protocols allow {@code +}, {@code #} and U+0000 in a name. MQTT spells them {@code %2B}, {@code %23} and
 * {@code %00}, and spells text that already looks like such an escape with one more {@code 25} after the {@code %}. Every
 * other {@code %} is itself. That is one-to-one, so an MQTT receiver sees exactly what an MQTT sender wrote.
 */
public final class TopicNames {
    public static final String QUEUE_PREFIX = "$queue/";
    public static final String LOG_PREFIX = "$log/";
    private static final String EXCHANGE_PREFIX = "$exchange/";
    public static final String SHARE_PREFIX = "$share/";
    public static final String SESSION_PREFIX = "$mqtt/";

    private static final Pattern LOOKS_ESCAPED = Pattern.compile("%(?=(?:25)*+(?:2B|23|00))");
    private static final Pattern ESCAPE = Pattern.compile("%(2B|23|00|25(?=(?:25)*+(?:2B|23|00)))");

    private TopicNames() {}

    public static boolean hasWildcard(String name) {
        return name.indexOf('+') >= 0 || name.indexOf('#') >= 0;
    }

    /** A topic name from the wire, still in MQTT's spelling. */
    static Topic checked(byte[] utf8) {
        Topic topic = utf8.length == 0 ? null : Topic.ofUtf8(utf8);
        if (topic == null || hasWildcard(topic.name())) {
            throw new Violation(ReasonCode.TOPIC_NAME_INVALID, "a topic name cannot be empty or hold + or #");
        }
        return topic;
    }

    /** Where a publish to this name goes. Throws a refusal for a bad queue or log name. */
    public static Address address(Topic spelled) {
        String name = spelled.name();
        if (name.startsWith(QUEUE_PREFIX)) {
            if (name.startsWith(SESSION_PREFIX, QUEUE_PREFIX.length())) {
                throw Refusal.forbidden(Text.quote(name) + " backs a session; publish to its topics instead");
            }
            return new Address.Queue(unescape(name.substring(QUEUE_PREFIX.length())));
        }
        if (name.startsWith(LOG_PREFIX)) {
            return new Address.Log(name.substring(LOG_PREFIX.length()));
        }
        if (name.startsWith(EXCHANGE_PREFIX)) {
            return Address.Exchange.parse(unescape(name.substring(EXCHANGE_PREFIX.length())));
        }
        return name.indexOf('%') < 0 ? spelled : Topic.of(unescape(name));
    }

    /** The name by which an MQTT client publishes to this address. */
    public static Topic spell(Address address) {
        String name = address.name();
        if (address instanceof Address.Queue && ReplyTokens.isToken(name)) {
            return Topic.of(escape(name));
        }
        if (address instanceof Topic topic) {
            boolean plain = name.indexOf('%') < 0 && name.indexOf(0) < 0 && !hasWildcard(name);
            return plain ? topic : Topic.of(escape(name));
        }
        if (address instanceof Address.Exchange exchange) {
            return Topic.of(EXCHANGE_PREFIX + escape(exchange.path()));
        }
        return Topic.of((address instanceof Address.Queue ? QUEUE_PREFIX : LOG_PREFIX) + escape(name));
    }

    public static void checkFilter(String text) {
        if (text.isEmpty()) {
            throw new Violation(ReasonCode.TOPIC_FILTER_INVALID, "a topic filter cannot be empty");
        }
        if (text.startsWith(QUEUE_PREFIX) || text.startsWith(LOG_PREFIX)) {
            return;
        }
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c != '+' && c != '#') {
                continue;
            }
            boolean startsLevel = i == 0 || text.charAt(i - 1) == '/';
            boolean endsWell = i == text.length() - 1 || (c == '+' && text.charAt(i + 1) == '/');
            if (!startsLevel || !endsWell) {
                throw new Violation(
                        ReasonCode.TOPIC_FILTER_INVALID,
                        "in " + Text.quote(text) + ", + must be a whole level and # the whole last level");
            }
        }
    }

    public static TopicFilter filter(String text) {
        checkFilter(text);
        if (text.startsWith(EXCHANGE_PREFIX)) {
            throw new Violation(
                    ReasonCode.TOPIC_FILTER_INVALID,
                    "an exchange can only be published to; bind a queue to it, and subscribe to $queue/NAME");
        }
        List<TopicFilter.Level> levels = new ArrayList<>();
        for (String level : text.split("/", -1)) {
            levels.add(
                    switch (level) {
                        case "+" -> TopicFilter.Level.ONE;
                        case "#" -> TopicFilter.Level.ZERO_OR_MORE;
                        default -> TopicFilter.Level.literal(unescape(level));
                    });
        }
        return TopicFilter.of(levels);
    }

    public static String escape(String name) {
        return escapeWildcards(LOOKS_ESCAPED.matcher(name).replaceAll("%25")).replace("\0", "%00");
    }

    /** Makes a legal topic name that the filter it came from still matches. */
    public static String escapeWildcards(String text) {
        return text.replace("+", "%2B").replace("#", "%23");
    }

    public static String unescape(String spelled) {
        if (spelled.indexOf('%') < 0) {
            return spelled;
        }
        return ESCAPE.matcher(spelled).replaceAll(escape -> Character.toString(Integer.parseInt(escape.group(1), 16)));
    }
}
