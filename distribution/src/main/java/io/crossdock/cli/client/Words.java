package io.crossdock.cli.client;

import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Formats ages, clients and messages for people. */
public final class Words {
    private static final int MAX_BODY_CHARS = 80;

    private Words() {}

    public static String age(long millis) {
        long seconds = Math.max(0, millis) / 1_000;
        if (seconds < 7_200) {
            return seconds < 120 ? seconds + "s" : seconds / 60 + "m";
        }
        return seconds < 172_800 ? seconds / 3_600 + "h" : seconds / 86_400 + "d";
    }

    public static String size(long bytes) {
        int step = Math.min(4, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
        return step == 0
                ? bytes + "B"
                : String.format(Locale.ROOT, "%.1f%ciB", bytes / Math.pow(1024, step), "KMGT".charAt(step - 1));
    }

    public static String ago(String time) {
        return age(System.currentTimeMillis() - Instant.parse(time).toEpochMilli()) + " ago";
    }

    public static String client(Doc party) {
        if (!party.has("protocol")) {
            return "(not connected)";
        }
        return party.text("protocol") + (party.text("name").isEmpty() ? "" : " " + party.text("name")) + " at "
                + party.text("remoteAddress");
    }

    /** The start of a body. */
    public static String body(Doc message) {
        String text = message.has("unreadable")
                ? "(" + message.text("unreadable") + ")"
                : message.has("bodyBase64") ? "base64:" + message.text("bodyBase64") : message.text("body");
        return text.length() <= MAX_BODY_CHARS ? text : text.substring(0, MAX_BODY_CHARS) + "...";
    }

    public static String topics(Doc definition) {
        return definition.list("topics").stream()
                .map(topic -> topic instanceof Map<?, ?> both
                        ? both.get("filter") + " where " + both.get("selector")
                        : String.valueOf(topic))
                .collect(Collectors.joining(", "));
    }
}
