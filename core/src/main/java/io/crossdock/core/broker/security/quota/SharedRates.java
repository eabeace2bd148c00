package io.crossdock.core.broker.security.quota;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Rates by name, each of which the nodes of a cluster share. This node takes what the others leave, and always at least
 * an equal share, so none is starved. Knowing nothing of others, it takes the whole rate. Any thread may use it.
 */
public final class SharedRates {
    private static final int MAX_NAMES = 100_000;
    private static final double IDLE_PER_SECOND = 0.01;

    /** One name's pace on this node, and how fast it goes. */
    private static final class Meter {
        private final Pace pace = new Pace();
        private double share = 1;
        private long taken;
        private double perSecond;

        synchronized long tryTake(int events, double ownShare) {
            share = ownShare;
            long waitMillis = pace.tryTake(events, share);
            taken += waitMillis == 0 ? events : 0;
            return waitMillis;
        }

        /** An average over about a second. While it pays off a large batch, it goes on using all of its share. */
        synchronized double sample(double seconds) {
            perSecond += (taken / seconds - perSecond) * -Math.expm1(-seconds);
            taken = 0;
            return pace.tryTake(0, share) > 0 ? Math.max(perSecond, share) : perSecond;
        }
    }

    /** A meter outlives its connections, or a new connection for each message would get round the rate. */
    private final Map<String, Meter> meters = new ConcurrentHashMap<>();

    /** What each other node takes each second, the least first. */
    private volatile Map<String, double[]> elsewhere = Map.of();

    private long sampledNanos = System.nanoTime();

    /** As {@link Pace#tryTake}. With no events it only asks. */
    public long tryTake(String name, int events, long perSecond) {
        if (meters.size() > MAX_NAMES) {
            meters.clear();
        }
        double[] others = elsewhere.get(name);
        return meters.computeIfAbsent(name, unused -> new Meter())
                .tryTake(events, others == null ? perSecond : share(perSecond, others));
    }

    /** Max-min fairness: a node that takes less than an equal share keeps that, and the others divide the rest. */
    static double share(long perSecond, double[] othersLeastFirst) {
        double left = (double) perSecond;
        int sharers = othersLeastFirst.length + 1;
        for (double used : othersLeastFirst) {
            if (used < left / sharers) {
                left -= used;
                sharers--;
            }
        }
        return left / sharers;
    }

    /** What this node takes each second, for the names that are in use. */
    synchronized Map<String, Double> sample() {
        long nowNanos = System.nanoTime();
        double seconds = Math.max(1, nowNanos - sampledNanos) / 1e9;
        sampledNanos = nowNanos;
        Map<String, Double> used = new HashMap<>();
        meters.forEach((name, meter) -> {
            double perSecond = meter.sample(seconds);
            if (perSecond > IDLE_PER_SECOND) {
                used.put(name, perSecond);
            }
        });
        return used;
    }

    /** Takes one sample of each other node. */
    void setElsewhere(List<Map<String, Double>> samples) {
        Map<String, double[]> byName = new HashMap<>();
        samples.stream()
                .flatMap(sample -> sample.entrySet().stream())
                .collect(Collectors.groupingBy(Map.Entry::getKey))
                .forEach((name, used) -> byName.put(
                        name,
                        used.stream().mapToDouble(Map.Entry::getValue).sorted().toArray()));
        elsewhere = byName;
    }
}
