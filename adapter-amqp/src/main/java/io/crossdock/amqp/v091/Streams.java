package io.crossdock.amqp.v091;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The arguments of a stream, which is a log. */
final class Streams {
    static final String OFFSET = "x-stream-offset";
    private static final Pattern AGE = Pattern.compile("(\\d{1,8})([YMDhms])");

    private Streams() {}

    static LogSpec spec(String name, Arguments arguments) {
        LogSpec spec = LogSpec.named(name).with(LogSettings.HOME_TOPIC, HomeTopic.OFF);
        Long retained = arguments.number("x-max-length-bytes", 0, 1L << 50);
        Long segment = arguments.number("x-stream-max-segment-size-bytes", 1, Integer.MAX_VALUE);
        spec = retained == null ? spec : spec.with(LogSettings.RETENTION_BYTES, retained);
        spec = segment == null ? spec : spec.with(LogSettings.SEGMENT_BYTES, segment);
        return spec.with(
                LogSettings.RETENTION,
                arguments.text("x-max-age") == null ? Duration.ZERO : age(arguments, "x-max-age"));
    }

    static Future<LogStart> start(Session session, String log, Arguments arguments) {
        Object from = Objects.requireNonNullElse(arguments.values().get(OFFSET), "next");
        if (from.equals("last")) {
            return session.logs()
                    .locate(log, LogStart.LATEST)
                    .map(ends -> new LogStart.Offsets(
                            ends.stream().map(end -> Math.max(0, end - 1)).toList()));
        }
        if (from instanceof Instant time) {
            return Future.succeededFuture(new LogStart.Time(time.toEpochMilli()));
        }
        if (!(from instanceof String word)) {
            return Future.succeededFuture(
                    new LogStart.Offset(requireNonNull(arguments.number(OFFSET, 0, Long.MAX_VALUE))));
        }
        return Future.succeededFuture(
                switch (word) {
                    case "first" -> LogStart.EARLIEST;
                    case "next" -> LogStart.LATEST;
                    default ->
                        new LogStart.Time(session.loop().nowMillis()
                                - age(arguments, OFFSET).toMillis());
                });
    }

    private static Duration age(Arguments arguments, String name) {
        Matcher age = AGE.matcher(String.valueOf(arguments.text(name)));
        if (!age.matches()) {
            throw arguments.invalid(
                    name,
                    (name.equals(OFFSET) ? "first, last, next, an offset, a timestamp or " : "")
                            + "an age such as 7D or 12h");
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
