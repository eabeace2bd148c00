package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.message;
import static io.crossdock.mqtt.WireClient.number;
import static io.crossdock.mqtt.WireClient.v5;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.mqtt.codec.PropertyId;
import io.crossdock.mqtt.config.MqttSettings;
import io.crossdock.mqtt.delivery.Outbox;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttProperties;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PersistentSessionTest {
    /** What happens between two connections. */
    enum Break {
        RECONNECT,
        RESTART,
        CRASH
    }

    @RegisterExtension
    final TestBroker broker = new TestBroker();

    private WireClient resume(String clientId, Break between) throws IOException {
        if (between == Break.RESTART) {
            broker.restart();
        } else if (between == Break.CRASH) {
            broker.crashAndRestart();
        }
        WireClient client = broker.persistent(clientId);
        assertThat(client.sessionPresent()).isTrue();
        return client;
    }

    @ParameterizedTest
    @EnumSource
    void repeatsUnacknowledgedDeliveriesInOrderWithTheirIds(Break between) throws IOException {
        WireClient before = broker.persistent("device").subscribed("a", 2);
        WireClient publisher = broker.live("publisher");
        publisher.publish("a", "one");
        publisher.publishAtQos2("a", "two");
        List<WireClient.Received> sent = List.of(before.receive(), before.receive());

        WireClient after = resume("device", between);

        for (WireClient.Received first : sent) {
            assertThat(first.dup()).isFalse();
            assertThat(after.receive())
                    .extracting("text", "qos", "id", "dup")
                    .containsExactly(first.text(), first.qos(), first.id(), true);
        }
    }

    @ParameterizedTest
    @EnumSource
    void sendsThePubrelAgainAndNotTheMessage(Break between) throws IOException {
        WireClient before = broker.persistent("device").subscribed("a", 2);
        broker.live("publisher").publishAtQos2("a", "once");
        int id = before.receive().id();
        before.answer(PUBREC, id);
        before.expect(PUBREL, id);

        WireClient after = resume("device", between);

        after.expect(PUBREL, id);
        after.answer(PUBCOMP, id);
        after.ping();
        WireClient last = resume("device", Break.RECONNECT);
        broker.live("publisher").publish("a", "next");
        assertThat(last.take().text()).isEqualTo("next");
    }

    @ParameterizedTest
    @EnumSource
    void routesARepeatedQos2PublishOnce(Break between) throws IOException {
        broker.capture("seen", "a");
        WireClient before = broker.persistent("device");
        before.send(
                message("a", "once", 2, 9).build(), message("a", "once", 2, 9).build());
        before.expect(PUBREC, 9);
        before.expect(PUBREC, 9);

        WireClient after = resume("device", between);
        after.send(message("a", "once", 2, 9).build());
        after.expect(PUBREC, 9);
        after.answer(PUBREL, 9);
        assertThat(after.expect(PUBCOMP, 9)).isZero();
        assertThat(broker.queue("seen").messages()).isEqualTo(1);

        WireClient last = resume("device", between);
        last.send(message("a", "a new message with the same id", 2, 9).build());
        last.expect(PUBREC, 9);
        assertThat(broker.queue("seen").messages()).isEqualTo(2);
    }

    /** The publishers' ids lie on several shards, of which at most one has the subscriber's queue. */
    @Test
    void aWindowOfQos2SurvivesACrashOnceAndReachesASubscriberThatTakesOneAtATime() throws IOException {
        broker.persistent("subscriber").subscribed("a", 2).disconnect();
        List<String> sent = new ArrayList<>();
        for (String name : List.of("p", "q", "r")) {
            Supplier<MqttMessage[]> window = () -> IntStream.rangeClosed(1, 20)
                    .mapToObj(id -> message("a", name + id, 2, id).build())
                    .toArray(MqttMessage[]::new);
            IntStream.rangeClosed(1, 20).forEach(id -> sent.add(name + id));
            WireClient before = broker.persistent(name);
            before.send(window.get());
            IntStream.rangeClosed(1, 20).forEach(id -> before.expect(PUBREC, id));

            WireClient after = resume(name, Break.CRASH);
            after.send(window.get());
            IntStream.rangeClosed(1, 20).forEach(id -> after.expect(PUBREC, id));
        }

        MqttProperties limits = WireClient.number(PropertyId.RECEIVE_MAXIMUM, 1);
        limits.add(new MqttProperties.IntegerProperty(PropertyId.SESSION_EXPIRY.value, 600));
        WireClient subscriber = broker.connect(WireClient.v5("subscriber").properties(limits));
        for (String text : sent) {
            WireClient.Received next = subscriber.receive();
            assertThat(next.text()).isEqualTo(text);
            subscriber.answer(PUBREC, next.id());
            subscriber.expect(PUBREL, next.id());
            subscriber.answer(PUBCOMP, next.id());
        }
        assertThat(broker.queue("$mqtt/subscriber").messages()).isZero();
    }

    @Test
    void releasesTheIdOfAQos2DeliveryThatWasDroppedWhileOffline() {
        WireClient before = broker.with(MqttSettings.MAX_QUEUED_MESSAGES, 2L)
                .persistent("device")
                .subscribed("a", 2);
        WireClient publisher = broker.live("publisher");
        publisher.publishAtQos2("a", "dropped");
        int id = before.receive().id();
        before.disconnect();
        await().until(() -> broker.queue("$mqtt/device").inFlight() == 0);
        List.of("1", "2", "3").forEach(text -> publisher.publish("a", text));

        WireClient after = broker.persistent("device");

        assertThat(Stream.generate(after::nextBytes).limit(3))
                .filteredOn(packet -> packet[0] != 0x32)
                .containsExactly(new byte[] {0x62, 2, (byte) (id >> 8), (byte) id});
    }

    @Test
    void keepsTheNewestMessagesOfAnOfflineSession() {
        broker.with(MqttSettings.MAX_QUEUED_MESSAGES, 3L)
                .persistent("device")
                .subscribed("a", 1)
                .disconnect();
        WireClient publisher = broker.live("publisher");
        IntStream.range(0, 5).forEach(i -> publisher.publish("a", "m" + i));

        assertThat(broker.persistent("device").takeTexts(3)).containsExactly("m2", "m3", "m4");
    }

    @Test
    void aSessionAndAGroupHaveNoLimitByDefaultAndLoseTheOneThatTheFirstReleaseStored() {
        broker.persistent("device")
                .subscribed("a", 1)
                .subscribed("$share/g/a", 1)
                .disconnect();
        broker.persistent("limited").subscribed("a", 1).disconnect();
        Map<String, Long> stored = Map.of("$mqtt/device", 100_000L, "$share/g/a", 100_000L, "$mqtt/limited", 7L);
        stored.forEach((name, limit) -> {
            QueueSpec queue = broker.queue(name).spec();
            assertThat(queue.settings().get(QueueSettings.MAX_MESSAGES)).isZero();
            Settings former = Settings.NONE
                    .with(QueueSettings.MAX_MESSAGES, limit)
                    .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST);
            // The first release kept them all in the catalog.
            broker.call(session -> session.queues().delete(name));
            broker.define(queue.withScope(name.startsWith("$mqtt/") ? QueueSpec.Scope.PLAIN : queue.scope())
                    .withSettings(former));
        });

        broker.restart();

        await().until(() -> stored.keySet().stream()
                .allMatch(name -> broker.queue(name).effective().get(QueueSettings.SET_ASIDE)));
        assertThat(Stream.of("$mqtt/device", "$share/g/a", "$mqtt/limited")
                        .map(name -> broker.queue(name).effective().get(QueueSettings.MAX_MESSAGES)))
                .containsExactly(0L, 0L, 7L);
    }

    @Test
    void anOfflineSessionAndItsGroupKeep120000Messages() {
        broker.persistent("device")
                .subscribed("a", 1)
                .subscribed("$share/g/a", 1)
                .disconnect();
        WireClient publisher = broker.connect(WireClient.v3("publisher").cleanSession(true));
        for (int round = 0; round < 24; round++) {
            publisher.send(IntStream.rangeClosed(1, 5_000)
                    .mapToObj(id -> message("a", "m", 1, id).build())
                    .toArray(MqttMessage[]::new));
            IntStream.range(0, 5_000).forEach(id -> publisher.nextBytes());
        }

        assertThat(broker.queue("$mqtt/device").messages()).isEqualTo(120_000);
        assertThat(broker.queue("$share/g/a").messages()).isEqualTo(120_000);
    }

    @Test
    void qos0NeverDisplacesQos1() {
        broker.with(MqttSettings.MAX_QUEUED_MESSAGES, 3L)
                .persistent("device")
                .subscribed("a", 1)
                .disconnect();
        WireClient publisher = broker.live("publisher");
        publisher.publish("a", "first");
        IntStream.range(0, 5)
                .forEach(i -> publisher.send(message("a", "m" + i, 0, 0).build()));
        publisher.publish("a", "last");

        assertThat(broker.persistent("device").takeTexts(3)).containsExactly("first", "m4", "last");
    }

    @Test
    void packetIdsWrapAroundOneThatIsStillInUse() {
        WireClient device = broker.persistent("device").subscribed("a", 1);
        WireClient publisher = broker.connect(WireClient.v3("publisher").cleanSession(true));
        int count = Outbox.LAST_FIXED_ID + 1;
        publisher.send(IntStream.rangeClosed(1, count)
                .mapToObj(i -> message("a", "m" + i, 1, i).build())
                .toArray(MqttMessage[]::new));

        int held = device.receive().id();
        assertThat(device.takeTexts(count - 2)).last().isEqualTo("m" + (count - 1));
        device.ping();
        device.answer(PUBACK, held);

        assertThat(device.take()).extracting("text", "id").containsExactly("m" + count, held);
    }

    @Test
    void cleanStartDiscardsTheSession() {
        broker.persistent("device").subscribed("a", 1).disconnect();
        broker.live("publisher").publish("a", "stale");

        WireClient fresh = broker.live("device");

        assertThat(fresh.sessionPresent()).isFalse();
        assertThat(broker.hasQueue("$mqtt/device")).isFalse();
    }

    @Test
    void aSessionResumedWithNoExpiryEndsWithItsConnection() {
        broker.persistent("device").disconnect();
        WireClient resumed = broker.connect(v5("device"));
        assertThat(resumed.sessionPresent()).isTrue();

        resumed.disconnect();

        assertThat(broker.connect(v5("device")).sessionPresent()).isFalse();
    }

    @Test
    void sessionsExpireOnTimeAcrossARestart() {
        broker.connect(v5("brief").properties(number(PropertyId.SESSION_EXPIRY, 1)))
                .disconnect();
        WireClient extended = broker.connect(v5("extended").properties(number(PropertyId.SESSION_EXPIRY, 1)));
        extended.send(MqttMessageBuilders.disconnect()
                .properties(number(PropertyId.SESSION_EXPIRY, 600))
                .build());
        extended.expectClosed();

        broker.restart();

        await().until(() -> !broker.hasQueue("$mqtt/brief"));
        assertThat(broker.persistent("brief").sessionPresent()).isFalse();
        assertThat(broker.persistent("extended").sessionPresent()).isTrue();
    }

    @Test
    void capsTheSessionExpiry() {
        broker.with(MqttSettings.MAX_SESSION_EXPIRY, Duration.ofSeconds(1));
        assertThat(broker.persistent("five").connackProperty(PropertyId.SESSION_EXPIRY))
                .isEqualTo(1);

        broker.connect(WireClient.v3("three")).disconnect();

        await().until(() -> !broker.hasQueue("$mqtt/three"));
    }

    @Test
    void messagesExpireWhileTheyWait() {
        broker.persistent("device").subscribed("a", 1).disconnect();
        WireClient publisher = broker.live("publisher");
        publisher.publish(message("a", "brief", 1, 0).properties(number(PropertyId.MESSAGE_EXPIRY, 1)));
        publisher.publish(message("a", "lasting", 1, 0).properties(number(PropertyId.MESSAGE_EXPIRY, 600)));
        long publishedMillis = System.currentTimeMillis();
        await().until(() -> System.currentTimeMillis() > publishedMillis + 1_100);

        WireClient.Received received = broker.persistent("device").take();

        assertThat(received.text()).isEqualTo("lasting");
        assertThat((int) received.property(PropertyId.MESSAGE_EXPIRY)).isBetween(1, 599);
    }

    @Test
    void deletingItsQueueEndsTheSession() {
        WireClient device = broker.persistent("device");

        broker.call(session -> session.queues().delete("$mqtt/device"));

        assertThat(device.expectDisconnect()).isEqualTo(0x98);
        assertThat(broker.persistent("device").sessionPresent()).isFalse();
    }
}
