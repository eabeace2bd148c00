package io.crossdock.api;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A pattern in a role, such as {@code topic://devices/${user}/#} or {@code queue://orders.*}. What fills a placeholder
 * is never read as a wildcard or a separator. A leading wildcard does not reach names that start with {@code $}.
 */
public final class Grant {
    /** What a pattern names. The last two are Kafka's. */
    public enum Kind {
        TOPIC,
        QUEUE,
        LOG,
        EXCHANGE,
        GROUP,
        TRANSACTION;

        public static Kind of(Address address) {
            if (address instanceof Topic) {
                return TOPIC;
            }
            return address instanceof Address.Queue ? QUEUE : address instanceof Address.Log ? LOG : EXCHANGE;
        }

        public String spell(String name) {
            return name().toLowerCase(Locale.ROOT) + "://" + name;
        }
    }

    /** What fills the placeholders. */
    public record Holder(String user, String clientId) {
        /** Leaves them as they are, to compare one pattern with another. */
        private static final Holder ANY = new Holder("${user}", "${clientId}");
    }

    private static final Pattern FORM = Pattern.compile("(topic|queue|log|exchange|group|transaction)://(.+)");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{(user|clientId)}");

    private final Kind kind;
    private final String text;
    private final boolean templated;
    private final boolean needsClientId;
    private final boolean reachesReserved;
    /** For topics. */
    private final List<TopicFilter.Level> levels;
    /** For names: what lies between the stars. */
    private final String[] parts;

    private Grant(Kind kind, String text, boolean reachesReserved) {
        this.reachesReserved = reachesReserved;
        this.kind = kind;
        this.text = text;
        templated = text.contains("${");
        needsClientId = text.contains("${clientId}");
        levels = kind == Kind.TOPIC ? TopicFilter.parse(text).levels() : List.of();
        parts = text.split("\\*", -1);
    }

    public static Grant parse(String pattern) {
        Matcher form = FORM.matcher(pattern);
        if (!form.matches()) {
            throw Refusal.invalid(Text.quote(pattern)
                    + " must start with topic://, queue://, log://, exchange://, group:// or transaction://");
        }
        if (PLACEHOLDER.matcher(pattern).replaceAll("").contains("${")) {
            throw Refusal.invalid(Text.quote(pattern) + " has a placeholder other than ${user} and ${clientId}");
        }
        String text = form.group(2);
        boolean namesReserved = text.startsWith("$") && !text.startsWith("${");
        Grant grant = new Grant(Kind.valueOf(form.group(1).toUpperCase(Locale.ROOT)), text, namesReserved);
        for (int i = 0; i < grant.levels.size() - 1; i++) {
            if (isMany(grant.levels.get(i))) {
                throw Refusal.invalid(Text.quote(pattern) + " may have # or > only as its last level");
            }
        }
        return grant;
    }

    /** The same pattern, whose leading wildcard also reaches names that start with {@code $}, as a denial's must. */
    public Grant withReservedNames() {
        return new Grant(kind, text, true);
    }

    public Kind kind() {
        return kind;
    }

    private static boolean isMany(TopicFilter.Level level) {
        return level.kind() == TopicFilter.Kind.ZERO_OR_MORE || level.kind() == TopicFilter.Kind.ONE_OR_MORE;
    }

    public boolean matches(Kind asked, String name, Holder holder) {
        return applies(asked, name, holder)
                && (kind == Kind.TOPIC ? matchesTopic(name, holder) : matchesName(name, holder));
    }

    private boolean applies(Kind asked, String name, Holder holder) {
        return asked == kind
                && (reachesReserved || !name.startsWith("$"))
                && !(needsClientId && holder.clientId().isEmpty());
    }

    /** Walks the name in place, since this runs for each publish to a new topic. */
    private boolean matchesTopic(String name, Holder holder) {
        int start = 0;
        for (int i = 0; i < levels.size(); i++) {
            TopicFilter.Level level = levels.get(i);
            if (level.kind() == TopicFilter.Kind.ZERO_OR_MORE) {
                return true;
            }
            if (start > name.length()) {
                return false;
            }
            if (level.kind() == TopicFilter.Kind.ONE_OR_MORE) {
                return true;
            }
            int slash = name.indexOf('/', start);
            int end = slash < 0 ? name.length() : slash;
            if (level.kind() == TopicFilter.Kind.LITERAL) {
                String wanted = fill(level.text(), holder);
                if (wanted.length() != end - start || !name.startsWith(wanted, start)) {
                    return false;
                }
            }
            start = end + 1;
        }
        return start > name.length();
    }

    private boolean matchesName(String name, Holder holder) {
        String first = fill(parts[0], holder);
        if (parts.length == 1 || !name.startsWith(first)) {
            return name.equals(first);
        }
        int at = first.length();
        for (int i = 1; i < parts.length - 1; i++) {
            String part = fill(parts[i], holder);
            at = name.indexOf(part, at);
            if (at < 0) {
                return false;
            }
            at += part.length();
        }
        String last = fill(parts[parts.length - 1], holder);
        return name.length() - last.length() >= at && name.endsWith(last);
    }

    /** Whether it matches every topic that the filter does. */
    public boolean covers(List<TopicFilter.Level> filter, Holder holder) {
        if (!applies(Kind.TOPIC, filter.get(0).text(), holder)) {
            return false;
        }
        for (int i = 0; i < levels.size(); i++) {
            TopicFilter.Level own = levels.get(i);
            if (isMany(own)) {
                return own.kind() == TopicFilter.Kind.ZERO_OR_MORE
                        || i == 0
                        || filter.stream().skip(i).anyMatch(level -> level.kind() != TopicFilter.Kind.ZERO_OR_MORE);
            }
            if (i == filter.size()
                    || isMany(filter.get(i))
                    || (own.kind() == TopicFilter.Kind.LITERAL
                            && !filter.get(i).equals(TopicFilter.Level.literal(fill(own.text(), holder))))) {
                return false;
            }
        }
        return filter.size() == levels.size();
    }

    /** Whether it may match some topic that the filter does. In doubt the answer is yes. */
    public boolean overlaps(List<TopicFilter.Level> filter, Holder holder) {
        if (!applies(Kind.TOPIC, filter.get(0).text(), holder)) {
            return false;
        }
        int common = Math.min(levels.size(), filter.size());
        for (int i = 0; i < common; i++) {
            TopicFilter.Level own = levels.get(i);
            TopicFilter.Level other = filter.get(i);
            if (isMany(own) || isMany(other)) {
                return true;
            }
            if (own.kind() == TopicFilter.Kind.LITERAL
                    && other.kind() == TopicFilter.Kind.LITERAL
                    && !other.text().equals(fill(own.text(), holder))) {
                return false;
            }
        }
        return Stream.concat(levels.stream().skip(common), filter.stream().skip(common))
                .allMatch(level -> level.kind() == TopicFilter.Kind.ZERO_OR_MORE);
    }

    /** Whether it surely gives all that the other does, to any holder. */
    public boolean includes(Grant other) {
        if (kind != other.kind || text.equals(other.text)) {
            return kind == other.kind;
        }
        // A leading placeholder never stands for a reserved name, although it is written with a $.
        if (other.text.startsWith("${")) {
            return text.equals(kind == Kind.TOPIC ? "#" : "*");
        }
        return kind == Kind.TOPIC ? covers(other.levels, Holder.ANY) : matches(kind, other.text, Holder.ANY);
    }

    private String fill(String piece, Holder holder) {
        int at = templated ? piece.indexOf("${") : -1;
        if (at < 0) {
            return piece;
        }
        String value = piece.startsWith("${user}", at) ? holder.user() : holder.clientId();
        return piece.substring(0, at) + value + fill(piece.substring(piece.indexOf('}', at) + 1), holder);
    }
}
