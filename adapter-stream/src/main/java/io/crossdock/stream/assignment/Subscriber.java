package io.crossdock.stream.assignment;

import java.util.Set;

/**
 * A member, as an assignor sees it.
 *
 * @param name its instance id if it has one, so that a restart does not change its place in the order
 * @param previous what the last assignment gave it
 */
public record Subscriber(String name, Set<TopicShape> topics, Set<PartitionKey> previous) {}
