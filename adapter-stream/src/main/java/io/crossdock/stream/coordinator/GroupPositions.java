package io.crossdock.stream.coordinator;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.group.CommittedOffset;
import io.crossdock.stream.group.Group;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** Lets the other protocols read the offsets of consumer groups, and reset those of a group without members. */
public record GroupPositions(Coordinators coordinators, Partitions partitions) implements PartitionGroups {
    @Override
    public String kind() {
        return StreamSettings.NAME;
    }

    @Override
    public Future<List<Position>> positions(Loop from, String log) {
        return coordinators.ask(from, at -> {
            List<Future<Position>> all = at.groups.all().stream()
                    .map(group -> at.groups.offsets(group.id).map(offsets -> position(group, log, offsets)))
                    .toList();
            return Future.all(all)
                    .map(done -> all.stream()
                            .map(Future::result)
                            .filter(found -> !found.nextOffsets().isEmpty())
                            .toList());
        });
    }

    private static Position position(Group group, String log, List<CommittedOffset> offsets) {
        Map<Integer, Long> next = new TreeMap<>();
        offsets.stream()
                .filter(offset -> offset.partition().topic().equals(log))
                .forEach(offset -> next.put(offset.partition().partition(), offset.offset()));
        return new Position(group.id, next, group.members().size());
    }

    @Override
    public Future<Void> move(Loop from, String name, String id, List<Long> nextOffsets) {
        return coordinators
                .ask(from, at -> {
                    LogRef log = partitions.find(name);
                    if (log == null || !at.groups.ensure(id).members().isEmpty()) {
                        return Future.succeededFuture(false);
                    }
                    at.groups.ensure(id).usedAt(from.nowMillis());
                    List<TopicPartition> all = IntStream.range(0, log.partitions())
                            .mapToObj(index -> new TopicPartition(name, index))
                            .toList();
                    List<CommittedOffset> offsets = IntStream.range(0, nextOffsets.size())
                            .mapToObj(index -> new CommittedOffset(
                                    all.get(index), nextOffsets.get(index), log.id(), from.nowMillis(), ""))
                            .toList();
                    return (offsets.isEmpty() ? at.groups.deleteOffsets(id, all) : at.groups.commit(id, offsets))
                            .map(true);
                })
                .compose(moved -> moved
                        ? Future.succeededFuture()
                        : Future.failedFuture(Refusal.conflict("stop the consumers of the Kafka group " + Text.quote(id)
                                + " first; they would commit over the change")));
    }
}
