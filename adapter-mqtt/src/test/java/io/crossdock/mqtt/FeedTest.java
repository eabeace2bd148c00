package io.crossdock.mqtt;

import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static io.netty.handler.codec.mqtt.MqttProperties.NO_PROPERTIES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.mqtt.codec.PropertyId;
import io.crossdock.mqtt.config.MqttSettings;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttProperties;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Subscriptions to shared groups, queues and logs. */
class FeedTest {
    private static final String GROUP = "$share/workers/jobs/+";

    @RegisterExtension
    final TestBroker broker = new TestBroker();

    private void publishAll(String topic, String... texts) {
        WireClient publisher = broker.live("publisher");
        Arrays.stream(texts)
                .forEach(text -> assertThat(publisher.publish(topic, text)).isZero());
    }

    private void awaitConsumers(String queue, int count) {
        await().until(() -> broker.queue(queue).consumers() == count);
    }

    @Test
    void anOfflineMemberGetsNothingAndMessagesWaitIfAllAreOffline() {
        broker.with(MqttSettings.PREFETCH, 2);
        WireClient first = broker.persistent("first").subscribed(GROUP, 1);
        WireClient second = broker.persistent("second").subscribed(GROUP, 1);
        broker.persistent("offline").subscribed(GROUP, 1).disconnect();
        awaitConsumers(GROUP, 2);

        publishAll("jobs/a", "1", "2", "3", "4");
        assertThat(Stream.concat(first.takeTexts(2).stream(), second.takeTexts(2).stream()))
                .containsExactlyInAnyOrder("1", "2", "3", "4");
        first.disconnect();
        second.disconnect();
        broker.restart();
        publishAll("jobs/a", "5");

        assertThat(broker.persistent("offline").take())
                .extracting("topic", "text")
                .containsExactly("jobs/a", "5");
    }

    @Test
    void whatAMemberLeavesUnacknowledgedGoesToAnother() {
        WireClient leaving = broker.live("leaving").subscribed(GROUP, 1);
        publishAll("jobs/a", "job");
        leaving.receive();
        WireClient staying = broker.live("staying").subscribed(GROUP, 1);

        leaving.close();

        assertThat(staying.take().text()).isEqualTo("job");
    }

    private static void complete(WireClient client, int id) {
        client.answer(PUBREC, id);
        client.expect(PUBREL, id);
        client.answer(PUBCOMP, id);
    }

    @ParameterizedTest
    @CsvSource({
        GROUP + ",jobs/a,false",
        GROUP + ",jobs/a,true",
        "$queue/work,$queue/work,false",
        "$queue/work,$queue/work,true"
    })
    void aQos2DeliveryIsCompletedWithItsPersistentSessionAndNoOther(String filter, String topic, boolean crash)
            throws IOException {
        WireClient before = broker.persistent("first").subscribed(filter, 2);
        broker.live("publisher").publishAtQos2(topic, "once");
        int id = before.receive().id();
        before.close();
        if (crash) {
            broker.crashAndRestart();
        }
        await().until(() -> broker.queue(filter.replace("$queue/", "")).consumers() == 0);

        WireClient other = broker.live("other").subscribed(filter, 2);
        broker.live("publisher").publishAtQos2(topic, "next");
        WireClient.Received next = other.receive();
        assertThat(next.text()).isEqualTo("next");
        complete(other, next.id());

        WireClient after = broker.persistent("first");
        assertThat(after.receive()).extracting("topic", "text", "id", "qos").containsExactly(topic, "once", id, 2);
        complete(after, id);
        await().until(() -> broker.queue("$mqtt/first").messages()
                        + broker.queue(filter.replace("$queue/", "")).messages()
                == 0);
    }

