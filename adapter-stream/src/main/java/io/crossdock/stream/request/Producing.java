package io.crossdock.stream.request;

import io.crossdock.api.ReplyTokens;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.ProduceResponseData.TopicProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Produce. Both acks=1 and acks=all wait until the batch is stored as the log's settings demand. */
public final class Producing {
    private Producing() {}

    /** Copies the batches out of the request before it returns. */
    static Future<ProduceResponseData> produce(Call call, ProduceRequestData request) {
        ProduceResponseData response = new ProduceResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topicData()) {
            var answers = new TopicProduceResponse().setName(topic.name());
            response.responses().add(answers);
            for (var partition : topic.partitionData()) {
                var answer = new PartitionProduceResponse()
                        .setIndex(partition.index())
                        .setBaseOffset(-1);
                answers.partitionResponses().add(answer);
                parts.add(Failures.part(
                        () -> append(call, request.acks(), topic.name(), partition)
                                .onSuccess(appended -> fill(answer, appended)),
                        (code, detail) -> answer.setErrorCode(code).setErrorMessage(detail)));
            }
        }
        return (parts.size() == 1 ? parts.get(0) : Future.join(parts)).map(response);
    }

    private static Future<Partitions.Appended> append(Call call, short acks, String topic, PartitionProduceData data) {
        if (acks < -1 || acks > 1) {
            throw Errors.INVALID_REQUIRED_ACKS.exception();
        }
        if (!(data.records() instanceof MemoryRecords records)) {
            throw Errors.INVALID_RECORD.exception("the request has no batch for the partition");
        }
        byte[] batch = new byte[records.sizeInBytes()];
        records.buffer().get(batch);
        if (ReplyTokens.isToken(topic)) {
            return call.partitions().reply(topic, batch);
        }
        LogRef log = call.log(topic);
        if (acks == -1) {
            Replicas.checkInSync(call, log, data.index());
        }
        return call.partitions().append(log, data.index(), batch);
    }

    private static void fill(PartitionProduceResponse answer, Partitions.Appended appended) {
        Errors error = switch (appended.verdict()) {
            case STORED, DUPLICATE -> Errors.NONE;
            case CORRUPT -> Errors.CORRUPT_MESSAGE;
            case INVALID -> Errors.INVALID_RECORD;
            case TOO_LARGE -> Errors.MESSAGE_TOO_LARGE;
            case OUT_OF_SEQUENCE -> Errors.OUT_OF_ORDER_SEQUENCE_NUMBER;
            case UNTIMELY -> Errors.INVALID_TIMESTAMP;
            case FENCED -> Errors.INVALID_PRODUCER_EPOCH;
            case WRONG_TRANSACTION_STATE -> Errors.INVALID_TXN_STATE;
        };
        answer.setErrorCode(error.code())
                .setErrorMessage(error == Errors.NONE ? null : appended.detail())
                .setBaseOffset(appended.offset())
                .setLogStartOffset(appended.startOffset())
                .setLogAppendTimeMs(appended.appendTimeMillis());
    }

    public static boolean anyRefused(ProduceResponseData response) {
        return response.responses().stream()
                .flatMap(topic -> topic.partitionResponses().stream())
                .anyMatch(partition -> partition.errorCode() != Errors.NONE.code());
    }
}
