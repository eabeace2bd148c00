package io.crossdock.stream.assignment;

import java.util.List;
import java.util.stream.IntStream;

/** What an assignment needs to know of a topic. */
public record TopicShape(String name, long logId, int partitions) {
    public List<PartitionKey> keys() {
        return IntStream.range(0, partitions)
                .mapToObj(index -> new PartitionKey(logId, index))
                .toList();
    }
}
