package io.crossdock.stream.group;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.codec.Stored;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The groups of one shard, owned by the coordinators' loop. Their offsets are read from the state store, and not kept twice. */
public final class Groups {
    /** A group's committed offsets, and the partitions for which an open transaction has another. */
    public record Offsets(List<CommittedOffset> committed, Set<TopicPartition> pending) {}

    private record Offer(String group, List<CommittedOffset> offsets) {}

    public static final String PREFIX = "group/";

    /** It is followed by the topic, the partition and the transactional id. The value is empty. */
    private static final String PENDING_PREFIX = "pending/";

    private static final int MAX_GROUPS = 100_000;

    private final Loop loop;
    private final StateStore store;
    private final Partitions partitions;
    private final int shard;
    private final long firstDelayMillis;
    private final Map<Future<?>, Offer> offers = new HashMap<>();
    private boolean stopped;
    private final Map<String, Group> byId = new TreeMap<>();
    private final Set<Group> ticking = new LinkedHashSet<>();

    public Groups(Session system, int shard, long firstDelayMillis, Map<String, Map<String, byte[]>> stored) {
        this.shard = shard;
        this.loop = system.loop();
        this.store = system.state();
        this.partitions = Partitions.of(system);
        this.firstDelayMillis = firstDelayMillis;
        Stored.each(stored, PREFIX, (id, values) -> {
            Group group = ensure(id);
            Optional.ofNullable(values.get(Group.MEMBERS_KEY)).ifPresent(group::restore);
            CommittedOffset.readAll(values).forEach(offset -> group.usedAt(offset.commitMillis()));
            ticking.add(group);
        });
    }

    public Collection<Group> all() {
        return byId.values();
    }

    public Optional<Group> find(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    public Group require(String id, Errors ifMissing) {
        return find(id).orElseThrow(ifMissing::exception);
    }

    public Group ensure(String id) {
        return byId.computeIfAbsent(id, unused -> new Group(id, loop, store, firstDelayMillis));
    }

    /** Runs a request against the group. A new group is kept only if the request does not throw. */
    private <T> T open(String id, Function<Group, T> request) {
        if (!byId.containsKey(id) && byId.size() >= MAX_GROUPS) {
            throw Errors.POLICY_VIOLATION.exception("this group's shard has " + MAX_GROUPS + " groups already");
        }
        Group group = find(id).orElseGet(() -> new Group(id, loop, store, firstDelayMillis));
        T result = request.apply(group);
        group.usedAt(loop.nowMillis());
        byId.put(id, group);
        return result;
    }

    public Future<JoinGroupResponseData> join(
            JoinGroupRequestData request, short version, String clientId, String host) {
        if (request.groupId().isEmpty()) {
            throw Errors.INVALID_GROUP_ID.exception();
        }
        return open(request.groupId(), group -> {
            Future<JoinGroupResponseData> joined = group.join(request, version, clientId, host);
            ticking.add(group);
            return joined;
        });
    }

    public void checkCommit(
            String id, String memberId, @Nullable String instanceId, int generation, boolean transactional) {
        open(id, group -> {
            group.checkCommit(memberId, instanceId, generation, transactional);
            return group;
        });
    }

    public static StateChange change(String id, CommittedOffset offset) {
        return StateChange.put(PREFIX + id, CommittedOffset.key(offset.partition()), offset.value());
    }

    public Future<Void> commit(String id, List<CommittedOffset> offsets) {
        return store.write(offsets.stream().map(offset -> change(id, offset)).toList());
    }

    /** Notes in the group that a transaction holds an offset for the partition, or that it no longer does. */
    public static StateChange pending(String id, TopicPartition partition, String transactionalId, boolean holds) {
        String key = PENDING_PREFIX + partition.topic() + "/" + partition.partition() + "/" + transactionalId;
        return new StateChange(PREFIX + id, key, holds ? new byte[0] : null);
    }

    /** The offsets count as pending at once, so that a member which takes a partition over waits for the outcome. */
    public void pendingUntil(Future<?> stored, String id, List<CommittedOffset> offsets) {
        offers.put(stored, new Offer(id, offsets));
        stored.onComplete(done -> offers.remove(stored));
    }

    /** The result includes every commit that began before this call. */
    public Future<Offsets> offsets(String id) {
        Set<TopicPartition> pending = new HashSet<>();
        offers.values().stream()
                .filter(offer -> offer.group().equals(id))
                .forEach(offer -> offer.offsets().forEach(offset -> pending.add(offset.partition())));
        return store.read(PREFIX + id).map(values -> {
            Stored.each(values, PENDING_PREFIX, (name, unused) -> {
                String[] fields = name.split("/", 3);
                pending.add(new TopicPartition(fields[0], Integer.parseInt(fields[1])));
            });
            return new Offsets(
                    CommittedOffset.readAll(values).stream()
                            .filter(offset -> offset.isCurrent(partitions))
                            .toList(),
                    pending);
        });
    }

    public void stop() {
        stopped = true;
    }

    public Future<Void> deleteOffsets(String id, List<TopicPartition> deleted) {
        return store.write(deleted.stream()
                .map(partition -> StateChange.remove(PREFIX + id, CommittedOffset.key(partition)))
                .toList());
    }

    public Future<Void> delete(String id) {
        Group group = require(id, Errors.GROUP_ID_NOT_FOUND);
        if (group.state() != Group.State.EMPTY) {
            throw Errors.NON_EMPTY_GROUP.exception();
        }
        byId.remove(id);
        ticking.remove(group);
        return store.write(List.of(StateChange.clear(PREFIX + id)));
    }

    public void tick() {
        ticking.forEach(Group::tick);
        ticking.removeIf(group -> !group.needsTicks());
    }

    public void deleteIdleSince(long timeMillis) {
        byId.values().stream()
                .filter(group -> group.isIdleSince(timeMillis))
                .toList()
                .forEach(group -> Futures.logFailure(delete(group.id), "delete an idle consumer group"));
    }

    /** Skips a topic whose name is in use again, since a new commit may be on its way to the same key. */
    public void dropOffsetsOfDeletedTopics() {
        Future<?> dropped = store.readShard(shard).compose(stored -> {
            List<Future<Void>> writes = new ArrayList<>();
            Stored.each(stopped ? Map.<String, Map<String, byte[]>>of() : stored, PREFIX, (id, values) -> {
                Stream<TopicPartition> all =
                        CommittedOffset.readAll(values).stream().map(CommittedOffset::partition);
                writes.add(deleteOffsets(
                        id,
                        all.filter(each -> partitions.find(each.topic()) == null)
                                .toList()));
            });
            return Future.join(writes);
        });
        Futures.logFailure(dropped, "drop the offsets of deleted topics");
    }
}
