package io.crossdock.core.engine.selector;

import java.util.Arrays;

/** A LIKE pattern. It backtracks only to the last {@code %}, so no pattern makes it slow as a regular expression can be. */
final class Like {
    private static final int ANY_ONE = -1;
    private static final int ANY_RUN = -2;

    private final int[] pattern;

    /** The escape is a code point, or negative for none. */
    Like(String text, int escape) {
        int[] given = text.codePoints().toArray();
        int length = 0;
        int next = 0;
        while (next < given.length) {
            int c = given[next++];
            if (c == escape && next < given.length) {
                given[length++] = given[next++];
            } else {
                given[length++] = c == '_' ? ANY_ONE : c == '%' ? ANY_RUN : c;
            }
        }
        pattern = Arrays.copyOf(given, length);
    }

    boolean matches(String text) {
        int at = 0;
        int step = 0;
        int afterRun = -1;
        int runEnd = 0;
        while (at < text.length()) {
            int c = text.codePointAt(at);
            if (step < pattern.length && pattern[step] == ANY_RUN) {
                afterRun = ++step;
                runEnd = at;
            } else if (step < pattern.length && (pattern[step] == ANY_ONE || pattern[step] == c)) {
                step++;
                at += Character.charCount(c);
            } else if (afterRun >= 0) {
                runEnd += Character.charCount(text.codePointAt(runEnd));
                at = runEnd;
                step = afterRun;
            } else {
                return false;
            }
        }
        while (step < pattern.length && pattern[step] == ANY_RUN) {
            step++;
        }
        return step == pattern.length;
    }
}
