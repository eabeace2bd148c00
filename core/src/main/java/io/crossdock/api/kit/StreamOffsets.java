package io.crossdock.api.kit;

import io.crossdock.api.LogStart;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a reader of a stream starts, in the forms of RabbitMQ's {@code x-stream-offset}. */
public final class StreamOffsets {
    private static final Pattern AGE = Pattern.compile("(\\d{1,8})([YMDhms])");

    private StreamOffsets() {}

    /** Takes first, last, next, an age, an offset or an instant. Returns null for anything else. */
    public static @Nullable Future<LogStart> start(Session session, String log, Object from) {
        if (from.equals("last")) {
            return session.logs()
                    .locate(log, LogStart.LATEST)
                    .map(ends -> new LogStart.Offsets(
                            ends.stream().map(end -> Math.max(0, end - 1)).toList()));
        }
        Duration age = from instanceof String text ? age(text) : null;
        LogStart start = null;
        if (from.equals("first") || from.equals("next")) {
            start = from.equals("first") ? LogStart.EARLIEST : LogStart.LATEST;
        } else if (age != null) {
            start = new LogStart.Time(session.loop().nowMillis() - age.toMillis());
        } else if (from instanceof Instant time) {
            start = new LogStart.Time(time.toEpochMilli());
        } else if (from instanceof Long offset && offset >= 0) {
            start = new LogStart.Offset(offset);
        }
        return start == null ? null : Future.succeededFuture(start);
    }

    /** Reads {@code 7D} or {@code 12h}; returns null for anything else. */
    public static @Nullable Duration age(String text) {
        Matcher age = AGE.matcher(text);
        if (!age.matches()) {
            return null;
        }
        Duration unit = switch (age.group(2)) {
            case "Y" -> Duration.ofDays(365);
            case "M" -> Duration.ofDays(30);
            case "D" -> Duration.ofDays(1);
            case "h" -> Duration.ofHours(1);
            case "m" -> Duration.ofMinutes(1);
            default -> Duration.ofSeconds(1);
        };
        return unit.multipliedBy(Long.parseLong(age.group(1)));
    }
}
