package io.crossdock.stream.group;

import io.crossdock.api.Text;
import io.crossdock.stream.assignment.Assignor;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.assignment.Subscriber;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * A group of the consumer protocol (KIP-848). Each epoch gives every member a target, which the member reaches by its
 * own heartbeats, in these states:
 *
 * <ul>
 * <li>Revoking: it holds partitions outside its target. It stays in its old epoch until it reports that it has given them
 *     up, and is removed if that takes longer than its rebalance timeout.
 * <li>Waiting: it is in the group's epoch, and another member still holds part of its target.
 * <li>Settled: it is in the group's epoch, and holds exactly its target.
 * </ul>
 *
 * So no partition ever has two holders. {@link ClassicMembers} lets members of the classic protocol take the same steps.
 */
public final class ConsumerGroup extends ModernGroup {
    /** The fields of a heartbeat that only the connection can work out. Each is null if the request leaves it out. */
    public record Report(
            @Nullable Set<PartitionKey> owned, @Nullable Set<String> matchedNames) {}

    static final String PROTOCOL_TYPE = "consumer";

    /** A member that waits for partitions asks this often, so that they are not left unread for a whole interval. */
    private static final int WAITING_INTERVAL_MILLIS = 250;

    private static final int HEARTBEATS_PER_MATCH = 2;

    private final Map<String, ModernMember> byInstance = new HashMap<>();
    private final Map<PartitionKey, ModernMember> holders = new HashMap<>();

    ConsumerGroup(String id, Context context) {
        super(id, context);
    }

    @Override
    public String type() {
        return PROTOCOL_TYPE;
    }

    @Override
    public String stateName() {
        return members.isEmpty() ? "Empty" : isStable() ? "Stable" : "Reconciling";
    }

    boolean isStable() {
        return members.values().stream().allMatch(member -> member.epoch == ModernMember.AWAY || isSettled(member));
    }

    private boolean isSettled(ModernMember member) {
        return member.epoch == epoch && member.revoking.isEmpty() && member.held.size() == member.target.size();
    }

    /** Whether reconciling would change anything for it. */
    boolean isBehind(ModernMember member) {
        return member.epoch != epoch
                || !member.revoking.isEmpty()
                || !holders.keySet().containsAll(member.target);
    }

    static void check(ConsumerGroupHeartbeatRequestData request, short version) {
        boolean joins = request.memberEpoch() == JOINING;
        // In version 0 the broker gives a new member its id.
        checkId("member id", joins && version == 0 && request.memberId().isEmpty() ? null : request.memberId());
        checkId("instance id", request.instanceId());
        checkId("rack id", request.rackId());
        if (request.memberEpoch() < (request.instanceId() == null ? LEAVING : ModernMember.AWAY)) {
            throw Errors.INVALID_REQUEST.exception("the member epoch " + request.memberEpoch() + " is not valid");
        } else if (joins
                && (!isComplete(request)
                        || request.rebalanceTimeoutMs() < 0
                        || !request.topicPartitions().isEmpty())) {
            throw Errors.INVALID_REQUEST.exception(
                    "a member joins with a rebalance timeout, a subscription and no partitions");
        } else if (request.serverAssignor() != null
                && Assignor.named(request.serverAssignor()).isEmpty()) {
            throw Errors.UNSUPPORTED_ASSIGNOR.exception(
                    "there is no assignor " + Text.quote(request.serverAssignor()) + "; use uniform or range");
        }
    }

    /** A client sends every field when it joins, and after it has lost an answer. */
    private static boolean isComplete(ConsumerGroupHeartbeatRequestData request) {
        return request.rebalanceTimeoutMs() != -1
                && request.topicPartitions() != null
                && (request.subscribedTopicNames() != null || request.subscribedTopicRegex() != null);
    }

    /** The request has passed {@link #check}. */
    Beat heartbeat(ConsumerGroupHeartbeatRequestData request, Caller caller, Report report) {
        if (request.memberEpoch() < JOINING) {
            leave(member(request.memberId(), request.instanceId()), request.memberEpoch());
            return Beat.left(request.memberId(), request.memberEpoch());
        }
        ModernMember member = request.memberEpoch() == JOINING ? join(request) : current(request, report.owned);
        heard(member, caller, request.rackId(), request.subscribedTopicNames());
        update(member, request, report);
        refresh();
        boolean moved = reconcile(member, report.owned);
        boolean tell =
                moved || isComplete(request) || (report.owned != null && !report.owned.equals(member.assigned()));
        int intervalMillis = context.config(id).consumerHeartbeatMillis();
        boolean matchDue = context.steadyMillis() >= member.matchDueMillis;
        if (matchDue) {
            member.matchDueMillis = context.steadyMillis() + (long) HEARTBEATS_PER_MATCH * intervalMillis;
        }
        return new Beat(
                member.id,
                member.epoch,
                isSettled(member) ? intervalMillis : Math.min(intervalMillis, WAITING_INTERVAL_MILLIS),
                tell ? member.assigned() : null,
                matchDue && report.matchedNames == null ? member.pattern : "");
    }

