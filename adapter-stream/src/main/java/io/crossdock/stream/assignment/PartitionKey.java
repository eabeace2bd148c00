package io.crossdock.stream.assignment;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** One partition of one life of a topic. */
public record PartitionKey(long logId, int index) implements Comparable<PartitionKey> {
    /** The indexes in order, by the id of their log. */
    public static Map<Long, List<Integer>> byLog(Set<PartitionKey> keys) {
        Map<Long, List<Integer>> indexes = new TreeMap<>();
        keys.stream()
                .sorted()
                .forEach(key -> indexes.computeIfAbsent(key.logId, unused -> new ArrayList<>())
                        .add(key.index));
        return indexes;
    }

    @Override
    public int compareTo(PartitionKey other) {
        return logId != other.logId ? Long.compare(logId, other.logId) : Integer.compare(index, other.index);
    }
}