    @Test
    void aSessionTakesNoMoreAtQos2ThanItsPrefetchAndInOrder() {
        broker.with(MqttSettings.PREFETCH, 2);
        publishAll("$queue/work", "1", "2", "3", "4", "5");
        WireClient client = broker.persistent("client").subscribed("$queue/work", 2);
        List<WireClient.Received> held = new ArrayList<>(List.of(client.receive(), client.receive()));
        await().until(() -> broker.queue("work").inFlight() == 0);
        assertThat(broker.queue("work").ready()).isEqualTo(3);

        for (int i = 0; i < 3; i++) {
            int id = held.get(i).id();
            client.send(new byte[] {0x50, 3, (byte) (id >> 8), (byte) id, (byte) (i == 0 ? 0x80 : 0)});
            if (i > 0) {
                client.expect(PUBREL, id);
                client.answer(PUBCOMP, id);
            }
            held.add(client.receive());
        }

        assertThat(held).extracting("text").containsExactly("1", "2", "3", "4", "5");
        await().until(() ->
                broker.hasQueue("dead-letters") && broker.queue("dead-letters").messages() == 1);
    }

    @Test
    void whatALiveSessionHasNotReceivedAtQos2GoesBack() {
        publishAll("$queue/work", "received", "not received");
        WireClient leaving = broker.live("leaving").subscribed("$queue/work", 2);
        int id = leaving.receive().id();
        leaving.receive();
        leaving.answer(PUBREC, id);
        leaving.expect(PUBREL, id);
        leaving.disconnect();

        assertThat(broker.live("staying").subscribed("$queue/work", 1).take().text())
                .isEqualTo("not received");
    }

    @Test
    void aGroupEndsWithItsLastMember() throws IOException {
        WireClient live = broker.live("live").subscribed(GROUP, 1);
        broker.persistent("stored").subscribed(GROUP, 1).disconnect();
        assertThat(live.unsubscribe(GROUP)).isZero();
        assertThat(broker.hasQueue(GROUP)).isTrue();

        broker.live("stored");
        assertThat(broker.hasQueue(GROUP)).isFalse();

        live.subscribed(GROUP, 1);
        broker.crashAndRestart();
        assertThat(broker.hasQueue(GROUP)).isFalse();
    }

    @Test
    void refusesBadSubscriptionsOneByOne() {
        broker.live("first").subscribe(GROUP, 1, WireClient.user("selector", "a = 1"));
        WireClient client = broker.persistent("client");

        assertThat(Stream.of(
                        "$share/g",
                        "$share//a",
                        "$share/+/a",
                        "$share/g/$queue/q",
                        "$queue/",
                        "$log/bad name",
                        "$log/l;colour=red",
                        "$queue/#",
                        "$queue/$mqtt/other",
                        GROUP))
                .map(filter -> client.subscribe(filter, 1, NO_PROPERTIES))
                .containsExactly(0x8F, 0x8F, 0x8F, 0x8F, 0x8F, 0x8F, 0x8F, 0xA2, 0x80, 0x83);
        assertThat(client.subscribe("$log/l", 2, NO_PROPERTIES))
                .as("the granted QoS")
                .isEqualTo(1);
        assertThat(broker.hasQueue(GROUP)).isTrue();
    }

    @Test
    void nobodySendsToTheQueueOfASessionOrGroupByName() {
        broker.persistent("device").subscribed(GROUP, 1);
        WireClient intruder = broker.live("intruder");

        assertThat(intruder.publish("$queue/$mqtt/device", "x")).isEqualTo(0x87);
        assertThat(intruder.publish("$queue/$share/workers/jobs/%2B", "x")).isEqualTo(0x87);
    }

    @Test
    void aQueueDeliversUnderTheSubscribedNameUntilAcknowledged() {
        broker.capture("work/eu", "sensors/#");
        publishAll("sensors/1", "captured");
        publishAll("$queue/work/eu", "sent");
        WireClient failing = broker.live("failing").subscribed("$queue/work/eu", 1);

        WireClient.Received captured = failing.receive();
        failing.close();
        awaitConsumers("work/eu", 0);

        assertThat(captured.topic()).isEqualTo("$queue/work/eu");
        assertThat(captured.userProperties()).containsExactly("crossdock-topic=sensors/1");
        assertThat(broker.live("worker").subscribed("$queue/work/eu", 1).takeTexts(2))
                .containsExactly("captured", "sent");
        await().until(() -> broker.queue("work/eu").messages() == 0);
    }

