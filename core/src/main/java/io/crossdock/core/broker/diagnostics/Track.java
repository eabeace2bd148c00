package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.admin.History;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The past of a namespace's totals or of one queue: an hour in short steps, and a day in long ones. It takes about 3 KB for each figure. */
final class Track {
    static final long STEP_MILLIS = 10_000;
    static final int STEPS = 360;
    static final int STEPS_IN_LONG = 30;
    static final int LONG_STEPS = 288;

    /** One line of a chart. */
    record Key(History.Figure figure, String protocol) {}

    /** Each ring has one place more than is ever read, for the step that is being written. */
    private static final class Rings {
        final float[] fine = new float[STEPS + 2];
        final float[] coarse = new float[LONG_STEPS + 2];
    }

    /** Steps are numbered from the epoch, so that those of all nodes line up. */
    final long firstStep;

    private final Map<Key, Rings> lines = new HashMap<>();
    private long lastStep;

    Track(long firstStep) {
        this.firstStep = firstStep;
        lastStep = firstStep - 1;
    }

    /** The values also stand for any steps that were missed. A line that they lack is zero. */
    void add(long step, Map<Key, Double> values) {
        values.forEach((key, value) -> {
            if (value > 0) {
                lines.computeIfAbsent(key, unused -> new Rings());
            }
        });
        for (long at = Math.max(lastStep + 1, step - (long) STEPS_IN_LONG * (LONG_STEPS + 2)); at <= step; at++) {
            for (Map.Entry<Key, Rings> line : lines.entrySet()) {
                float value = values.getOrDefault(line.getKey(), 0.0).floatValue();
                float[] coarse = line.getValue().coarse;
                int index = Math.floorMod(longStepOf(at), coarse.length);
                line.getValue().fine[Math.floorMod(at, STEPS + 2)] = value;
                coarse[index] = (longStepOf(at) == longStepOf(at - 1) ? coarse[index] : 0) + value;
            }
        }
        lastStep = Math.max(lastStep, step);
    }

    /** The long step that ends with or after this short one. */
    private static long longStepOf(long step) {
        return Math.floorDiv(step + STEPS_IN_LONG - 1, STEPS_IN_LONG);
    }

    /** So many values of each line, up to the step of this number. */
    List<History.Series> read(boolean longSteps, long last, int count) {
        List<History.Series> series = new ArrayList<>();
        lines.forEach((key, rings) -> series.add(new History.Series(
                key.figure(),
                key.protocol(),
                LongStream.rangeClosed(last - count + 1, last)
                        .mapToObj(step -> longSteps ? coarse(rings, step) : fine(rings, step))
                        .toList())));
        return series;
    }

    /** A node that is a moment late repeats its latest value, so that a sum does not dip. */
    private double fine(Rings rings, long step) {
        return step < firstStep || step <= lastStep - rings.fine.length
                ? 0
                : rings.fine[Math.floorMod(Math.min(step, lastStep), rings.fine.length)];
    }

    private double coarse(Rings rings, long wanted) {
        long step = Math.min(wanted, longStepOf(lastStep));
        long recorded = Math.min(lastStep, step * STEPS_IN_LONG) - Math.max(firstStep - 1, (step - 1) * STEPS_IN_LONG);
        return recorded <= 0 || step <= longStepOf(lastStep) - rings.coarse.length
                ? 0
                : rings.coarse[Math.floorMod(step, rings.coarse.length)] / (double) recorded;
    }
}
