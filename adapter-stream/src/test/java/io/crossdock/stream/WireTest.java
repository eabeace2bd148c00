package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.values;
import static io.crossdock.stream.Wire.batch;
import static io.crossdock.stream.Wire.patched;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.LogSpec;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.fixtures.Brokers;
import io.crossdock.stream.config.Advertised;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.request.Apis;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.DescribeAclsRequest;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WireTest {
    private static final TopicPartition T0 = new TopicPartition("t", 0);

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private Wire wire;

    @BeforeEach
    void connect() throws IOException {
        kafka.broker.call(session -> session.logs().define(LogSpec.named("t")));
        wire = kafka.wire();
    }

    private long endOffset() {
        return kafka.broker
                .call(session -> session.logs().describe("t"))
                .partitions()
                .get(0)
                .endOffset();
    }

    @Test
    void aRetriedBatchIsStoredOnceAcrossARestart() throws IOException {
        wire.produce("t", batch(0, "a"));
        wire.produce("t", batch(1, "b", "c"));
        kafka.restart();
        wire = kafka.wire();

        assertThat(wire.produce("t", batch(1, "b", "c")).baseOffset()).isEqualTo(1);
        assertThat(wire.produceError("t", batch(9, "gap"))).isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
        assertThat(endOffset()).isEqualTo(3);
    }

    @Test
    void aTimestampPastTheTopicsLimitsIsRefused() throws Exception {
        kafka.createTopic(
                "timely", 1, "message.timestamp.before.max.ms=3600000", "message.timestamp.after.max.ms=3600000");
        for (long hours : new long[] {-2, 2, 0}) {
            SimpleRecord record = new SimpleRecord(System.currentTimeMillis() + hours * 3_600_000, new byte[1]);
            assertThat(wire.produceError("timely", MemoryRecords.withRecords(Compression.NONE, record)))
                    .isEqualTo(hours == 0 ? Errors.NONE : Errors.INVALID_TIMESTAMP);
        }
    }

    @Test
    void theOlderAlterConfigsResetsWhatItLeavesOutUnlessThatKeepsData() throws Exception {
        kafka.createTopic("kept", 1, "cleanup.policy=compact", "retention.ms=-1", "segment.ms=1000");
        AlterConfigsRequestData request = new AlterConfigsRequestData();
        request.resources()
                .add(new AlterConfigsRequestData.AlterConfigsResource()
                        .setResourceType(ConfigResource.Type.TOPIC.id())
                        .setResourceName("kept"));
        wire.ask(request, 2, AlterConfigsResponseData.class);

        assertThat(kafka.broker
                        .call(session -> session.logs().describe("kept"))
                        .spec()
                        .settings()
                        .values())
                .containsEntry("compacted", "true")
                .containsEntry("retention", "0s")
                .doesNotContainKey("segmentAge");
    }

    @Test
    void aSequenceWrapsToZero() throws IOException {
        wire.produce("t", batch(Integer.MAX_VALUE - 2, "a", "b"));
        wire.produce("t", batch(Integer.MAX_VALUE, "c", "d"));

        assertThat(wire.produce("t", batch(1, "e")).baseOffset()).isEqualTo(4);
    }

    @Test
    void aBatchWithoutAMaximumTimestampIsFoundByTime() throws IOException {
        wire.produce("t", patched(batch(0, "a", "b", "c"), bytes -> bytes.putLong(35, -1)));
        var reader = kafka.reader("t");

        assertThat(reader.offsetsForTimes(Map.of(T0, 1_500L)).get(T0).offset()).isEqualTo(1);
        assertThat(values(reader, 3)).containsExactly("a", "b", "c");
    }

    @Test
    void aDamagedBatchGetsKafkasErrorAndNothingIsStored() throws IOException {
        MemoryRecords flipped = batch(0, "a");
        flipped.buffer().put(66, (byte) 9);

        assertThat(wire.produceError("t", flipped)).isEqualTo(Errors.CORRUPT_MESSAGE);
        assertThat(wire.produceError(
                        "t",
                        MemoryRecords.readableRecords(batch(0, "a").buffer().limit(30))))
                .isEqualTo(Errors.CORRUPT_MESSAGE);
        assertThat(wire.produceError("t", patched(batch(0, "a"), bytes -> bytes.putInt(57, 2))))
                .isEqualTo(Errors.INVALID_RECORD);
        assertThat(wire.produceError("t", patched(batch(0, "a"), bytes -> bytes.put(61, (byte) 100))))
                .isEqualTo(Errors.INVALID_RECORD);
        for (short attributes : new short[] {1, 2, 3, 4, 7, 0x20}) {
            assertThat(wire.produceError("t", patched(batch(0, "a"), bytes -> bytes.putShort(21, attributes))))
                    .isEqualTo(attributes < 8 ? Errors.CORRUPT_MESSAGE : Errors.INVALID_RECORD);
        }
        assertThat(wire.produceError("t", patched(batch(0, "a"), bytes -> bytes.putShort(21, (short) 0x10))))
                .isEqualTo(Errors.INVALID_TXN_STATE);
        assertThat(endOffset()).isZero();
    }

    @Test
    void aBatchThatIsOrInflatesPastTheLimitIsRefused() throws IOException {
        kafka.restartWith(BrokerSettings.MESSAGE_SIZE, 100_000L);
        wire = kafka.wire();

        for (CompressionType codec : CompressionType.values()) {
            MemoryRecords large =
                    MemoryRecords.withRecords(Compression.of(codec).build(), new SimpleRecord(new byte[200_000]));
            assertThat(wire.produceError("t", large)).as(codec.name).isEqualTo(Errors.MESSAGE_TOO_LARGE);
        }
        assertThat(endOffset()).isZero();
    }

    @Test
    void recordsAreEmptyAndNeverNull() throws IOException {
        wire.send(Wire.fetchRequest("t", 0, 0), 11);
        wire.send(Wire.fetchRequest("t", 5, 60_000), 11);
        wire.send(Wire.fetchRequest("missing", 0, 60_000), 4);

        for (Errors error : List.of(Errors.NONE, Errors.OFFSET_OUT_OF_RANGE, Errors.UNKNOWN_TOPIC_OR_PARTITION)) {
            var answer = wire.fetched();
            assertThat(Errors.forCode(answer.errorCode())).isEqualTo(error);
            assertThat(answer.records().sizeInBytes()).isZero();
        }
    }

    @Test
    void aLongPollEndsWithTheFirstBatchAndKeepsItsPlaceInLine() throws IOException {
        wire.send(Wire.fetchRequest("t", 0, 600_000), 12);
        wire.send(new MetadataRequestData(), 9);

        kafka.wire().produce("t", batch(0, "larger than the limit of one byte"));

        assertThat(((MemoryRecords) wire.fetched().records()).records()).hasSize(1);
        assertThat(wire.receive(MetadataResponseData.class).brokers()).hasSizeBetween(1, Brokers.NODES);
    }

    @Test
    void anUnknownApiVersionsRequestGetsTheFirstVersionsAnswer() throws IOException {
        wire.out.write(HexFormat.of().parseHex("0000000a" + "0012" + "0063" + "0000002a" + "ffff"));

        ByteBuffer frame = ByteBuffer.wrap(wire.in.readNBytes(wire.in.readInt()));
        assertThat(frame.getInt()).isEqualTo(42);
        var answer = new ApiVersionsResponseData(new ByteBufferAccessor(frame), (short) 0);
        assertThat(Errors.forCode(answer.errorCode())).isEqualTo(Errors.UNSUPPORTED_VERSION);
        assertThat(answer.apiKeys().find(ApiKeys.PRODUCE.id).minVersion()).isZero();
    }

    @Test
    void everyAdvertisedVersionIsAnswered() throws IOException {
        for (var api : Apis.versions().apiKeys()) {
            ApiKeys key = ApiKeys.forId(api.apiKey());
            for (int version = key.oldestVersion(); version <= api.maxVersion(); version++) {
                ApiMessage request = key.messageType.newRequest();
                if (request instanceof ProduceRequestData produce) {
                    produce.setAcks((short) 1);
                } else if (request instanceof DescribeAclsRequestData) {
                    // Kafka's parser takes an empty filter for malformed.
                    request = new DescribeAclsRequest.Builder(AclBindingFilter.ANY)
                            .build((short) version)
                            .data();
                }
                try (Wire fresh = new Wire(kafka.port())) {
                    assertThat(fresh.ask(request, version, ApiMessage.class).apiKey())
                            .isEqualTo(key.id);
                } catch (EOFException closed) {
                    throw new AssertionError(key + " " + version, closed);
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "7fffffff0003",
                "ffffffff0003",
                "000000020003",
                "0000000803e700000000002a",
                "0000000e000300010000002affff7fffffff"
            })
    void aMalformedRequestClosesOnlyItsConnection(String hex) throws IOException {
        wire.out.write(HexFormat.of().parseHex(hex));

        assertThat(wire.in.read()).isEqualTo(-1);
        assertThat(kafka.wire().produceError("t", batch(0, "a"))).isEqualTo(Errors.NONE);
    }

    @Test
    void advertisesTheAddressThatWasReachedUnlessToldAnother() throws IOException {
        int port = kafka.port();
        assertThat(advertised(kafka.wire(port)))
                .hasSizeBetween(1, Brokers.NODES)
                .contains("127.0.0.1:" + port);
        assertThat(Advertised.parse("").orElse(new InetSocketAddress("192.0.2.7", 9092)))
                .isEqualTo(new Advertised("192.0.2.7", 9092));

        kafka.restartWith(StreamSettings.ADVERTISED, "broker.example:19092");

        assertThat(advertised(kafka.wire())).containsOnly("broker.example:19092");
        assertThatThrownBy(() -> Advertised.parse("PLAINTEXT://a:1")).hasMessageContaining("kafka.advertised");
    }

    private static List<String> advertised(Wire asked) throws IOException {
        return asked.ask(new MetadataRequestData(), 9, MetadataResponseData.class).brokers().stream()
                .map(broker -> broker.host() + ":" + broker.port())
                .toList();
    }

    @Test
    void membersGetExactlyTheBytesThatTheLeaderWrote() throws IOException {
        int coordinator = wire.ask(new FindCoordinatorRequestData().setKey("g"), 3, FindCoordinatorResponseData.class)
                .port();
        wire = kafka.wire(coordinator);
        Wire other = kafka.wire(coordinator);
        String leader = wire.ask(join("", 1), 2, JoinGroupResponseData.class).memberId();
        other.send(join("", 2), 2);
        KafkaFixture.until(() -> wire.ask(
                                new HeartbeatRequestData()
                                        .setGroupId("g")
                                        .setMemberId(leader)
                                        .setGenerationId(1),
                                1,
                                HeartbeatResponseData.class)
                        .errorCode()
                == Errors.REBALANCE_IN_PROGRESS.code());
        var led = wire.ask(join(leader, 1), 2, JoinGroupResponseData.class);
        String follower = other.receive(JoinGroupResponseData.class).memberId();
        byte[] odd = {-1, 0, 7};

        other.send(sync(follower), 1);
        wire.send(
                sync(leader)
                        .setAssignments(List.of(new SyncGroupRequestAssignment()
                                .setMemberId(follower)
                                .setAssignment(odd))),
                5);

        assertThat(led.members()).map(member -> (int) member.metadata()[0]).containsExactly(1, 2);
        assertThat(other.receive(SyncGroupResponseData.class).assignment()).isEqualTo(odd);
        assertThat(wire.receive(SyncGroupResponseData.class).assignment()).isEmpty();
    }

    private static JoinGroupRequestData join(String memberId, int metadata) {
        var request = new JoinGroupRequestData()
                .setGroupId("g")
                .setMemberId(memberId)
                .setProtocolType("consumer")
                .setSessionTimeoutMs(60_000);
        request.protocols()
                .add(new JoinGroupRequestProtocol().setName("own").setMetadata(new byte[] {(byte) metadata}));
        return request;
    }

    private static SyncGroupRequestData sync(String memberId) {
        return new SyncGroupRequestData()
                .setGroupId("g")
                .setMemberId(memberId)
                .setGenerationId(2)
                .setProtocolType("consumer")
                .setProtocolName("own");
    }
}