    @Test
    void aDeliveryCanBeAcknowledgedAfterUnsubscribing() {
        publishAll("$queue/work", "job");
        WireClient worker = broker.live("worker").subscribed("$queue/work", 1);
        int id = worker.receive().id();

        worker.unsubscribe("$queue/work");
        publishAll("$queue/work", "later");
        worker.answer(PUBACK, id);

        await().untilAsserted(() -> assertThat(broker.browse("work"))
                .map(left -> new String(left.content().body(), UTF_8))
                .containsExactly("later"));
        worker.ping();
    }

    @Test
    void aPubackWithAnErrorFailsTheDelivery() {
        broker.call(session -> session.queues().define(QueueSpec.named("work").with(QueueSettings.MAX_DELIVERIES, 2)));
        publishAll("$queue/work", "poison");
        WireClient worker = broker.live("worker").subscribed("$queue/work", 1);

        for (int attempt = 0; attempt < 2; attempt++) {
            worker.send(MqttMessageBuilders.pubAck()
                    .packetId(worker.receive().id())
                    .reasonCode((byte) 0x80)
                    .build());
        }

        await().until(() ->
                broker.hasQueue("dead-letters") && broker.queue("dead-letters").messages() == 1);
    }

    @Test
    void aMessageThatAPersistentSessionOrAGroupCannotTakeIsDeadLettered() {
        MqttProperties small = WireClient.number(PropertyId.MAXIMUM_PACKET_SIZE, 100);
        small.add(new MqttProperties.IntegerProperty(PropertyId.SESSION_EXPIRY.value, 60));
        WireClient device = broker.connect(WireClient.v5("device").properties(small))
                .subscribed("a", 1)
                .subscribed("$share/g/a", 1);

        publishAll("a", "x".repeat(500), "small");

        assertThat(device.takeTexts(2)).containsExactly("small", "small");
        await().until(() ->
                broker.hasQueue("dead-letters") && broker.queue("dead-letters").messages() == 2);
    }

    @Test
    void aMessageThatTheConsumerCannotTakeIsDeadLetteredAndTheQueueMovesOn() {
        publishAll("$queue/work", "x".repeat(500), "small");

        WireClient worker = broker.connect(
                        WireClient.v5("worker").properties(WireClient.number(PropertyId.MAXIMUM_PACKET_SIZE, 100)))
                .subscribed("$queue/work", 1);

        assertThat(worker.take().text()).isEqualTo("small");
        await().until(() ->
                broker.hasQueue("dead-letters") && broker.queue("dead-letters").messages() == 1);
    }

    @Test
    void aLogIsReadFromWhereTheOptionsSay() {
        publishAll("$log/sales", "0", "1", "2");
        WireClient replaying = broker.live("replaying").subscribed("$log/sales;from=1", 1);
        WireClient following = broker.live("following").subscribed("$log/sales", 0);

        publishAll("$log/sales", "3");

        assertThat(replaying.takeTexts(3)).containsExactly("1", "2", "3");
        assertThat(following.take()).extracting("topic", "text").containsExactly("$log/sales", "3");
    }

    @Test
    void aPersistentSessionKeepsItsPlaceInALog() {
        WireClient reader = broker.persistent("reader").subscribed("$log/sales", 1);
        publishAll("$log/sales", "read", "unacknowledged");
        reader.take();
        reader.receive();
        reader.disconnect();
        publishAll("$log/sales", "missed");

        broker.restart();

        assertThat(broker.persistent("reader").takeTexts(2)).containsExactly("unacknowledged", "missed");
    }
}
