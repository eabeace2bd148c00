package io.crossdock.amqp.v091;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.message.Original;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.netty.buffer.Unpooled;
import java.util.Map;
import java.util.Set;

/** Any bytes are either refused or read in a way that can be written back. */
class CodecFuzzer {
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] bytes) {
        refusable(() -> {
            Method method = Method.read(Unpooled.wrappedBuffer(bytes));
            assertThat(Method.read(Unpooled.wrappedBuffer(CodecTest.bytes(method)))
                            .fields())
                    .isEqualTo(method.fields());
        });
        refusable(() -> {
            Map<String, Object> table = FieldTable.decode(bytes);
            assertThat(FieldTable.edit(bytes, Map.of(), Set.of())).isEqualTo(bytes);
            byte[] written = FieldTable.encode(table);
            assertThat(Values.json(FieldTable.decode(written))).isEqualTo(Values.json(table));
        });
        refusable(() -> {
            BasicProperties properties = new BasicProperties(bytes, 0);
            Original.FORMAT.decode(Original.allocate(properties, 0));
            assertThat(properties.withHeaders(Map.of("n", 1), Set.of()).headers())
                    .containsEntry("n", 1);
        });
    }

    private static void refusable(Runnable reading) {
        try {
            reading.run();
        } catch (AmqpError | Refusal refused) {
            assertThat(refused).message().isNotBlank();
        }
    }
}
