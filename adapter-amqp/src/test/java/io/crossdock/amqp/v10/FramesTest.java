package io.crossdock.amqp.v10;

import static io.crossdock.amqp.v10.RawClient.credit;
import static io.crossdock.amqp.v10.RawClient.encode;
import static io.crossdock.amqp.v10.RawClient.hex;
import static io.crossdock.amqp.v10.RawClient.outcome;
import static io.crossdock.amqp.v10.RawClient.receiver;
import static io.crossdock.amqp.v10.RawClient.sender;
import static io.crossdock.amqp.v10.RawClient.window;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.crossdock.amqp.TestBroker;
import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v10.codec.Fields;
import io.crossdock.amqp.v10.codec.FrameReader;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.DeliveryAnnotations;
import org.apache.qpid.protonj2.types.messaging.MessageAnnotations;
import org.apache.qpid.protonj2.types.messaging.Modified;
import org.apache.qpid.protonj2.types.messaging.Rejected;
import org.apache.qpid.protonj2.types.transactions.Coordinator;
import org.apache.qpid.protonj2.types.transactions.Declare;
import org.apache.qpid.protonj2.types.transactions.Declared;
import org.apache.qpid.protonj2.types.transactions.Discharge;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Close;
import org.apache.qpid.protonj2.types.transport.ConnectionError;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.apache.qpid.protonj2.types.transport.Detach;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.End;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.Open;
import org.apache.qpid.protonj2.types.transport.ReceiverSettleMode;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** Flow control and settlement, frame by frame. */
class FramesTest extends BrokerFixture {
    private void fill(String... texts) {
        for (String text : texts) {
            broker.publish(
                    Message.to(new Address.Queue("q"), Content.text(text)).build());
        }
    }

    @Test
    void theBareMessagePassesByteForByteAlsoWhenRedelivered() throws Exception {
        // Encodings that no encoder would choose: wide sizes, a symbolic descriptor, two data sections, a footer.
        byte[] bare = encode(
                hex("005373 d0 00000009 00000001 7000000007 005374 d1 0000000c 00000002 b1000000016b 5401"),
                hex("00a310"),
                "amqp:data:binary".getBytes(UTF_8),
                hex("b000000001ff 005375a000 005378c10100"));
        byte[] annotations = encode(new MessageAnnotations(Map.of(Symbol.valueOf("x-opt-mine"), 1)));
        RawClient client = raw();
        client.attach(sender(0, "q"));
        assertThat(client.publish(0, new DeliveryAnnotations(Map.of(Symbol.valueOf("x-hop"), 1)), annotations, bare))
                .isInstanceOf(Accepted.class);
        client.attach(receiver(1, "q"));
        client.send(credit(1, 0, 2));
        Transfer first = client.expect(Transfer.class);
        assertThat(client.payload)
                .endsWith(encode(annotations, bare))
                .asString(UTF_8)
                .doesNotContain("x-hop");
        client.send(outcome(first.getDeliveryId(), new Modified(true, false)));
        client.expect(Transfer.class);
        assertThat(client.payload).endsWith(encode(annotations, bare));
        assertThat(new Sections(client.payload).fields(Sections.HEADER).number(Fields.DELIVERY_COUNT, 0))
                .isEqualTo(1);
    }

    @Test
    void aDrainIsAnsweredAfterWhatIsThereAndAlsoWithNoCredit() throws Exception {
        fill("a");
        RawClient client = raw();
        client.attach(receiver(0, "q"));
        client.send(credit(0, 0, 5).setDrain(true));
        client.expect(Transfer.class);
        Flow drained = client.expect(Flow.class);
        assertThat(List.of(drained.getDeliveryCount(), drained.getLinkCredit())).containsExactly(5L, 0L);
        client.send(credit(0, 5, 0).setDrain(true));
        assertThat(client.expect(Flow.class).getDeliveryCount()).isEqualTo(5);
    }

    @Test
    void creditCanBeHugeAndCanBeTakenBack() throws Exception {
        fill("a");
        RawClient client = raw();
        client.attach(receiver(7, "q"));
        client.send(credit(7, 0, 0xffff_ffffL));
        client.expect(Transfer.class);
        client.send(credit(7, 0, 0).setEcho(true));
        Flow echo = client.expect(Flow.class);
        assertThat(List.of(echo.getHandle(), echo.getDeliveryCount(), echo.getLinkCredit()))
                .containsExactly(0L, 1L, 0L);
        fill("b");
        TestBroker.until(() -> broker.status("q").ready() == 1);
        client.expectQuiet();
    }

