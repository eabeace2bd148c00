package io.crossdock.stream.request;

import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.codec.Batches;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.share.Acknowledgement;
import io.crossdock.stream.share.ShareSession;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData.ShareAcknowledgeTopicResponse;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData.PartitionData;
import org.apache.kafka.common.message.ShareFetchResponseData.ShareFetchableTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ShareRequestMetadata;
import org.jspecify.annotations.Nullable;

/** ShareFetch and ShareAcknowledge. A connection has one share session at a time, which any node can serve. */
final class ShareFetching {
    /** A ShareFetch response, which gains partitions as they have something to say. */
    private static final class Answers {
        final Map<Uuid, Map<Integer, PartitionData>> byTopic = new LinkedHashMap<>();

        PartitionData of(Uuid topic, int partition) {
            return byTopic.computeIfAbsent(topic, unused -> new LinkedHashMap<>())
                    .computeIfAbsent(
                            partition,
                            index ->
                                    new PartitionData().setPartitionIndex(index).setRecords(Batches.NONE));
        }

        ShareFetchResponseData build(int lockMillis) {
            ShareFetchResponseData response = new ShareFetchResponseData().setAcquisitionLockTimeoutMs(lockMillis);
            byTopic.forEach((topic, partitions) -> response.responses()
                    .add(new ShareFetchableTopicResponse()
                            .setTopicId(topic)
                            .setPartitions(List.copyOf(partitions.values()))));
            return response;
        }
    }

    private ShareFetching() {}

    static Future<ShareFetchResponseData> fetch(Call call, ShareFetchRequestData request) {
        int epoch = request.shareSessionEpoch();
        Future<ShareSession> session = epoch == ShareRequestMetadata.INITIAL_EPOCH
                ? open(call, request)
                : Future.succeededFuture(current(call, request.groupId(), request.memberId(), epoch));
        return session.compose(found -> fetch(call, found, request));
    }

    private static Future<ShareSession> open(Call call, ShareFetchRequestData request) {
        String group = request.groupId();
        if (group == null
                || group.isEmpty()
                || request.memberId() == null
                || request.memberId().isEmpty()) {
            throw Errors.INVALID_REQUEST.exception("a share session needs a group and a member");
        } else if (request.topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .anyMatch(partition -> !partition.acknowledgementBatches().isEmpty())) {
            throw Errors.INVALID_REQUEST.exception("a new share session holds no records to acknowledge");
        }
        call.state().endShareSession();
        int shards = call.server().host().cluster().shards();
        // Clients take this error as a reason to try again, and most others as the end.
        return call.groupConfig(group)
                .recover(failure -> Future.failedFuture(
                        failure instanceof InvalidRequestException
                                ? failure
                                : Errors.SHARE_SESSION_NOT_FOUND.exception()))
                .map(config -> {
                    ShareSession opened = new ShareSession(
                            call.session(), shards, group, request.memberId(), config, () -> call.groupConfig(group));
                    call.state().shares = opened;
                    return opened;
                });
    }

    private static ShareSession current(Call call, @Nullable String group, @Nullable String member, int epoch) {
        ShareSession session = call.state().shares;
        if (session == null || !session.group.equals(group) || !session.member.equals(member)) {
            throw Errors.SHARE_SESSION_NOT_FOUND.exception();
        } else if (epoch != ShareRequestMetadata.FINAL_EPOCH) {
            session.advance(epoch);
        }
        return session;
    }

    private static Future<ShareFetchResponseData> fetch(
            Call call, ShareSession session, ShareFetchRequestData request) {
        Answers answers = new Answers();
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            for (var partition : topic.partitions()) {
                int index = partition.partitionIndex();
                PartitionData answer = answers.of(topic.topicId(), index);
                answer.setErrorCode(Failures.codeOf(() ->
                        session.add(call.log(call.log(topic.topicId()).name(), index), index)));
                List<Acknowledgement> runs = partition.acknowledgementBatches().stream()
                        .map(run -> new Acknowledgement(run.firstOffset(), run.lastOffset(), run.acknowledgeTypes()))
                        .toList();
                parts.add(Failures.part(
                        () -> session.acknowledge(new PartitionKey(TopicIds.logId(topic.topicId()), index), runs),
                        (code, detail) -> answer.setAcknowledgeErrorCode(code).setAcknowledgeErrorMessage(detail)));
            }
        }
        request.forgottenTopicsData()
                .forEach(topic -> topic.partitions()
                        .forEach(index ->
                                session.forget(new PartitionKey(TopicIds.logId(topic.topicId()), index), call.self())));
        Promise<Void> answered = Promise.promise();
        if (request.shareSessionEpoch() == ShareRequestMetadata.FINAL_EPOCH) {
            call.state().endShareSession();
        } else if (request.maxRecords() > 0 && !request.isRenewAck()) {
            parts.add(session.fetch(request.maxRecords(), request.maxBytes(), request.maxWaitMs(), answered.future())
                    .onSuccess(all -> all.forEach(fetched -> fill(call, answers, fetched))));
        }
        return Future.join(parts).andThen(done -> answered.complete()).map(done -> answers.build(session.lockMillis()));
    }

    private static void fill(Call call, Answers answers, ShareSession.Fetched fetched) {
        PartitionData answer = answers.of(
                        call.server().topicIds().of(fetched.partition().logId()),
                        fetched.partition().index())
                .setRecords(fetched.batches())
                .setAcquiredRecords(fetched.acquired());
        if (fetched.failure() != null) {
            answer.setErrorCode(Failures.code(fetched.failure()))
                    .setErrorMessage(fetched.failure().getMessage());
        }
    }

    static Future<ShareAcknowledgeResponseData> acknowledge(Call call, ShareAcknowledgeRequestData request) {
        if (request.shareSessionEpoch() == ShareRequestMetadata.INITIAL_EPOCH) {
            throw Errors.INVALID_SHARE_SESSION_EPOCH.exception();
        }
        ShareSession session = current(call, request.groupId(), request.memberId(), request.shareSessionEpoch());
        var response = new ShareAcknowledgeResponseData().setAcquisitionLockTimeoutMs(session.lockMillis());
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            var results = new ShareAcknowledgeTopicResponse().setTopicId(topic.topicId());
            response.responses().add(results);
            for (var acknowledged : topic.partitions()) {
                var result = new ShareAcknowledgeResponseData.PartitionData()
                        .setPartitionIndex(acknowledged.partitionIndex());
                results.partitions().add(result);
                PartitionKey partition =
                        new PartitionKey(TopicIds.logId(topic.topicId()), acknowledged.partitionIndex());
                List<Acknowledgement> runs = acknowledged.acknowledgementBatches().stream()
                        .map(batch ->
                                new Acknowledgement(batch.firstOffset(), batch.lastOffset(), batch.acknowledgeTypes()))
                        .toList();
                parts.add(Failures.part(
                        () -> session.acknowledge(partition, runs),
                        (code, detail) -> result.setErrorCode(code).setErrorMessage(detail)));
            }
        }
        if (request.shareSessionEpoch() == ShareRequestMetadata.FINAL_EPOCH) {
            call.state().endShareSession();
        }
        return Future.join(parts).map(response);
    }
}
