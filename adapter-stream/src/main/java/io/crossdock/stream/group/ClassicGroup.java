package io.crossdock.stream.group;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.stream.codec.Stored;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * One group of the classic protocol, owned by the coordinators' loop. Its states and transitions are:
 *
 * <ul>
 * <li>EMPTY to PREPARING, when a member joins.
 * <li>PREPARING to COMPLETING, when all have joined or the time is up; or to EMPTY, if no member is left.
 * <li>COMPLETING to STABLE, when the leader's assignment is stored.
 * <li>COMPLETING or STABLE to PREPARING, when a member joins, changes, leaves or times out.
 * </ul>
 *
 * Members are stored when the group is stable or empty, so a restart costs no rebalance. Whether a rebalance is eager
 * or cooperative is up to the clients.
 */
final class ClassicGroup extends Group implements ClassicProtocol {
    static final String MEMBERS_KEY = "members";
    private static final byte LAYOUT = 1;

    private static final int MAX_SESSION_MILLIS = 1_800_000;
    static final short FIRST_VERSION_NEEDING_ID = 4;
    private static final short FIRST_VERSION_SKIPPING_ASSIGNMENT = 9;

    private enum State {
        EMPTY("Empty"),
        PREPARING("PreparingRebalance"),
        COMPLETING("CompletingRebalance"),
        STABLE("Stable");

        final String kafkaName;

        State(String kafkaName) {
            this.kafkaName = kafkaName;
        }
    }

    private final Loop loop;
    private final StateStore store;
    private final long firstDelayMillis;
    private final Map<String, Member> members = new LinkedHashMap<>();
    private final Map<String, Member> byInstance = new HashMap<>();

    /** Member ids that were handed out and not yet used, with the time at which each expires. */
    private final Map<String, Long> offeredIds = new HashMap<>();

    private State state = State.EMPTY;
    private String protocolType = "";
    private String protocol = "";
    private String leaderId = "";
    private int generation;
    private long gatherUntilMillis;
    private long deadlineMillis;

    private boolean assigned;

    ClassicGroup(String id, Loop loop, StateStore store, long firstDelayMillis) {
        super(id);
        this.loop = loop;
        this.store = store;
        this.firstDelayMillis = firstDelayMillis;
    }

    @Override
    public String type() {
        return "classic";
    }

    @Override
    public String stateName() {
        return state.kafkaName;
    }

    @Override
    public String protocolType() {
        return protocolType;
    }

    @Override
    public int size() {
        return members.size();
    }

    @Override
    public Set<String> subscribedTopics() {
        Set<String> topics = new HashSet<>();
        for (Member member : members.values()) {
            topics.addAll(member.topics()
                    .filter(known -> protocolType.equals(ConsumerGroup.PROTOCOL_TYPE))
                    .orElseThrow(Errors.NON_EMPTY_GROUP::exception));
        }
        return topics;
    }

    Collection<Member> members() {
        return members.values();
    }

    int generation() {
        return generation;
    }

    /** Takes over the members of a consumer group. They rebalance, so that one of them leads and watches the topics. */
    void adopt(List<Member> settled, int epoch) {
        generation = epoch;
        protocolType = ConsumerGroup.PROTOCOL_TYPE;
        settled.forEach(this::add);
        if (!settled.isEmpty()) {
            protocol = Member.electProtocol(settled);
            state = State.STABLE;
            rebalance();
        }
    }

    /** Has the waiting members ask again, now that a consumer group has taken this one's place. */
    void retire() {
        state = State.EMPTY;
        members.values().forEach(member -> member.refuse(Errors.REBALANCE_IN_PROGRESS, loop.steadyMillis()));
    }

    @Override
    public DescribedGroup describe() {
        boolean stable = state == State.STABLE;
        return new DescribedGroup()
                .setGroupState(state.kafkaName)
                .setProtocolType(protocolType)
                .setProtocolData(stable ? protocol : "")
                .setMembers(members.values().stream()
                        .map(member -> member.describe(stable ? protocol : null))
                        .toList());
    }

