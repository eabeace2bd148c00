package io.crossdock.amqp.v091;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.LongString;
import com.rabbitmq.client.impl.AMQImpl;
import com.rabbitmq.client.impl.LongStringHelper;
import com.rabbitmq.client.impl.ValueReader;
import com.rabbitmq.client.impl.ValueWriter;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.Strings;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds our codec against that of RabbitMQ's Java client. */
class CodecTest {
    private static final LongString TEXT = LongStringHelper.asLongString("tëxt");

    static AMQP.BasicProperties.Builder everyProperty() {
        return new AMQP.BasicProperties.Builder()
                .contentType("text/plain")
                .contentEncoding("gzip")
                .headers(Map.of("n", 7, "s", TEXT))
                .deliveryMode(2)
                .priority(200)
                .correlationId("c")
                .replyTo("r")
                .expiration("1")
                .messageId("m")
                .timestamp(Date.from(Instant.ofEpochSecond(5)))
                .type("t")
                .userId("u")
                .appId("a")
                .clusterId("k");
    }

    private static DataInputStream stream(byte[] bytes) {
        return new DataInputStream(new ByteArrayInputStream(bytes));
    }

    static byte[] bytes(Method method) {
        ByteBuf out = Unpooled.buffer();
        method.write(out);
        return ByteBufUtil.getBytes(out);
    }

    private static Object randomField(char type, Random random) {
        return switch (type) {
            case 'b' -> random.nextBoolean();
            case '1' -> random.nextLong(1L << 8);
            case '2' -> random.nextLong(1L << 16);
            case '4' -> random.nextLong(1L << 31);
            case '8' -> random.nextLong();
            case 's' -> "é".repeat(random.nextInt(128));
            default -> FieldTable.encode(Map.of("n", random.nextInt()));
        };
    }

    @ParameterizedTest
    @EnumSource
    void theClientReadsEachMethodAsWeWroteIt(MethodType type) throws IOException {
        Random random = new Random(type.id);
        for (int round = 0; round < 20; round++) {
            Object[] fields = type.fieldTypes
                    .chars()
                    .mapToObj(field -> randomField((char) field, random))
                    .toArray();
            com.rabbitmq.client.impl.Method theirs = AMQImpl.readMethodFrom(stream(bytes(type.with(fields))));
            assertThat(theirs.protocolMethodName()).isEqualTo(type.label());
            assertThat(Method.read(Unpooled.wrappedBuffer(theirs.toFrame(1).getPayload()))
                            .fields())
                    .isEqualTo(fields);
            // The client names each field, so this checks which bit is which.
            for (String flag : List.of(
                    "passive",
                    "durable",
                    "exclusive",
                    "autoDelete",
                    "internal",
                    "noWait",
                    "noAck",
                    "ifUnused",
                    "ifEmpty",
                    "mandatory",
                    "immediate",
                    "multiple",
                    "requeue",
                    "redelivered",
                    "global")) {
                assertThat(theirs.toString()
                                .replace("-", "")
                                .toLowerCase(Locale.ROOT)
                                .contains(flag.toLowerCase(Locale.ROOT) + "=true"))
                        .as("%s in %s", flag, theirs)
                        .isEqualTo(type.with(fields).flag(flag));
            }
        }
    }

    @Test
    void tablesPassBothWays() throws IOException {
        Map<String, Object> theirs = new HashMap<>(Map.of(
                "t",
                true,
                "b",
                (byte) -1,
                "s",
                (short) -2,
                "I",
                -3,
                "l",
                -4L,
                "f",
                1.5f,
                "d",
                2.5,
                "D",
                new BigDecimal("1.25"),
                "x",
                new byte[] {0, -1}));
        theirs.put("V", null);
        Map<String, Object> ours = new HashMap<>(theirs);
        theirs.putAll(Map.of("S", TEXT, "T", Date.from(Instant.ofEpochSecond(7)), "F", Map.of("A", List.of(1, TEXT))));
        ours.putAll(Map.of("S", "tëxt", "T", Instant.ofEpochSecond(7), "F", Map.of("A", List.of(1, "tëxt"))));

        ByteArrayOutputStream written = new ByteArrayOutputStream();
        new ValueWriter(new DataOutputStream(written)).writeTable(theirs);
        byte[] table = Arrays.copyOfRange(written.toByteArray(), Integer.BYTES, written.size());
        assertThat(FieldTable.decode(table)).containsExactlyInAnyOrderEntriesOf(ours);
        assertThat(readByClient(FieldTable.encode(ours))).containsExactlyInAnyOrderEntriesOf(theirs);
    }

    private static Map<String, Object> readByClient(byte[] table) throws IOException {
        ByteBuf sized = Unpooled.buffer();
        Strings.writeLong(sized, table);
        return new ValueReader(stream(ByteBufUtil.getBytes(sized))).readTable();
    }

    @ParameterizedTest
    @CsvSource({"42ff, 255", "75ffff, 65535", "69ffffffff, 4294967295"})
    void unsignedNumbersKeepTheirValueAndTheirBytes(String hex, long value) throws IOException {
        byte[] table = HexFormat.of().parseHex("016e" + hex);
        assertThat(FieldTable.integer(FieldTable.decode(table).get("n")))
                .isEqualTo(FieldTable.integer(readByClient(table).get("n")))
                .isEqualTo(value);
        assertThat(FieldTable.edit(table, Map.of("more", 1), Set.of())).startsWith(table);
    }

    @Test
    void eachPropertyCanBeRemovedAndSetWithoutDisturbingTheOthers() throws IOException {
        byte[] header = everyProperty().build().toFrame(1, 0).getPayload();
        int start = FrameWriter.HEADER_OVERHEAD_BYTES - FrameWriter.OVERHEAD_BYTES;
        BasicProperties ours = new BasicProperties(header, start);
        assertThat(ours.end()).isEqualTo(header.length);
        assertThat(ours.number(BasicProperties.Field.PRIORITY)).isEqualTo(200);
        assertThat(ours.text(BasicProperties.Field.APP_ID)).isEqualTo("a");

        BasicProperties edited = ours.with(BasicProperties.Field.EXPIRATION, null)
                .with(BasicProperties.Field.REPLY_TO, "elsewhere")
                .with(BasicProperties.Field.TIMESTAMP, 9L)
                .withHeaders(Map.of("m", 8L), Set.of("n"));
        byte[] rewritten = ByteBufUtil.getBytes(Unpooled.wrappedBuffer(Arrays.copyOf(header, start), edited.bytes));
        assertThat(AMQImpl.readContentHeaderFrom(stream(rewritten)))
                .isEqualTo(everyProperty()
                        .expiration(null)
                        .replyTo("elsewhere")
                        .timestamp(Date.from(Instant.ofEpochSecond(9)))
                        .headers(Map.of("m", 8L, "s", TEXT))
                        .build());
    }
}
