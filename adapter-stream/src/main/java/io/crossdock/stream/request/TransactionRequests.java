package io.crossdock.stream.request;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.log.LogRef;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.coordinator.OffsetOffer;
import io.crossdock.stream.group.Group;
import io.crossdock.stream.transaction.TransactionalId;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnPartitionResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnTopicResult;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TopicData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TransactionState;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponsePartition;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** The requests of idempotent and transactional producers, in the flow where a client adds each partition itself. */
final class TransactionRequests {
    private TransactionRequests() {}

    static Future<InitProducerIdResponseData> init(Call call, InitProducerIdRequestData request) {
        String id = request.transactionalId();
        if (id == null) {
            return Future.succeededFuture(
                    new InitProducerIdResponseData().setProducerId(TransactionalId.newProducerId()));
        } else if (id.isEmpty()) {
            throw Errors.INVALID_REQUEST.exception();
        }
        int timeoutMillis = request.transactionTimeoutMs();
        Duration longest = call.server().host().settings().get(StreamSettings.MAX_TRANSACTION_TIMEOUT);
        if (timeoutMillis <= 0 || timeoutMillis > longest.toMillis()) {
            throw Errors.INVALID_TRANSACTION_TIMEOUT.exception();
        }
        var started = call.withTransaction(
                id, all -> all.init(id, request.producerId(), request.producerEpoch(), timeoutMillis));
        return fencedSince(call.version() >= 4, started)
                .map(status -> new InitProducerIdResponseData()
                        .setProducerId(status.producerId())
                        .setProducerEpoch(status.epoch()));
    }

    /** Older versions of each request lack PRODUCER_FENCED, and get INVALID_PRODUCER_EPOCH instead. */
    private static <T> Future<T> fencedSince(boolean knowsFenced, Future<T> outcome) {
        return outcome.recover(failure -> Future.failedFuture(
                !knowsFenced && failure instanceof ProducerFencedException
                        ? Errors.INVALID_PRODUCER_EPOCH.exception()
                        : failure));
    }

    private static Future<Void> inTurn(Call call, String id, Function<TransactionalId, Future<Void>> request) {
        return fencedSince(call.version() >= 2, call.withTransaction(id, all -> all.inTurn(id, request)));
    }

    private static Future<Void> add(
            Call call, String id, long producerId, short epoch, List<TransactionalId.Part> parts) {
        return inTurn(call, id, known -> {
            known.checkProducer(producerId, epoch);
            return known.add(parts);
        });
    }

    /** All or none are added. */
    static Future<AddPartitionsToTxnResponseData> addPartitions(Call call, AddPartitionsToTxnRequestData request) {
        AddPartitionsToTxnResponseData response = new AddPartitionsToTxnResponseData();
        List<TransactionalId.Part> parts = new ArrayList<>();
        List<AddPartitionsToTxnPartitionResult> results = new ArrayList<>();
        for (var topic : request.v3AndBelowTopics()) {
            var topicResult = new AddPartitionsToTxnTopicResult().setName(topic.name());
            response.resultsByTopicV3AndBelow().add(topicResult);
            for (int index : topic.partitions()) {
                short error = Failures.codeOf(() -> {
                    LogRef log = call.log(topic.name(), index);
                    call.session().checkPublish(new Address.Log(log.name()));
                    parts.add(new TransactionalId.Part(log.name(), log.id(), index));
                });
                var result = new AddPartitionsToTxnPartitionResult()
                        .setPartitionIndex(index)
                        .setPartitionErrorCode(error);
                topicResult.resultsByPartition().add(result);
                results.add(result);
            }
        }
        String id = request.v3AndBelowTransactionalId();
        Future<Void> added = parts.size() < results.size()
                ? Future.failedFuture(Errors.OPERATION_NOT_ATTEMPTED.exception())
                : add(call, id, request.v3AndBelowProducerId(), request.v3AndBelowProducerEpoch(), parts);
        return Failures.part(
                        () -> added,
                        (code, detail) -> results.stream()
                                .filter(result -> result.partitionErrorCode() == 0)
                                .forEach(result -> result.setPartitionErrorCode(code)))
                .map(response);
    }