    @Override
    boolean needsTicks() {
        return state != State.EMPTY || !offeredIds.isEmpty();
    }

    @Override
    public Future<JoinGroupResponseData> join(JoinGroupRequestData request, short version, Caller caller) {
        String instanceId = request.groupInstanceId();
        Member member = request.memberId().isEmpty() ? byInstance.get(instanceId) : members.get(request.memberId());
        checkJoin(request, member);
        String formerId = request.memberId();
        if (request.memberId().isEmpty()) {
            String newId = Member.newId(instanceId, caller);
            if (instanceId == null && version >= FIRST_VERSION_NEEDING_ID) {
                // The client must join again with this id, so that retries of its first join leave no member behind.
                offeredIds.put(newId, loop.steadyMillis() + request.sessionTimeoutMs());
                return Future.succeededFuture(idRequired(newId));
            } else if (member != null) {
                return takeOver(member, newId, request, version, caller);
            }
            member = add(new Member(newId, instanceId));
        } else if (instanceId == null && offeredIds.remove(formerId) != null) {
            member = add(new Member(formerId, null));
        } else {
            member = member(formerId, instanceId);
        }
        protocolType = request.protocolType();
        boolean changed = member.update(request, caller);
        // A leader that joins again has seen the topics change.
        boolean settled = state == State.COMPLETING || (state == State.STABLE && !member.id.equals(leaderId));
        return settled && !changed ? Future.succeededFuture(joined(member)) : awaitRebalance(member);
    }

    static JoinGroupResponseData idRequired(String newId) {
        return new JoinGroupResponseData()
                .setErrorCode(Errors.MEMBER_ID_REQUIRED.code())
                .setMemberId(newId);
    }

    static void checkSessionTimeout(JoinGroupRequestData request) {
        if (request.sessionTimeoutMs() <= 0 || request.sessionTimeoutMs() > MAX_SESSION_MILLIS) {
            throw Errors.INVALID_SESSION_TIMEOUT.exception();
        }
    }

    private void checkJoin(JoinGroupRequestData request, @Nullable Member self) {
        checkSessionTimeout(request);
        if (self == null && request.memberId().isEmpty() && members.size() + offeredIds.size() >= MAX_MEMBERS) {
            throw Errors.GROUP_MAX_SIZE_REACHED.exception();
        }
        List<Member> others =
                members.values().stream().filter(other -> !other.equals(self)).toList();
        if (request.protocolType().isEmpty()
                || (!others.isEmpty() && !request.protocolType().equals(protocolType))
                || request.protocols().stream().noneMatch(offered -> Member.allSupport(others, offered.name()))) {
            throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception();
        }
    }

    /** A static member that comes back keeps its assignment, and its former member id is fenced. */
    private Future<JoinGroupResponseData> takeOver(
            Member member, String newId, JoinGroupRequestData request, short version, Caller caller) {
        String formerLeaderId = leaderId;
        Optional<Set<String>> formerTopics = member.topics();
        member.refuse(Errors.FENCED_INSTANCE_ID, loop.steadyMillis());
        members.remove(member.id);
        leaderId = member.id.equals(leaderId) ? newId : leaderId;
        member.id = newId;
        add(member).update(request, caller);
        protocolType = request.protocolType();
        if (state != State.STABLE
                || !member.protocols.containsKey(protocol)
                || !member.topics().equals(formerTopics)) {
            return awaitRebalance(member);
        }
        JoinGroupResponseData response = joined(member);
        if (version >= FIRST_VERSION_SKIPPING_ASSIGNMENT) {
            response.setSkipAssignment(newId.equals(leaderId));
        } else {
            // The member must not act as the leader, since a new assignment would reach nobody.
            response.setLeader(formerLeaderId).setMembers(List.of());
        }
        return save().map(response);
    }

    private Member add(Member member) {
        members.put(member.id, member);
        if (member.instanceId != null) {
            byInstance.put(member.instanceId, member);
        }
        member.heardMillis = loop.steadyMillis();
        return member;
    }

