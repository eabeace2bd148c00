package io.crossdock.stream.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientResponse;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.DefaultHostResolver;
import org.apache.kafka.clients.ManualMetadataUpdater;
import org.apache.kafka.clients.NetworkClient;
import org.apache.kafka.clients.NetworkClientUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.FetchResponse;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/**
 * The topic that a mirror copies, on the other broker. It fetches below Kafka's consumer, which would hide the batches
 * and their compression. One thread uses it, and blocks.
 */
final class MirrorSource implements AutoCloseable {
    private static final int PATIENCE_MILLIS = (int) BridgeClients.PATIENCE.toMillis();
    private static final int MIN_FETCH_BYTES = 256 << 10;
    private static final short LAST_FETCH_BY_NAME = 12;

    private final String topic;
    private final Admin admin;
    private final Metrics metrics = new Metrics();
    private final NetworkClient network;
    private Uuid topicId = Uuid.ZERO_UUID;
    private List<TopicPartitionInfo> partitions = List.of();
    private int turn;

    MirrorSource(Connector.Target target) {
        topic = target.remote();
        Map<String, Object> config = BridgeClients.config(
                target, Map.of("request.timeout.ms", PATIENCE_MILLIS, "default.api.timeout.ms", PATIENCE_MILLIS));
        AdminClientConfig parsed = new AdminClientConfig(config) {};
        network = ClientUtils.createNetworkClient(
                parsed,
                parsed.getList("bootstrap.servers"),
                target.id(),
                metrics,
                "mirror",
                new LogContext(),
                new ApiVersions(),
                Time.SYSTEM,
                1,
                6 * PATIENCE_MILLIS,
                null,
                new ManualMetadataUpdater(),
                new DefaultHostResolver(),
                null,
                null);
        admin = Admin.create(config);
    }

    /** Learns the topic's id, partitions and leaders anew. */
    void describe() throws InterruptedException {
        try {
            TopicDescription found = requireNonNull(
                    await(admin.describeTopics(List.of(topic)).allTopicNames()).get(topic));
            topicId = found.topicId();
            partitions = found.partitions();
        } catch (UnknownTopicOrPartitionException missing) {
            throw Refusal.notFound("the other broker has no topic " + Text.quote(topic));
        }
    }

    Uuid topicId() {
        return topicId;
    }

    int partitions() {
        return partitions.size();
    }

    Map<String, String> configs() throws InterruptedException {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return requireNonNull(
                        await(admin.describeConfigs(List.of(resource)).all()).get(resource))
                .entries()
                .stream()
                .filter(entry -> entry.value() != null)
                .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
    }

    /** By partition. An end includes the records of open transactions. */
    long[] offsets(OffsetSpec which) throws InterruptedException {
        long[] offsets = new long[partitions.size()];
        await(admin.listOffsets(all().stream().collect(Collectors.toMap(each -> each, each -> which)))
                        .all())
                .forEach((partition, found) -> offsets[partition.partition()] = found.offset());
        return offsets;
    }

    private List<TopicPartition> all() {
        return partitions.stream()
                .map(each -> new TopicPartition(topic, each.partition()))
                .toList();
    }

    List<String> groups() throws InterruptedException {
        return await(admin.listGroups().all()).stream()
                .filter(group -> group.isSimpleConsumerGroup()
                        || group.protocol().isEmpty()
                        || group.protocol().equals("consumer"))
                .map(GroupListing::groupId)
                .toList();
    }

    /** The committed positions in the topic, of those groups that have any. */
    Map<String, Map<Integer, OffsetAndMetadata>> positions(List<String> groups) throws InterruptedException {
        Map<String, Map<Integer, OffsetAndMetadata>> found = new HashMap<>();
        if (groups.isEmpty()) {
            return found;
        }
        var asked = new ListConsumerGroupOffsetsSpec().topicPartitions(all());
        var answers = admin.listConsumerGroupOffsets(
                groups.stream().distinct().collect(Collectors.toMap(group -> group, group -> asked)));
        await(answers.all())
                .forEach((group, offsets) -> offsets.forEach((partition, offset) -> {
                    if (offset != null) {
                        found.computeIfAbsent(group, unused -> new TreeMap<>()).put(partition.partition(), offset);
                    }
                }));
        return found;
    }

    /** Those of the groups that have a member which is assigned some of the topic. */
    List<String> reading(List<String> groups) throws InterruptedException {
        return await(admin.describeConsumerGroups(groups).all()).values().stream()
                .filter(group -> group.members().stream()
                        .flatMap(member -> member.assignment().topicPartitions().stream())
                        .anyMatch(partition -> partition.topic().equals(topic)))
                .map(ConsumerGroupDescription::groupId)
                .sorted()
                .toList();
    }

    /** Asks every leader at once for what has an outcome. A partition whose leader does not answer is left out. */
    List<FetchResponseData.PartitionData> fetch(long[] offsets, int waitMillis) {
        Map<Node, Map<TopicPartition, FetchRequest.PartitionData>> byLeader = new HashMap<>();
        // Each partition comes first in turn, since the first ones may use up a fetch.
        List<TopicPartitionInfo> inTurn = new ArrayList<>(partitions);
        Collections.rotate(inTurn, turn++);
        for (TopicPartitionInfo each : inTurn) {
            if (each.leader() != null && !each.leader().isEmpty()) {
                byLeader.computeIfAbsent(each.leader(), unused -> new LinkedHashMap<>())
                        .put(
                                new TopicPartition(topic, each.partition()),
                                new FetchRequest.PartitionData(
                                        topicId,
                                        offsets[each.partition()],
                                        -1,
                                        Connector.MAX_HELD_BYTES,
                                        Optional.empty()));
            }
        }
        short version = topicId.equals(Uuid.ZERO_UUID) ? LAST_FETCH_BY_NAME : ApiKeys.FETCH.latestVersion();
        int maxBytes = Math.max(MIN_FETCH_BYTES, Connector.MAX_HELD_BYTES / Math.max(1, byLeader.size()));
        List<ClientResponse> responses = new ArrayList<>();
        byLeader.keySet().removeIf(leader -> !connect(leader));
        byLeader.forEach((leader, wanted) -> {
            var request = FetchRequest.Builder.forConsumer(version, waitMillis, 1, wanted)
                    .isolationLevel(IsolationLevel.READ_COMMITTED)
                    .setMaxBytes(maxBytes);
            long nowMillis = Time.SYSTEM.milliseconds();
            if (network.ready(leader, nowMillis)) {
                network.send(network.newClientRequest(leader.idString(), request, nowMillis, true), nowMillis);
            }
        });
        do {
            responses.addAll(network.poll(waitMillis + 10L, Time.SYSTEM.milliseconds()));
        } while (network.hasInFlightRequests());
        List<FetchResponseData.PartitionData> fetched = new ArrayList<>();
        for (ClientResponse response : responses) {
            if (response.versionMismatch() != null) {
                throw response.versionMismatch();
            }
            if (response.responseBody() instanceof FetchResponse body) {
                body.data().responses().forEach(each -> fetched.addAll(each.partitions()));
            }
        }
        return fetched;
    }

    private boolean connect(Node leader) {
        try {
            return NetworkClientUtils.awaitReady(network, leader, Time.SYSTEM, PATIENCE_MILLIS);
        } catch (IOException unreachable) {
            return false;
        }
    }

    private static <T> T await(KafkaFuture<T> answer) throws InterruptedException {
        try {
            return answer.get();
        } catch (ExecutionException failed) {
            throw failed.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(failed);
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
        network.close();
        metrics.close();
    }
}
