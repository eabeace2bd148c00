package io.crossdock.stream.group;

import static java.util.Objects.requireNonNull;

import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.assignment.TopicShape;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Serves the classic protocol in a consumer group, so that a group can change its protocol one member at a time. JoinGroup
 * reports what a member owns, SyncGroup returns its assignment, and its generation is its epoch. No member leads.
 */
record ClassicMembers(ConsumerGroup group) implements ClassicProtocol {
    /** Carries a classic group's members over with what they hold. It leaves that group as it is, and throws if it cannot. */
    static ConsumerGroup upgrade(ClassicGroup old, ModernGroup.Context context) {
        if (old.size() > 0 && !old.protocolType().equals(ConsumerGroup.PROTOCOL_TYPE)) {
            throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception("its members are not consumers");
        }
        ConsumerGroup group = new ConsumerGroup(old.id, context);
        group.epoch = old.generation();
        group.markUnsaved(ClassicGroup.MEMBERS_KEY);
        ClassicMembers classic = new ClassicMembers(group);
        for (Member joined : old.members()) {
            ModernMember member = group.add(new ModernMember(joined.id, joined.instanceId));
            classic.update(member, joined, ConsumerMetadata.subscription(joined));
            member.epoch = old.generation();
            member.target = classic.keys(ConsumerMetadata.assigned(joined));
            member.target.forEach(key -> group.hold(member, key));
        }
        // A cooperative member may still be giving up what its last assignment took from it.
        for (Member joined : old.members()) {
            ModernMember member = group.member(joined.id);
            classic.keys(ConsumerMetadata.subscription(joined).ownedPartitions())
                    .forEach(key -> group.hold(member, key));
        }
        return group;
    }

    /** Whether only classic members are left, and all are in one epoch, which can then be their generation. */
    boolean mayDowngrade() {
        return group.members().stream().allMatch(member -> member.classic != null) && group.isStable();
    }

    /** Every member, as a classic group would have it. */
    List<Member> asClassic() {
        return group.members().stream().map(this::asClassic).toList();
    }

    private Member asClassic(ModernMember member) {
        Member view = new Member(member.id, member.instanceId);
        view.clientId = member.caller.clientId();
        view.host = member.caller.host();
        view.rebalanceMillis = member.rebalanceMillis;
        view.sessionMillis = (int) group.sessionMillis(member);
        view.assignment = ConsumerMetadata.assignment(group, member);
        view.protocols =
                member.classic != null ? member.classic.protocols : Map.of("", ConsumerMetadata.subscriptionOf(member));
        return view;
    }

    @Override
    public Future<JoinGroupResponseData> join(JoinGroupRequestData request, short version, Group.Caller caller) {
        ClassicGroup.checkSessionTimeout(request);
        String instanceId = request.groupInstanceId();
        boolean isNew = request.memberId().isEmpty();
        Member joined = new Member(isNew ? Member.newId(instanceId, caller) : request.memberId(), instanceId);
        joined.update(request, caller);
        checkProtocols(request.protocolType(), joined);
        Subscription subscription = ConsumerMetadata.subscription(joined);
        if (isNew && instanceId == null && version >= ClassicGroup.FIRST_VERSION_NEEDING_ID) {
            return Future.succeededFuture(ClassicGroup.idRequired(joined.id));
        }
        ModernGroup.checkId("member id", joined.id);
        ModernMember member =
                isNew || instanceId == null ? group.admit(joined.id, instanceId) : group.member(joined.id, instanceId);
        update(member, joined, subscription);
        group.refresh();
        group.reconcile(member, keys(subscription.ownedPartitions()));
        if (member.revoking.isEmpty()) {
            member.deadlineMillis = Long.MAX_VALUE;
        }
        return Future.succeededFuture(new JoinGroupResponseData()
                .setMemberId(member.id)
                .setGenerationId(member.epoch)
                .setProtocolType(ConsumerGroup.PROTOCOL_TYPE)
                .setProtocolName(protocolOf(joined)));
    }