    private Future<JoinGroupResponseData> awaitRebalance(Member member) {
        member.refuse(Errors.REBALANCE_IN_PROGRESS, loop.steadyMillis());
        Promise<JoinGroupResponseData> joining = Promise.promise();
        member.joining = joining;
        rebalance();
        return joining.future();
    }

    private void rebalance() {
        if (state != State.PREPARING) {
            gatherUntilMillis = state == State.EMPTY ? loop.steadyMillis() + firstDelayMillis : 0;
            state = State.PREPARING;
            setDeadline();
            SyncGroupResponseData again = new SyncGroupResponseData().setErrorCode(Errors.REBALANCE_IN_PROGRESS.code());
            members.values().forEach(member -> member.answerSync(again, loop.steadyMillis()));
        }
        if (loop.steadyMillis() >= gatherUntilMillis
                && members.values().stream().allMatch(member -> member.joining != null)) {
            nextGeneration();
        }
    }

    private void setDeadline() {
        deadlineMillis = loop.steadyMillis()
                + members.values().stream()
                        .mapToLong(member -> member.rebalanceMillis)
                        .max()
                        .orElse(0);
    }

    private void nextGeneration() {
        List<Member> present = members.values().stream()
                .filter(member -> member.joining != null)
                .toList();
        setDeadline();
        if (members.isEmpty()) {
            generation++;
            state = State.EMPTY;
            protocol = "";
            usedAt(loop.nowMillis());
            Futures.logFailure(save(), "store an empty consumer group");
        } else if (!present.isEmpty()) {
            generation++;
            state = State.COMPLETING;
            assigned = false;
            protocol = Member.electProtocol(members.values());
            if (present.stream().noneMatch(member -> member.id.equals(leaderId))) {
                leaderId = present.get(0).id;
            }
            present.forEach(member -> member.answerJoin(joined(member), loop.steadyMillis()));
        }
    }

    private JoinGroupResponseData joined(Member member) {
        member.heardMillis = loop.steadyMillis();
        JoinGroupResponseData response = new JoinGroupResponseData()
                .setGenerationId(generation)
                .setProtocolType(protocolType)
                .setProtocolName(protocol)
                .setLeader(leaderId)
                .setMemberId(member.id);
        if (member.id.equals(leaderId)) {
            response.setMembers(members.values().stream()
                    .map(each -> new JoinGroupResponseMember()
                            .setMemberId(each.id)
                            .setGroupInstanceId(each.instanceId)
                            .setMetadata(each.metadata(protocol)))
                    .toList());
        }
        return response;
    }

    @Override
    public Future<SyncGroupResponseData> sync(SyncGroupRequestData request) {
        Member member = current(request.memberId(), request.groupInstanceId(), request.generationId());
        if (!Objects.requireNonNullElse(request.protocolType(), protocolType).equals(protocolType)
                || !Objects.requireNonNullElse(request.protocolName(), protocol).equals(protocol)) {
            throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception();
        } else if (state == State.PREPARING) {
            throw Errors.REBALANCE_IN_PROGRESS.exception();
        } else if (state == State.STABLE) {
            return Future.succeededFuture(synced(member));
        }
        member.refuse(Errors.REBALANCE_IN_PROGRESS, loop.steadyMillis());
        Promise<SyncGroupResponseData> syncing = Promise.promise();
        member.syncing = syncing;
        if (member.id.equals(leaderId) && !assigned) {
            assign(request.assignments());
        }
        return syncing.future();
    }

    private void assign(List<SyncGroupRequestAssignment> assignments) {
        assigned = true;
        Map<String, byte[]> byMember = new HashMap<>();
        assignments.forEach(given -> byMember.put(given.memberId(), given.assignment()));
        members.values().forEach(member -> member.assignment = byMember.getOrDefault(member.id, new byte[0]));
        int assignedGeneration = generation;
        save().onComplete(saved -> {
            if (state != State.COMPLETING || generation != assignedGeneration) {
                return;
            }
            if (saved.succeeded()) {
                state = State.STABLE;
                members.values().forEach(member -> member.answerSync(synced(member), loop.steadyMillis()));
            } else {
                members.values()
                        .forEach(member -> member.refuse(Errors.COORDINATOR_NOT_AVAILABLE, loop.steadyMillis()));
                rebalance();
            }
        });
    }

