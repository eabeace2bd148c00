package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the matrix leaves out: exact bytes, forced kinds, and the counts of what is dropped. */
class ConversionsTest {
    private static final String JSON = "{\"größe\": 5}";

    @RegisterExtension
    static final Stage STAGE = new Stage();

    @ParameterizedTest
    @EnumSource
    void jsonInAnAmqpStringReachesEveryoneAsExactlyThoseBytes(Protocol receiver) throws Exception {
        Address.Log log = STAGE.define(new Address.Log(Stage.unique("json")));
        Parcel parcel = new Parcel(JSON);
        parcel.properties.put("site", "köln");

        STAGE.sender(Protocol.AMQP_1_0).send(log, parcel);

        try (Party.Inbox inbox = STAGE.receiver(receiver).receive(log)) {
            Parcel got = inbox.next();
            assertThat(got.bytes()).isEqualTo(JSON.getBytes(UTF_8));
            assertThat(got.properties.get("site")).isEqualTo(receiver.has(Protocol.Trait.PROPERTIES) ? "köln" : null);
        }
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "MQTT_3")
    void traceContextCrossesEachProtocolBothWays(Protocol protocol) throws Exception {
        String traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
        Parcel parcel = new Parcel("traced");
        parcel.properties.put("traceparent", traceparent);
        for (List<Protocol> ends : List.of(List.of(protocol, Protocol.MQTT_5), List.of(Protocol.MQTT_5, protocol))) {
            Address.Log log = STAGE.define(new Address.Log(Stage.unique("traced")));
            STAGE.sender(ends.get(0)).send(log, parcel);
            try (Party.Inbox inbox = STAGE.receiver(ends.get(1)).receive(log)) {
                assertThat(inbox.next().properties).containsEntry("traceparent", traceparent);
            }
        }
    }

    @Test
    void aSettingDecidesForSendersThatCannotSay() throws Exception {
        assertThat(received(Protocol.MQTT_3, new Address.Queue("forced.text"), "a\0b"))
                .isEqualTo("a\0b");
        assertThat(received(Protocol.MQTT_3, new Address.Queue("unforced"), "a\0b"))
                .isEqualTo("a\0b".getBytes(UTF_8));
        assertThat(received(Protocol.AMQP_0_9_1, new Address.Queue("forced.bytes"), "abc"))
                .isEqualTo("abc".getBytes(UTF_8));
        assertThat(received(Protocol.KAFKA, new Address.Log("forced.bytes.k"), "abc"))
                .isEqualTo("abc".getBytes(UTF_8));
        assertThat(received(Protocol.AMQP_1_0, new Address.Queue("forced.bytes.said"), "abc"))
                .isEqualTo("abc");
    }

    private static Object received(Protocol sender, Address address, String body) throws Exception {
        STAGE.sender(sender).send(STAGE.define(address), new Parcel(body));
        try (Party.Inbox inbox = STAGE.receiver(Protocol.JMS_OPENWIRE).receive(address)) {
            return inbox.next().body;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "AMQP_1_0, MQTT_5, amqp-1.0.mqtt.propertyType",
        "MQTT_5, MQTT_3, mqtt.mqtt-3.property",
        "REST, JMS_OPENWIRE, rest.openwire.contentType",
        "JMS_OPENWIRE, AMQP_0_9_1, openwire.amqp-0-9-1.absentBody"
    })
    void whatIsDroppedIsCountedByPairAndField(Protocol sender, Protocol receiver, String name) throws Exception {
        Address.Queue queue = STAGE.define(new Address.Queue(Stage.unique("counted")));
        long before = STAGE.counter("conversion.dropped." + name);
        Parcel parcel = new Parcel(null);
        parcel.properties.put("n", 1);
        parcel.contentType = "text/csv";

        STAGE.sender(sender).send(queue, parcel);
        try (Party.Inbox inbox = STAGE.receiver(receiver).receive(queue)) {
            inbox.next();
        }

        await().untilAsserted(() ->
                assertThat(STAGE.counter("conversion.dropped." + name)).isEqualTo(before + 1));
    }
}