    static Future<AddOffsetsToTxnResponseData> addOffsets(Call call, AddOffsetsToTxnRequestData request) {
        return add(call, request.transactionalId(), request.producerId(), request.producerEpoch(), List.of())
                .map(new AddOffsetsToTxnResponseData());
    }

    static Future<TxnOffsetCommitResponseData> commitOffsets(Call call, TxnOffsetCommitRequestData request) {
        TxnOffsetCommitResponseData response = new TxnOffsetCommitResponseData();
        OffsetCommit commit = new OffsetCommit(call);
        for (var topic : request.topics()) {
            var results = new TxnOffsetCommitResponseTopic().setName(topic.name());
            response.topics().add(results);
            for (var sent : topic.partitions()) {
                int index = sent.partitionIndex();
                var result = new TxnOffsetCommitResponsePartition().setPartitionIndex(index);
                results.partitions().add(result);
                commit.add(topic.name(), index, sent.committedOffset(), sent.committedMetadata(), result::setErrorCode);
            }
        }
        String group = request.groupId();
        var committer = new Group.Committer(
                request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch(), true);
        return commit.store(group, (at, offsets) -> {
                    at.groups.checkCommit(group, committer, offsets);
                    var offer = new OffsetOffer(
                            request.transactionalId(), request.producerId(), request.producerEpoch(), group, offsets);
                    return fencedSince(false, at.offer(offer));
                })
                .map(response);
    }

    static Future<EndTxnResponseData> end(Call call, EndTxnRequestData request) {
        String id = request.transactionalId();
        return inTurn(call, id, known -> known.end(request.producerId(), request.producerEpoch(), request.committed()))
                .map(new EndTxnResponseData());
    }

    static Future<ListTransactionsResponseData> list(Call call, ListTransactionsRequestData request) {
        long nowMillis = call.session().loop().nowMillis();
        Predicate<TransactionalId.Status> wanted = status -> GroupRequests.passes(
                        request.stateFilters(), status.state().kafkaName)
                && (request.producerIdFilters().isEmpty()
                        || request.producerIdFilters().contains(status.producerId()))
                && (request.durationFilter() < 0 || nowMillis - status.sinceMillis() > request.durationFilter());
        return call.list(at -> at.transactions.all().stream()
                        .filter(known -> wanted.test(known.status()))
                        .map(known -> new ListTransactionsResponseData.TransactionState()
                                .setTransactionalId(known.id)
                                .setProducerId(known.status().producerId())
                                .setTransactionState(known.status().state().kafkaName))
                        .toList())
                .map(all -> Authorization.visible(
                        call.session(), Grant.Kind.TRANSACTION, all, state -> state.transactionalId()))
                .map(new ListTransactionsResponseData()::setTransactionStates);
    }

    static Future<DescribeTransactionsResponseData> describe(Call call, DescribeTransactionsRequestData request) {
        List<Future<TransactionState>> states = request.transactionalIds().stream()
                .distinct()
                .map(id -> call.withTransaction(
                                id,
                                all -> Future.succeededFuture(stateOf(
                                        all.find(id).orElseThrow(Errors.TRANSACTIONAL_ID_NOT_FOUND::exception))))
                        .otherwise(failure -> new TransactionState().setErrorCode(Failures.code(failure)))
                        .map(state -> state.setTransactionalId(id)))
                .toList();
        return Future.all(states).map(done -> new DescribeTransactionsResponseData().setTransactionStates(done.list()));
    }

    private static TransactionState stateOf(TransactionalId known) {
        TransactionalId.Status status = known.status();
        var described = new TransactionState()
                .setTransactionState(status.state().kafkaName)
                .setTransactionTimeoutMs(status.timeoutMillis())
                .setTransactionStartTimeMs(status.state() == TransactionalId.State.ONGOING ? status.sinceMillis() : -1)
                .setProducerId(status.producerId())
                .setProducerEpoch(status.epoch());
        known.parts().stream()
                .collect(Collectors.groupingBy(
                        TransactionalId.Part::topic,
                        Collectors.mapping(TransactionalId.Part::index, Collectors.toList())))
                .forEach((topic, indexes) ->
                        described.topics().add(new TopicData().setTopic(topic).setPartitions(indexes)));
        return described;
    }
}
