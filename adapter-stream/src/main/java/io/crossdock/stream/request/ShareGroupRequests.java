package io.crossdock.stream.request;

import io.crossdock.api.Futures;
import io.crossdock.api.log.LogRef;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.group.Group;
import io.crossdock.stream.group.ModernGroup;
import io.crossdock.stream.group.ModernMember;
import io.crossdock.stream.group.ShareGroup;
import io.crossdock.stream.share.SharedGroup;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData.DeleteShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** The heartbeats of a share group's members, and the requests of those who administer such groups. */
final class ShareGroupRequests {
    private ShareGroupRequests() {}

    static Future<ShareGroupHeartbeatResponseData> heartbeat(Call call, ShareGroupHeartbeatRequestData request) {
        call.checkSubscription(request.subscribedTopicNames(), request.memberEpoch());
        Group.Caller caller = call.caller();
        ShareGroupHeartbeatResponseData response = new ShareGroupHeartbeatResponseData();
        return Failures.part(
                        () -> call.withGroup(request.groupId(), groups -> groups.heartbeat(request, caller))
                                .map(beat -> fill(call, response, beat)),
                        (code, detail) -> response.setErrorCode(code).setErrorMessage(detail))
                .map(response);
    }

    private static ShareGroupHeartbeatResponseData fill(
            Call call, ShareGroupHeartbeatResponseData response, ModernGroup.Beat beat) {
        if (beat.assignment() != null) {
            response.setAssignment(new ShareGroupHeartbeatResponseData.Assignment()
                    .setTopicPartitions(PartitionKey.byLog(beat.assignment()).entrySet().stream()
                            .map(log -> new ShareGroupHeartbeatResponseData.TopicPartitions()
                                    .setTopicId(call.server().topicIds().of(log.getKey()))
                                    .setPartitions(log.getValue()))
                            .toList()));
        }
        return response.setMemberId(beat.memberId())
                .setMemberEpoch(beat.epoch())
                .setHeartbeatIntervalMs(beat.intervalMillis());
    }

    static Future<ShareGroupDescribeResponseData> describe(Call call, ShareGroupDescribeRequestData request) {
        return call.describeGroups(
                        request.groupIds(),
                        (groups, id) -> described(call, groups.require(id, ShareGroup.class)),
                        (id, failure) -> new DescribedGroup()
                                .setGroupId(id)
                                .setErrorCode(Failures.code(failure))
                                .setErrorMessage(failure.getMessage()))
                .map(new ShareGroupDescribeResponseData()::setGroups);
    }

    private static DescribedGroup described(Call call, ShareGroup group) {
        DescribedGroup described = new DescribedGroup().setGroupId(group.id).setAssignorName(ShareGroup.ASSIGNOR);
        for (ModernMember member : group.members()) {
            var entry = new ShareGroupDescribeResponseData.Member()
                    .setMemberId(member.id)
                    .setMemberEpoch(member.epoch)
                    .setRackId(member.rackId)
                    .setSubscribedTopicNames(List.copyOf(member.topicNames))
                    .setClientId(member.caller.clientId())
                    .setClientHost(member.caller.host());
            group.byTopic(group.assignment(member))
                    .forEach((topic, indexes) -> entry.assignment()
                            .topicPartitions()
                            .add(new ShareGroupDescribeResponseData.TopicPartitions()
                                    .setTopicName(topic.name())
                                    .setTopicId(call.server().topicIds().of(topic.logId()))
                                    .setPartitions(indexes)));
            described.members().add(entry);
        }
        return described
                .setGroupState(group.stateName())
                .setGroupEpoch(group.epoch())
                .setAssignmentEpoch(group.epoch());
    }

    static Future<DescribeShareGroupOffsetsResponseData> describeOffsets(
            Call call, DescribeShareGroupOffsetsRequestData request) {
        DescribeShareGroupOffsetsResponseData response = new DescribeShareGroupOffsetsResponseData();
        return Futures.inTurn(request.groups().iterator(), asked -> {
                    var answer = new DescribeShareGroupOffsetsResponseGroup().setGroupId(asked.groupId());
                    response.groups().add(answer);
                    return Futures.inTurn(
                            wanted(call, asked).entrySet().iterator(),
                            topic -> describeOffsets(call, answer, topic.getKey(), topic.getValue()));
                })
                .map(response);
    }

    /** A request that names no topics asks for all that the group has read. */
    private static Map<String, List<Integer>> wanted(Call call, DescribeShareGroupOffsetsRequestGroup asked) {
        Map<String, List<Integer>> wanted = new LinkedHashMap<>();
        if (asked.topics() != null) {
            asked.topics().forEach(topic -> wanted.put(topic.topicName(), topic.partitions()));
        } else {
            SharedGroup.all(call.session(), call.partitions(), asked.groupId()).stream()
                    .map(SharedGroup::log)
                    .filter(log -> Failures.codeOf(() -> call.partitions().checkRead(log)) == Errors.NONE.code())
                    .forEach(log -> wanted.put(
                            log.name(),
                            IntStream.range(0, log.partitions()).boxed().toList()));
        }
        return wanted;
    }

