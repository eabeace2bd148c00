package io.crossdock.api;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the names and filters that people type, and refuses those that look like a slip: a list, a scheme or a stray space. What is
 * stored already never passes through here, so it stays reachable under any name.
 */
public final class TypedNames {
    private static final String TOPIC_SCHEME = "topic://";
    private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][a-zA-Z0-9+-]*://");
    private static final Pattern RABBIT_PATH =
            Pattern.compile("/(queues?|exchanges?|topic|amq/queue|temp-queue|reply-queue)/");

    /** White space of any kind, and what takes no room, such as a byte-order mark. */
    private static final Pattern BLANK_EDGE = Pattern.compile("\\A[\\s\\p{Z}\\p{Cf}]|[\\s\\p{Z}\\uFEFF\\u200B]\\z");

    private static final Pattern LIST = Pattern.compile("[,;][\\s\\p{Z}]|\\n|[,;]topic:");
    private static final Pattern STRAY_WILDCARD = Pattern.compile(
            "\\A[+>#*][,;.]|\\A[#*]\\s|[,;.][+>#*]([,;.]|\\z)|[#*]\\s*\\z|\\A\\s+[+>]\\z|\\A[+>]\\s+\\z");

    private TypedNames() {}

    /** Throws a refusal unless a new queue may have this name. */
    public static void checkQueue(String name) {
        String slip = slipInQueue(name);
        if (slip != null) {
            throw Refusal.invalid("the queue name " + Text.quote(name) + " " + slip);
        }
    }

    public static boolean isPlainQueue(String name) {
        return slipInQueue(name) == null;
    }

    private static @Nullable String slipInQueue(String name) {
        if (BLANK_EDGE.matcher(name).find()) {
            return "starts or ends with a space or an invisible character";
        }
        Matcher scheme = SCHEME.matcher(name);
        if (scheme.lookingAt()) {
            return "is an address; give the name of a queue, without " + scheme.group();
        }
        return RABBIT_PATH.matcher(name).lookingAt()
                ? "is an address of RabbitMQ's; give only the name of a queue"
                : null;
    }

    /** As {@link TopicFilter#parse}, with or without {@code topic://}. A level that starts with a backslash is taken as it is. */
    public static TopicFilter filter(String typed) {
        String text = typed.startsWith(TOPIC_SCHEME) ? typed.substring(TOPIC_SCHEME.length()) : typed;
        String[] levels = text.split("/", -1);
        for (int i = 0; i < levels.length; i++) {
            String slip = slipInLevel(levels, i);
            if (slip != null) {
                throw Refusal.invalid("the filter " + Text.quote(typed) + " " + slip + ". If the level "
                        + Text.quote(levels[i]) + " is meant as it stands, put a backslash before it");
            }
        }
        return TopicFilter.parse(text);
    }

    /** The spelling that {@link #filter} reads. */
    public static String spell(TopicFilter filter) {
        return spell(filter.toString());
    }

    /** The spelling of a stored address that {@link #checkAddress} takes. */
    public static String spellAddress(String stored) {
        return stored.startsWith(TOPIC_SCHEME) ? TOPIC_SCHEME + spell(stored.substring(TOPIC_SCHEME.length())) : stored;
    }

    private static String spell(String filter) {
        String[] levels = filter.split("/", -1);
        return IntStream.range(0, levels.length)
                .mapToObj(i -> slipInLevel(levels, i) == null ? levels[i] : "\\" + levels[i])
                .collect(Collectors.joining("/"));
    }

    private static @Nullable String slipInLevel(String[] levels, int index) {
        String level = levels[index];
        if (level.startsWith("\\") || TopicFilter.Level.parse(level).kind() != TopicFilter.Kind.LITERAL) {
            return null;
        }
        if (LIST.matcher(level).find()) {
            return "looks like a list; give each filter by itself";
        }
        if (index == 0
                && levels.length > 2
                && levels[1].isEmpty()
                && SCHEME.matcher(level + "//").matches()) {
            return "starts with " + level + "//, and a filter names topics";
        }
        if ((index == 0 && BLANK_EDGE.matcher(level + "/").find())
                || (index == levels.length - 1
                        && BLANK_EDGE.matcher("/" + level).find())) {
            return "starts or ends with a space or an invisible character";
        }
        return STRAY_WILDCARD.matcher(level).find()
                ? "has a wildcard inside a level; levels are separated by /, and each filter stands by itself"
                : null;
    }

    /** Checks {@code topic://FILTER}, or a name or pattern under any other scheme. */
    public static void checkAddress(String typed) {
        Matcher scheme = SCHEME.matcher(typed);
        String rest = scheme.lookingAt() ? typed.substring(scheme.end()) : typed;
        if (SCHEME.matcher(rest).lookingAt()) {
            throw Refusal.invalid(Text.quote(typed) + " has two schemes");
        }
        if (typed.startsWith(TOPIC_SCHEME)) {
            filter(typed);
        } else if (BLANK_EDGE.matcher(rest).find()) {
            throw Refusal.invalid(
                    "the name in " + Text.quote(typed) + " starts or ends with a space or an invisible character");
        } else if (rest.contains("://") && LIST.matcher(rest).find()) {
            throw Refusal.invalid(Text.quote(typed) + " looks like a list; give each address by itself");
        }
    }
}