    @Test
    void linksTakeTurnsInASessionWindowOfOneFrame() throws Exception {
        broker.publish(Message.to(new Address.Queue("large"), Content.text("x".repeat(20_000)))
                .build());
        fill("small");
        RawClient client = closing(new RawClient(broker.port())).open(new Open().setMaxFrameSize(512));
        client.attach(receiver(0, "large"));
        client.attach(receiver(1, "q"));
        client.send(credit(0, 0, 1).setIncomingWindow(0));
        client.send(credit(1, 0, 1).setIncomingWindow(0));
        TestBroker.until(
                () -> broker.status("large").inFlight() + broker.status("q").inFlight() == 2);
        ByteArrayOutputStream large = new ByteArrayOutputStream();
        List<Long> finished = new ArrayList<>();
        for (int frames = 0; finished.size() < 2; frames++) {
            client.send(window(frames, 1));
            Transfer transfer = client.expect(Transfer.class);
            assertThat(client.payload.length).isLessThan(512);
            if (transfer.getHandle() == 0) {
                large.writeBytes(client.payload);
            }
            if (!transfer.getMore()) {
                finished.add(transfer.getHandle());
            }
        }
        assertThat(finished).containsExactly(1L, 0L);
        assertThat(large.toString(UTF_8)).endsWith("x".repeat(20_000));
        client.send(outcome(0, Accepted.getInstance()).setLast(1));
        broker.awaitDepth("large", 0);
        broker.awaitDepth("q", 0);
    }

    @Test
    void bothDirectionsCanSettleSecond() throws Exception {
        broker.restartWith(AmqpSettings.LINK_CREDIT, 1);
        RawClient client = raw();
        client.attach(sender(0, "q").setReceiverSettleMode(ReceiverSettleMode.SECOND));
        client.send(client.transfer(0), new AmqpValue<>("a"));
        assertThat(client.expect(Disposition.class).getSettled()).isFalse();
        client.send(outcome(0, null).setRole(Role.SENDER));
        assertThat(client.expect(Flow.class).getLinkCredit()).isEqualTo(1);

        client.attach(receiver(1, "q").setReceiverSettleMode(ReceiverSettleMode.SECOND));
        client.send(credit(1, 0, 1));
        client.send(outcome(client.expect(Transfer.class).getDeliveryId(), Accepted.getInstance())
                .setSettled(false));
        assertThat(client.expect(Disposition.class).getSettled()).isTrue();
        assertThat(broker.status("q").messages()).isZero();
    }

    @Test
    void anAbortedMessageIsDropped() throws Exception {
        RawClient client = raw();
        client.attach(sender(0, "q"));
        client.send(client.transfer(0).setMore(true), hex("005377"));
        client.send(new Transfer().setHandle(0).setAborted(true));
        client.publish(0, new AmqpValue<>("whole"));
        assertThat(broker.browse("q"))
                .singleElement()
                .satisfies(message ->
                        assertThat(message.content().body()).asString(UTF_8).isEqualTo("whole"));
    }

    @Test
    void aConsumerThatKeepsCrashingDeadLettersOnlyTheMessageThatItWasOn() throws Exception {
        broker.declare(QueueSpec.named("q").with(QueueSettings.MAX_DELIVERIES, 3));
        fill("poison", "b", "c");
        for (int crash = 0; crash < 3; crash++) {
            try (RawClient client = raw()) {
                client.attach(receiver(0, "q"));
                client.send(credit(0, 0, 1_000));
                for (int i = 0; i < 3; i++) {
                    client.expect(Transfer.class);
                }
            }
            TestBroker.until(() ->
                    broker.status("q").consumers() == 0 && broker.status("q").inFlight() == 0);
        }
        broker.awaitDepth("dead-letters", 1);
        broker.awaitDepth("q", 2);
        assertThat(broker.browse("dead-letters").get(0).content().body())
                .asString(UTF_8)
                .isEqualTo("poison");
    }

