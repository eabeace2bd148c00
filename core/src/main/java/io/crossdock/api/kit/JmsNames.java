package io.crossdock.api.kit;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * How JMS clients of every protocol spell names. In a topic both {@code .} and {@code /} separate levels, and a
 * backslash makes the next character an ordinary one.
 */
public final class JmsNames {
    /** Starts the name of a Topic that stands for a log. */
    public static final String LOG_PREFIX = "$log/";

    /** As ActiveMQ does, a queue that a JMS client creates dead-letters the persistent messages that expire in it. */
    public static final Settings QUEUE_SETTINGS = Settings.NONE.with(QueueSettings.DEAD_LETTER_EXPIRED_DURABLE, true);

    private JmsNames() {}

    /** The name to {@link Session#lock} for a client id. */
    public static String clientLock(String clientId) {
        return "jms-client/" + clientId;
    }

    /** The function reads a level without escapes, and so says which wildcards the protocol has. */
    public static TopicFilter filter(String name, Function<String, TopicFilter.Level> wildcards) {
        List<TopicFilter.Level> levels = new ArrayList<>();
        StringBuilder level = new StringBuilder();
        boolean escaped = false;
        for (int i = 0; i <= name.length(); i++) {
            char c = i < name.length() ? name.charAt(i) : '/';
            if (c == '.' || c == '/') {
                String text = level.toString();
                levels.add(escaped ? TopicFilter.Level.literal(text) : wildcards.apply(text));
                level.setLength(0);
                escaped = false;
            } else if (c == '\\' && i + 1 < name.length() && "\\.*+#>,".indexOf(name.charAt(i + 1)) >= 0) {
                level.append(name.charAt(++i));
                escaped = true;
            } else {
                level.append(c);
            }
        }
        return TopicFilter.of(levels);
    }

    /** The one topic that a sender's filter names. Throws a refusal if it has a wildcard. */
    public static Topic topic(TopicFilter filter, String asWritten) {
        if (filter.hasWildcards()) {
            throw Refusal.invalid("cannot send to " + Text.quote(asWritten) + ", which has a wildcard");
        }
        return Topic.of(filter.levels().stream().map(TopicFilter.Level::text).collect(Collectors.joining("/")));
    }

    public static String spell(TopicFilter filter, String separator) {
        return filter.levels().stream().map(JmsNames::spell).collect(Collectors.joining(separator));
    }

    private static String spell(TopicFilter.Level level) {
        if (level.kind() != TopicFilter.Kind.LITERAL) {
            return level.text();
        }
        boolean looksWild = TopicFilter.Level.parse(level.text()).kind() != TopicFilter.Kind.LITERAL;
        return (looksWild ? "\\" : "") + level.text().replace("\\", "\\\\").replace(".", "\\.");
    }
}
