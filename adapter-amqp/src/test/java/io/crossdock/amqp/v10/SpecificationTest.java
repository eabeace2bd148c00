package io.crossdock.amqp.v10;

import static io.crossdock.amqp.v10.RawClient.sender;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.amqp.v10.codec.FrameReader;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnsignedInteger;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.Properties;
import org.apache.qpid.protonj2.types.transport.Close;
import org.apache.qpid.protonj2.types.transport.Detach;
import org.apache.qpid.protonj2.types.transport.End;
import org.apache.qpid.protonj2.types.transport.Open;
import org.apache.qpid.protonj2.types.transport.ReceiverSettleMode;
import org.apache.qpid.protonj2.types.transport.SenderSettleMode;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the specification and its extensions say that a client must not do, and must be told. */
class SpecificationTest extends BrokerFixture {
    private static final AmqpValue<String> BODY = new AmqpValue<>("text");
    private static final Symbol SOLE = Symbol.valueOf("sole-connection-for-container");

    interface Mistake {
        void make(RawClient client) throws IOException;
    }

    static Stream<Named<Mistake>> mistakes() {
        return Stream.of(
                Named.of(
                        "delivery-tag",
                        client -> client.send(
                                new Transfer().setHandle(0).setDeliveryId(0).setMessageFormat(0), BODY)),
                Named.of(
                        "message-format",
                        client -> client.send(
                                new Transfer().setHandle(0).setDeliveryId(0).setDeliveryTag(new byte[1]), BODY)),
                Named.of("32 bytes", client -> client.send(client.transfer(0).setDeliveryTag(new byte[33]), BODY)),
                Named.of("continuation", client -> {
                    client.send(client.transfer(0).setMore(true));
                    client.send(new Transfer().setHandle(0).setMessageFormat(1), BODY);
                }),
                Named.of(
                        "rcv-settle-mode",
                        client -> client.send(client.transfer(0).setRcvSettleMode(ReceiverSettleMode.SECOND), BODY)),
                Named.of(
                        "snd-settle-mode",
                        client -> client.send(client.transfer(0).setSettled(true), BODY)),
                Named.of(
                        "needs a handle",
                        client -> client.send(RawClient.window(0, 10).setLinkCredit(1))));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeEndsTheSessionAndStoresNothing(Mistake mistake, TestInfo test) throws Exception {
        RawClient client = raw();
        client.attach(sender(0, "q").setSenderSettleMode(SenderSettleMode.UNSETTLED));

        mistake.make(client);

        var error = client.skipTo(End.class).getError();
        assertThat(error.getCondition()).hasToString("amqp:invalid-field");
        assertThat(error.getDescription())
                .contains(test.getDisplayName().replaceFirst("^\\[\\d+] (mistake ?= ?)?", ""));
        assertThat(broker.queueNames()).isEmpty();
    }

    private RawClient unopened() throws IOException {
        RawClient client = new RawClient(broker.port());
        client.exchangeHeaders(FrameReader.PLAIN_HEADER);
        return client;
    }

    @Test
    void anOpenFrameBelongsOnChannelZero() throws Exception {
        try (RawClient client = unopened()) {
            client.write(RawClient.hex("00000011 02000001 005310 c00401 a10161"));

            assertThat(client.skipTo(Close.class).getError().getCondition())
                    .hasToString("amqp:connection:framing-error");
        }
    }

    @Test
    void theAnonymousRelayNamesTheDeliveryThatEndedItsLink() throws Exception {
        RawClient client = raw();
        client.attach(sender(0, null));

        client.send(
                client.transfer(0).setDeliveryTag(new byte[] {7}).setSettled(true),
                new Properties().setTo("$missing"),
                BODY);

        assertThat(client.skipTo(Detach.class).getError().getInfo())
                .containsEntry(Symbol.valueOf("delivery-tag"), new Binary(new byte[] {7}));
    }

    @Test
    void aSoleConnectionKeepsOthersOutUntilOneAsksToReplaceIt() throws Exception {
        try (RawClient first = unopened();
                RawClient plain = unopened();
                RawClient replacing = unopened()) {
            first.send(new Open().setContainerId("one").setDesiredCapabilities(SOLE));
            first.expect(Open.class);

            plain.send(new Open().setContainerId("one"));
            assertThat(plain.skipTo(Close.class).getError().getInfo()).containsValue(Symbol.valueOf("container-id"));

            replacing.send(new Open()
                    .setContainerId("one")
                    .setDesiredCapabilities(SOLE)
                    .setProperties(Map.of(Symbol.valueOf("sole-connection-enforcement-policy"), UnsignedInteger.ONE)));
            assertThat(first.skipTo(Close.class).getError().getCondition()).hasToString("amqp:resource-locked");
            assertThat(replacing.expect(Open.class).getOfferedCapabilities()).contains(SOLE);
        }
    }
}
