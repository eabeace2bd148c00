package io.crossdock.amqp.v091;

import static io.crossdock.amqp.TestBroker.plateau;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AuthenticationFailureException;
import com.rabbitmq.client.ConnectionFactory;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.engine.memory.MemorySettings;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputTest extends RabbitFixture {
    private static final byte[] NO_PROPERTIES = new byte[2];

    private RawClient raw() throws IOException {
        return new RawClient(broker.port(), FrameWriter.PROTOCOL_HEADER).open(0);
    }

    @ParameterizedTest
    @CsvSource({
        "01 0001 7fffffff, 501, frame_max",
        "08 0000 00000000 00, 501, does not end",
        "09 0001 00000000 ce, 501, unknown frame type",
        "01 0001 00000005 003c0050 00 ce, 501, before its last field",
        "01 0001 00000005 005a000a 00 ce, 501, after its last field",
        "01 0001 00000004 00630063 ce, 540, not served",
        "01 0002 00000004 005a000a ce, 504, is not open",
        "01 0001 00000005 0014000a 00 ce, 504, already open",
        "01 000b 00000005 0014000a 00 ce, 530, channel_max",
        "01 0001 00000004 005a000b ce, 503, cannot send",
        "01 0001 00000009 003c0046 0000 01ff 00 ce, 502, UTF-8",
        "03 0001 00000001 00 ce, 505, expected a method"
    })
    void aBadFrameClosesOnlyItsConnection(String hex, int code, String text) throws Exception {
        try (RawClient client = raw()) {
            client.write(Unpooled.wrappedBuffer(HexFormat.of().parseHex(hex.replace(" ", ""))));
            AMQP.Connection.Close close = client.skipTo(AMQP.Connection.Close.class);
            assertThat(close.getReplyText()).contains(text);
            assertThat(close.getReplyCode()).isEqualTo(code);
        }
        assertThat(channel.queueDeclare().getQueue()).isNotEmpty();
    }

    @Test
    void anOlderVersionIsAnsweredWithOurs() throws Exception {
        try (RawClient client = new RawClient(broker.port(), 0x414d5150_01010800L)) {
            assertThat(client.in.readLong()).isEqualTo(FrameWriter.PROTOCOL_HEADER);
            assertThat(client.in.read()).isEqualTo(-1);
        }
    }

    @Test
    void aMessageOverTheLimitIsRefusedByItsHeader() throws Exception {
        try (RawClient client = raw()) {
            client.announce("", "q", 1L << 40, NO_PROPERTIES);
            assertThat(client.skipTo(AMQP.Channel.Close.class).getReplyText()).contains("limits.messageSize");
        }
    }

    @Test
    void headersNestOnlySoDeep() throws Exception {
        Map<String, Object> headers = Map.of();
        for (int i = 0; i < 40; i++) {
            headers = Map.of("in", headers);
        }
        try (RawClient client = raw()) {
            client.announce("", "q", 0, BasicProperties.NONE.withHeaders(headers, Set.of()).bytes);
            assertThat(client.skipTo(AMQP.Channel.Close.class).getReplyText()).contains("limits.propertiesDepth");
        }
    }

    @Test
    void aMessageThatIsCutOffIsNotStoredAndThoseBeforeItAre() throws Exception {
        queue("q");
        try (RawClient client = raw()) {
            for (int announced = 1; announced <= 2; announced++) {
                client.announce("", "q", announced, NO_PROPERTIES);
                client.send(FrameWriter.BODY, 1, "a".getBytes(UTF_8));
            }
            client.socket.shutdownOutput();
            client.in.readAllBytes();
        }
        broker.awaitDepth("q", 1);
        assertThat(drain("q")).containsExactly("a");
    }

    @Test
    void aSilentClientGetsHeartbeatsAndIsThenDisconnected() throws Exception {
        try (RawClient client = new RawClient(broker.port(), FrameWriter.OLD_PROTOCOL_HEADER).open(1)) {
            assertThat(client.next().getType()).isEqualTo(FrameWriter.HEARTBEAT);
            assertThat(client.in.readNBytes(10 * FrameWriter.OVERHEAD_BYTES))
                    .hasSizeLessThan(10 * FrameWriter.OVERHEAD_BYTES);
        }
    }

    @Test
    void aWrongPasswordIsRefused() throws Exception {
        broker.restartWith(BrokerSettings.ADMIN_PASSWORD, "secret");
        ConnectionFactory factory = factory();
        factory.setUsername("admin");
        assertThatThrownBy(() -> open(factory)).isInstanceOf(AuthenticationFailureException.class);
        factory.setPassword("secret");
        assertThat(open(factory).isOpen()).isTrue();
        for (String password : List.of("wrong", "secret")) {
            try (RawClient client = new RawClient(broker.port(), FrameWriter.PROTOCOL_HEADER)) {
                client.skipTo(AMQP.Connection.Start.class);
                client.logIn("admin", password);
                // A client that has not asked to be told is only disconnected.
                assertThat(client.in.read()).isEqualTo(password.equals("secret") ? FrameWriter.METHOD : -1);
            }
        }
    }

    @Test
    void aConsumerThatDoesNotReadIsSentOnlyPartOfTheQueue() throws Exception {
        int count = 300;
        channel.queueDeclare("q", false, false, false, null);
        for (int i = 0; i < count; i++) {
            channel.basicPublish("", "q", null, new byte[200_000]);
        }
        assertThat(channel.messageCount("q")).isEqualTo(count);
        try (RawClient client = raw()) {
            client.send(1, MethodType.BASIC_CONSUME.with(0, "q", "c", false, false, false, false, new byte[0]));
            assertThat(plateau(() -> broker.status("q").inFlight())).isLessThan(count);
            for (int i = 1; i <= count; i++) {
                assertThat(client.skipTo(AMQP.Basic.Deliver.class).getDeliveryTag())
                        .isEqualTo(i);
            }
        }
    }

    @Test
    void aClientThatIsEvictedIsToldWhy() throws Exception {
        broker.restartWith(MemorySettings.INPUT, 1L << 20);
        broker.restartWith(MemorySettings.STALL_TIMEOUT, Duration.ofMillis(200));
        try (RawClient stalled = raw();
                RawClient waiting = raw()) {
            sendPartOfAMessage(stalled);
            // Whoever is read first gets the memory and stalls. This answer shows that all before it has been read.
            stalled.send(2, MethodType.CHANNEL_OPEN.with(""));
            stalled.skipTo(AMQP.Channel.OpenOk.class);
            sendPartOfAMessage(waiting);

            AMQP.Connection.Close close = stalled.skipTo(AMQP.Connection.Close.class);
            assertThat(close.getReplyCode()).isEqualTo(AMQP.RESOURCE_ERROR);
            assertThat(close.getReplyText()).contains("left a message unfinished");
        }
    }

    private static void sendPartOfAMessage(RawClient client) throws IOException {
        client.announce("", "q", 2_000_000, NO_PROPERTIES);
        for (int i = 0; i < 20; i++) {
            client.send(FrameWriter.BODY, 1, new byte[60_000]);
        }
    }
}
