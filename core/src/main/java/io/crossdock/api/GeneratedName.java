package io.crossdock.api;

import java.util.UUID;

/**
 * The name of a queue from {@link Queues#generate}: a prefix, 32 random digits, and the run of the node whose client owns it. So
 * any node can tell from the name alone that it is such a queue's, and whether its owner can still be there.
 */
public final class GeneratedName {

    /** The run in any other name. */
    public static final long NONE = -1;

    private static final String MARK = "@run";
    private static final int RANDOM_DIGITS = 32;
    private static final int MAX_RUN_DIGITS = 12;

    private GeneratedName() {}

    public static String of(String prefix, UUID random, long run) {
        return prefix + random.toString().replace("-", "") + MARK + run;
    }

    public static boolean matches(String name) {
        return runOf(name) != NONE;
    }

    public static long runOf(String name) {
        int mark = name.lastIndexOf(MARK);
        int start = mark + MARK.length();
        boolean matches = mark >= RANDOM_DIGITS
                && start < name.length()
                && name.length() - start <= MAX_RUN_DIGITS
                && allAmong("0123456789", name, start, name.length())
                && allAmong("0123456789abcdef", name, mark - RANDOM_DIGITS, mark);
        return matches ? Long.parseLong(name, start, name.length(), 10) : NONE;
    }

    private static boolean allAmong(String digits, String name, int from, int to) {
        for (int i = from; i < to; i++) {
            if (digits.indexOf(name.charAt(i)) < 0) {
                return false;
            }
        }
        return true;
    }
}
