package io.crossdock.api.log;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Loop;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/**
 * An adapter's own groups, whose readers own whole partitions, so that operators can see and move them too. Core
 * has checked the permissions. Any loop may call it, and gets its answer there.
 */
public interface PartitionGroups {
    /** Implemented by every host that the broker gives an adapter. */
    interface Registry {
        void add(PartitionGroups groups);
    }

    /** Shows these groups to operators from now on. */
    default void serve(AdapterHost host) {
        ((Registry) host).add(this);
    }

    /** A group's next offset in each partition for which it has one. */
    record Position(String group, Map<Integer, Long> nextOffsets, int readers) {}

    /** How operators are shown the kind of these groups. */
    String kind();

    /** The groups that have an offset in this log. */
    Future<List<Position>> positions(Loop from, String log);

    /** Sets a group's offsets in this log by partition, or with none forgets them. */
    Future<Void> move(Loop from, String log, String group, List<Long> nextOffsets);
}
