package io.crossdock.stream.request;

import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Demand;
import io.crossdock.api.log.Partitions.TimedOffset;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.fetch.FetchSession;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;

/** Fetch, and the requests that find offsets. A connection has one fetch session at a time. */
final class Fetching {
    private static final byte READ_COMMITTED = 1;

    private static final long LATEST = -1;
    private static final long EARLIEST = -2;
    private static final long MAX_TIMESTAMP = -3;
    private static final long EARLIEST_LOCAL = -4;
    private static final long LATEST_TIERED = -5;

    private Fetching() {}

    static Future<FetchResponseData> fetch(Call call, FetchRequestData request) {
        Demand demand = new Demand(
                request.isolationLevel() == READ_COMMITTED,
                request.minBytes(),
                request.maxBytes(),
                request.maxWaitMs());
        ConnectionState state = call.state();
        FetchSession current =
                state.fetches != null && state.fetches.id() == request.sessionId() ? state.fetches : null;
        if (request.sessionEpoch() > FetchMetadata.INITIAL_EPOCH) {
            if (current != null && current.nextEpoch() != request.sessionEpoch()) {
                return refuse(Errors.INVALID_FETCH_SESSION_EPOCH);
            } else if (current != null && current.update(request)) {
                return current.fetch(demand);
            } else if (current != null) {
                state.endFetchSession();
            }
            return refuse(Errors.FETCH_SESSION_ID_NOT_FOUND);
        }
        boolean wanted = request.sessionEpoch() == FetchMetadata.INITIAL_EPOCH;
        if (wanted || current != null) {
            state.endFetchSession();
        }
        FetchSession session = newSession(
                call,
                wanted ? ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE) : FetchMetadata.INVALID_SESSION_ID);
        if (!session.update(request)) {
            return fetch(call, request.setSessionEpoch(FetchMetadata.FINAL_EPOCH));
        }
        state.fetches = wanted ? session : state.fetches;
        return session.fetch(demand);
    }

    private static FetchSession newSession(Call call, int id) {
        return new FetchSession(
                id,
                call.session(),
                call.partitions(),
                topic -> topic.name().isEmpty()
                        ? call.server().topicIds().find(call.partitions(), topic.id())
                        : call.partitions().find(topic.name()));
    }

    private static Future<FetchResponseData> refuse(Errors error) {
        return Future.succeededFuture(new FetchResponseData().setErrorCode(error.code()));
    }

    /** A new leader has every record that any client has seen, so no epoch ends before the partition does. */
    static Future<OffsetForLeaderEpochResponseData> endOfEpoch(Call call, OffsetForLeaderEpochRequestData request) {
        OffsetForLeaderEpochResponseData response = new OffsetForLeaderEpochResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            var ends = new OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult().setTopic(topic.topic());
            response.topics().add(ends);
            for (var asked : topic.partitions()) {
                var end = new OffsetForLeaderEpochResponseData.EpochEndOffset().setPartition(asked.partition());
                ends.partitions().add(end);
                parts.add(Failures.part(
                        () -> call.partitions()
                                .bounds(call.log(topic.topic()), asked.partition())
                                .map(bounds ->
                                        end.setLeaderEpoch(asked.leaderEpoch()).setEndOffset(bounds.endOffset())),
                        (code, detail) -> end.setErrorCode(code)));
            }
        }
        return Future.join(parts).map(response);
    }

    static Future<ListOffsetsResponseData> listOffsets(Call call, ListOffsetsRequestData request) {
        ListOffsetsResponseData response = new ListOffsetsResponseData();
        boolean committedOnly = request.isolationLevel() == READ_COMMITTED;
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            var answers = new ListOffsetsTopicResponse().setName(topic.name());
            response.topics().add(answers);
            for (var partition : topic.partitions()) {
                var answer = new ListOffsetsPartitionResponse().setPartitionIndex(partition.partitionIndex());
                answers.partitions().add(answer);
                parts.add(Failures.part(
                        () -> locate(call.partitions(), call.log(topic.name()), partition, committedOnly)
                                .onSuccess(found -> found.ifPresent(
                                        at -> answer.setOffset(at.offset()).setTimestamp(at.timestampMillis()))),
                        (code, detail) -> answer.setErrorCode(code)));
            }
        }
        return Future.join(parts).map(response);
    }

    private static Future<Optional<TimedOffset>> locate(
            Partitions partitions, LogRef log, ListOffsetsPartition asked, boolean committedOnly) {
        long time = asked.timestamp() == EARLIEST_LOCAL ? EARLIEST : asked.timestamp();
        if (time < LATEST_TIERED) {
            throw Errors.UNSUPPORTED_VERSION.exception();
        }
        return partitions.bounds(log, asked.partitionIndex()).compose(bounds -> {
            long end = bounds.visibleEnd(committedOnly);
            if (time == LATEST_TIERED) {
                return Future.succeededFuture(Optional.empty());
            } else if (time == LATEST || time == EARLIEST) {
                return Future.succeededFuture(
                        Optional.of(new TimedOffset(time == LATEST ? end : bounds.startOffset(), -1)));
            }
            long wanted = time == MAX_TIMESTAMP
                    ? Partitions.LATEST_TIMESTAMP
                    : Math.min(time, Partitions.LATEST_TIMESTAMP - 1);
            return partitions
                    .offsetAt(log, asked.partitionIndex(), wanted)
                    .map(found -> found.filter(at -> at.offset() < end));
        });
    }
}
