package io.crossdock.stream.assignment;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * One run of the uniform assignor. Members keep what they had, the rest goes to those who have least, and then partitions
 * move until none could go to a member that has two fewer. Each move lowers the sum of the squares of the loads, so it ends.
 */
final class UniformAssignment {
    private static final Comparator<Share> BY_LOAD =
            Comparator.<Share>comparingInt(share -> share.load).thenComparingInt(share -> share.place);

    private static final class Share {
        final int place;

        /** The members with the same subscription, by load. Most groups have one such set, which keeps a step cheap. */
        final NavigableSet<Share> alike;

        final Map<Long, NavigableSet<PartitionKey>> byLog = new TreeMap<>();
        int load;

        Share(int place, NavigableSet<Share> alike) {
            this.place = place;
            this.alike = alike;
        }
    }

    private final List<Subscriber> subscribers;
    private final List<Share> shares = new ArrayList<>();
    private final Map<Long, TopicShape> topics = new TreeMap<>();
    private final Map<Long, List<NavigableSet<Share>>> readers = new HashMap<>();

    UniformAssignment(List<Subscriber> subscribers) {
        this.subscribers = subscribers;
        Map<Set<TopicShape>, NavigableSet<Share>> bySubscription = new HashMap<>();
        for (Subscriber subscriber : subscribers) {
            Share share =
                    new Share(shares.size(), bySubscription.computeIfAbsent(subscriber.topics(), this::addReaders));
            share.alike.add(share);
            shares.add(share);
        }
    }

    private NavigableSet<Share> addReaders(Set<TopicShape> subscription) {
        NavigableSet<Share> alike = new TreeSet<>(BY_LOAD);
        for (TopicShape topic : subscription) {
            topics.put(topic.logId(), topic);
            readers.computeIfAbsent(topic.logId(), unused -> new ArrayList<>()).add(alike);
        }
        return alike;
    }

    List<Set<PartitionKey>> compute() {
        Set<PartitionKey> kept = keepPrevious();
        for (TopicShape topic : topics.values()) {
            topic.keys().stream()
                    .filter(key -> !kept.contains(key))
                    .forEach(key -> give(leastLoaded(key.logId()), key));
        }
        boolean moved = true;
        while (moved) {
            moved = evenOut();
        }
        return shares.stream()
                .map(share -> share.byLog.values().stream().flatMap(Set::stream).collect(Collectors.toSet()))
                .toList();
    }

    private Set<PartitionKey> keepPrevious() {
        Set<PartitionKey> kept = new HashSet<>();
        for (Share share : shares) {
            Subscriber subscriber = subscribers.get(share.place);
            for (PartitionKey key : subscriber.previous()) {
                TopicShape topic = topics.get(key.logId());
                if (topic != null
                        && subscriber.topics().contains(topic)
                        && key.index() < topic.partitions()
                        && kept.add(key)) {
                    give(share, key);
                }
            }
        }
        return kept;
    }

    /** Takes from the busiest members first. Returns whether anything moved. */
    private boolean evenOut() {
        NavigableSet<Share> donors = new TreeSet<>(BY_LOAD);
        donors.addAll(shares);
        boolean moved = false;
        for (Share donor = donors.pollLast(); donor != null; donor = donors.pollLast()) {
            Optional<Long> log = donor.byLog.keySet().stream().min(Comparator.comparing(this::leastLoaded, BY_LOAD));
            if (log.isPresent() && leastLoaded(log.get()).load < donor.load - 1) {
                Share taker = leastLoaded(log.get());
                donors.remove(taker);
                give(taker, takeLast(donor, log.get()));
                donors.add(taker);
                donors.add(donor);
                moved = true;
            }
        }
        return moved;
    }

    private Share leastLoaded(long logId) {
        return requireNonNull(readers.get(logId)).stream()
                .map(NavigableSet::first)
                .min(BY_LOAD)
                .orElseThrow();
    }

    private static void give(Share share, PartitionKey key) {
        share.byLog.computeIfAbsent(key.logId(), unused -> new TreeSet<>()).add(key);
        addLoad(share, 1);
    }

    private static PartitionKey takeLast(Share share, long logId) {
        NavigableSet<PartitionKey> keys = requireNonNull(share.byLog.get(logId));
        PartitionKey key = requireNonNull(keys.pollLast());
        if (keys.isEmpty()) {
            share.byLog.remove(logId);
        }
        addLoad(share, -1);
        return key;
    }

    private static void addLoad(Share share, int change) {
        share.alike.remove(share);
        share.load += change;
        share.alike.add(share);
    }
}
