package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.message;
import static io.crossdock.mqtt.WireClient.number;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static io.netty.handler.codec.mqtt.MqttProperties.NO_PROPERTIES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.mqtt.codec.PropertyId;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption.RetainedHandlingPolicy;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a test takes a flag, it runs on a live session and on a persistent one, which share no delivery path. */
class PublishTest {
    @RegisterExtension
    final TestBroker broker = new TestBroker();

    private WireClient subscriber(boolean persistent) {
        return persistent ? broker.persistent("subscriber") : broker.live("subscriber");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDotIsAnOrdinaryCharacter(boolean persistent) {
        WireClient subscriber = subscriber(persistent).subscribed("a.b/+", 1).subscribed("100%/%2B", 1);
        WireClient publisher = broker.live("publisher");

        assertThat(publisher.publish("a/b/c.d", "no")).isEqualTo(0x10);
        assertThat(publisher.publish("a.b/c.d", "yes")).isZero();
        assertThat(publisher.publish("100%/%2B", "yes")).isZero();

        assertThat(subscriber.take().topic()).isEqualTo("a.b/c.d");
        assertThat(subscriber.take().topic()).isEqualTo("100%/%2B");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void overlappingSubscriptionsGiveOneCopyWithEveryIdentifier(boolean persistent) {
        WireClient subscriber = subscriber(persistent);
        subscriber.subscribe("a/+", 0, number(PropertyId.SUBSCRIPTION_IDENTIFIER, 268_435_455));
        subscriber.subscribe("a/b", 1, number(PropertyId.SUBSCRIPTION_IDENTIFIER, 7));
        subscriber.subscribed("#", 0);
        WireClient publisher = broker.live("publisher");

        publisher.publishAtQos2("a/b", "both");
        publisher.publish("end", "end");

        WireClient.Received copy = subscriber.take();
        assertThat(copy.qos()).isEqualTo(1);
        assertThat(copy.properties().getProperties(PropertyId.SUBSCRIPTION_IDENTIFIER.value))
                .<Object>map(MqttProperties.MqttProperty::value)
                .containsExactlyInAnyOrder(7, 268_435_455);
        assertThat(subscriber.take().text()).isEqualTo("end");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSubscriptionWhoseSelectorFailsGivesNeitherItsQosNorItsIdentifier(boolean persistent) {
        WireClient subscriber = subscriber(persistent);
        subscriber.subscribe("a/+", 0, number(PropertyId.SUBSCRIPTION_IDENTIFIER, 1));
        MqttProperties large = WireClient.user("selector", "\"$.total\" > 100");
        large.add(new MqttProperties.IntegerProperty(PropertyId.SUBSCRIPTION_IDENTIFIER.value, 2));
        subscriber.subscribe("a/b", 1, large);
        WireClient publisher = broker.live("publisher");

        publisher.publishAtQos2("a/b", "{\"total\":5}");
        publisher.publishAtQos2("a/b", "{\"total\":500}");

        for (List<Integer> ids : List.of(List.of(1), List.of(1, 2))) {
            WireClient.Received copy = subscriber.take();
            assertThat(copy.qos()).isEqualTo(ids.size() - 1);
            assertThat(copy.properties().getProperties(PropertyId.SUBSCRIPTION_IDENTIFIER.value))
                    .<Object>map(MqttProperties.MqttProperty::value)
                    .containsExactlyInAnyOrderElementsOf(ids);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void followsRetainHandlingAndRetainAsPublished(boolean persistent) {
        WireClient publisher = broker.live("publisher");
        WireClient subscriber = subscriber(persistent);
        publisher.publish(message("never", "old", 1, 0).retained(true));
        publisher.publish(message("once", "old", 1, 0).retained(true));

        subscriber.subscribe(
                "never", options(false, true, RetainedHandlingPolicy.DONT_SEND_AT_SUBSCRIBE), NO_PROPERTIES);
        MqttSubscriptionOption ifNew =
                options(false, false, RetainedHandlingPolicy.SEND_AT_SUBSCRIBE_IF_NOT_YET_EXISTS);
        subscriber.subscribe("once", ifNew, NO_PROPERTIES);
        assertThat(subscriber.take()).extracting("topic", "text", "retain").containsExactly("once", "old", true);
        subscriber.subscribe("once", ifNew, NO_PROPERTIES);
        publisher.publish(message("never", "new", 1, 0).retained(true));
        publisher.publish(message("once", "new", 1, 0).retained(true));

        assertThat(subscriber.take()).extracting("topic", "text", "retain").containsExactly("never", "new", true);
        assertThat(subscriber.take()).extracting("topic", "text", "retain").containsExactly("once", "new", false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSubscriptionSeesTheRetainedMessagePipelinedBeforeIt(boolean persistent) {
        WireClient client = subscriber(persistent);

        client.send(
                message("a", "kept", 0, 0).retained(true).build(),
                MqttMessageBuilders.subscribe()
                        .messageId(1)
                        .addSubscription(MqttQoS.AT_MOST_ONCE, "a")
                        .build());

        client.next(MqttMessageType.SUBACK);
        assertThat(client.receive().text()).isEqualTo("kept");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noLocalSelectorsAndUnsubscribingLeaveMessagesOut(boolean persistent) {
        WireClient subscriber = subscriber(persistent).subscribed("dropped", 1);
        subscriber.subscribe("chat", options(true, false, RetainedHandlingPolicy.SEND_AT_SUBSCRIBE), NO_PROPERTIES);
        subscriber.subscribe("orders", 1, WireClient.user("selector", "\"$.total\" > 100 OR rush = 1"));
        assertThat(subscriber.subscribe("x", 1, WireClient.user("selector", "a =")))
                .isEqualTo(0x8F);
        assertThat(subscriber.subscribe("a/#/b", 1, NO_PROPERTIES)).isEqualTo(0x8F);
        assertThat(subscriber.unsubscribe("dropped")).isZero();
        assertThat(subscriber.unsubscribe("dropped")).isEqualTo(0x11);
        WireClient publisher = broker.live("publisher");

        subscriber.publish("chat", "mine");
        publisher.publish("dropped", "x");
        publisher.publish("orders", "{\"total\":5}");
        publisher.publish("orders", "{\"total\":500}");
        publisher.publish(message("orders", "rush", 1, 0).properties(WireClient.user("rush", "1")));
        publisher.publish("chat", "theirs");

        assertThat(subscriber.takeTexts(3)).containsExactly("{\"total\":500}", "rush", "theirs");
    }

    @Test
    void retainedMessagesSurviveACrashUntilCleared() throws IOException {
        WireClient publisher = broker.live("publisher");
        publisher.publish(message("r/kept", "v", 1, 0).retained(true));
        publisher.publish(message("r/cleared", "v", 1, 0).retained(true));
        publisher.publish(message("r/cleared", "", 1, 0).retained(true));

        broker.crashAndRestart();

        WireClient subscriber = broker.live("subscriber").subscribed("r/#", 1);
        assertThat(subscriber.take()).extracting("topic", "retain").containsExactly("r/kept", true);
        subscriber.ping();
    }

    @Test
    void resolvesAndAssignsTopicAliases() {
        WireClient subscriber = broker.connect(WireClient.v5("s").properties(number(PropertyId.TOPIC_ALIAS_MAXIMUM, 1)))
                .subscribed("#", 0);
        WireClient publisher = broker.live("publisher");

        for (String topic : List.of("first", "", "second", "")) {
            publisher.publish(message(topic, "x", 1, 0).properties(number(PropertyId.TOPIC_ALIAS, 5)));
        }

        assertThat(Stream.generate(subscriber::receive).limit(4))
                .map(received -> received.topic() + ":" + received.property(PropertyId.TOPIC_ALIAS))
                .containsExactly("first:1", ":1", "second:null", "second:null");
    }

    @Test
    void answersInOrderWhenSomePublishesAreRefused() {
        WireClient client = broker.with(BrokerSettings.MESSAGE_SIZE, 100L).persistent("publisher");

        client.send(
                message("$queue/work", "stored", 1, 1).build(),
                message("$log/bad name", "x", 1, 2).build(),
                message("a", "x".repeat(200), 2, 3).build(),
                message("a", "", 1, 4)
                        .payload(Unpooled.wrappedBuffer(new byte[] {-1}))
                        .properties(number(PropertyId.PAYLOAD_FORMAT, 1))
                        .build(),
                message("$queue/work", "x", 2, 5).build());

        assertThat(List.of(
                        client.expect(PUBACK, 1),
                        client.expect(PUBACK, 2),
                        client.expect(PUBREC, 3),
                        client.expect(PUBACK, 4),
                        client.expect(PUBREC, 5)))
                .containsExactly(0, 0x90, 0x97, 0x99, 0);
        client.answer(PUBREL, 3);
        assertThat(client.expect(PUBCOMP, 3)).isEqualTo(0x92);
    }

    @Test
    void mapsPropertiesToTheNeutralEnvelope() {
        broker.live("publisher")
                .publish(message("$queue/in", "{}", 1, 0)
                        .properties(WireClient.properties(
                                new MqttProperties.IntegerProperty(PropertyId.PAYLOAD_FORMAT.value, 1),
                                new MqttProperties.StringProperty(PropertyId.RESPONSE_TOPIC.value, "$queue/out"),
                                new MqttProperties.BinaryProperty(PropertyId.CORRELATION_DATA.value, new byte[] {-1}),
                                new MqttProperties.UserProperty("crossdock-key", "k"))));

        Message stored = broker.browse("in").get(0);
        assertThat(stored.key()).asString(UTF_8).isEqualTo("k");
        assertThat(stored.content().kind()).isEqualTo(BodyKind.TEXT);
        assertThat(stored.content().replyTo()).isEqualTo(new Address.Queue("out"));
        assertThat(stored.content().correlationId()).isEqualTo(new byte[] {-1});
    }

    @Test
    void convertsAMessageFromAnotherProtocol() {
        WireClient subscriber = broker.live("subscriber").subscribed("lang/+", 1);
        Content content = Content.of(BodyKind.MAP, Map.of("n", 1))
                .withProperties(List.of(new Property("count", 3), new Property("bad", "a\0b")));

        broker.publish(Message.to(Topic.of("lang/c++"), content)
                .key("k".getBytes(UTF_8))
                .build());

        WireClient.Received received = subscriber.take();
        assertThat(received).extracting("topic", "text").containsExactly("lang/c%2B%2B", "{\"n\":1}");
        assertThat(received.property(PropertyId.CONTENT_TYPE)).isEqualTo("application/json");
        assertThat(received.userProperties()).containsExactly("count=3", "crossdock-key=k");
        assertThat(broker.counter("conversion.dropped.other.mqtt.property")).isEqualTo(1);
    }

    private static MqttSubscriptionOption options(boolean noLocal, boolean asPublished, RetainedHandlingPolicy policy) {
        return new MqttSubscriptionOption(MqttQoS.AT_LEAST_ONCE, noLocal, asPublished, policy);
    }
}
