package io.crossdock.amqp.v10;

import static io.crossdock.amqp.v10.RawClient.begin;
import static io.crossdock.amqp.v10.RawClient.credit;
import static io.crossdock.amqp.v10.RawClient.encode;
import static io.crossdock.amqp.v10.RawClient.hex;
import static io.crossdock.amqp.v10.RawClient.outcome;
import static io.crossdock.amqp.v10.RawClient.receiver;
import static io.crossdock.amqp.v10.RawClient.sender;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.amqp.TestBroker;
import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v10.codec.FrameReader;
import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.core.broker.config.BrokerSettings;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnknownDescribedType;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.ApplicationProperties;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.apache.qpid.protonj2.types.messaging.Modified;
import org.apache.qpid.protonj2.types.messaging.Rejected;
import org.apache.qpid.protonj2.types.security.SaslChallenge;
import org.apache.qpid.protonj2.types.security.SaslCode;
import org.apache.qpid.protonj2.types.security.SaslInit;
import org.apache.qpid.protonj2.types.security.SaslOutcome;
import org.apache.qpid.protonj2.types.security.SaslResponse;
import org.apache.qpid.protonj2.types.transactions.Coordinator;
import org.apache.qpid.protonj2.types.transactions.Declare;
import org.apache.qpid.protonj2.types.transactions.Declared;
import org.apache.qpid.protonj2.types.transactions.Discharge;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Begin;
import org.apache.qpid.protonj2.types.transport.Close;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.apache.qpid.protonj2.types.transport.Detach;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.End;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.ReceiverSettleMode;
import org.apache.qpid.protonj2.types.transport.SessionError;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each mistake gets the error that the specification names, and closes no more than it must. */
class BadInputTest extends BrokerFixture {
    private static void expectLinkError(RawClient client, String condition) throws IOException {
        assertThat(client.skipTo(Detach.class).getError().getCondition()).hasToString(condition);
        client.expectQuiet();
    }

    private static void expectRejection(DeliveryState outcome, String condition) {
        assertThat(((Rejected) outcome).getError().getCondition()).hasToString(condition);
    }

    private static Object nested(int depth) {
        return depth == 0 ? "core" : List.of(nested(depth - 1));
    }

    @Test
    void anUnknownHeaderIsAnsweredWithOurs() throws Exception {
        RawClient client = closing(new RawClient(broker.port()));
        assertThat(client.exchangeHeaders(0x414d5150_00020000L)).isEqualTo(FrameReader.SASL_HEADER);
        client.expectDisconnect();
    }

    @Test
    void withLoginsOnSaslCannotBeSkipped() throws Exception {
        broker.restartWith(BrokerSettings.ADMIN_PASSWORD, "secret");
        RawClient client = closing(new RawClient(broker.port()));
        assertThat(client.exchangeHeaders(FrameReader.PLAIN_HEADER)).isEqualTo(FrameReader.SASL_HEADER);
        client.expectDisconnect();
    }

    @ParameterizedTest
    @CsvSource({"|admin|secret, OK", "admin|admin|secret, OK", "root|admin|secret, AUTH", "|admin|, AUTH", "admin, AUTH"
    })
    void plainTakesItsResponseAfterAChallengeToo(String response, SaslCode expected) throws Exception {
        broker.restartWith(BrokerSettings.ADMIN_PASSWORD, "secret");
        RawClient client = closing(new RawClient(broker.port()));
        client.exchangeHeaders(FrameReader.SASL_HEADER);
        client.sendSasl(new SaslInit().setMechanism(Symbol.valueOf("PLAIN")));
        client.skipTo(SaslChallenge.class);
        client.sendSasl(new SaslResponse()
                .setResponse(new Binary(response.replace('|', '\0').getBytes(UTF_8))));
        assertThat(client.expect(SaslOutcome.class).getCode()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "7fffffff 02000000, amqp:connection:framing-error",
        "00000004 02000000, amqp:connection:framing-error",
        "00000008 09000000, amqp:connection:framing-error",
        "00000008 02010000, amqp:connection:framing-error",
        "0000000a 02000000 5401, amqp:decode-error",
        "0000000c 02000000 005312ff, amqp:decode-error",
        "00000015 02000000 005312 f0 00000005 7fffffff 40, amqp:decode-error",
        "0000000c 02000009 00531745, amqp:illegal-state"
    })
    void aBadFrameClosesTheConnection(String frame, String condition) throws Exception {
        RawClient client = raw();
        client.write(hex(frame));
        assertThat(client.expect(Close.class).getError().getCondition()).hasToString(condition);
        client.expectDisconnect();
    }

