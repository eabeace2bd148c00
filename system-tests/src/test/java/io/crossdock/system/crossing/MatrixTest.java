package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Topic;
import io.crossdock.system.crossing.Protocol.Trait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** From each of the ten clients to each, through a topic, a queue and a log. */
class MatrixTest {
    private static final String TEXT = "Grüße, мир, 世界, مرحبا, 😀";
    private static final long TTL_MILLIS = 600_000;
    private static final int LARGE_BYTES = 10 << 20;

    @RegisterExtension
    static final Stage STAGE = new Stage();

    enum Way {
        TOPIC,
        QUEUE,
        LOG
    }

    /** Kafka sends to a topic by the log of that name, and reads a topic by a log that subscribes to it. */
    private record Lane(Address to, Address from, Topic topic) {
        static Lane of(Way way, Protocol sender) {
            Address.Log log = new Address.Log(Stage.unique("matrix.a-b_"));
            if (way == Way.LOG) {
                return new Lane(STAGE.define(log), log, null);
            }
            boolean kafka = sender == Protocol.KAFKA;
            Topic topic =
                    kafka ? HomeTopic.of(STAGE.define(log).name()) : Topic.of(Stage.unique("matrix/v1.2/café crème/"));
            if (way == Way.TOPIC) {
                return new Lane(kafka ? log : topic, topic, topic);
            }
            Address.Queue queue = STAGE.define(new Address.Queue(Stage.unique("matrix.café crème.")), topic);
            return new Lane(kafka ? log : queue, queue, null);
        }

        Party.Inbox open(Protocol receiver) throws Exception {
            Address source = from;
            if (receiver == Protocol.KAFKA && topic != null) {
                source = new Address.Log(Stage.unique("capture"));
                STAGE.rest("PUT", RestParty.path(source), "{'captureLogs': true, 'topics': ['" + topic.name() + "']}");
            }
            return STAGE.receiver(receiver).receive(source);
        }
    }

    static Stream<Arguments> pairs() {
        return Stream.of(Way.values())
                .flatMap(way -> Stream.of(Protocol.values())
                        .flatMap(sender -> Stream.of(Protocol.values())
                                .filter(receiver -> way != Way.QUEUE || receiver != Protocol.KAFKA)
                                .map(receiver -> arguments(sender, receiver, way))));
    }

    @ParameterizedTest(name = "{0} to {1} through a {2}")
    @MethodSource("pairs")
    void everyPairCarriesWhatBothEndsHave(Protocol sender, Protocol receiver, Way way) throws Exception {
        Lane lane = Lane.of(way, sender);
        Predicate<Trait> both = trait -> sender.has(trait) && receiver.has(trait);
        Parcel full = full();
        byte[] binary = new byte[256];
        IntStream.range(0, binary.length).forEach(i -> binary[i] = (byte) i);
        try (Party.Inbox inbox = lane.open(receiver)) {
            for (Parcel parcel : List.of(full, new Parcel(binary), new Parcel(new byte[0]), new Parcel(null))) {
                STAGE.sender(sender).send(lane.to(), parcel);
            }

            Parcel got = inbox.next();
            assertThat(got.body).isEqualTo(receiver.has(Trait.TEXT) ? TEXT : TEXT.getBytes(UTF_8));
            Map<String, Object> properties = new HashMap<>(both.test(Trait.PROPERTIES) ? full.properties : Map.of());
            properties.replaceAll((name, value) -> both.test(Trait.TYPES) ? value : value.toString());
            got.properties
                    .keySet()
                    .removeAll(List.of("logPartition", "logOffset", "x-stream-offset", "crossdock-topic"));
            assertThat(got.properties).isEqualTo(properties);
            assertThat(got.key).isEqualTo(both.test(Trait.KEY) ? full.key : null);
            assertThat(got.correlationId).isEqualTo(both.test(Trait.CORRELATION_ID) ? full.correlationId : null);
            if (both.test(Trait.CONTENT_TYPE)) {
                assertThat(got.contentType).isEqualTo(full.contentType);
            }
            if (both.test(Trait.MESSAGE_ID)) {
                assertThat(got.messageId).isEqualTo(full.messageId);
            }
            if (receiver.has(Trait.PRIORITY)) {
                assertThat(got.priority).isEqualTo(sender.has(Trait.PRIORITY) ? 7 : 4);
            }
            if (both.test(Trait.EXPIRY)) {
                assertThat(got.ttlMillis).isBetween(TTL_MILLIS - 2 * Party.PATIENCE_MILLIS, TTL_MILLIS + 1_000);
            } else {
                assertThat(got.ttlMillis).isNull();
            }
            if (way == Way.TOPIC) {
                assertThat(got.topic).isEqualTo(lane.topic());
            }

            assertThat(inbox.next().body).isEqualTo(binary);
            assertThat(inbox.next().bytes()).isEmpty();
            assertThat(inbox.next().bytes()).isEqualTo(both.test(Trait.ABSENT_BODY) ? null : new byte[0]);
        }
    }