    /** The classic members need an assignor in common, for when they are alone again. */
    private void checkProtocols(String type, Member joined) {
        List<Member> others = group.members().stream()
                .filter(other -> !other.id.equals(joined.id)
                        && (joined.instanceId == null || !joined.instanceId.equals(other.instanceId)))
                .flatMap(other -> Stream.ofNullable(other.classic))
                .toList();
        if (!type.equals(ConsumerGroup.PROTOCOL_TYPE)
                || joined.protocols.keySet().stream().noneMatch(name -> Member.allSupport(others, name))) {
            throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception();
        }
    }

    private void update(ModernMember member, Member joined, Subscription subscription) {
        member.classic = joined;
        member.rebalanceMillis = joined.rebalanceMillis;
        group.heard(
                member,
                new Group.Caller(joined.clientId, joined.host),
                subscription.rackId().orElse(null),
                subscription.topics());
        group.subscribe(member, "", Set.of());
        group.prefer(member, null);
        group.changed(member);
    }

    private Set<PartitionKey> keys(List<TopicPartition> partitions) {
        Set<PartitionKey> keys = new HashSet<>();
        for (TopicPartition partition : partitions) {
            TopicShape topic = group.context.topic(partition.topic());
            if (topic != null && partition.partition() >= 0 && partition.partition() < topic.partitions()) {
                keys.add(new PartitionKey(topic.logId(), partition.partition()));
            }
        }
        return keys;
    }

    private static String protocolOf(Member member) {
        return member.protocols.keySet().iterator().next();
    }

    @Override
    public Future<SyncGroupResponseData> sync(SyncGroupRequestData request) {
        ModernMember member = current(request.memberId(), request.groupInstanceId(), request.generationId());
        if (member.epoch != group.epoch && member.revoking.isEmpty()) {
            throw Errors.REBALANCE_IN_PROGRESS.exception();
        }
        return Future.succeededFuture(new SyncGroupResponseData()
                .setProtocolType(ConsumerGroup.PROTOCOL_TYPE)
                .setProtocolName(
                        Objects.requireNonNullElse(request.protocolName(), protocolOf(requireNonNull(member.classic))))
                .setAssignment(ConsumerMetadata.assignment(group, member)));
    }

    @Override
    public Errors heartbeat(HeartbeatRequestData request) {
        ModernMember member = current(request.memberId(), request.groupInstanceId(), request.generationId());
        group.refresh();
        if (!group.isBehind(member)) {
            return Errors.NONE;
        }
        member.startDeadline(group.context.steadyMillis());
        return Errors.REBALANCE_IN_PROGRESS;
    }

    private ModernMember current(String memberId, @Nullable String instanceId, int generation) {
        ModernMember member = group.member(memberId, instanceId);
        if (member.classic == null) {
            throw Errors.UNKNOWN_MEMBER_ID.exception();
        } else if (generation != member.epoch) {
            throw Errors.ILLEGAL_GENERATION.exception();
        }
        member.heardMillis = group.context.steadyMillis();
        return member;
    }

    @Override
    public void leave(String memberId, @Nullable String instanceId) {
        group.remove(
                memberId.isEmpty() && instanceId != null
                        ? group.staticMember(instanceId)
                        : group.member(memberId, instanceId));
        group.refresh();
    }

    /** Kafka calls such a group dead, but then the tools that know only this request could not show it. */
    @Override
    public DescribedGroup describe() {
        return new DescribedGroup()
                .setGroupState(group.isStable() ? group.stateName() : "CompletingRebalance")
                .setProtocolType(ConsumerGroup.PROTOCOL_TYPE)
                .setProtocolData(group.assignor().kafkaName)
                .setMembers(asClassic().stream()
                        .map(member -> member.describe(protocolOf(member)))
                        .toList());
    }
}
