package io.crossdock.api.log;

import io.crossdock.api.Loop;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.admin.LogGroups;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/**
 * An adapter's own groups, whose readers own whole partitions, so that {@link LogGroups} can show and move them too. Core
 * has checked the permissions. Any loop may call it, and gets its answer there.
 */
public interface PartitionGroups {
    /** A group's next offset in each partition for which it has one. */
    record Position(String group, Map<Integer, Long> nextOffsets, int readers) {}

    /** For {@link GroupStatus#kind}. */
    String kind();

    /** The groups that have an offset in this log. */
    Future<List<Position>> positions(Loop from, String log);

    /** Sets a group's offsets in this log by partition, or with none forgets them. */
    Future<Void> move(Loop from, String log, String group, List<Long> nextOffsets);
}