    @Test
    void aFrameThatNestsTooDeepIsNotDecoded() throws Exception {
        RawClient client = raw();
        client.send(sender(0, "q").setProperties(Map.of(Symbol.valueOf("deep"), nested(100))));
        assertThat(client.expect(Close.class).getError().getCondition()).isEqualTo(AmqpError.DECODE_ERROR);
    }

    @Test
    void aMistakeAboutAHandleOrADeliveryIdEndsOnlyTheSession() throws Exception {
        Map<Object, Symbol> mistakes = Map.of(
                credit(9, 0, 1), SessionError.UNATTACHED_HANDLE,
                sender(0, "q"), SessionError.HANDLE_IN_USE,
                new Transfer().setHandle(0), AmqpError.INVALID_FIELD);
        RawClient client = raw();
        for (Map.Entry<Object, Symbol> mistake : mistakes.entrySet()) {
            client.attach(sender(0, "q"));
            client.send(mistake.getKey());
            assertThat(client.expect(End.class).getError().getCondition()).isEqualTo(mistake.getValue());
            client.send(new End());
            client.send(begin());
            client.expect(Begin.class);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/exchanges/none/key, amqp:not-found",
        "$temp-queue-gone, amqp:not-found",
        "$temp-topic-gone, amqp:not-found",
        "log://no spaces, amqp:invalid-field",
        "/queues/100%, amqp:invalid-field",
        "topic://, amqp:invalid-field"
    })
    void aBadAddressClosesOnlyTheLink(String address, String condition) throws Exception {
        RawClient client = raw();
        assertThat((Object) client.attach(sender(0, address)).getTarget()).isNull();
        expectLinkError(client, condition);
        assertThat(client.attach(receiver(1, address)).getSource()).isNull();
        expectLinkError(client, condition);
    }

    @Test
    void aBadSelectorClosesTheLinkAndAnUnknownFilterIsLeftOut() throws Exception {
        RawClient client = raw();
        Attach attach = receiver(0, "q");
        attach.getSource()
                .setFilter(Map.of(
                        Symbol.valueOf("f"),
                        new UnknownDescribedType(Symbol.valueOf("apache.org:selector-filter:string"), "a >")));
        client.attach(attach);
        expectLinkError(client, "amqp:invalid-field");
        attach.getSource()
                .setFilter(Map.of(Symbol.valueOf("f"), new UnknownDescribedType(Symbol.valueOf("other"), "a")));
        assertThat(client.attach(attach.setHandle(1)).getSource().getFilter()).isNull();
    }

    @Test
    void aBadMessageIsRejectedAndTheLinkGoesOn() throws Exception {
        RawClient client = raw();
        client.attach(sender(0, "q"));
        expectRejection(client.publish(0, hex("005377 a1ff")), "amqp:decode-error");
        expectRejection(client.publish(0, new AmqpValue<>("a"), new Header()), "amqp:decode-error");
        expectRejection(
                client.publish(0, new ApplicationProperties(Map.of("deep", nested(33)))),
                "amqp:resource-limit-exceeded");
        client.attach(sender(1, null));
        expectRejection(client.publish(1, new AmqpValue<>("nowhere")), "amqp:invalid-field");
        assertThat(client.publish(0, new AmqpValue<>("fine"))).isInstanceOf(Accepted.class);
    }

    @Test
    void aRefusalOfAPresettledMessageClosesTheLink() throws Exception {
        RawClient client = raw();
        client.attach(sender(0, "q"));
        client.send(client.transfer(0).setSettled(true), hex("ff"));
        expectLinkError(client, "amqp:decode-error");
    }

