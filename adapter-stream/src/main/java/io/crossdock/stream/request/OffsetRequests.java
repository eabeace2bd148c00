package io.crossdock.stream.request;

import io.crossdock.api.Futures;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Mirrors;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.group.CommittedOffset;
import io.crossdock.stream.group.Group;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartition;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartition;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopics;
import org.apache.kafka.common.protocol.Errors;

/** Commits, fetches and deletes a group's offsets. Each needs the permission to read the log. */
final class OffsetRequests {
    private static final short FIRST_VERSION_WITH_GROUPS = 8;

    private OffsetRequests() {}

    static Future<OffsetCommitResponseData> commit(Call call, OffsetCommitRequestData request) {
        OffsetCommitResponseData response = new OffsetCommitResponseData();
        OffsetCommit commit = new OffsetCommit(call);
        for (var topic : request.topics()) {
            var answers = new OffsetCommitResponseTopic().setName(topic.name());
            response.topics().add(answers);
            for (var given : topic.partitions()) {
                int index = given.partitionIndex();
                var answer = new OffsetCommitResponsePartition().setPartitionIndex(index);
                answers.partitions().add(answer);
                commit.add(
                        topic.name(), index, given.committedOffset(), given.committedMetadata(), answer::setErrorCode);
            }
        }
        String group = request.groupId();
        var committer = new Group.Committer(
                request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch(), false);
        return commit.store(group, (at, offsets) -> {
                    at.groups.checkCommit(group, committer, offsets);
                    return at.groups.commit(group, offsets);
                })
                .map(response);
    }

    static Future<OffsetFetchResponseData> fetch(Call call, OffsetFetchRequestData request) {
        if (call.version() < FIRST_VERSION_WITH_GROUPS) {
            return fetchGroup(call, asGroup(request), request.requireStable()).map(OffsetRequests::asOldResponse);
        }
        List<Future<OffsetFetchResponseGroup>> groups = request.groups().stream()
                .map(group -> fetchGroup(call, group, request.requireStable())
                        .otherwise(failure -> new OffsetFetchResponseGroup()
                                .setGroupId(group.groupId())
                                .setErrorCode(Failures.code(failure))))
                .toList();
        return Future.join(groups)
                .map(done -> new OffsetFetchResponseData()
                        .setGroups(groups.stream().map(Future::result).toList()));
    }

    private static OffsetFetchRequestGroup asGroup(OffsetFetchRequestData request) {
        var group = new OffsetFetchRequestGroup().setGroupId(request.groupId());
        return group.setTopics(
                request.topics() == null
                        ? null
                        : request.topics().stream()
                                .map(topic -> new OffsetFetchRequestTopics()
                                        .setName(topic.name())
                                        .setPartitionIndexes(topic.partitionIndexes()))
                                .toList());
    }

    private static OffsetFetchResponseData asOldResponse(OffsetFetchResponseGroup group) {
        return new OffsetFetchResponseData()
                .setTopics(group.topics().stream()
                        .map(topic -> new OffsetFetchResponseTopic()
                                .setName(topic.name())
                                .setPartitions(topic.partitions().stream()
                                        .map(partition -> new OffsetFetchResponsePartition()
                                                .setPartitionIndex(partition.partitionIndex())
                                                .setCommittedOffset(partition.committedOffset())
                                                .setMetadata(partition.metadata())
                                                .setErrorCode(partition.errorCode()))
                                        .toList()))
                        .toList());
    }

    private static Future<OffsetFetchResponseGroup> fetchGroup(
            Call call, OffsetFetchRequestGroup asked, boolean stable) {
        return refreshMirrors(call, asked)
                .compose(fresh -> call.withGroup(asked.groupId(), groups -> groups.offsets(asked.groupId())))
                .map(known -> answer(call, asked, known.committed(), stable ? known.pending() : Set.of()));
    }

