package io.crossdock.stream.group;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.api.Text;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.assignment.TopicShape;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.config.GroupConfig;
import io.crossdock.stream.config.StreamSettings;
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
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InconsistentGroupProtocolException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The groups of one shard, owned by the coordinators' loop. Their offsets are read from the state store, and not kept twice. */
public final class Groups implements ModernGroup.Context {
    /** A group's committed offsets, and the partitions for which an open transaction has another. */
    public record Offsets(List<CommittedOffset> committed, Set<TopicPartition> pending) {}

    private record Offer(String group, List<CommittedOffset> offsets) {}

    public static final String PREFIX = "group/";

    /** It is followed by the topic, the partition and the transactional id. The value is empty. */
    private static final String PENDING_PREFIX = "pending/";

    static final int MAX_GROUPS = 100_000;

    public final GroupConfigs configs;

    private final Loop loop;
    private final StateStore store;
    private final Partitions partitions;
    private final int shard;
    private final long firstDelayMillis;

    private final Map<Future<?>, Offer> offers = new HashMap<>();
    private boolean stopped;
    private final Map<String, Group> byId = new TreeMap<>();
    private final Set<Group> ticking = new LinkedHashSet<>();

    public Groups(Session system, int shard, Settings settings, Map<String, Map<String, byte[]>> stored) {
        this.shard = shard;
        this.loop = system.loop();
        this.store = system.state();
        this.partitions = Partitions.of(system);
        this.firstDelayMillis =
                settings.get(StreamSettings.FIRST_REBALANCE_DELAY).toMillis();
        this.configs = new GroupConfigs(store, GroupConfig.defaults(settings));
        Stored.each(stored, PREFIX, this::restore);
    }

    private void restore(String id, Map<String, byte[]> values) {
        byte[] config = values.get(GroupConfigs.KEY);
        if (config != null) {
            configs.restore(id, config);
            if (values.size() == 1) {
                return;
            }
        }
        Group group;
        byte[] classicMembers = values.get(ClassicGroup.MEMBERS_KEY);
        boolean shared = values.containsKey(ShareGroup.TYPE);
        if (shared || (classicMembers == null && values.containsKey(ConsumerGroup.PROTOCOL_TYPE))) {
            ModernGroup modern = shared ? new ShareGroup(id, this) : new ConsumerGroup(id, this);
            modern.restore(values);
            group = modern;
        } else {
            ClassicGroup classic = newClassic(id);
            Optional.ofNullable(classicMembers).ifPresent(classic::restore);
            group = classic;
        }
        CommittedOffset.readAll(values).forEach(offset -> group.usedAt(Math.abs(offset.commitMillis())));
        install(group);
    }

    @Override
    public long nowMillis() {
        return loop.nowMillis();
    }

    @Override
    public long steadyMillis() {
        return loop.steadyMillis();
    }

    @Override
    public @Nullable TopicShape topic(String name) {
        LogRef log = partitions.find(name);
        return log == null ? null : new TopicShape(name, log.id(), log.partitions());
    }