    @Test
    void aMessagePastTheLimitClosesTheLinkAtItsFirstFrameTooMany() throws Exception {
        broker.restartWith(BrokerSettings.MESSAGE_SIZE, 1_000L);
        RawClient client = raw();
        assertThat(client.attach(sender(0, "q")).getMaxMessageSize().longValue())
                .isEqualTo(1_000);
        client.send(client.transfer(0).setMore(true), new byte[600]);
        client.send(new Transfer().setHandle(0).setMore(true), new byte[600]);
        expectLinkError(client, "amqp:link:message-size-exceeded");
        client.send(new Transfer().setHandle(0), new byte[600]);
        client.send(new Detach().setHandle(0).setClosed(true));
        client.attach(sender(0, "q"));
        assertThat(client.publish(0, new AmqpValue<>("small"))).isInstanceOf(Accepted.class);
    }

    @Test
    void aMessageTooLargeForTheReceiverStaysInItsQueue() throws Exception {
        broker.publish(Message.to(new Address.Queue("q"), Content.text("x".repeat(2_000)))
                .build());
        RawClient client = raw();
        client.attach(receiver(0, "q").setMaxMessageSize(1_000));
        client.send(credit(0, 0, 1));
        expectLinkError(client, "amqp:link:message-size-exceeded");
        TestBroker.until(() -> broker.status("q").ready() == 1);
    }

    @Test
    void sendingWithoutCreditClosesTheLink() throws Exception {
        broker.restartWith(AmqpSettings.LINK_CREDIT, 1);
        RawClient client = raw();
        client.attach(sender(0, "q").setReceiverSettleMode(ReceiverSettleMode.SECOND));
        client.publish(0, new AmqpValue<>("never settled"));
        client.send(client.transfer(0), new AmqpValue<>("one too many"));
        expectLinkError(client, "amqp:link:transfer-limit-exceeded");
    }

    @Test
    void aBadMessageRollsBackItsTransaction() throws Exception {
        RawClient client = raw();
        client.attach(sender(0, null).setTarget(new Coordinator()));
        client.attach(sender(1, "q"));
        Binary id = ((Declared) client.publish(0, new AmqpValue<>(new Declare()))).getTxnId();
        for (byte[] message : List.of(encode(new AmqpValue<>("fine")), hex("ff"))) {
            client.send(client.transfer(1).setState(new TransactionalState().setTxnId(id)), message);
            assertThat(client.expect(Disposition.class).getState()).isInstanceOf(TransactionalState.class);
        }
        expectRejection(client.publish(0, new AmqpValue<>(new Discharge().setTxnId(id))), "amqp:transaction:rollback");
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void anUnknownTransactionIsRejected() throws Exception {
        RawClient client = raw();
        client.attach(sender(0, null).setTarget(new Coordinator()));
        Discharge discharge = new Discharge().setTxnId(new Binary(new byte[] {9}));
        expectRejection(client.publish(0, new AmqpValue<>(discharge)), "amqp:transaction:unknown-id");
    }

    @Test
    void damagedFramesNeverCountAsTheBrokersOwnFailure() throws Exception {
        Random random = new Random(7);
        List<byte[]> frames = List.of(
                encode(receiver(2, "topic://a.*")),
                encode(sender(2, "q")),
                encode(credit(1, 0, 5).setDrain(true)),
                encode(outcome(0, new Modified(true, true)).setLast(5)),
                encode(
                        new Transfer().setHandle(0).setDeliveryId(0).setDeliveryTag(new byte[1]),
                        new Header().setDurable(true),
                        new AmqpValue<>("a")),
                encode(new Detach().setHandle(1).setClosed(true)),
                encode(begin()));
        for (int round = 0; round < 400; round++) {
            byte[] frame = frames.get(round % frames.size()).clone();
            int at = 2 + random.nextInt(frame.length - 2);
            frame[at] = (byte) (random.nextBoolean() ? 0x40 + random.nextInt(6) : frame[at] ^ 1 << random.nextInt(8));
            try (RawClient client = new RawClient(broker.port()).open()) {
                client.attach(sender(0, "q"));
                client.attach(receiver(1, "q"));
                client.send(frame);
                client.send(new Close());
                ErrorCondition error = client.skipTo(Close.class).getError();
                assertThat(error == null ? null : error.getCondition())
                        .as(HexFormat.of().formatHex(frame))
                        .isNotEqualTo(AmqpError.INTERNAL_ERROR);
            }
        }
    }
}
