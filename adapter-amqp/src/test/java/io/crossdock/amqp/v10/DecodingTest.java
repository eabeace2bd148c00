package io.crossdock.amqp.v10;

import static io.crossdock.amqp.v10.RawClient.encode;
import static io.crossdock.amqp.v10.RawClient.hex;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.address.IdSelectors;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.amqp.v10.codec.TypeReader;
import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.amqp.v10.message.InboundMessage;
import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.config.BrokerSettings;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.qpid.protonj2.types.UnsignedByte;
import org.apache.qpid.protonj2.types.UnsignedInteger;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.UnsignedShort;
import org.apache.qpid.protonj2.types.messaging.AmqpSequence;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.ApplicationProperties;
import org.apache.qpid.protonj2.types.messaging.Data;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.apache.qpid.protonj2.types.messaging.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Types, bodies, addresses and selectors, with no broker. */
class DecodingTest {
    private final AmqpFormat format = new AmqpFormat();

    private static Object read(byte[] bytes) {
        return new TypeReader(bytes, 0, bytes.length).value(8);
    }

    @Test
    void typesThatJmsLacksWidenOrKeepTheirMeaning() {
        assertThat(read(encode(UnsignedByte.valueOf((byte) -1)))).isEqualTo((short) 255);
        assertThat(read(encode(UnsignedShort.valueOf((short) -1)))).isEqualTo(65_535);
        assertThat(read(encode(UnsignedInteger.MAX_VALUE))).isEqualTo(4_294_967_295L);
        assertThat(read(encode(UnsignedLong.valueOf(-1)))).isEqualTo(new BigDecimal("18446744073709551615"));
        assertThat(read(encode(new UUID(1, -2)))).isEqualTo(new UUID(1, -2));
        assertThat(read(hex("83 00000000000003e8"))).isEqualTo(Instant.ofEpochSecond(1));
        assertThat(read(hex("73 0001f600"))).isEqualTo("\uD83D\uDE00");
        assertThat(read(encode((Object) new int[] {1, -2}))).isEqualTo(List.of(1, -2));
        assertThat(read(encode(List.of((byte) -1, (short) -2, -3, -4L, -70_000, 1.5, true))))
                .isEqualTo(List.of((byte) -1, (short) -2, -3, -4L, -70_000, 1.5, true));
    }

    @ParameterizedTest
    @CsvSource({
        "74 32800001, 1",
        "74 77f8967f, 9.999999E+96",
        "84 b1800000000002ee, -7.50",
        "94 30400000000000000000000000000001, 1"
    })
    void readsDecimals(String bytes, BigDecimal expected) {
        assertThat(read(hex(bytes))).isEqualTo(expected);
    }

    @Test
    void aQueueThatIsNamedLikeATemporaryTopicIsSpelledAsAQueue() {
        Address queue = new Address.Queue("$temp-topic-1");
        assertThat(Addresses.target(Addresses.spell(queue, false), false)).isEqualTo(queue);
    }

    @Test
    void bodiesAreJoinedAndUnwrapped() {
        assertThat(format.decode(encode(new Data(new byte[] {1}), new Data(new byte[] {2})))
                        .body())
                .containsExactly(1, 2);
        assertThat(format.decode(encode(new AmqpSequence<>(List.of(1)), new AmqpSequence<>(List.of("a"))))
                        .body())
                .asString(UTF_8)
                .isEqualTo("[1,\"a\"]");
        assertThat(format.decode(encode(new AmqpValue<>(42))).body())
                .asString(UTF_8)
                .isEqualTo("42");
        assertThat(format.decode(encode(new AmqpValue<>(""))).body()).isEmpty();
        assertThat(format.decode(encode(new AmqpValue<>(null))).body()).isNull();
    }

    @Test
    void takesAFooterAheadOfTheBodyAsRheaSendsIt() {
        assertThat(format.decode(hex("005378 c10100 005377 a10161")).body()).containsExactly('a');
        assertThat(new Sections(hex("005370 45 005378 c10100 005377 a10161")).withFooterLast())
                .isEqualTo(hex("005370 45 005377 a10161 005378 c10100"));
    }

    @Test
    void damagedMessagesAreRefusedAndNothingElseIsThrown() {
        byte[] whole = encode(
                new Header().setDurable(true).setTimeToLive(5),
                new Properties()
                        .setMessageId(new UUID(1, 2))
                        .setReplyTo("topic://a")
                        .setGroupId("g"),
                new ApplicationProperties(Map.of("a", 1L)),
                new AmqpValue<>(Map.of("k", List.of(new int[] {1}, 'c', "s", Map.of()))));
        Limits limits = BrokerSettings.limits(Settings.NONE);
        Random random = new Random(3);
        int refused = 0;
        for (int round = 0; round < 50_000; round++) {
            byte[] damaged = Arrays.copyOf(whole, whole.length - (round % 5 == 0 ? random.nextInt(40) : 0));
            for (int i = round % 3; i >= 0; i--) {
                damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            }
            try {
                new InboundMessage(damaged, limits)
                        .toMessage(Topic.of("t"), format, false, 0)
                        .content()
                        .body();
            } catch (Refusal expected) {
                refused++;
            }
        }
        assertThat(refused).isBetween(10_000, 49_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "topic://a/b.c",
                "topic://*/a\\b/#",
                "topic://a//",
                "topic://$log/x",
                "queue://topic://a",
                "queue:///queues/a",
                "queue://a.b",
                "log://a.b"
            })
    void anAddressLeadsBackToWhereItCameFrom(String text) {
        Address address = Address.parse(text);
        assertThat(Addresses.target(Addresses.spell(address, false), false)).isEqualTo(address);
        assertThat(Addresses.target(Addresses.spell(address, true), address instanceof Topic))
                .isEqualTo(address);
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '"',
            value = {
                "JMSMessageID = 'ID:AMQP_ULONG:7', JMSMessageID = '7'",
                "'ID:AMQP_BINARY:6127' <> JMSCorrelationID, 'a''' <> JMSCorrelationID",
                "JMSMessageID not like 'ID:AMQP_NO_PREFIX:$a%', JMSMessageID not like '$a%'",
                "JMSMessageID = 'x' OR a = 'ID:AMQP_ULONG:7', JMSMessageID = 'x' OR a = 'ID:AMQP_ULONG:7'"
            })
    void onlyIdsLoseTheirPrefixInASelector(String written, String meant) {
        assertThat(IdSelectors.rewrite(written)).isEqualTo(meant);
    }
}