    @Override
    public GroupConfig config(String group) {
        return configs.of(group);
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

    public <G extends Group> G require(String id, Class<G> type) {
        Group group = find(id).orElseThrow(() -> Errors.GROUP_ID_NOT_FOUND.exception("Group " + id + " not found."));
        if (!type.isInstance(group)) {
            throw wrongType(group);
        }
        return type.cast(group);
    }

    public Group ensure(String id) {
        return byId.computeIfAbsent(id, this::newClassic);
    }

    private ClassicGroup newClassic(String id) {
        return new ClassicGroup(id, loop, store, firstDelayMillis);
    }

    /** A new group is not kept before it is installed, so a request that throws leaves none behind. */
    private Group findOr(String id, Function<String, Group> fresh) {
        if (!byId.containsKey(id) && byId.size() >= MAX_GROUPS) {
            throw Errors.POLICY_VIOLATION.exception("this group's shard has " + MAX_GROUPS + " groups already");
        }
        return find(id).orElseGet(() -> fresh.apply(id));
    }

    private void install(Group group) {
        Group replaced = byId.put(group.id, group);
        if (replaced != null && !replaced.equals(group)) {
            ticking.remove(replaced);
        }
        ticking.add(group);
    }

    /** Keeps the group, and completes once all that it has changed so far is stored. */
    private Future<Void> keep(Group group) {
        group.usedAt(loop.nowMillis());
        install(group);
        return group instanceof ModernGroup modern ? save(modern) : Futures.done();
    }

    private Future<Void> save(ModernGroup group) {
        List<StateChange> records = group.takeRecords();
        if (!records.isEmpty()) {
            group.stored = store.write(records)
                    .onFailure(failure -> records.forEach(record -> group.markUnsaved(requireNonNull(record.key()))));
        }
        return group.stored;
    }

    public Future<JoinGroupResponseData> join(JoinGroupRequestData request, short version, Group.Caller caller) {
        if (request.groupId().isEmpty()) {
            throw Errors.INVALID_GROUP_ID.exception();
        }
        Group group = findOr(request.groupId(), this::newClassic);
        return serveClassic(
                group instanceof ConsumerGroup empty && empty.size() == 0 ? downgrade(empty) : group,
                protocol -> protocol.join(request, version, caller));
    }

    /** Runs a request of the classic protocol on a group that exists. */
    public <T> Future<T> classic(String id, Errors ifMissing, Function<ClassicProtocol, Future<T>> request) {
        return serveClassic(require(id, ifMissing), request);
    }

    private <T> Future<T> serveClassic(Group group, Function<ClassicProtocol, Future<T>> request) {
        Future<T> answer = request.apply(classicSide(group).orElseThrow(Errors.INCONSISTENT_GROUP_PROTOCOL::exception));
        return keep(group).compose(stored -> answer);
    }

    public static Optional<ClassicProtocol> classicSide(Group group) {
        if (group instanceof ConsumerGroup consumers) {
            return Optional.of(new ClassicMembers(consumers));
        }
        return group instanceof ClassicGroup classic ? Optional.of(classic) : Optional.empty();
    }

    public Future<ModernGroup.Beat> heartbeat(
            ConsumerGroupHeartbeatRequestData request,
            short version,
            Group.Caller caller,
            ConsumerGroup.Report report) {
        ModernGroup.checkId("group id", request.groupId());
        ConsumerGroup.check(request, version);
        boolean joins = request.memberEpoch() == ModernGroup.JOINING;
        Group found = joins
                ? findOr(request.groupId(), id -> new ConsumerGroup(id, this))
                : require(request.groupId(), Errors.UNKNOWN_MEMBER_ID);
        Group current = joins && found instanceof ClassicGroup classic ? upgrade(classic) : found;
        if (!(current instanceof ConsumerGroup group)) {
            // A member that was away while its group went back to the classic protocol joins again.
            throw joins ? wrongType(found) : Errors.UNKNOWN_MEMBER_ID.exception();
        }
        ModernGroup.Beat beat = group.heartbeat(request, caller, report);
        if (found instanceof ClassicGroup classic) {
            classic.retire();
        }
        return keep(group).map(beat);
    }

    public Future<ModernGroup.Beat> heartbeat(ShareGroupHeartbeatRequestData request, Group.Caller caller) {
        if (request.memberEpoch() != ModernGroup.JOINING) {
            require(request.groupId(), Errors.UNKNOWN_MEMBER_ID);
        }
        ShareGroup group = shareGroup(request.groupId());
        ModernGroup.Beat beat = group.heartbeat(request, caller);
        return keep(group).map(beat);
    }

    private ShareGroup shareGroup(String id) {
        ModernGroup.checkId("group id", id);
        Group found = findOr(id, unused -> new ShareGroup(id, this));
        if (found instanceof ShareGroup group) {
            return group;
        }
        throw wrongType(found);
    }

    /** Throws unless this is a share group without members, or no group yet. With {@code create} it then is one. */
    public Future<Void> checkEmptyShareGroup(String id, boolean create) {
        ShareGroup group = shareGroup(id);
        if (group.size() > 0) {
            throw Errors.NON_EMPTY_GROUP.exception();
        }
        group.markUnsaved(ShareGroup.TYPE);
        return create || byId.containsKey(id) ? keep(group) : Futures.done();
    }

    /** The error for a request that is meant for another type of group. */
    private static ApiException wrongType(Group group) {
        return Errors.GROUP_ID_NOT_FOUND.exception(Text.quote(group.id) + " is a " + group.type() + " group");
    }

    private ConsumerGroup upgrade(ClassicGroup classic) {
        try {
            return ClassicMembers.upgrade(classic, this);
        } catch (InconsistentGroupProtocolException impossible) {
            throw Errors.GROUP_ID_NOT_FOUND.exception("the classic group " + Text.quote(classic.id)
                    + " cannot change its protocol while it runs, since " + impossible.getMessage());
        }
    }

    private ClassicGroup downgrade(ConsumerGroup group) {
        ClassicGroup classic = newClassic(group.id);
        classic.adopt(new ClassicMembers(group).asClassic(), group.epoch);
        List<StateChange> records =
                Stream.concat(group.tombstones(), Stream.of(classic.record())).toList();
        Futures.logFailure(store.write(records), "store a group that is classic again");
        keep(classic);
        return classic;
    }

    public Future<Void> matched(String id, String memberId, String pattern, Set<String> names) {
        if (byId.get(id) instanceof ConsumerGroup group) {
            group.matched(memberId, pattern, names);
            return save(group);
        }
        return Futures.done();
    }

    public void checkCommit(String id, Group.Committer committer, List<CommittedOffset> offsets) {
        Group group = findOr(id, this::newClassic);
        group.checkCommit(committer, offsets);
        keep(group);
    }

    public static StateChange change(String id, CommittedOffset offset) {
        return StateChange.put(PREFIX + id, CommittedOffset.key(offset.partition()), offset.value());
    }

    public Future<Void> commit(String id, List<CommittedOffset> offsets) {
        return store.write(offsets.stream().map(offset -> change(id, offset)).toList());
    }

    /**
     * Takes positions from a mirror's source. What the group has committed here stands, unless the group has left again and
     * got further at the source.
     */
    public Future<Void> follow(String id, List<CommittedOffset> copied) {
        return offsets(id).compose(known -> {
            Group group = findOr(id, this::newClassic);
            Map<TopicPartition, CommittedOffset> own = new HashMap<>();
            known.committed().stream()
                    .filter(offset -> offset.commitMillis() >= 0)
                    .forEach(offset -> own.put(offset.partition(), offset));
            List<CommittedOffset> taken = copied.stream()
                    .filter(offset -> {
                        CommittedOffset here = own.get(offset.partition());
                        LogRef log = partitions.find(offset.partition().topic());
                        return log != null
                                && log.spec().isMirror()
                                && (here == null || (group.size() == 0 && here.offset() < offset.offset()));
                    })
                    .toList();
            return stopped || group instanceof ShareGroup
                    ? Futures.done()
                    : keep(group).compose(kept -> commit(id, taken));
        });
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
        if (group.size() > 0) {
            throw Errors.NON_EMPTY_GROUP.exception();
        }
        byId.remove(id);
        ticking.remove(group);
        return store.write(List.of(StateChange.clear(PREFIX + id), configs.record(id)));
    }

    public void tick() {
        for (Group group : List.copyOf(ticking)) {
            group.tick();
            if (group instanceof ConsumerGroup consumers
                    && group.size() > 0
                    && new ClassicMembers(consumers).mayDowngrade()) {
                downgrade(consumers);
            } else if (group instanceof ModernGroup modern) {
                save(modern);
            }
        }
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
