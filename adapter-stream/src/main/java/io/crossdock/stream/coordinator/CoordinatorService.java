package io.crossdock.stream.coordinator;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.group.CommittedOffset;
import io.crossdock.stream.group.Group;
import io.crossdock.stream.transaction.PendingOffsetsMigration;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Runs the coordinators of one shard. It also lets the other protocols read the offsets of the shard's consumer groups,
 * and reset those of a group without members.
 */
public final class CoordinatorService implements PartitionGroups {
    private final AdapterHost host;
    private final int shard;
    private final Map<Integer, Coordinators> running;
    private @Nullable Session system;
    private @Nullable Coordinators coordinators;

    /** While it runs, its coordinators are in {@code running}, where the connections find them. */
    public CoordinatorService(AdapterHost host, int shard, Map<Integer, Coordinators> running) {
        this.host = host;
        this.shard = shard;
        this.running = running;
    }

    @Override
    public Future<Void> start() {
        Session opened = host.system(StreamSettings.NAME);
        system = opened;
        return opened.state().readShard(shard).map(stored -> {
            PendingOffsetsMigration.run(opened.state(), stored);
            coordinators = new Coordinators(host, opened, shard, stored);
            running.put(shard, coordinators);
            return null;
        });
    }

    @Override
    public Future<byte[]> answer(byte[] request) {
        return CoordinatorCalls.answer(requireNonNull(coordinators), host.currentLoop(), request);
    }

    @Override
    public Future<Void> stop() {
        running.remove(shard);
        return (coordinators == null ? Futures.done() : coordinators.stop()).eventually(requireNonNull(system)::close);
    }

    /** Core asks only while the service runs, and on its loop. */
    private <T> Future<T> ask(Function<Coordinators, Future<T>> request) {
        return request.apply(requireNonNull(coordinators));
    }

    @Override
    public String kind() {
        return StreamSettings.NAME;
    }

    @Override
    public Future<List<Position>> positions(String log) {
        return ask(at -> {
            List<Future<Position>> all = at.groups.all().stream()
                    .map(group -> at.groups.offsets(group.id).map(offsets -> position(group, log, offsets.committed())))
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
        return new Position(group.id, next, group.size());
    }

    @Override
    public Future<Void> move(String name, String id, List<Long> nextOffsets) {
        Loop loop = host.currentLoop();
        return ask(at -> {
                    LogRef log = Partitions.of(requireNonNull(system)).find(name);
                    if (log == null || at.groups.ensure(id).size() > 0) {
                        return Future.succeededFuture(false);
                    }
                    at.groups.ensure(id).usedAt(loop.nowMillis());
                    List<TopicPartition> all = IntStream.range(0, log.partitions())
                            .mapToObj(index -> new TopicPartition(name, index))
                            .toList();
                    List<CommittedOffset> offsets = IntStream.range(0, nextOffsets.size())
                            .filter(index -> nextOffsets.get(index) != PartitionGroups.UNMOVED)
                            .mapToObj(index -> new CommittedOffset(
                                    all.get(index), nextOffsets.get(index), log.id(), loop.nowMillis(), ""))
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