    private static Future<?> describeOffsets(
            Call call, DescribeShareGroupOffsetsResponseGroup group, String topic, List<Integer> indexes) {
        List<DescribeShareGroupOffsetsResponsePartition> answers = indexes.stream()
                .map(index -> new DescribeShareGroupOffsetsResponsePartition()
                        .setPartitionIndex(index)
                        .setStartOffset(-1)
                        .setLeaderEpoch(-1))
                .toList();
        LogRef log = call.partitions().find(topic);
        group.topics()
                .add(new DescribeShareGroupOffsetsResponseTopic()
                        .setTopicName(topic)
                        .setTopicId(
                                log == null
                                        ? Uuid.ZERO_UUID
                                        : call.server().topicIds().of(log))
                        .setPartitions(answers));
        return log == null
                ? Futures.done()
                : Failures.part(
                        () -> new SharedGroup(call.session(), log, group.groupId())
                                .progress()
                                .onSuccess(progress -> answers.forEach(
                                        answer -> Optional.ofNullable(progress.get(answer.partitionIndex()))
                                                .ifPresent(known -> answer.setStartOffset(known.startOffset())
                                                        .setLag(known.lag())))),
                        (code, detail) -> answers.forEach(
                                answer -> answer.setErrorCode(code).setErrorMessage(detail)));
    }

    static Future<AlterShareGroupOffsetsResponseData> alterOffsets(
            Call call, AlterShareGroupOffsetsRequestData request) {
        String id = request.groupId();
        AlterShareGroupOffsetsResponseData response = new AlterShareGroupOffsetsResponseData();
        return call.withGroup(
                        id, groups -> groups.checkEmptyShareGroup(id, true).map(empty -> groups.config(id)))
                .compose(config -> Futures.inTurn(request.topics().iterator(), topic -> {
                    var results = new AlterShareGroupOffsetsResponseTopic().setTopicName(topic.topicName());
                    response.responses().add(results);
                    Map<Integer, Long> starts = new HashMap<>();
                    for (var partition : topic.partitions()) {
                        int index = partition.partitionIndex();
                        results.partitions()
                                .add(new AlterShareGroupOffsetsResponsePartition()
                                        .setPartitionIndex(index)
                                        .setErrorCode(Failures.codeOf(() -> {
                                            results.setTopicId(
                                                    call.server().topicIds().of(call.log(topic.topicName(), index)));
                                            if (partition.startOffset() < 0) {
                                                throw Errors.OFFSET_OUT_OF_RANGE.exception();
                                            }
                                            starts.put(index, partition.startOffset());
                                        })));
                    }
                    return starts.isEmpty()
                            ? Futures.done()
                            : Failures.part(
                                    () -> new SharedGroup(call.session(), call.log(topic.topicName()), id)
                                            .move(config, starts),
                                    (code, detail) -> results.partitions()
                                            .forEach(result ->
                                                    result.setErrorCode(code).setErrorMessage(detail)));
                }))
                .map(response);
    }

    static Future<DeleteShareGroupOffsetsResponseData> deleteOffsets(
            Call call, DeleteShareGroupOffsetsRequestData request) {
        String id = request.groupId();
        DeleteShareGroupOffsetsResponseData response = new DeleteShareGroupOffsetsResponseData();
        return call.withGroup(id, groups -> groups.checkEmptyShareGroup(id, false))
                .compose(empty -> Futures.inTurn(request.topics().iterator(), topic -> {
                    var result = new DeleteShareGroupOffsetsResponseTopic().setTopicName(topic.topicName());
                    response.responses().add(result);
                    return Failures.part(
                            () -> {
                                SharedGroup shared = new SharedGroup(call.session(), call.log(topic.topicName()), id);
                                result.setTopicId(call.server().topicIds().of(shared.log()));
                                return shared.checkUnused().compose(unused -> shared.delete());
                            },
                            (code, detail) -> result.setErrorCode(code).setErrorMessage(detail));
                }))
                .map(response);
    }

    /** If this is a share group, deletes what it has in each topic. It fails, and deletes nothing, while any of that is read. */
    static Future<Void> deleteQueues(Call call, String id) {
        return call.withGroup(
                        id,
                        groups -> groups.find(id).orElse(null) instanceof ShareGroup
                                ? groups.checkEmptyShareGroup(id, false).map(true)
                                : Future.succeededFuture(false))
                .compose(isShareGroup -> {
                    List<SharedGroup> all =
                            isShareGroup ? SharedGroup.all(call.session(), call.partitions(), id) : List.of();
                    return Futures.forEach(all.stream(), SharedGroup::checkUnused)
                            .compose(unused -> Futures.forEach(all.stream(), SharedGroup::delete));
                });
    }
}
