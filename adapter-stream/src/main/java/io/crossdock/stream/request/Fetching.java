package io.crossdock.stream.request;

import io.crossdock.api.Refusal;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Demand;
import io.crossdock.api.log.Partitions.Position;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.api.log.Partitions.TimedOffset;
import io.crossdock.stream.codec.Batches;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.protocol.Errors;

/** Fetch and ListOffsets. Fetch sessions are declined, so each request names all of its partitions. */
final class Fetching {
    private static final byte READ_COMMITTED = 1;
    private static final short FIRST_VERSION_WITH_IDS = 13;
    private static final long LATEST = -1;
    private static final long EARLIEST = -2;
    private static final long MAX_TIMESTAMP = -3;

    private Fetching() {}

    static Future<FetchResponseData> fetch(Call call, FetchRequestData request) {
        FetchResponseData response = new FetchResponseData();
        if (request.sessionEpoch() > 0) {
            return Future.succeededFuture(response.setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code()));
        }
        List<Position> positions = new ArrayList<>();
        List<PartitionData> answers = new ArrayList<>();
        boolean allKnown = true;
        for (var topic : request.topics()) {
            boolean byId = call.version() >= FIRST_VERSION_WITH_IDS;
            LogRef log = byId
                    ? call.server().topicIds().find(call.partitions(), topic.topicId())
                    : call.partitions().find(topic.topic());
            var topicAnswer =
                    new FetchableTopicResponse().setTopic(topic.topic()).setTopicId(topic.topicId());
            response.responses().add(topicAnswer);
            for (var partition : topic.partitions()) {
                // The records are never null, since clients other than Java's fail on that.
                var answer = new PartitionData()
                        .setPartitionIndex(partition.partition())
                        .setHighWatermark(-1)
                        .setRecords(Batches.NONE);
                topicAnswer.partitions().add(answer);
                if (log == null) {
                    allKnown = false;
                    answer.setErrorCode((byId ? Errors.UNKNOWN_TOPIC_ID : Errors.UNKNOWN_TOPIC_OR_PARTITION).code());
                } else {
                    positions.add(new Position(
                            log, partition.partition(), partition.fetchOffset(), partition.partitionMaxBytes()));
                    answers.add(answer);
                }
            }
        }
        Demand demand = new Demand(
                request.isolationLevel() == READ_COMMITTED,
                request.minBytes(),
                request.maxBytes(),
                allKnown && !positions.isEmpty() ? request.maxWaitMs() : 0);
        return call.partitions().fetch(positions, demand).map(slices -> {
            for (int i = 0; i < slices.size(); i++) {
                fill(answers.get(i), slices.get(i));
            }
            return response;
        });
    }

    private static void fill(PartitionData answer, Slice slice) {
        Refusal refusal = slice.refusal();
        answer.setErrorCode(refusal == null ? Errors.NONE.code() : Failures.code(refusal))
                .setLogStartOffset(slice.bounds().startOffset())
                .setLastStableOffset(slice.bounds().stableOffset())
                .setHighWatermark(slice.bounds().endOffset())
                .setRecords(new Batches(slice.batches(), slice.sizeBytes()));
        for (Partitions.Aborted aborted : slice.aborted()) {
            answer.abortedTransactions()
                    .add(new AbortedTransaction()
                            .setProducerId(aborted.producerId())
                            .setFirstOffset(aborted.firstOffset()));
        }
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
        long time = asked.timestamp();
        if (time < MAX_TIMESTAMP) {
            throw Errors.UNSUPPORTED_VERSION.exception();
        }
        return partitions.bounds(log, asked.partitionIndex()).compose(bounds -> {
            long end = bounds.visibleEnd(committedOnly);
            if (time == LATEST || time == EARLIEST) {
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
