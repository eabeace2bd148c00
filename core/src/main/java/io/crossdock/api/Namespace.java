package io.crossdock.api;

import java.util.regex.Pattern;

/** The rules for the names of namespaces. A session is in one namespace, which is no part of any address. */
public final class Namespace {
    /** It always exists, and holds whatever names no other. */
    public static final String DEFAULT = "default";

    private static final Pattern LEGAL = Pattern.compile("[\\w-][\\w.-]{0,99}");

    private Namespace() {}

    /** Returns the name, or throws a refusal. */
    public static String checkName(String name) {
        if (!LEGAL.matcher(name).matches()) {
            throw Refusal.invalid("the namespace name " + Text.quote(name)
                    + " must be 1 to 100 letters, digits, '_', '-' or '.', and not start with a dot");
        }
        return name;
    }
}
