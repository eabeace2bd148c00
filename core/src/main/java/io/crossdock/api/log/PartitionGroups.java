package io.crossdock.api.log;

import io.crossdock.api.ShardService;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/**
 * Lets operators see and move an adapter's own groups, whose readers own whole partitions. Core has checked the
 * permissions.
 */
public interface PartitionGroups extends ShardService {
    /** In place of an offset, it leaves a group where it is in that partition. */
    long UNMOVED = -1;

    /** A group's next offset in each partition for which it has one. */
    record Position(String group, Map<Integer, Long> nextOffsets, int readers) {}

    /** How operators are shown the kind of these groups. */
    String kind();

    /** The groups of this shard that have an offset in this log. */
    Future<List<Position>> positions(String log);

    /** Sets a group's offsets in this log by partition, apart from any that is {@link #UNMOVED}, or with none forgets them. */
    Future<Void> move(String log, String group, List<Long> nextOffsets);
}