    @Test
    void aRollbackLeavesAnUnsettledDeliveryWithTheClient() throws Exception {
        fill("a");
        RawClient client = raw();
        client.attach(sender(0, null).setTarget(new Coordinator()));
        client.attach(receiver(1, "q"));
        client.send(credit(1, 0, 5));
        long id = client.expect(Transfer.class).getDeliveryId();
        for (boolean rollback : List.of(true, false)) {
            Binary transaction = ((Declared) client.publish(0, new AmqpValue<>(new Declare()))).getTxnId();
            client.send(
                    outcome(id, new TransactionalState().setTxnId(transaction).setOutcome(Accepted.getInstance()))
                            .setSettled(false));
            assertThat(client.publish(
                            0,
                            new AmqpValue<>(
                                    new Discharge().setTxnId(transaction).setFail(rollback))))
                    .isInstanceOf(Accepted.class);
            assertThat(broker.status("q").inFlight()).isEqualTo(rollback ? 1 : 0);
        }
        assertThat(broker.status("q").messages()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTransactionAcceptsWhatADetachedLinkDeliveredAndFailsIfTheLinkWasClosed(boolean closed) throws Exception {
        fill("a", "b", "c");
        RawClient client = raw();
        client.attach(sender(0, null).setTarget(new Coordinator()));
        Binary transaction = ((Declared) client.publish(0, new AmqpValue<>(new Declare()))).getTxnId();
        client.attach(receiver(1, "q"));
        client.send(credit(1, 0, 3));
        client.expect(Transfer.class);
        long second = client.expect(Transfer.class).getDeliveryId();
        client.expect(Transfer.class);
        client.send(new Detach().setHandle(1).setClosed(closed));
        client.expect(Detach.class);

        client.send(
                outcome(second, new TransactionalState().setTxnId(transaction).setOutcome(Accepted.getInstance())));
        DeliveryState answer = client.publish(
                0, new AmqpValue<>(new Discharge().setTxnId(transaction).setFail(false)));

        assertThat(answer).isInstanceOf(closed ? Rejected.class : Accepted.class);
        await().until(() -> broker.status("q").inFlight() == 0);
        assertThat(broker.browse("q"))
                .map(message -> new String(message.content().body(), UTF_8))
                .isEqualTo(closed ? List.of("a", "b", "c") : List.of("a", "c"));
    }

    @Test
    void requestsThatArePipelinedTakeEffectInOrder() throws Exception {
        RawClient client = raw();
        client.send(receiver(0, "topic://t"));
        client.send(new Detach().setHandle(0).setClosed(true));
        client.send(new End());
        client.send(new Close());
        client.expect(Attach.class);
        client.expect(Detach.class);
        client.expect(End.class);
        assertThat(client.expect(Close.class).getError()).isNull();
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void sendsHeartbeatsAndDropsASilentClient() throws Exception {
        broker.restartWith(AmqpSettings.IDLE_TIMEOUT, Duration.ofSeconds(2));
        RawClient client = closing(new RawClient(broker.port()));
        client.exchangeHeaders(FrameReader.PLAIN_HEADER);
        client.send(new Open().setContainerId("silent").setIdleTimeout(200));
        assertThat(client.expect(Open.class).getIdleTimeout()).isEqualTo(1_000);
        assertThat(client.next()).isNull();
        assertThat(client.skipTo(Close.class).getError().getCondition()).isEqualTo(AmqpError.RESOURCE_LIMIT_EXCEEDED);
    }

    @Test
    void saysWhenTheBrokerStops() throws Exception {
        RawClient client = raw();
        broker.restart();
        assertThat(client.expect(Close.class).getError().getCondition()).isEqualTo(ConnectionError.CONNECTION_FORCED);
    }

    /** The broker can no longer be scraped by then, but it logs each close that it counts as a fault. */
    @Test
    void aConnectionThatAStopClosesIsNotCountedAsRefused() throws Exception {
        RawClient client = raw();
        Logger log = (Logger) LoggerFactory.getLogger("io.crossdock.Connections");
        ListAppender<ILoggingEvent> faults = new ListAppender<>();
        faults.start();
        log.addAppender(faults);
        log.setLevel(Level.INFO);
        try {
            broker.restart();
        } finally {
            log.setLevel(null);
            log.detachAppender(faults);
        }
        assertThat(client.skipTo(Close.class).getError().getDescription()).isEqualTo("the broker is stopping");
        assertThat(faults.list).isEmpty();
    }
}
