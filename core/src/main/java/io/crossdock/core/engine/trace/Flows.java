package io.crossdock.core.engine.trace;

import io.crossdock.api.admin.Flow;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The messages that one loop has passed along each edge, by the second. Edges past the bound count as one. */
public final class Flows {
    private static final int MAX_EDGES = 2_000;
    private static final int MAX_ANSWERED = 500;
    private static final int WINDOW_SECONDS = 10;
    private static final int IDLE_SECONDS = 60;
    private static final String OTHERS = "(others)";

    record Edge(Flow.Kind kind, String from, String to, String protocol) {}

    private static final class Counts {
        final long[] bySecond = new long[WINDOW_SECONDS];
        long lastSecond;

        void add(long second, long messages) {
            for (long next = Math.max(lastSecond + 1, second - WINDOW_SECONDS + 1); next <= second; next++) {
                bySecond[(int) (next % WINDOW_SECONDS)] = 0;
            }
            lastSecond = Math.max(lastSecond, second);
            bySecond[(int) (lastSecond % WINDOW_SECONDS)] += messages;
        }

        long since(long firstSecond) {
            long sum = 0;
            for (long second = Math.max(firstSecond, lastSecond - WINDOW_SECONDS + 1); second <= lastSecond; second++) {
                sum += bySecond[(int) (second % WINDOW_SECONDS)];
            }
            return sum;
        }
    }

    private final Map<Edge, Counts> edges = new HashMap<>();

    void count(Edge edge, long messages, long nowMillis) {
        Counts counts = edges.get(edge);
        if (counts == null) {
            counts = edges.computeIfAbsent(
                    edges.size() < MAX_EDGES ? edge : new Edge(edge.kind(), OTHERS, OTHERS, edge.protocol()),
                    unused -> new Counts());
        }
        counts.add(nowMillis / 1_000, messages);
    }

    List<Flow> rates(long sinceMillis, long nowMillis) {
        long second = nowMillis / 1_000;
        long firstSecond = second - WINDOW_SECONDS + 1;
        double seconds = Math.max(1_000, nowMillis - Math.max(sinceMillis, firstSecond * 1_000)) / 1e3;
        edges.values().removeIf(counts -> counts.lastSecond < second - IDLE_SECONDS);
        return edges.entrySet().stream()
                .map(each -> flow(each.getKey(), each.getValue().since(firstSecond) / seconds))
                .toList();
    }

    void clear() {
        edges.clear();
    }

    /** Adds up what several loops or nodes have counted, and keeps the busiest. */
    public static List<Flow> merge(Collection<List<Flow>> parts) {
        Map<Edge, Double> rates = new HashMap<>();
        parts.forEach(part -> part.forEach(flow ->
                rates.merge(new Edge(flow.kind(), flow.from(), flow.to(), flow.protocol()), flow.rate(), Double::sum)));
        return rates.entrySet().stream()
                .map(each -> flow(each.getKey(), each.getValue()))
                .sorted(Comparator.comparingDouble(Flow::rate).reversed())
                .limit(MAX_ANSWERED)
                .toList();
    }

    private static Flow flow(Edge edge, double rate) {
        return new Flow(edge.kind(), edge.from(), edge.to(), edge.protocol(), rate);
    }
}
