package io.crossdock.system;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the clients of a fault test were told, and the check of it. A message is its stream's name, a dash and a number. */
final class History {
    /** One sender's messages, in order, and where they were found. */
    static final class Trail {
        final Set<String> sent = ConcurrentHashMap.newKeySet();
        final Set<String> acknowledged = ConcurrentHashMap.newKeySet();

        /** What was in a transaction that its client rolled back, never committed, or was told had rolled back. */
        final Set<String> rolledBack = ConcurrentHashMap.newKeySet();

        final List<String> received = Collections.synchronizedList(new ArrayList<>());

        /** The highest number that a consumer has seen. */
        final AtomicLong seenUpTo = new AtomicLong(-1);

        private final String name;
        private final boolean exactlyOnce;
        private volatile boolean ordered = true;
        private volatile boolean consumed;

        private Trail(String name, boolean exactlyOnce) {
            this.name = name;
            this.exactlyOnce = exactlyOnce;
        }

        /** From one thread. */
        String next() {
            String id = name + "-" + sent.size();
            sent.add(id);
            return id;
        }

        /** For a plain queue in a cluster, where later messages overtake those that a lost node's consumer holds. */
        Trail inAnyOrder() {
            ordered = false;
            return this;
        }

        /** A consumer reads it while it is sent, and must go on after each fault. */
        Trail consumedMeanwhile() {
            consumed = true;
            return this;
        }

        boolean isConsumedMeanwhile() {
            return consumed;
        }

        boolean hasEverything() {
            return Set.copyOf(List.copyOf(received)).containsAll(acknowledged);
        }
    }

    final Map<String, Trail> trails = new ConcurrentSkipListMap<>();

    /** Pairs of trails that get each number in one transaction. */
    private final List<List<Trail>> atomic = new ArrayList<>();

    private final Map<String, Set<String>> valuesByOffset = new ConcurrentHashMap<>();

    private final Set<String> flagged = ConcurrentHashMap.newKeySet();

    /** Takes a violation that a client has found by itself. */
    void flag(String violation) {
        flagged.add(violation);
    }

    Trail trail(String name, boolean exactlyOnce) {
        return trails.computeIfAbsent(name, unused -> new Trail(name, exactlyOnce));
    }

    List<Trail> atomicPair(String name) {
        atomic.add(List.of(trail(name + ".a", true), trail(name + ".b", true)));
        return atomic.get(atomic.size() - 1);
    }

    void received(String id) {
        trailOf(id).received.add(id);
        seen(id);
    }

    /** Counts only as the progress of a consumer. */
    void seen(String id) {
        Trail trail = trailOf(id);
        if (trail.sent.contains(id)) {
            trail.seenUpTo.accumulateAndGet(number(id), Math::max);
        }
    }

    private Trail trailOf(String id) {
        return trail(id.substring(0, Math.max(0, id.lastIndexOf('-'))), false);
    }

    void sawAt(String partition, long offset, String id) {
        valuesByOffset
                .computeIfAbsent(partition + "@" + offset, unused -> ConcurrentHashMap.newKeySet())
                .add(id);
    }

    long acknowledged() {
        return trails.values().stream()
                .mapToLong(trail -> trail.acknowledged.size())
                .sum();
    }

    List<String> violations() {
        List<String> found = new ArrayList<>(flagged);
        trails.values().forEach(trail -> check(trail, found));
        for (List<Trail> pair : atomic) {
            Set<Long> first = numbers(pair.get(0));
            Set<Long> second = numbers(pair.get(1));
            Stream.concat(first.stream(), second.stream())
                    .filter(number -> first.contains(number) != second.contains(number))
                    .forEach(number -> found.add("torn: " + pair.get(0).name + "-" + number));
        }
        valuesByOffset.forEach((offset, values) -> {
            if (values.size() > 1) {
                found.add("two values: " + offset + " " + values);
            }
        });
        return found;
    }

    /** A send that failed may arrive at any time, so only those that were acknowledged have an order. */
    private static void check(Trail trail, List<String> found) {
        Set<String> seen = new HashSet<>();
        long last = -1;
        for (String id : List.copyOf(trail.received)) {
            if (!trail.sent.contains(id)) {
                found.add("invented: " + id);
            } else if (trail.rolledBack.contains(id)) {
                found.add("not rolled back: " + id);
            } else if (!seen.add(id)) {
                if (trail.exactlyOnce) {
                    found.add("doubled: " + id);
                }
            } else if (trail.ordered && trail.acknowledged.contains(id)) {
                if (number(id) < last) {
                    found.add("out of order: " + id + " after " + last);
                }
                last = Math.max(last, number(id));
            }
        }
        trail.acknowledged.stream().filter(id -> !seen.contains(id)).forEach(id -> found.add("lost: " + id));
    }

    private static Set<Long> numbers(Trail trail) {
        return List.copyOf(trail.received).stream()
                .filter(trail.sent::contains)
                .map(History::number)
                .collect(Collectors.toSet());
    }

    private static long number(String id) {
        return Long.parseLong(id.substring(id.lastIndexOf('-') + 1));
    }
}
