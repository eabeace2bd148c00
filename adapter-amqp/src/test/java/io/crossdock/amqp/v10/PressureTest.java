package io.crossdock.amqp.v10;

import static io.crossdock.amqp.TestBroker.plateau;
import static io.crossdock.amqp.v10.RawClient.credit;
import static io.crossdock.amqp.v10.RawClient.receiver;
import static io.crossdock.amqp.v10.RawClient.sender;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.engine.memory.MemorySettings;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.qpid.protonj2.types.messaging.Data;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Close;
import org.apache.qpid.protonj2.types.transport.Detach;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.junit.jupiter.api.Test;

/** A client that is faster or slower than the broker costs bounded memory. */
class PressureTest extends BrokerFixture {
    @Test
    void aFullDiskWithholdsCreditWhileTheConnectionStillAnswers() throws Exception {
        broker.declare(QueueSpec.named("q"));
        broker.restartWith(BrokerSettings.MIN_FREE_DISK, 1L << 60);
        RawClient client = raw();
        client.attach(sender(0, "q"));
        for (int i = 0; i < 100; i++) {
            client.send(client.transfer(0), new Data(new byte[200_000]));
        }
        client.send(sender(1, "q"));
        client.expect(Attach.class);
        client.expectQuiet();
    }

    @Test
    void leakedLinksAreRefusedBeforeTheyFillTheHeap() throws Exception {
        broker.restartWith(MemorySettings.DEFINITIONS, 100_000L);
        RawClient client = raw();
        for (int i = 0; i < 100; i++) {
            client.attach(sender(0, "q"));
            client.send(new Detach().setHandle(0).setClosed(true));
            client.skipTo(Detach.class);
        }
        for (int i = 0; i < 100; i++) {
            client.send(sender(i, "q"));
        }
        assertThat(client.skipTo(Close.class).getError().getDescription())
                .contains("another link within limits.definitionMemory");
    }

    @Test
    void aReceiverThatDoesNotReadIsSentOnlyPartOfItsCredit() throws Exception {
        int count = 300;
        Content content = Content.of(BodyKind.BYTES, new byte[200_000]);
        broker.declare(QueueSpec.named("q").with(QueueSettings.DURABLE, false));
        for (int i = 0; i < count; i++) {
            broker.publish(Message.to(new Address.Queue("q"), content).build());
        }
        RawClient client = raw();
        client.attach(receiver(0, "q"));
        client.send(credit(0, 0, count));
        assertThat(plateau(() -> broker.status("q").inFlight())).isLessThan(count);
        for (int i = 0; i < count; i++) {
            assertThat(client.expect(Transfer.class).getDeliveryId()).isEqualTo(i);
        }
    }

    @Test
    void aClientThatAsksAndNeverReadsIsNoLongerRead() throws Exception {
        broker.restartWith(BrokerSettings.MESSAGE_SIZE, 1_000L);
        broker.restartWith(BrokerSettings.LIVE_BUFFER, 1L << 20);
        RawClient client = raw();
        int count = 500;
        AtomicLong asked = new AtomicLong();
        FutureTask<Void> asking = new FutureTask<>(() -> {
            // The answer to an attach repeats its name.
            for (; asked.get() < count; asked.incrementAndGet()) {
                client.send(sender(asked.intValue(), "q").setName("n".repeat(200_000)));
            }
            return null;
        });
        new Thread(asking).start();
        assertThat(plateau(asked::get)).isLessThan(count);
        for (int i = 0; i < count; i++) {
            assertThat(client.skipTo(Attach.class).getHandle()).isEqualTo(i);
        }
        asking.get();
    }

    @Test
    void aClientThatIsEvictedIsToldWhy() throws Exception {
        broker.restartWith(MemorySettings.INPUT, 1L << 20);
        broker.restartWith(MemorySettings.STALL_TIMEOUT, Duration.ofMillis(200));
        RawClient stalled = sendPartOfAMessage();
        // Whoever is read first gets the memory and stalls. This answer shows that all before it has been read.
        stalled.expectQuiet();
        sendPartOfAMessage();

        ErrorCondition error = stalled.skipTo(Close.class).getError();
        assertThat(error.getCondition()).isEqualTo(AmqpError.RESOURCE_LIMIT_EXCEEDED);
        assertThat(error.getDescription()).contains("left a message unfinished");
    }

    private RawClient sendPartOfAMessage() throws Exception {
        RawClient client = raw();
        client.attach(sender(0, "q"));
        client.send(client.transfer(0).setMore(true), new byte[60_000]);
        for (int i = 0; i < 20; i++) {
            client.send(new Transfer().setHandle(0).setMore(true), new byte[60_000]);
        }
        return client;
    }
}
