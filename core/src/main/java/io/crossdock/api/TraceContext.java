package io.crossdock.api;

import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A place in a sampled W3C trace, below which the broker hangs its spans. It travels and is stored beside a message, and no
 * receiver sees it: they get the sender's {@code traceparent} as it was.
 *
 * @param state the sender's {@code tracestate}, or empty
 * @param sinceMicros when the message came to where it is, as a time of day
 */
public record TraceContext(long traceHigh, long traceLow, long spanId, String state, long sinceMicros) {
    private static final String STATE_PROPERTY = "tracestate";
    private static final int MAX_STATE_CHARS = 512;
    private static final int PARENT_CHARS = 55;

    /** Version 00 has four fields, a later one may have more, and ff is forbidden. */
    private static final Pattern PARENT =
            Pattern.compile("(?!ff|00.{54})[0-9a-f]{2}-([0-9a-f]{16})([0-9a-f]{16})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?");

    /** The sender's span. Null if the properties name none, or a malformed one, or one that was not sampled. */
    public static @Nullable TraceContext in(List<Property> properties, long sinceMicros) {
        String parent = last(properties, Message.TRACEPARENT_PROPERTY);
        if (!isSampled(parent)) {
            return null;
        }
        Matcher parts = PARENT.matcher(parent);
        if (!parts.matches()) {
            return null;
        }
        String state = last(properties, STATE_PROPERTY);
        TraceContext sender = new TraceContext(
                HexFormat.fromHexDigitsToLong(parts.group(1)),
                HexFormat.fromHexDigitsToLong(parts.group(2)),
                HexFormat.fromHexDigitsToLong(parts.group(3)),
                state.length() > MAX_STATE_CHARS ? "" : state,
                sinceMicros);
        return (sender.traceHigh | sender.traceLow) == 0 || sender.spanId == 0 ? null : sender;
    }

    /** Looks only at the flag, so that a message which was not sampled costs little. */
    public static boolean isSampled(String traceparent) {
        return traceparent.length() >= PARENT_CHARS && "13579bdf".indexOf(traceparent.charAt(PARENT_CHARS - 1)) >= 0;
    }

    private static String last(List<Property> properties, String name) {
        for (int i = properties.size() - 1; i >= 0; i--) {
            if (properties.get(i).name().equals(name)) {
                return properties.get(i).value() == null
                        ? ""
                        : properties.get(i).text();
            }
        }
        return "";
    }

    /** Another span of the same trace. */
    public TraceContext at(long otherSpanId, long otherSinceMicros) {
        return new TraceContext(traceHigh, traceLow, otherSpanId, state, otherSinceMicros);
    }
}
