package io.crossdock.api;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and durations as people write them. */
public final class Quantities {
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?) ?([a-zA-Z]*)");

    /** Leaves room to add a duration to the time without overflow. */
    private static final long MAX_VALUE = Long.MAX_VALUE / 4;

    private record Unit(String name, long factor) {}

    private static final List<Unit> SIZES = List.of(
            new Unit("TiB", 1L << 40),
            new Unit("GiB", 1L << 30),
            new Unit("MiB", 1L << 20),
            new Unit("KiB", 1L << 10),
            new Unit("", 1),
            new Unit("B", 1),
            new Unit("kB", 1_000),
            new Unit("MB", 1_000_000),
            new Unit("GB", 1_000_000_000),
            new Unit("TB", 1_000_000_000_000L));
    private static final List<Unit> DURATIONS = List.of(
            new Unit("d", 86_400_000),
            new Unit("h", 3_600_000),
            new Unit("m", 60_000),
            new Unit("s", 1_000),
            new Unit("ms", 1));

    private Quantities() {}

    public static long parseSize(String text) {
        return parse(text, SIZES, "a size such as 512, 64KiB or 1GiB");
    }

    public static Duration parseDuration(String text) {
        return Duration.ofMillis(text.equals("0") ? 0 : parse(text, DURATIONS, "a duration such as 250ms, 30s or 7d"));
    }

    public static String size(long bytes) {
        return bytes == 0 ? "0" : print(bytes, SIZES);
    }

    public static String duration(Duration duration) {
        return duration.toMillis() == 0 ? "0s" : print(duration.toMillis(), DURATIONS);
    }

    private static long parse(String text, List<Unit> units, String expected) {
        Matcher matcher = QUANTITY.matcher(text.strip());
        if (matcher.matches()) {
            for (Unit unit : units) {
                BigDecimal value = new BigDecimal(matcher.group(1)).multiply(BigDecimal.valueOf(unit.factor()));
                if (unit.name().equalsIgnoreCase(matcher.group(2))
                        && value.compareTo(BigDecimal.valueOf(MAX_VALUE)) <= 0) {
                    return value.longValue();
                }
            }
        }
        throw Refusal.invalid(Text.quote(text) + " must be " + expected);
    }

    private static String print(long value, List<Unit> units) {
        Unit unit = units.stream()
                .filter(candidate -> value % candidate.factor() == 0)
                .findFirst()
                .orElseThrow();
        return value / unit.factor() + unit.name();
    }
}
