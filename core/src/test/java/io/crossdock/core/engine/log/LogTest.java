package io.crossdock.core.engine.log;

import static io.crossdock.core.sim.SimulatedNode.message;
import static io.crossdock.core.sim.SimulatedNode.numbers;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Delivery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Property;
import io.crossdock.api.Reason;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogTest {
    private static final String L = "log://l";
    private final SimulatedNode node = new SimulatedNode();

    private LogStatus.Partition firstPartition() {
        return node.await(node.session.logs().describe("l")).partitions().get(0);
    }

    @Test
    void appendsGetOffsetsThatGoOnAfterACrash() {
        node.publish(L, "a", "b");
        node.losePower();
        assertThat(node.publish(message(L, "c"))).isEqualTo(new Outcome.Accepted(true, false, 0, 2));
        assertThat(node.follower("l;from=1", 10).received()).containsExactly("b", "c");
    }

    @Test
    void aFollowerGetsOldThenNewRecordsUnderCredit() {
        node.publish(L, "old");
        Worker all = node.follower("l;from=earliest", 2);
        Worker latest = node.follower("l", 10);
        node.publish(L, "new", "newer");
        assertThat(all.received()).containsExactly("old", "new");
        assertThat(latest.received()).containsExactly("new", "newer");
        node.await(node.session.logs().delete("l"));
        assertThat(latest.ended.reason()).isEqualTo(Reason.GONE);
        assertThat(node.disk.paths()).noneMatch(path -> path.endsWith(".log"));
    }

    @Test
    void findsOffsetsAndTimesInSegmentsWhoseIndexIsRebuilt() {
        node.define(LogSpec.named("l").with(LogSettings.SEGMENT_BYTES, 200_000L));
        for (int i = 0; i < 600; i++) {
            node.publish(message(L, i + " " + "x".repeat(1_000)).timestampMillis(1_000 + 10L * i));
        }
        node.restart();
        for (long offset : new long[] {0, 1, 99, 190, 333, 599}) {
            assertThat(node.await(node.session.logs().locate("l", new LogStart.Time(995 + 10 * offset))))
                    .containsExactly(offset);
            assertThat(node.follower("l;from=" + offset, 1).received().get(0)).startsWith(offset + " ");
        }
        assertThat(node.await(node.session.logs().locate("l", new LogStart.Time(99_999))))
                .containsExactly(600L);
    }

    @Test
    void retentionGoesBySizeAndByAge() {
        node.define(LogSpec.named("l")
                .with(LogSettings.RETENTION_BYTES, 20_000L)
                .with(LogSettings.RETENTION, ofSeconds(60)));
        IntStream.range(0, 100).forEach(i -> node.publish(L, "x".repeat(1_000)));
        node.advance(ofSeconds(1));
        assertThat(firstPartition().sizeBytes()).isBetween(20_000L, 26_000L);
        assertThat(node.follower("l;from=0", 100).deliveries.get(0).sequence())
                .isEqualTo(firstPartition().startOffset());
        node.advance(ofSeconds(60));
        node.losePower();
        assertThat(firstPartition()).isEqualTo(new LogStatus.Partition(0, 100, 100, 0));
        assertThat(node.disk.paths()).noneMatch(path -> path.endsWith(".log"));
    }

    @Test
    void aSubscribedLogPartitionsByTopicAndFiltersInTheBroker() {
        node.define(LogSpec.named("l")
                .with(LogSettings.PARTITIONS, 8)
                .withSubscriptions(
                        List.of(Subscription.of(TopicFilter.parse("s/#")), Subscription.of(TopicFilter.parse("s/+")))));
        node.publish("topic://s/a", numbers(50));
        node.publish("topic://s/b", "{\"t\":1}", "{\"t\":30}");
        Worker ofA = node.follower("l;from=earliest;topic=s/a", 100);
        assertThat(ofA.received()).containsExactly(numbers(50));
        assertThat(ofA.deliveries.stream().map(Delivery::partition).distinct()).hasSize(1);
        assertThat(node.follower("l;from=earliest;selector=\"$.t\" > 20", 100).received())
                .containsExactly("{\"t\":30}");
    }

    @Test
    void partitionsGrowButNeverShrink() {
        node.define(LogSpec.named("l").with(LogSettings.PARTITIONS, 2));
        Worker follower = node.follower("l", 100);
        node.define(LogSpec.named("l").with(LogSettings.PARTITIONS, 4));
        node.publish(L, numbers(4));
        node.advance(ofSeconds(5));
        assertThat(follower.deliveries).map(Delivery::partition).containsExactlyInAnyOrder(0, 1, 2, 3);
        assertThatThrownBy(() -> node.define(LogSpec.named("l").with(LogSettings.PARTITIONS, 3)))
                .hasFieldOrPropertyWithValue("reason", Reason.CONFLICT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"log://l", "queue://q"})
    void theWholeEnvelopeSurvivesStorage(String address) {
        List<Property> properties = List.of(
                new Property("i", 1),
                new Property("l", 2L),
                new Property("b", (byte) 3),
                new Property("s", (short) 4),
                new Property("f", 5f),
                new Property("d", 6d),
                new Property("z", true),
                new Property("c", 'c'),
                new Property("text", "é"),
                Property.untyped("text", "7"),
                new Property("none", null),
                new Property("uuid", new UUID(1, 2)),
                new Property("time", Instant.ofEpochMilli(5)),
                new Property("decimal", new BigDecimal("1.50")),
                new Property(Message.TOPIC_PROPERTY, "not/mine"));
        Content content = new Content(
                BodyKind.MAP,
                Map.of("k", List.of(1, "two")),
                "a/b",
                properties,
                9L,
                "c",
                Topic.of("reply/here"),
                "kind");
        node.publish(Message.to(Address.parse(address), content)
                .key(new byte[] {1})
                .priority(7)
                .timestampMillis(123));
        node.publish(Message.to(Address.parse(address), Content.of(BodyKind.NONE, null)));
        node.publish(Message.to(Address.parse(address), Content.of(BodyKind.BYTES, new byte[0])));
        node.restart();
        List<Message> read = address.startsWith("log") ? node.follower("l;from=0", 3).messages : node.messagesIn("q");
        assertThat(read.get(0))
                .extracting(
                        Message::address, Message::content, Message::key, Message::priority, Message::timestampMillis)
                .containsExactly(Address.parse(address), content, new byte[] {1}, 7, 123L);
        assertThat(read.get(1).content().body()).isNull();
        assertThat(read.get(2).content().body()).isEmpty();
    }

    @Test
    void aDamagedRecordIsReportedAndNeverDelivered() {
        node.publish(L, "sound");
        node.stop();
        String path = node.disk.paths().stream()
                .filter(name -> name.endsWith(".log"))
                .findFirst()
                .orElseThrow();
        byte[] bytes = node.disk.bytes(path);
        bytes[70] ^= 1;
        node.disk.put(path, bytes);
        node.kill();
        Worker follower = node.follower("l;from=0", 1);
        assertThat(follower.received()).isEmpty();
        assertThat(follower.ended).hasMessageContaining(path + " is damaged at offset 0");
    }
}
