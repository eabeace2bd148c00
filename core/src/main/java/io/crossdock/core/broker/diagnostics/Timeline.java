package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.admin.History;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One node's share of a namespace's last day: what its clients sent and got, and what the queues that it leads held. It is kept
 * in memory, for the totals and for the queues that hold or pass most. Any loop may call it.
 */
public final class Timeline {
    /** A step is read only once every node has had this long to record it. */
    private static final long SETTLE_MILLIS = 1_000;

    /** A queue that has gone quiet loses half its weight in about an hour. */
    private static final double DECAY = 0.998;

    private static final class OfQueue {
        final Track track;
        double weight;

        OfQueue(Track track) {
            this.track = track;
        }
    }

    private final Map<String, OfQueue> queues = new HashMap<>();
    private @Nullable Track totals;
    private long lastStep;

    /** The last step in which a queue that was in use went unrecorded, or was forgotten. */
    private long crowdedStep;

    /** The map has the values of the queues that held or passed anything, or of the first of those if there are too many. */
    synchronized void record(
            long step, Map<Track.Key, Double> sums, Map<String, Map<Track.Key, Double>> byQueue, int maxQueues) {
        // After the clock has been set back, the old values would lie in the future.
        if (totals == null || step < lastStep - 1) {
            totals = new Track(step);
            queues.clear();
            crowdedStep = 0;
        }
        lastStep = step;
        totals.add(step, sums);
        byQueue.forEach((name, values) -> admit(name, weightOf(values), step, maxQueues));
        while (queues.size() > maxQueues) {
            queues.remove(lightest().getKey());
            crowdedStep = step;
        }
        queues.forEach((name, queue) -> {
            Map<Track.Key, Double> values = byQueue.getOrDefault(name, Map.of());
            queue.track.add(step, values);
            queue.weight = Math.max(queue.weight * DECAY, weightOf(values));
        });
    }

    synchronized boolean follows(String queue) {
        return queues.containsKey(queue);
    }

    static double weightOf(Map<Track.Key, Double> values) {
        return values.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    /** A newcomer must be twice as heavy as the queue that it displaces, or two alike would take turns and neither have a past. */
    private void admit(String name, double weight, long step, int maxQueues) {
        if (queues.containsKey(name)) {
            return;
        }
        if (queues.size() >= maxQueues) {
            crowdedStep = step;
            Map.Entry<String, OfQueue> lightest = lightest();
            if (weight <= 2 * lightest.getValue().weight) {
                return;
            }
            queues.remove(lightest.getKey());
        }
        OfQueue queue = new OfQueue(new Track(step));
        queue.weight = weight;
        queues.put(name, queue);
    }

    private Map.Entry<String, OfQueue> lightest() {
        return Collections.min(queues.entrySet(), Comparator.comparingDouble(queue -> queue.getValue().weight));
    }

    /** The question that covers a span which ends now. An empty name asks for the totals. */
    static NodeQuery.Past question(String queue, long spanMillis, long nowMillis) {
        long stepMillis = Track.STEP_MILLIS * (spanMillis > Track.STEPS * Track.STEP_MILLIS ? Track.STEPS_IN_LONG : 1);
        long count = Math.min(spanMillis, Track.LONG_STEPS * Track.STEPS_IN_LONG * Track.STEP_MILLIS) / stepMillis;
        return new NodeQuery.Past(
                queue, stepMillis, (nowMillis - SETTLE_MILLIS) / stepMillis, (int) Math.max(1, count));
    }

    synchronized History read(NodeQuery.Past asked, long nowMillis) {
        OfQueue queue = queues.get(asked.queue());
        Track track = asked.queue().isEmpty() ? totals : queue == null ? null : queue.track;
        long completeStep = totals == null ? nowMillis / Track.STEP_MILLIS + 1 : totals.firstStep;
        if (!asked.queue().isEmpty()) {
            // Until the first queue was left out, one without a track had been empty and idle.
            completeStep =
                    Math.max(completeStep, Math.min(crowdedStep + 1, track == null ? Long.MAX_VALUE : track.firstStep));
        }
        return new History(
                asked.stepMillis(),
                asked.lastStep() * asked.stepMillis(),
                completeStep * Track.STEP_MILLIS,
                track == null
                        ? List.of()
                        : track.read(asked.stepMillis() > Track.STEP_MILLIS, asked.lastStep(), asked.count()));
    }

    /** Adds up the answers of the nodes to one question. */
    static History merge(NodeQuery.Past asked, Collection<History> nodes) {
        Map<Track.Key, double[]> sums =
                new TreeMap<>(Comparator.comparing(Track.Key::figure).thenComparing(Track.Key::protocol));
        nodes.stream().flatMap(node -> node.series().stream()).forEach(series -> {
            double[] sum = sums.computeIfAbsent(
                    new Track.Key(series.figure(), series.protocol()), unused -> new double[asked.count()]);
            Arrays.setAll(sum, index -> sum[index] + series.values().get(index));
        });
        return new History(
                asked.stepMillis(),
                asked.lastStep() * asked.stepMillis(),
                nodes.stream().mapToLong(History::completeAtMillis).max().orElse(0),
                sums.entrySet().stream()
                        .filter(line -> Arrays.stream(line.getValue()).anyMatch(value -> value > 0))
                        .map(line -> new History.Series(
                                line.getKey().figure(),
                                line.getKey().protocol(),
                                Arrays.stream(line.getValue())
                                        .mapToObj(value -> Math.rint(value * 1_000) / 1_000)
                                        .toList()))
                        .toList());
    }
}
