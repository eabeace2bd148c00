package io.crossdock.amqp.v091.topology;

import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.kit.StreamOffsets;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** The arguments of a stream, which is a log. */
public final class Streams {
    public static final String OFFSET = "x-stream-offset";
    public static final List<String> COMPARED =
            List.of("x-max-age", "x-max-length-bytes", "x-stream-max-segment-size-bytes");

    private Streams() {}

    public static LogSpec spec(String name, Arguments arguments, Declaration declared) {
        return LogSpec.named(name)
                .withSettings(limits(arguments).over(Settings.NONE.with(LogSettings.RETENTION, Duration.ZERO)))
                .with(LogSettings.STREAM, true)
                .with(LogSettings.DECLARED_AS, declared.attribute());
    }

    /** Only what the arguments ask for. */
    public static Settings limits(Arguments arguments) {
        Long retained = arguments.number("x-max-length-bytes", 0, 1L << 50);
        Long segment = arguments.number("x-stream-max-segment-size-bytes", 1, Integer.MAX_VALUE);
        Settings limits = retained == null ? Settings.NONE : Settings.NONE.with(LogSettings.RETENTION_BYTES, retained);
        limits = segment == null ? limits : limits.with(LogSettings.SEGMENT_BYTES, segment);
        return arguments.text("x-max-age") == null ? limits : limits.with(LogSettings.RETENTION, maxAge(arguments));
    }

    public static Future<LogStart> start(Session session, String log, Arguments arguments) {
        Object from = Objects.requireNonNullElse(arguments.values().get(OFFSET), "next");
        Future<LogStart> start =
                StreamOffsets.start(session, log, Objects.requireNonNullElse(FieldTable.integer(from), from));
        if (start == null) {
            throw arguments.invalid(OFFSET, "first, last, next, an offset, a timestamp or an age such as 7D or 12h");
        }
        return start;
    }

    private static Duration maxAge(Arguments arguments) {
        Duration age = StreamOffsets.age(String.valueOf(arguments.text("x-max-age")));
        if (age == null) {
            throw arguments.invalid("x-max-age", "an age such as 7D or 12h");
        }
        return age;
    }
}
