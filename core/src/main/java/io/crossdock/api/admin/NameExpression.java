package io.crossdock.api.admin;

import com.google.re2j.PatternSyntaxException;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A regular expression that is searched for in a name, as RabbitMQ's permissions and policies are. It runs on event loops, so
 * it is RE2's, which never backtracks. RE2 has no lookaround, so the three forms that people use to leave names out are
 * taken apart here: {@code ^(?!A)B}, {@code B(?<!A)$} and {@code ^((?!A).)*$}. Immutable.
 */
public final class NameExpression {
    private static final int MAX_CHARS = 4_096;
    private static final int MAX_REPEATS = 1_000;
    private static final int MAX_CACHED = 4_096;
    private static final Map<String, NameExpression> CACHE = new ConcurrentHashMap<>();
    private static final Pattern NOWHERE = Pattern.compile("\\^\\((?:\\?:)?\\(\\?!(.*)\\)\\.\\)\\*\\$");
    private static final Pattern COUNT = Pattern.compile("(\\)?)\\{(?:\\d*,)?(\\d{1,4}),?}");

    private final String text;
    private final Predicate<String> test;

    private NameExpression(String text) {
        this.text = text;
        if (text.length() > MAX_CHARS || repeats(text) > MAX_REPEATS) {
            throw Refusal.invalid("the expression " + Text.quote(text) + " is too large");
        }
        try {
            test = findsAll() ? name -> true : text.isEmpty() ? String::isEmpty : parse(text);
        } catch (PatternSyntaxException e) {
            throw Refusal.invalid("the expression " + Text.quote(text) + " cannot be used: " + e.getDescription()
                    + (text.matches("(?s).*\\(\\?<?[!=].*") ? "; lookaround works only as ^(?!A)B and B(?<!A)$" : ""));
        }
    }

    /** Throws a refusal that names the mistake. The empty expression finds only the empty name. */
    public static NameExpression of(String text) {
        if (CACHE.size() > MAX_CACHED) {
            CACHE.clear();
        }
        return CACHE.computeIfAbsent(text, NameExpression::new);
    }

    /** An expression that stands for this very text. */
    public static String quote(String literal) {
        return com.google.re2j.Pattern.quote(literal);
    }

    /** RE2 writes counted repeats out, and those of nested groups multiply. */
    private static double repeats(String text) {
        double ofGroups = 1;
        int longest = 1;
        for (Matcher count = COUNT.matcher(text); count.find(); ) {
            int times = Math.max(1, Integer.parseInt(count.group(2)));
            ofGroups *= count.group(1).isEmpty() ? 1 : times;
            longest = Math.max(longest, count.group(1).isEmpty() ? times : 1);
        }
        return ofGroups * longest;
    }

    private static Predicate<String> parse(String text) {
        if (!text.contains("(?!") && !text.contains("(?<!")) {
            return search(text);
        }
        int[] depths = depths(text);
        for (int i = 0; i < text.length(); i++) {
            if (depths[i] == 0 && text.charAt(i) == '|') {
                return parse(text.substring(0, i)).or(parse(text.substring(i + 1)));
            }
        }
        Matcher nowhere = NOWHERE.matcher(text);
        if (nowhere.matches()) {
            return search(nowhere.group(1)).negate();
        }
        if (text.startsWith("^(?!")) {
            int end = 2;
            while (end < text.length() && !(depths[end] == 0 && text.charAt(end) == ')')) {
                end++;
            }
            if (end < text.length()) {
                return search("^(?:" + text.substring(4, end) + ")").negate().and(parse("^" + text.substring(end + 1)));
            }
        }
        int start = text.lastIndexOf("(?<!");
        if (start >= 0 && depths[start] == 0 && text.endsWith(")$")) {
            return search("(?:" + text.substring(start + 4, text.length() - 2) + ")$")
                    .negate()
                    .and(parse(text.substring(0, start) + "$"));
        }
        return search(text);
    }

    /** How many groups enclose each character, or -1 for one that is escaped or in a class. */
    private static int[] depths(String text) {
        int[] depths = new int[text.length()];
        int depth = 0;
        boolean inClass = false;
        boolean escaped = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            boolean plain = escaped || inClass;
            depth -= !plain && c == ')' ? 1 : 0;
            depths[i] = plain ? -1 : depth;
            depth += !plain && c == '(' ? 1 : 0;
            inClass = escaped ? inClass : inClass ? c != ']' : c == '[';
            escaped = !escaped && c == '\\';
        }
        return depths;
    }

    private static Predicate<String> search(String text) {
        com.google.re2j.Pattern pattern = com.google.re2j.Pattern.compile(text);
        return name -> pattern.matcher(name).find();
    }

    public boolean finds(String name) {
        return test.test(name);
    }

    private boolean findsAll() {
        return text.equals(".*") || text.equals("^.*");
    }

    /** Whether it is one of the two usual ways to allow nothing. */
    public boolean findsNone() {
        return text.isEmpty() || text.equals("^$");
    }

    /** Whether it surely finds each name that the other does. */
    public boolean includes(NameExpression other) {
        return findsAll() || other.findsNone() || equals(other);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof NameExpression expression && text.equals(expression.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** What {@link #of} reads. */
    @Override
    public String toString() {
        return text;
    }
}