    private ModernMember join(ConsumerGroupHeartbeatRequestData request) {
        String memberId = request.memberId().isEmpty() ? Uuid.randomUuid().toString() : request.memberId();
        ModernMember former = byInstance.get(request.instanceId());
        if (former != null
                && !former.id.equals(memberId)
                && former.epoch != ModernMember.AWAY
                && former.classic == null) {
            throw Errors.UNRELEASED_INSTANCE_ID.exception(
                    "the instance id " + Text.quote(request.instanceId()) + " is in use by another member");
        }
        ModernMember member = admit(memberId, request.instanceId());
        member.classic = null;
        return member;
    }

    /** Finds or adds a member that joins. A static one takes the place and the partitions of its former self. */
    ModernMember admit(String memberId, @Nullable String instanceId) {
        ModernMember known = members.get(memberId);
        if (known != null && !Objects.equals(known.instanceId, instanceId)) {
            throw Errors.FENCED_INSTANCE_ID.exception("the member id is in use with another instance id");
        }
        ModernMember member = known != null ? known : byInstance.get(instanceId);
        if (member == null) {
            return add(new ModernMember(memberId, instanceId));
        }
        changed(member);
        members.remove(member.id);
        member.id = memberId;
        members.put(memberId, member);
        member.epoch = Math.max(JOINING, member.epoch);
        changed(member);
        return member;
    }

    private ModernMember current(ConsumerGroupHeartbeatRequestData request, @Nullable Set<PartitionKey> owned) {
        ModernMember member = member(request.memberId(), request.instanceId());
        // The answer that gave it the next epoch may have been lost.
        boolean missedAnswer = request.memberEpoch() == member.previousEpoch
                && member.epoch > JOINING
                && owned != null
                && member.held.keySet().containsAll(owned);
        if (member.classic != null || (request.memberEpoch() != member.epoch && !missedAnswer)) {
            throw Errors.FENCED_MEMBER_EPOCH.exception();
        }
        return member;
    }

    ModernMember member(String memberId, @Nullable String instanceId) {
        ModernMember member = instanceId == null ? member(memberId) : staticMember(instanceId);
        if (!member.id.equals(memberId)) {
            throw Errors.FENCED_INSTANCE_ID.exception();
        }
        return member;
    }

    ModernMember staticMember(String instanceId) {
        return Optional.ofNullable(byInstance.get(instanceId)).orElseThrow(Errors.UNKNOWN_MEMBER_ID::exception);
    }

    private void update(ModernMember member, ConsumerGroupHeartbeatRequestData request, Report report) {
        boolean joins = request.memberEpoch() == JOINING;
        if (request.rebalanceTimeoutMs() >= 0 && request.rebalanceTimeoutMs() != member.rebalanceMillis) {
            member.rebalanceMillis = request.rebalanceTimeoutMs();
            changed(member);
        }
        if (joins || request.serverAssignor() != null) {
            prefer(
                    member,
                    Optional.ofNullable(request.serverAssignor())
                            .flatMap(Assignor::named)
                            .orElse(null));
        }
        if (joins || request.subscribedTopicRegex() != null) {
            subscribe(
                    member,
                    Objects.requireNonNullElse(request.subscribedTopicRegex(), ""),
                    Objects.requireNonNullElse(report.matchedNames, Set.of()));
        }
        if (joins && request.subscribedTopicNames() == null) {
            heard(member, member.caller, null, List.of());
        }
    }

    void prefer(ModernMember member, @Nullable Assignor assignor) {
        if (assignor != member.assignor) {
            member.assignor = assignor;
            subscriptionChanged(member);
        }
    }

    void subscribe(ModernMember member, String pattern, Set<String> matchedNames) {
        if (!pattern.equals(member.pattern) || !matchedNames.equals(member.matchedNames)) {
            member.pattern = pattern;
            member.matchedNames = matchedNames;
            subscriptionChanged(member);
        }
    }

    /** Takes the topics that a member's pattern matches now, unless the member has changed meanwhile. */
    void matched(String memberId, String pattern, Set<String> names) {
        ModernMember member = members.get(memberId);
        if (member != null && member.pattern.equals(pattern)) {
            subscribe(member, pattern, names);
            refresh();
        }
    }