    private SyncGroupResponseData synced(Member member) {
        return new SyncGroupResponseData()
                .setProtocolType(protocolType)
                .setProtocolName(protocol)
                .setAssignment(member.assignment);
    }

    @Override
    public Errors heartbeat(HeartbeatRequestData request) {
        current(request.memberId(), request.groupInstanceId(), request.generationId());
        return state == State.PREPARING ? Errors.REBALANCE_IN_PROGRESS : Errors.NONE;
    }

    @Override
    public void leave(String memberId, @Nullable String instanceId) {
        if (offeredIds.remove(memberId) == null) {
            Member named = memberId.isEmpty() ? byInstance.get(instanceId) : null;
            remove(named != null ? named : member(memberId, instanceId));
            rebalance();
        }
    }

    @Override
    void checkCommit(Committer committer, List<CommittedOffset> offsets) {
        if (!committer.isOutsiderTo(this)) {
            current(committer.memberId(), committer.instanceId(), committer.epoch());
            if (state == State.COMPLETING && !committer.transactional()) {
                throw Errors.REBALANCE_IN_PROGRESS.exception();
            }
        }
    }

    @Override
    void tick() {
        long nowMillis = loop.steadyMillis();
        offeredIds.values().removeIf(lapseMillis -> lapseMillis < nowMillis);
        boolean overdue = nowMillis >= Math.max(deadlineMillis, gatherUntilMillis);
        // A static member that misses a rebalance stays until its session ends.
        List<Member> gone = members.values().stream()
                .filter(member -> member.isSilent(nowMillis)
                        || (overdue && state == State.PREPARING && member.joining == null && member.instanceId == null)
                        || (overdue && state == State.COMPLETING && !assigned && member.syncing == null))
                .toList();
        gone.forEach(this::remove);
        if (overdue && state == State.PREPARING) {
            nextGeneration();
        } else if (!gone.isEmpty() || state == State.PREPARING) {
            rebalance();
        }
    }

    private void remove(Member member) {
        members.remove(member.id);
        byInstance.remove(member.instanceId);
        member.refuse(Errors.UNKNOWN_MEMBER_ID, loop.steadyMillis());
    }

    private Member member(String memberId, @Nullable String instanceId) {
        Member member = instanceId == null ? members.get(memberId) : byInstance.get(instanceId);
        if (member == null) {
            throw Errors.UNKNOWN_MEMBER_ID.exception();
        } else if (!member.id.equals(memberId)) {
            throw Errors.FENCED_INSTANCE_ID.exception();
        }
        return member;
    }

    /** Any request of the current generation counts as a heartbeat. */
    private Member current(String memberId, @Nullable String instanceId, int memberGeneration) {
        Member member = member(memberId, instanceId);
        if (memberGeneration != generation) {
            throw Errors.ILLEGAL_GENERATION.exception();
        }
        member.heardMillis = loop.steadyMillis();
        return member;
    }

    private Future<Void> save() {
        return store.write(List.of(record()));
    }

    StateChange record() {
        byte[] value = Stored.encode(out -> {
            out.writeByte(LAYOUT).writeLong(loop.nowMillis()).writeInt(generation);
            Stored.write(out, protocolType);
            Stored.write(out, protocol);
            Stored.write(out, leaderId);
            members.values().forEach(member -> member.write(out));
        });
        return StateChange.put(Groups.PREFIX + id, MEMBERS_KEY, value);
    }

    void restore(byte[] value) {
        ByteBuf in = Unpooled.wrappedBuffer(value).skipBytes(1);
        usedAt(in.readLong());
        generation = in.readInt();
        protocolType = Stored.text(in);
        protocol = Stored.text(in);
        leaderId = Stored.text(in);
        while (in.isReadable()) {
            add(Member.read(in, loop.steadyMillis()));
            state = State.STABLE;
        }
    }
}
