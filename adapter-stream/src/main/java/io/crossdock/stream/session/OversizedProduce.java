package io.crossdock.stream.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.stream.request.Apis;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.ProduceResponseData.TopicProduceResponse;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.jspecify.annotations.Nullable;

/**
 * Answers a produce request that is too large to read into memory, from its first bytes. If the connection were closed
 * instead, the producer would resend the request until it timed out, and never learn why.
 */
record OversizedProduce(RequestHeader header, ProduceResponseData refusal) {
    /** More than the header, a transactional id and a topic's name can take. */
    static final int START_BYTES = 128 << 10;

    private static final int FIRST_FLEXIBLE_VERSION = 9;

    /** Returns null unless the request has one batch and expects an answer. Further batches are named too far in. */
    static @Nullable OversizedProduce read(ByteBuffer start, String detail) {
        try {
            RequestHeader header = RequestHeader.parse(start);
            boolean flexible = header.apiVersion() >= FIRST_FLEXIBLE_VERSION;
            ByteBufferAccessor in = new ByteBufferAccessor(start);
            text(in, flexible);
            short acks = in.readShort();
            in.readInt();
            if (!Apis.serves(header.apiKey().id, header.apiVersion()) || acks == 0 || count(in, flexible) != 1) {
                return null;
            }
            TopicProduceResponse topic = new TopicProduceResponse().setName(text(in, flexible));
            if (count(in, flexible) != 1) {
                return null;
            }
            topic.partitionResponses()
                    .add(new PartitionProduceResponse()
                            .setIndex(in.readInt())
                            .setBaseOffset(-1)
                            .setErrorCode(Errors.MESSAGE_TOO_LARGE.code())
                            .setErrorMessage(detail));
            ProduceResponseData refusal = new ProduceResponseData();
            refusal.responses().add(topic);
            return new OversizedProduce(header, refusal);
        } catch (RuntimeException malformed) {
            return null;
        }
    }

    private static int count(ByteBufferAccessor in, boolean flexible) {
        return flexible ? in.readUnsignedVarint() - 1 : in.readInt();
    }

    private static String text(ByteBufferAccessor in, boolean flexible) {
        int length = flexible ? in.readUnsignedVarint() - 1 : in.readShort();
        return new String(in.readArray(Math.max(0, length)), UTF_8);
    }
}