    private void leave(ModernMember member, int how) {
        if (how == ModernMember.AWAY) {
            release(member, member.revoking);
            member.epoch = ModernMember.AWAY;
            member.heardMillis = context.steadyMillis();
            changed(member);
        } else {
            remove(member);
            refresh();
        }
    }

    /**
     * Takes the member as far towards its target as it can go, and returns whether its assignment changed.
     *
     * @param owned what it says that it has, or null if it does not say
     */
    boolean reconcile(ModernMember member, @Nullable Set<PartitionKey> owned) {
        if (isSettled(member) || mayOwn(owned, member.revoking)) {
            return false;
        }
        release(member, member.revoking);
        Set<PartitionKey> surplus = new HashSet<>(member.held.keySet());
        surplus.removeAll(member.target);
        if (mayOwn(owned, surplus)) {
            member.revoking = surplus;
            member.startDeadline(context.steadyMillis());
            changed(member);
            return true;
        }
        release(member, surplus);
        advance(member);
        int before = member.held.size();
        member.target.forEach(key -> hold(member, key));
        return !surplus.isEmpty() || member.held.size() > before;
    }

    private static boolean mayOwn(@Nullable Set<PartitionKey> owned, Set<PartitionKey> keys) {
        return !keys.isEmpty() && (owned == null || !Collections.disjoint(owned, keys));
    }

    /** Gives the member the partition, and returns true, unless somebody holds it. */
    boolean hold(ModernMember member, PartitionKey key) {
        boolean free = holders.putIfAbsent(key, member) == null;
        if (free) {
            member.held.put(key, member.epoch);
            changed(member);
        }
        return free;
    }

    private void release(ModernMember member, Set<PartitionKey> keys) {
        for (PartitionKey key : keys) {
            holders.remove(key, member);
            member.held.remove(key);
            changed(member);
        }
        member.revoking = Set.of();
        member.deadlineMillis = Long.MAX_VALUE;
    }

    @Override
    ModernMember add(ModernMember member) {
        super.add(member);
        if (member.instanceId != null) {
            byInstance.put(member.instanceId, member);
        }
        member.held.keySet().forEach(key -> holders.put(key, member));
        if (!member.revoking.isEmpty()) {
            member.startDeadline(context.steadyMillis());
        }
        return member;
    }

    @Override
    void remove(ModernMember member) {
        release(member, Set.copyOf(member.held.keySet()));
        byInstance.remove(member.instanceId);
        super.remove(member);
    }

    /** The one that most members ask for. */
    public Assignor assignor() {
        Map<Assignor, Integer> votes = new EnumMap<>(Map.of(Assignor.UNIFORM, 0));
        members.values().stream()
                .map(member -> member.assignor)
                .filter(Objects::nonNull)
                .forEach(wanted -> votes.merge(wanted, 1, Integer::sum));
        return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    @Override
    void assign() {
        List<Subscriber> subscribers = members.values().stream()
                .map(member -> new Subscriber(
                        Objects.requireNonNullElse(member.instanceId, member.id), topicsOf(member), member.target))
                .toList();
        Iterator<Set<PartitionKey>> targets = assignor().assign(subscribers).iterator();
        for (ModernMember member : members.values()) {
            Set<PartitionKey> target = targets.next();
            if (!target.equals(member.target)) {
                member.target = target;
                changed(member);
            }
        }
    }

    @Override
    long sessionMillis(ModernMember member) {
        return member.classic != null
                ? member.classic.sessionMillis
                : context.config(id).consumerSessionMillis();
    }

    /** An older epoch will do for partitions that the member has held ever since (KIP-1251). */
    @Override
    void checkCommit(Committer committer, List<CommittedOffset> offsets) {
        if (committer.isOutsiderTo(this)) {
            return;
        }
        ModernMember member = member(committer.memberId(), committer.instanceId());
        boolean heldSince = committer.epoch() < member.epoch
                && offsets.stream()
                        .map(offset -> new PartitionKey(
                                offset.logId(), offset.partition().partition()))
                        .allMatch(key -> member.held.getOrDefault(key, Integer.MAX_VALUE) <= committer.epoch());
        if (committer.epoch() != member.epoch && !heldSince) {
            boolean knowsEpochs = member.classic == null && !committer.transactional();
            throw (knowsEpochs ? Errors.STALE_MEMBER_EPOCH : Errors.ILLEGAL_GENERATION).exception();
        }
    }
}
