package io.crossdock.stream.assignment;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The server-side assignors. Each gives every partition of a subscribed topic to exactly one of its subscribers. */
public enum Assignor {
    /** Evens out the number of partitions, and moves as few as it can. */
    UNIFORM("uniform"),
    /** Splits each topic into runs, so that equal partitions of topics of equal size go to one member. */
    RANGE("range");

    public final String kafkaName;

    Assignor(String kafkaName) {
        this.kafkaName = kafkaName;
    }

    public static Optional<Assignor> named(String name) {
        return Stream.of(values()).filter(known -> known.kafkaName.equals(name)).findAny();
    }

    /** Returns the partitions of each subscriber, in their order. */
    public List<Set<PartitionKey>> assign(List<Subscriber> subscribers) {
        return this == UNIFORM ? new UniformAssignment(subscribers).compute() : inRanges(subscribers);
    }

    private static List<Set<PartitionKey>> inRanges(List<Subscriber> subscribers) {
        List<Set<PartitionKey>> result = Stream.<Set<PartitionKey>>generate(HashSet::new)
                .limit(subscribers.size())
                .toList();
        Map<TopicShape, List<Set<PartitionKey>>> readers = new HashMap<>();
        IntStream.range(0, subscribers.size())
                .boxed()
                .sorted(Comparator.comparing(place -> subscribers.get(place).name()))
                .forEach(place -> subscribers
                        .get(place)
                        .topics()
                        .forEach(topic -> readers.computeIfAbsent(topic, unused -> new ArrayList<>())
                                .add(result.get(place))));
        readers.forEach((topic, shares) -> {
            Iterator<PartitionKey> left = topic.keys().iterator();
            for (int place = 0; left.hasNext(); place++) {
                int count = topic.partitions() / shares.size() + (place < topic.partitions() % shares.size() ? 1 : 0);
                for (int i = 0; i < count; i++) {
                    shares.get(place).add(left.next());
                }
            }
        });
        return result;
    }
}
