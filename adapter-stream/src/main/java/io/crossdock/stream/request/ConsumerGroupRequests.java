package io.crossdock.stream.request;

import io.crossdock.api.Futures;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.assignment.TopicShape;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.group.ConsumerGroup;
import io.crossdock.stream.group.Group;
import io.crossdock.stream.group.ModernGroup;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.jspecify.annotations.Nullable;

/** The requests of the consumer group protocol (KIP-848). */
final class ConsumerGroupRequests {
    private ConsumerGroupRequests() {}

    static Future<ConsumerGroupHeartbeatResponseData> heartbeat(Call call, ConsumerGroupHeartbeatRequestData request) {
        call.checkSubscription(request.subscribedTopicNames(), request.memberEpoch());
        Group.Caller caller = call.caller();
        String pattern = request.subscribedTopicRegex();
        Future<Set<String>> matched = pattern == null ? Future.succeededFuture() : TopicPattern.match(call, pattern);
        return matched.map(names -> new ConsumerGroup.Report(owned(request), names))
                .compose(report -> call.withGroup(
                        request.groupId(), groups -> groups.heartbeat(request, call.version(), caller, report)))
                .compose(beat -> matchAgain(call, request.groupId(), beat)
                        .transform(done -> Future.succeededFuture(response(call, beat))))
                .otherwise(failure -> new ConsumerGroupHeartbeatResponseData()
                        .setErrorCode(Failures.code(failure))
                        .setErrorMessage(failure.getMessage()));
    }

    /** Only the member's own session knows what it may read. The next heartbeat then brings it the new topics. */
    private static Future<Void> matchAgain(Call call, String group, ModernGroup.Beat beat) {
        return beat.patternDue().isEmpty()
                ? Futures.done()
                : TopicPattern.match(call, beat.patternDue())
                        .compose(names -> call.withGroup(
                                group, groups -> groups.matched(group, beat.memberId(), beat.patternDue(), names)));
    }

    private static @Nullable Set<PartitionKey> owned(ConsumerGroupHeartbeatRequestData request) {
        return request.topicPartitions() == null
                ? null
                : request.topicPartitions().stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(index -> new PartitionKey(TopicIds.logId(topic.topicId()), index)))
                        .collect(Collectors.toSet());
    }

    private static ConsumerGroupHeartbeatResponseData response(Call call, ModernGroup.Beat beat) {
        var response = new ConsumerGroupHeartbeatResponseData()
                .setMemberId(beat.memberId())
                .setMemberEpoch(beat.epoch())
                .setHeartbeatIntervalMs(beat.intervalMillis());
        if (beat.assignment() != null) {
            var assignment = new ConsumerGroupHeartbeatResponseData.Assignment();
            PartitionKey.byLog(beat.assignment())
                    .forEach((logId, indexes) -> assignment
                            .topicPartitions()
                            .add(new ConsumerGroupHeartbeatResponseData.TopicPartitions()
                                    .setTopicId(call.server().topicIds().of(logId))
                                    .setPartitions(indexes)));
            response.setAssignment(assignment);
        }
        return response;
    }

    static Future<ConsumerGroupDescribeResponseData> describe(Call call, ConsumerGroupDescribeRequestData request) {
        return call.describeGroups(
                        request.groupIds(),
                        (groups, id) -> described(call, groups.require(id, ConsumerGroup.class))
                                .setGroupId(id),
                        (id, failure) -> new DescribedGroup()
                                .setGroupId(id)
                                .setErrorCode(Failures.code(failure))
                                .setErrorMessage(failure.getMessage()))
                .map(new ConsumerGroupDescribeResponseData()::setGroups);
    }

    private static DescribedGroup described(Call call, ConsumerGroup group) {
        return new DescribedGroup()
                .setGroupState(group.stateName())
                .setGroupEpoch(group.epoch())
                .setAssignmentEpoch(group.epoch())
                .setAssignorName(group.assignor().kafkaName)
                .setMembers(group.members().stream()
                        .map(member -> new ConsumerGroupDescribeResponseData.Member()
                                .setMemberId(member.id)
                                .setInstanceId(member.instanceId)
                                .setRackId(member.rackId)
                                .setMemberEpoch(member.epoch)
                                .setMemberType((byte) (member.classic == null ? 1 : 0))
                                .setClientId(member.caller.clientId())
                                .setClientHost(member.caller.host())
                                .setSubscribedTopicNames(List.copyOf(member.topicNames))
                                .setSubscribedTopicRegex(member.pattern.isEmpty() ? null : member.pattern)
                                .setAssignment(described(call, group.byTopic(member.assigned())))
                                .setTargetAssignment(described(call, group.byTopic(member.target))))
                        .toList());
    }

    private static ConsumerGroupDescribeResponseData.Assignment described(
            Call call, Map<TopicShape, List<Integer>> partitions) {
        var assignment = new ConsumerGroupDescribeResponseData.Assignment();
        partitions.forEach((topic, indexes) -> assignment
                .topicPartitions()
                .add(new ConsumerGroupDescribeResponseData.TopicPartitions()
                        .setTopicId(call.server().topicIds().of(topic.logId()))
                        .setTopicName(topic.name())
                        .setPartitions(indexes)));
        return assignment;
    }
}
