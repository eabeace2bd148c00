package io.crossdock.amqp.v091;

import static io.crossdock.amqp.TestBroker.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import io.crossdock.amqp.v091.topology.Declaration;
import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.vertx.core.Future;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class QueuesTest extends RabbitFixture {
    private static Map<String, Object> deadLettering(String argument, Object value) {
        return Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", "dead", argument, value);
    }

    private static Map<?, ?> lastDeath(Delivery letter) {
        return (Map<?, ?>) ((List<?>) letter.getProperties().getHeaders().get("x-death")).get(0);
    }

    @Test
    void aQueueThatIsNeitherDurableNorExclusiveIsAccepted() throws Exception {
        channel.queueDeclare("worker.pidbox", false, false, true, Map.of("x-expires", 60_000));
        send("worker.pidbox", "a");
        assertThat(drain("worker.pidbox")).containsExactly("a");
    }

    @Test
    void anExclusiveQueueBelongsToItsConnection() throws Exception {
        Channel owner = open();
        String name = owner.queueDeclare().getQueue();
        assertThat(name).startsWith("amq.gen-");
        send(name, "anyone may send");
        assertCloses(405, "exclusive", () -> channel.queueDeclarePassive(name));
        assertThat(owner.getConnection().createChannel().messageCount(name)).isOne();
        owner.getConnection().close();
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void anAutoDeleteQueueGoesWithItsLastConsumer() throws Exception {
        channel.queueDeclare("q", false, false, true, null);
        Inbox first = consume("q");
        Inbox second = consume("q");
        channel.basicCancel(first.tag);
        assertThat(channel.consumerCount("q")).isOne();
        channel.basicCancel(second.tag);
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void anUnusedQueueExpires() throws Exception {
        queue("kept");
        queue("q", Map.of("x-expires", 300));
        until(() -> broker.queueNames().equals(List.of("kept")));
    }

    @Test
    void purgeAndDeleteCountWhatTheyRemove() throws Exception {
        queue("q");
        send("q", "a", "b");
        assertThat(channel.queuePurge("q").getMessageCount()).isEqualTo(2);
        send("q", "c");
        assertCloses(406, "not empty", () -> channel.queueDelete("q", false, true));
        assertThat(channel.queueDelete("q").getMessageCount()).isOne();
        assertThat(channel.queueDelete("q").getMessageCount()).isZero();
    }

    @Test
    void neitherAPublishNorAConsumeCreatesAQueue() throws Exception {
        send("q", "a");
        assertCloses(404, "no queue 'q'", () -> consume("q"));
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void aSecondDeclareMustBeEquivalent() throws Exception {
        queue("q", Map.of("x-message-ttl", 1_000));
        queue("q", Map.of("x-message-ttl", 1_000L));
        assertCloses(406, "received '2000' but current is '1000'", () -> queue("q", Map.of("x-message-ttl", 2_000)));
        assertCloses(406, "'durable'", () -> channel.queueDeclare("q", false, false, false, null));
        assertCloses(406, "must be an integer", () -> queue("r", Map.of("x-max-length", "ten")));
        assertCloses(403, "reserved prefix", () -> queue("amq.mine"));
    }

    @Test
    void aQueueThatAnotherProtocolCreatedCanBeDeclared() throws Exception {
        broker.publish(Message.to(new Address.Queue("q"), Content.text("a")).build());
        assertThat(channel.queueDeclare("q", false, false, false, null).getMessageCount())
                .isOne();
        queue("q", Map.of("x-max-length", 1));
        send("q", "b");
        assertThat(drain("q")).containsExactly("b");
    }

    @Test
    void argumentsOfUnusualTypesSurviveARestart() throws Exception {
        Map<String, Object> arguments = new HashMap<>(Map.of(
                "x-max-length",
                (byte) 1,
                "x-message-ttl",
                (short) 30_000,
                "decimal",
                new BigDecimal("1.25"),
                "bytes",
                new byte[] {0, -1},
                "nested",
                Map.of("list", List.of(1.5f, true, Date.from(Instant.ofEpochSecond(1))))));
        arguments.put("nothing", null);
        queue("q", arguments);
        channel.queueBind("q", "amq.headers", "", Map.of("bytes", new byte[] {0, -1}));
        String declared = broker.status("q").spec().attribute();
        broker.restart();
        reconnect();
        assertThat(broker.status("q").spec().attribute()).isEqualTo(declared);
        assertThat(Declaration.parse(declared).arguments()).containsOnlyKeys(arguments.keySet());
        queue("q", arguments);
        send("q", "a");
        publish("amq.headers", "", properties().headers(Map.of("bytes", new byte[] {0, -1})), "b");
        assertThat(drain("q")).containsExactly("b");
    }

    @Test
    void aMessageThatExpiresTwiceCountsTwoDeaths() throws Exception {
        queue("dead");
        queue("q", deadLettering("x-message-ttl", 20));
        Inbox dead = consume("dead");
        send("q", "a");
        Delivery first = dead.next();
        assertThat(lastDeath(first).get("count")).isEqualTo(1L);
        channel.basicPublish("", "q", first.getProperties(), first.getBody());
        Delivery second = dead.next();
        assertThat((List<?>) second.getProperties().getHeaders().get("x-death")).hasSize(1);
        assertThat(lastDeath(second).get("count")).isEqualTo(2L);
        assertThat(lastDeath(second).toString()).contains("reason=expired", "queue=q", "routing-keys=[q]");
    }

    @Test
    void aRetryLoopThroughAWaitingQueueCountsEachRejection() throws Exception {
        queue("dead", Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", "q", "x-message-ttl", 10));
        queue("q", deadLettering("x-queue-type", "classic"));
        Inbox inbox = consume("q");
        send("q", "a");
        for (int i = 0; i < 3; i++) {
            channel.basicReject(inbox.next().getEnvelope().getDeliveryTag(), false);
        }
        assertThat((List<?>) inbox.next().getProperties().getHeaders().get("x-death"))
                .map(death -> ((Map<?, ?>) death).get("reason") + " " + ((Map<?, ?>) death).get("count"))
                .containsExactly("expired 3", "rejected 3");
    }

    @Test
    void aDeadLetterKeyReplacesTheKeysOfCopies() throws Exception {
        queue("dead");
        queue("q", deadLettering("x-message-ttl", 0));
        publish("", "q", properties().headers(Map.of("CC", List.of("other"))), "a");
        Delivery letter = consume("dead").next();
        assertThat(letter.getProperties().getHeaders()).doesNotContainKey("CC");
        assertThat(lastDeath(letter).get("routing-keys")).hasToString("[q, other]");
    }

    @Test
    void overflowDeadLettersTheOldest() throws Exception {
        queue("dead");
        queue("q", deadLettering("x-max-length", 2));
        send("q", "a", "b", "c");
        Delivery letter = consume("dead").next();
        assertThat(letter.getBody()).asString(UTF_8).isEqualTo("a");
        assertThat(lastDeath(letter).get("reason")).hasToString("maxlen");
        assertThat(drain("q")).containsExactly("b", "c");
    }

    @Test
    void rejectPublishDlxNacksTheNewestAndDeadLettersThem() throws Exception {
        queue("dead");
        Map<String, Object> arguments = new HashMap<>(deadLettering("x-max-length", 2));
        arguments.put("x-overflow", "reject-publish-dlx");
        queue("q", arguments);
        channel.confirmSelect();
        for (String text : List.of("a", "b", "c", "d")) {
            channel.basicPublish("", "q", null, text.getBytes(UTF_8));
        }
        assertThat(channel.waitForConfirms()).isFalse();

        var letters = consume("dead");
        for (String text : List.of("c", "d")) {
            Delivery letter = letters.next();
            assertThat(letter.getBody()).asString(UTF_8).isEqualTo(text);
            assertThat(lastDeath(letter).get("reason")).hasToString("maxlen");
        }
        assertThat(drain("q")).containsExactly("a", "b");
        channel.basicPublish("", "q", null, "e".getBytes(UTF_8));
        assertThat(channel.waitForConfirms()).isTrue();
        assertThat(drain("q")).containsExactly("e");
    }

    @Test
    void rejectPublishDlxLosesNothingOfABurst() throws Exception {
        queue("dead");
        Map<String, Object> arguments = new HashMap<>(deadLettering("x-max-length", 2));
        arguments.put("x-overflow", "reject-publish-dlx");
        queue("q", arguments);
        for (int i = 0; i < 8_002; i++) {
            channel.basicPublish("", "q", null, new byte[1]);
        }
        broker.awaitDepth("dead", 8_000);
        broker.awaitDepth("q", 2);
    }

    @Test
    void aDeliveryLimitEndsRequeueingWhichAClassicQueueOtherwiseAllows() throws Exception {
        queue("dead");
        queue("limited", deadLettering("x-delivery-limit", 2));
        queue("classic");
        for (Map.Entry<String, Integer> tries :
                Map.of("limited", 3, "classic", 15).entrySet()) {
            send(tries.getKey(), "a");
            for (int i = 0; i < tries.getValue(); i++) {
                channel.basicReject(
                        channel.basicGet(tries.getKey(), false).getEnvelope().getDeliveryTag(), true);
            }
        }
        assertThat(lastDeath(consume("dead").next()).get("reason")).hasToString("delivery_limit");
        assertThat(drain("limited")).isEmpty();
        assertThat(drain("classic")).containsExactly("a");
    }

    @Test
    void priorityCountsOnlyWhereItWasAskedFor() throws Exception {
        queue("plain");
        queue("ranked", Map.of("x-max-priority", 5));
        for (String name : List.of("plain", "ranked")) {
            send(name, "none");
            for (int priority : new int[] {1, 5, 9}) {
                publish("", name, properties().priority(priority), "p" + priority);
            }
        }
        assertThat(drain("plain")).containsExactly("none", "p1", "p5", "p9");
        assertThat(drain("ranked")).containsExactly("p5", "p9", "p1", "none");
    }

    @Test
    void anExpirationOfZeroReachesOnlyAWaitingConsumer() throws Exception {
        queue("q");
        publish("", "q", properties().expiration("0"), "nobody waits");
        assertThat(drain("q")).isEmpty();
        Inbox inbox = consume("q");
        channel.messageCount("q");
        publish("", "q", properties().expiration("0"), "a");
        assertThat(inbox.texts(1)).containsExactly("a");
        assertCloses(
                406, "invalid expiration", () -> publish("", "q", properties().expiration("soon"), "b"));
    }

    @Test
    void aStreamIsALogThatIsReadFromAnOffset() throws Exception {
        queue("s", Map.of("x-queue-type", "stream", "x-max-age", "2h"));
        channel.queueBind("s", "amq.fanout", "");
        send("s", "a", "b");
        publish("amq.fanout", "", properties().headers(Map.of("n", 7)), "c");
        channel.basicQos(10);
        LogSpec log =
                broker.call(session -> Future.succeededFuture(session.logs().find("s")));
        assertThat(log.settings().get(LogSettings.RETENTION)).hasHours(2);
        assertThat(consume(channel, "s", false, Map.of("x-stream-offset", "first"))
                        .texts(3))
                .containsExactly("a", "b", "c");
        assertThat(consume(channel, "s", false, Map.of("x-stream-offset", 1)).texts(2))
                .containsExactly("b", "c");
        assertThat(consume(channel, "s", false, Map.of("x-stream-offset", "1h")).texts(1))
                .containsExactly("a");
        Delivery last =
                consume(channel, "s", false, Map.of("x-stream-offset", "last")).next();
        assertThat(last.getProperties().getHeaders())
                .containsEntry("x-stream-offset", 2L)
                .containsEntry("n", 7);
        assertThat(last.getEnvelope().getExchange()).isEqualTo("amq.fanout");
        assertThat(last.getProperties().getPriority()).isNull();
        Inbox next = consume("s");
        send("s", "d");
        assertThat(next.texts(1)).containsExactly("d");
    }

    @Test
    void aStreamWithNoMaxAgeKeepsEverything() throws Exception {
        queue("s", Map.of("x-queue-type", "stream"));
        LogSpec log =
                broker.call(session -> Future.succeededFuture(session.logs().find("s")));
        assertThat(log.settings().get(LogSettings.RETENTION)).isZero();
    }

    @Test
    void acknowledgementsMoveAStreamsReaderOn() throws Exception {
        queue("s", Map.of("x-queue-type", "stream"));
        channel.basicQos(1);
        Inbox inbox = consume("s");
        send("s", "a", "b", "c");
        for (long offset = 0; offset < 3; offset++) {
            Delivery delivery = inbox.next();
            assertThat(delivery.getProperties().getHeaders()).containsEntry("x-stream-offset", offset);
            channel.basicAck(delivery.getEnvelope().getDeliveryTag(), false);
        }
    }

    @Test
    void aDeadLetterInAStreamHasItsDeathsExchangeAndKey() throws Exception {
        queue("s", Map.of("x-queue-type", "stream"));
        channel.queueBind("s", "amq.direct", "dead");
        queue("q", Map.of("x-dead-letter-exchange", "amq.direct", "x-dead-letter-routing-key", "dead"));
        publish(
                "",
                "q",
                properties()
                        .timestamp(java.util.Date.from(Instant.ofEpochSecond(1_000)))
                        .priority(7)
                        .headers(Map.of("n", 1)),
                "a");
        channel.basicReject(consume("q").next().getEnvelope().getDeliveryTag(), false);
        broker.awaitDepth("q", 0);
        broker.restart();
        reconnect();
        channel.basicQos(1);

        Delivery letter =
                consume(channel, "s", false, Map.of("x-stream-offset", "1h")).next();

        assertThat(List.of(
                        letter.getEnvelope().getExchange(), letter.getEnvelope().getRoutingKey()))
                .containsExactly("amq.direct", "dead");
        var got = letter.getProperties();
        assertThat(List.of(got.getTimestamp().toInstant().toEpochMilli(), got.getPriority(), got.getDeliveryMode()))
                .containsExactly(1_000_000L, 7, 1);
        assertThat(got.getHeaders().keySet())
                .contains("n", "x-first-death-queue")
                .allMatch(name -> name.matches("n|x-.*"));
        assertThat(got.getHeaders().get("x-death").toString())
                .contains("queue=q", "reason=rejected", "routing-keys=[q]", "count=1");
    }

    @Test
    void aQueueAndALogThatIsNoStreamAreApart() throws Exception {
        broker.call(session -> session.logs().declare(LogSpec.named("topic")));
        queue("topic", Map.of("x-queue-type", "stream"));
        channel.confirmSelect();
        send("topic", "record");
        channel.waitForConfirmsOrDie();

        assertThat(channel.queueDelete("topic").getMessageCount()).isZero();
        assertCloses(404, "topic", () -> channel.queueDeclarePassive("topic"));
        assertCloses(404, "topic", () -> channel.queuePurge("topic"));
        queue("topic");
        send("topic", "message");
        broker.awaitDepth("topic", 1);
        assertThat(channel.queueDelete("topic").getMessageCount()).isEqualTo(1);

        channel.basicQos(1);
        assertThat(consume(channel, "topic", false, Map.of("x-stream-offset", "last"))
                        .texts(1))
                .containsExactly("record");
    }

    @Test
    void queuesAndStreamsShareOneNamespace() throws Exception {
        queue("s", Map.of("x-queue-type", "stream"));
        queue("q");
        assertCloses(406, "x-queue-type", () -> queue("s"));
        assertCloses(406, "x-queue-type", () -> queue("q", Map.of("x-queue-type", "stream")));
        assertCloses(406, "x-max-age", () -> queue("s", Map.of("x-queue-type", "stream", "x-max-age", "1D")));
        assertCloses(406, "prefetch", () -> consume("s"));
        assertCloses(540, "streams", () -> channel.basicGet("s", false));
    }
}
