package io.crossdock.api;

import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;

/** Where a reader starts in each partition. */
public sealed interface LogStart {
    LogStart EARLIEST = new Offset(0);
    LogStart LATEST = new Offset(Long.MAX_VALUE);

    /** This offset, or the nearest end of the partition. */
    record Offset(long offset) implements LogStart {}

    /** The first record with this timestamp or a later one. */
    record Time(long epochMillis) implements LogStart {}

    /** An offset for each partition, by index. Partitions past the list start at their beginning. */
    record Offsets(List<Long> offsets) implements LogStart {}

    /** Reads {@code earliest}, {@code latest}, an offset, an ISO time, or a duration back from now. */
    static LogStart parse(String text, long nowMillis) {
        try {
            if (text.equals("earliest") || text.equals("latest")) {
                return text.equals("earliest") ? EARLIEST : LATEST;
            }
            if (text.matches("\\d{1,18}")) {
                return new Offset(Long.parseLong(text));
            }
            return text.contains("T")
                    ? new Time(OffsetDateTime.parse(text).toInstant().toEpochMilli())
                    : new Time(nowMillis - Quantities.parseDuration(text).toMillis());
        } catch (DateTimeParseException | ArithmeticException | Refusal e) {
            throw Refusal.invalid(
                    "from=" + Text.quote(text)
                            + " must be earliest, latest, an offset, a time such as 2030-01-31T12:00:00Z, or a duration such as 24h");
        }
    }
}