    private static Parcel full() {
        Parcel parcel = new Parcel(TEXT);
        parcel.properties.putAll(
                Map.of("Region", "Zürich 東京", "count", 42, "big", 1L << 40, "ratio", 2.5, "urgent", true));
        parcel.key = "clé-7";
        parcel.contentType = "text/plain;charset=utf-8";
        parcel.messageId = "ID:m-1";
        parcel.correlationId = "c-1";
        parcel.ttlMillis = TTL_MILLIS;
        parcel.priority = 7;
        return parcel;
    }

    /** Every pair through a topic, and each client once at either end of a queue and of a log. */
    @ParameterizedTest
    @EnumSource
    void tenMebibytesArriveWhole(Protocol sender) throws Exception {
        byte[] body = new byte[LARGE_BYTES];
        new Random(1).nextBytes(body);
        List<Protocol> all = List.of(Protocol.values());
        Protocol next = all.get((all.indexOf(sender) + 1) % all.size());
        sendLarge(body, Way.TOPIC, sender, all);
        sendLarge(body, Way.QUEUE, sender, List.of(next == Protocol.KAFKA ? Protocol.REST : next));
        sendLarge(body, Way.LOG, sender, List.of(next));
    }

    private static void sendLarge(byte[] body, Way way, Protocol sender, List<Protocol> receivers) throws Exception {
        Lane lane = Lane.of(way, sender);
        Map<Protocol, Party.Inbox> inboxes = new LinkedHashMap<>();
        for (Protocol receiver : receivers) {
            inboxes.put(receiver, lane.open(receiver));
        }
        STAGE.sender(sender).send(lane.to(), new Parcel(body));
        for (Protocol receiver : receivers) {
            try (Party.Inbox inbox = inboxes.get(receiver)) {
                assertThat(Arrays.mismatch(inbox.next().bytes(), body))
                        .as("%s through a %s", receiver, way)
                        .isEqualTo(-1);
            }
        }
    }

    @Test
    void theManualsTableSaysWhatIsChecked() throws IOException {
        List<List<String>> rows = Files.readAllLines(Path.of("../docs/crossing.md")).stream()
                .dropWhile(line -> !line.startsWith("| Field |"))
                .takeWhile(line -> line.startsWith("|"))
                .map(line ->
                        Stream.of(line.split("\\|")).skip(2).map(String::strip).toList())
                .toList();

        assertThat(rows.get(0))
                .isEqualTo(Stream.of(Protocol.values())
                        .map(protocol -> protocol.title)
                        .toList());
        assertThat(rows.stream()
                        .skip(2)
                        .map(row -> row.stream().map(cell -> !cell.equals("no")).toList()))
                .isEqualTo(Stream.of(Trait.values())
                        .map(trait -> Stream.of(Protocol.values())
                                .map(protocol -> protocol.has(trait))
                                .toList())
                        .toList());
    }
}
