package io.crossdock.core.broker.admin;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Many endpoints take their token in the URL, so all that follows the host is a secret unless it is only plain words. */
final class SecretUrl {
    /** The setting of a bridge or a webhook. */
    static final String KEY = "url";

    private static final String MASK = "/***";
    private static final Pattern ORIGIN = Pattern.compile("(?s)(https?://[^/?]*)(.*)");
    private static final Pattern WORD = Pattern.compile("[a-z]{0,15}|v[0-9]|\\{[^{}]*}");
    private static final Pattern PROPERTY = Pattern.compile("[\\w-]+=\\{[^{}]*}");

    private SecretUrl() {}

    /** The URL as it may be shown. */
    static String shown(String url) {
        Matcher parts = ORIGIN.matcher(url);
        return !parts.matches() || isPlain(parts.group(2)) ? url : parts.group(1) + MASK;
    }

    static boolean isMasked(String url) {
        return url.endsWith(MASK);
    }

    private static boolean isPlain(String pathAndQuery) {
        String[] parts = pathAndQuery.split("\\?", 2);
        return Stream.of(parts[0].split("/", -1)).allMatch(WORD.asMatchPredicate())
                && (parts.length == 1 || Stream.of(parts[1].split("&", -1)).allMatch(PROPERTY.asMatchPredicate()));
    }
}
