package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.hex;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.mqtt.config.MqttSettings;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each bad packet closes its own connection, with the code that the specification names, and no other. */
class MalformedPacketTest {
    @RegisterExtension
    final TestBroker broker = new TestBroker();

    @TestFactory
    Stream<DynamicTest> afterAnMqtt5Connect() {
        return cases("""
                packet type 0                     | 0000                             | 81
                QoS 3                             | 3606 000161 0001 00              | 81
                DUP at QoS 0                      | 3804 000161 00                   | 81
                packet id 0                       | 3206 000161 0000 00              | 82
                empty topic without an alias      | 3003 0000 00                     | 82
                wildcard in a topic               | 3004 000123 00                   | 90
                bad UTF-8                         | 3005 0002C328 00                 | 81
                overlong UTF-8                    | 3005 0002C080 00                 | 81
                encoded surrogate                 | 3006 0003EDA080 00               | 81
                U+0000                            | 3004 000100 00                   | 81
                topic past the packet's end       | 3003 000561                      | 81
                properties past the packet's end  | 3004 000161 05                   | 81
                length not in its shortest form   | 308400 000161 00                 | 81
                the same in a property length     | 3005 000161 8000                 | 81
                length of five bytes              | 30FFFFFFFF01                     | 81
                above the largest packet          | 30FFFFFF7F                       | 95
                duplicate property                | 3008 000161 04 0100 0100         | 82
                CONNACK property on a PUBLISH     | 3007 000161 03 130001            | 81
                unknown property                  | 3006 000161 02 7F00              | 81
                payload format 2                  | 3006 000161 02 0102              | 82
                text flag on bytes, at QoS 0      | 3007 000161 02 0101 FF           | 99
                subscription id on a PUBLISH      | 3006 000161 02 0B01              | 82
                wildcard in a response topic      | 3008 000161 04 0800012B          | 82
                alias 0                           | 3007 000161 03 230000            | 94
                alias above the maximum           | 3007 000161 03 23FFFF            | 94
                alias that was never set          | 3006 0000 03 230001              | 82
                SUBSCRIBE with wrong flags        | 8007 0001 00 000161 00           | 81
                empty SUBSCRIBE                   | 8203 0001 00                     | 82
                reserved subscription option      | 8207 0001 00 000161 40           | 81
                subscription at QoS 3             | 8207 0001 00 000161 03           | 82
                retain handling 3                 | 8207 0001 00 000161 30           | 82
                subscription id 0                 | 8209 0001 02 0B00 000161 00      | 82
                No Local on a shared subscription | 8210 0001 00 000A2473686172652F672F61 04 | 82
                empty UNSUBSCRIBE                 | A203 0001 00                     | 82
                PUBREL with wrong flags           | 6002 0001                        | 81
                PUBACK with an unknown code       | 4003 0001 05                     | 81
                PINGREQ with a body               | C001 00                          | 81
                a packet that only servers send   | D000                             | 82
                AUTH with no method               | F000                             | 82
                second CONNECT                    | 100D 00044D515454 05 02 0000 00 0000 | 82
                expiry given only on DISCONNECT   | E007 00 05 1100000001            | 82
                """, (bytes, code) -> {
            WireClient client = broker.live("offender");
            client.send(bytes);
            assertThat(client.expectDisconnect()).isEqualTo(Integer.parseInt(code, 16));
        });
    }

    @TestFactory
    Stream<DynamicTest> afterAnMqtt3Connect() {
        return cases("""
                empty topic                  | 3002 0000             | closed
                DUP at QoS 0                 | 3803 000161           | closed
                MQTT 5 subscription option   | 8206 0001 000161 04   | closed
                misplaced wildcard           | 8207 0001 00022361 00 | closed
                PUBACK with a reason code    | 4003 0001 00          | closed
                """, (bytes, ignored) -> {
            WireClient client = broker.connect(WireClient.v3("offender").cleanSession(true));
            client.send(bytes);
            client.expectClosed();
        });
    }

    @TestFactory
    Stream<DynamicTest> asTheFirstPacket() {
        return cases("""
                not a CONNECT                  | C000                                              | closed
                HTTP                           | 474554202F                                        | closed
                another protocol's name        | 100A 0002686A 04 02 0000 0000                     | closed
                larger than the pre-login limit | 10FFFF7F                                         | closed
                unknown level                  | 100C 00044D515454 06 02 0000 0000                 | 01
                3.1.1, reserved flag           | 100C 00044D515454 04 03 0000 0000                 | closed
                3.1.1, will QoS but no will    | 100C 00044D515454 04 0A 0000 0000                 | closed
                3.1.1, password but no user    | 100F 00044D515454 04 42 0000 0000 000170          | closed
                3.1.1, persistent with no id   | 100C 00044D515454 04 00 0000 0000                 | 02
                3.1, no id                     | 100E 00064D5149736470 03 02 0000 0000             | 02
                5, will QoS but no will        | 100D 00044D515454 05 0A 0000 00 0000              | 81
                5, will QoS 3                  | 1013 00044D515454 05 1E 0000 00 0000 00 000161 0000 | 81
                5, wildcard in the will topic  | 1013 00044D515454 05 06 0000 00 0000 00 000123 0000 | 90
                5, Receive Maximum 0           | 1010 00044D515454 05 02 0000 03 210000 0000       | 82
                5, enhanced authentication     | 1011 00044D515454 05 02 0000 04 15000178 0000     | 8C
                5, bytes after the last field  | 100E 00044D515454 05 02 0000 00 0000 00           | 81
                """, (bytes, code) -> {
            WireClient client = broker.socket();
            client.send(bytes);
            if (!code.equals("closed")) {
                assertThat(client.nextBytes())
                        .startsWith((byte) 0x20)
                        .satisfies(connack -> assertThat(connack[3]).isEqualTo(hex(code)[0]));
            }
            client.expectClosed();
        });
    }

    @Test
    void handlesWhatCameBeforeABadPacketAndNothingAfterIt() {
        WireClient subscriber = broker.live("subscriber").subscribed("a", 0);
        WireClient client = broker.socket();

        client.send(hex("100C 00044D515454 04 02 0000 0000  3004 000161 31  0000  3004 000161 32"));

        assertThat(client.nextBytes()).isEqualTo(hex("2002 0000"));
        client.expectClosed();
        broker.live("publisher").publish("a", "3");
        assertThat(subscriber.takeTexts(2)).containsExactly("1", "3");
    }

    @Test
    void aClientThatIsStillSendingLearnsWhyItWasDisconnected() {
        WireClient client = broker.with(MqttSettings.MAX_PACKET_SIZE, 1_000L).live("offender");

        client.send(WireClient.message("a", "x".repeat(16 << 20), 0, 0).build());

        assertThat(client.expectDisconnect()).isEqualTo(0x95);
    }

    private Stream<DynamicTest> cases(String table, BiConsumer<byte[], String> check) {
        WireClient bystander = broker.live("bystander").subscribed("#", 0);
        return table.lines()
                .map(line -> line.split("\\|", -1))
                .map(row -> DynamicTest.dynamicTest(row[0].strip(), () -> {
                    check.accept(hex(row[1]), row[2].strip());
                    bystander.ping();
                }));
    }
}
