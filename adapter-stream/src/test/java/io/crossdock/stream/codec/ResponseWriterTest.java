package io.crossdock.stream.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Connection;
import io.crossdock.stream.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.lang.reflect.Proxy;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.RequestHeader;
import org.junit.jupiter.api.Test;

class ResponseWriterTest {
    /** Such as the one that a consumer leaves waiting when it disconnects. */
    @Test
    void aFetchThatFailsAsAWholeIsAnswered() {
        short version = 11;
        ByteBuf out = Unpooled.buffer();
        Connection connection = (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (self, method, arguments) -> out);
        var failed = new FetchRequest(Wire.fetchRequest("t", 0, 0), version)
                .getErrorResponse(Errors.KAFKA_STORAGE_ERROR.exception());

        new ResponseWriter(connection).send(7, failed.data(), version);

        assertThat(out.readInt()).isEqualTo(out.readableBytes());
        assertThat(AbstractResponse.parseResponse(out.nioBuffer(), new RequestHeader(ApiKeys.FETCH, version, "", 7))
                        .errorCounts())
                .containsEntry(Errors.KAFKA_STORAGE_ERROR, 2);
    }
}
