package io.crossdock.amqp.v091;

import static io.crossdock.amqp.TestBroker.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.engine.memory.MemorySettings;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Consumers, confirms and transactions. */
class ChannelsTest extends RabbitFixture {
    @BeforeEach
    void declare() throws IOException {
        queue("q");
    }

    private static long tag(Delivery delivery) {
        return delivery.getEnvelope().getDeliveryTag();
    }

    @Test
    void leakedChannelsAreRefusedBeforeTheyFillTheHeap() throws Exception {
        broker.restartWith(MemorySettings.DEFINITIONS, 100_000L);
        Connection leaking = open().getConnection();
        for (int i = 0; i < 200; i++) {
            leaking.createChannel().close();
        }
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 200; i++) {
                        leaking.createChannel();
                    }
                })
                .hasStackTraceContaining("reply-code=506")
                .hasStackTraceContaining("another channel within limits.definitionMemory");
        await().ignoreExceptions()
                .until(() -> open().getConnection().createChannel().isOpen());
    }

    @Test
    void prefetchBoundsEachConsumer() throws Exception {
        send("q", "a", "b", "c", "d", "e");
        channel.basicQos(2);
        Inbox inbox = consume("q");
        assertThat(inbox.texts(2)).containsExactly("a", "b");
        assertThat(channel.messageCount("q")).isEqualTo(3);
        channel.basicAck(2, true);
        assertThat(inbox.texts(2)).containsExactly("c", "d");
        assertThat(consume("q").texts(1)).containsExactly("e");
    }

    @Test
    void aGlobalPrefetchBoundsTheChannel() throws Exception {
        queue("r");
        send("q", "a", "b");
        send("r", "c", "d");
        channel.basicQos(2, true);
        assertThat(consume("q").texts(2)).containsExactly("a", "b");
        Inbox other = consume("r");
        channel.basicAck(1, false);
        assertThat(other.texts(1)).containsExactly("c");
        // Tags count every delivery of the channel, so nothing came between.
        queue("s");
        send("s", "e");
        assertThat(channel.basicGet("s", true).getEnvelope().getDeliveryTag()).isEqualTo(4);
    }

    @Test
    void whatIsNackedRecoveredOrLeftComesBackInOrder() throws Exception {
        send("q", "a", "b", "c");
        Inbox inbox = consume("q");
        assertThat(inbox.next().getEnvelope().isRedeliver()).isFalse();
        assertThat(inbox.texts(2)).containsExactly("b", "c");
        channel.basicNack(2, true, true);
        assertThat(inbox.texts(2)).containsExactly("a", "b");
        channel.basicReject(3, false);
        channel.basicRecover();
        assertThat(inbox.texts(2)).containsExactly("a", "b");
        channel.close();
        reconnect();
        assertThat(channel.basicGet("q", true).getEnvelope().isRedeliver()).isTrue();
        assertThat(drain("q")).containsExactly("b");
    }

    @Test
    void aDeliveryCanBeAcknowledgedAfterItsConsumerIsCancelled() throws Exception {
        send("q", "a");
        Inbox inbox = consume("q");
        long tag = tag(inbox.next());
        channel.basicCancel(inbox.tag);
        assertThat(drain("q")).isEmpty();
        channel.basicAck(tag, false);
        broker.awaitDepth("q", 0);
        assertCloses(406, "unknown delivery tag 1", () -> channel.basicAck(tag, false));
    }

    @Test
    void aConsumerWithAHigherPriorityIsServedFirst() throws Exception {
        channel.basicQos(2);
        Inbox low = consume("q");
        Inbox high = consume(channel, "q", false, Map.of("x-priority", 5));
        channel.messageCount("q");
        send("q", "a", "b", "c");
        assertThat(high.texts(2)).containsExactly("a", "b");
        assertThat(low.texts(1)).containsExactly("c");
        assertCloses(
                406, "x-priority", () -> consume(channel, "q", false, Collections.singletonMap("x-priority", null)));
    }

    @Test
    void aSingleActiveConsumerHandsOverWhenItLeaves() throws Exception {
        queue("one", Map.of("x-single-active-consumer", true));
        Inbox first = consume(channel, "one", true, Map.of());
        Inbox second = consume(channel, "one", true, Map.of());
        send("one", "a", "b");
        assertThat(first.texts(2)).containsExactly("a", "b");
        channel.basicCancel(first.tag);
        send("one", "c");
        assertThat(second.texts(1)).containsExactly("c");
    }

    @Test
    void anExclusiveConsumerShutsOthersOut() throws Exception {
        open().basicConsume("q", false, "", false, true, null, (tag, delivery) -> {}, tag -> {});
        assertCloses(403, "exclusive use", () -> consume("q"));
    }

    @Test
    void aConsumerHearsThatItsQueueWasDeleted() throws Exception {
        Inbox inbox = consume("q");
        open().queueDelete("q");
        assertThat(inbox.cancelled.get(PATIENCE_SECONDS, SECONDS)).isEqualTo(inbox.tag);
    }

    @Test
    void aReturnComesBeforeItsConfirmAndAFullQueueNacks() throws Exception {
        queue("small", Map.of("x-max-length", 1, "x-overflow", "reject-publish"));
        BlockingQueue<String> events = new LinkedBlockingQueue<>();
        channel.addReturnListener(returned -> events.add(returned.getReplyText() + " " + returned.getRoutingKey()));
        channel.addConfirmListener(
                (tag, multiple) -> events.add("ack " + tag), (tag, multiple) -> events.add("nack " + tag));
        channel.confirmSelect();
        for (String key : List.of("nowhere", "small", "small")) {
            channel.basicPublish("", key, true, null, new byte[1]);
            channel.waitForConfirms();
        }
        until(() -> events.size() == 4);
        assertThat(events).containsExactly("NO_ROUTE nowhere", "ack 1", "ack 2", "nack 3");
    }

    @Test
    void confirmedMessagesSurviveARestartInOrder() throws Exception {
        String[] texts = IntStream.range(0, 2_000).mapToObj(String::valueOf).toArray(String[]::new);
        channel.confirmSelect();
        send("q", texts);
        channel.waitForConfirmsOrDie();
        broker.restart();
        reconnect();
        assertThat(consume("q").texts(texts.length)).containsExactly(texts);
    }

    @Test
    void aTransactionCoversSendsAndAcknowledgements() throws Exception {
        queue("out");
        send("q", "a");
        channel.txSelect();
        long tag = channel.basicGet("q", false).getEnvelope().getDeliveryTag();
        channel.basicAck(tag, false);
        send("out", "dropped");
        channel.txRollback();
        assertThat(broker.status("q").inFlight()).isOne();
        channel.basicAck(tag, false);
        send("out", "kept");
        assertThat(channel.messageCount("out")).isZero();
        channel.txCommit();
        assertThat(broker.status("q").messages()).isZero();
        assertThat(drain("out")).containsExactly("kept");
        assertCloses(406, "tx to confirm", () -> channel.confirmSelect());
        assertCloses(406, "tx.select first", () -> channel.txCommit());
    }

    @Test
    void aDirectReplyReachesTheChannelThatAsked() throws Exception {
        String pseudoQueue = "amq.rabbitmq.reply-to";
        assertCloses(
                406,
                "consume " + pseudoQueue,
                () -> publish("", "q", properties().replyTo(pseudoQueue), "early"));
        Channel requester = open();
        Inbox replies = consume(requester, pseudoQueue, true, Map.of());
        requester.basicPublish("", "q", properties().replyTo(pseudoQueue).build(), "ping".getBytes(UTF_8));
        Delivery request = consume("q").next();
        assertThat(request.getBody()).asString(UTF_8).isEqualTo("ping");
        send(request.getProperties().getReplyTo(), "pong");
        assertThat(replies.texts(1)).containsExactly("pong");
        requester.close();
        assertThat(broker.queueNames()).containsExactly("q");
    }

    @Test
    void largeBodiesAndEveryPropertyArriveAsSent() throws Exception {
        ConnectionFactory smallFrames = factory();
        smallFrames.setRequestedFrameMax(8_192);
        Inbox inbox = consume(open(smallFrames), "q", true, Map.of());
        AMQP.BasicProperties sent =
                CodecTest.everyProperty().userId("guest").expiration("600000").build();
        for (int size : new int[] {0, 8_184, 8_185, 1_000_000}) {
            byte[] body = new byte[size];
            new Random(size).nextBytes(body);
            channel.basicPublish("", "q", sent, body);
            Delivery got = inbox.next();
            assertThat(got.getBody()).isEqualTo(body);
            assertThat(got.getProperties()).isEqualTo(sent);
        }
        assertCloses(
                406, "authenticated user", () -> publish("", "q", properties().userId("other"), "a"));
    }

    @Test
    void aFullDiskBlocksAPublisherWhileItsConsumerDrains() throws Exception {
        send("q", "a");
        channel.messageCount("q");
        broker.restartWith(BrokerSettings.MIN_FREE_DISK, 1L << 60);
        reconnect();
        CompletableFuture<String> blocked = new CompletableFuture<>();
        channel.getConnection().addBlockedListener(blocked::complete, () -> {});
        send("q", "b");
        assertThat(blocked.get(PATIENCE_SECONDS, SECONDS)).contains("limits.minFreeDisk");
        assertThat(consume(channel.getConnection().createChannel(), "q", true, Map.of())
                        .texts(1))
                .containsExactly("a");
        broker.awaitDepth("q", 0);
    }
}