    /** A consumer that has just left a mirror's source must find what it last committed there. Until then it asks again. */
    private static Future<Void> refreshMirrors(Call call, OffsetFetchRequestGroup asked) {
        Stream<String> mirrors = (asked.topics() == null
                        ? Stream.<OffsetFetchRequestTopics>empty()
                        : asked.topics().stream())
                .map(OffsetFetchRequestTopics::name)
                .distinct()
                .filter(topic -> {
                    LogRef log = call.partitions().find(topic);
                    return log != null && log.spec().isMirror() && readError(call, topic) == 0;
                });
        return Futures.forEach(mirrors, topic -> Mirrors.of(call.session()).refresh(topic, asked.groupId()))
                .recover(behind -> Future.failedFuture(Errors.COORDINATOR_LOAD_IN_PROGRESS.exception()));
    }

    private static OffsetFetchResponseGroup answer(
            Call call, OffsetFetchRequestGroup asked, List<CommittedOffset> committed, Set<TopicPartition> unstable) {
        Map<TopicPartition, CommittedOffset> offsets = new LinkedHashMap<>();
        committed.forEach(offset -> offsets.put(offset.partition(), offset));
        Stream<TopicPartition> wanted = asked.topics() == null
                ? offsets.keySet().stream().filter(partition -> readError(call, partition.topic()) == 0)
                : asked.topics().stream()
                        .flatMap(topic -> topic.partitionIndexes().stream()
                                .map(index -> new TopicPartition(topic.name(), index)));
        Map<String, OffsetFetchResponseTopics> topics = new LinkedHashMap<>();
        wanted.forEach(partition -> {
            short error = unstable.contains(partition)
                    ? Errors.UNSTABLE_OFFSET_COMMIT.code()
                    : readError(call, partition.topic());
            CommittedOffset offset = error == 0 ? offsets.get(partition) : null;
            topics.computeIfAbsent(partition.topic(), name -> new OffsetFetchResponseTopics().setName(name))
                    .partitions()
                    .add(new OffsetFetchResponsePartitions()
                            .setPartitionIndex(partition.partition())
                            .setErrorCode(error)
                            .setCommittedOffset(offset == null ? -1 : offset.offset())
                            .setMetadata(offset == null ? "" : offset.metadata()));
        });
        return new OffsetFetchResponseGroup().setGroupId(asked.groupId()).setTopics(List.copyOf(topics.values()));
    }

    /** A topic that does not exist just has no offsets. */
    private static short readError(Call call, String topic) {
        LogRef log = call.partitions().find(topic);
        return log == null ? 0 : Failures.codeOf(() -> call.partitions().checkRead(log));
    }

    static Future<OffsetDeleteResponseData> delete(Call call, OffsetDeleteRequestData request) {
        OffsetDeleteResponseData response = new OffsetDeleteResponseData();
        Map<TopicPartition, OffsetDeleteResponsePartition> allowed = new HashMap<>();
        for (var topic : request.topics()) {
            var answers = new OffsetDeleteResponseTopic().setName(topic.name());
            response.topics().add(answers);
            for (var partition : topic.partitions()) {
                int index = partition.partitionIndex();
                var answer = new OffsetDeleteResponsePartition().setPartitionIndex(index);
                answers.partitions().add(answer.setErrorCode(Failures.codeOf(() -> {
                    call.partitions().checkRead(call.log(topic.name(), index));
                    allowed.put(new TopicPartition(topic.name(), index), answer);
                })));
            }
        }
        Future<List<TopicPartition>> done = call.withGroup(request.groupId(), groups -> {
            Set<String> subscribed =
                    groups.require(request.groupId(), Errors.GROUP_ID_NOT_FOUND).subscribedTopics();
            List<TopicPartition> deleted = new ArrayList<>();
            allowed.forEach((partition, answer) -> {
                if (subscribed.contains(partition.topic())) {
                    answer.setErrorCode(Errors.GROUP_SUBSCRIBED_TO_TOPIC.code());
                } else {
                    deleted.add(partition);
                }
            });
            return groups.deleteOffsets(request.groupId(), deleted).map(deleted);
        });
        return done.compose(deleted -> deleted.isEmpty()
                        ? done
                        : AdminSession.of(call.session())
                                .users()
                                .audited("offsets-deleted", request.groupId() + ": " + deleted, done))
                .map(response);
    }
}
