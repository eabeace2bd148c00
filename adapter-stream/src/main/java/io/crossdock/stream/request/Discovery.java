package io.crossdock.stream.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.Grant;
import io.crossdock.api.LogSpec;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.log.LogRef;
import io.crossdock.stream.acl.UserAcls;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.config.Advertised;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponsePartition;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponseTopic;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData.Coordinator;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Metadata, DescribeTopicPartitions, DescribeCluster and FindCoordinator. A partition's leader is the node that leads its shard, but every node
 * serves it, so stale metadata costs only a hop, and no request is refused for its leader epoch.
 */
final class Discovery {
    private static final byte BROKER_ENDPOINTS = 1;
    private static final byte TRANSACTION_KEY = 1;

    private static final int MAX_PARTITIONS_PER_PAGE = 2_000;

    private Discovery() {}

    static Future<MetadataResponseData> metadata(Call call, MetadataRequestData request) {
        MetadataResponseData response = new MetadataResponseData()
                .setClusterId(call.server().topicIds().clusterId())
                .setControllerId(call.self());
        Map<Integer, Advertised> brokers = call.brokers();
        var listed = response.brokers();
        brokers.forEach((node, at) -> listed.add(
                new MetadataResponseBroker().setNodeId(node).setHost(at.host()).setPort(at.port())));
        Replicas replicas = new Replicas(call);
        if (request.topics() == null || (call.version() == 0 && request.topics().isEmpty())) {
            call.session().logs().list().stream()
                    .map(spec -> call.partitions().find(spec.name()))
                    .filter(Objects::nonNull)
                    .forEach(log -> response.topics().add(describe(call, log, index -> replicas.of(log, index))));
            return Future.succeededFuture(response);
        }
        List<Future<MetadataResponseTopic>> topics = request.topics().stream()
                .distinct()
                .map(topic -> Futures.attempt(() -> topic.name() != null && ReplyTokens.isToken(topic.name())
                                ? Future.succeededFuture(describeToken(call, topic.name()))
                                : find(call, topic, request.allowAutoTopicCreation())
                                        .map(log -> describe(call, log, index -> replicas.of(log, index))))
                        .otherwise(failure -> new MetadataResponseTopic()
                                .setName(topic.name() == null && call.version() < 12 ? "" : topic.name())
                                .setTopicId(topic.topicId())
                                .setErrorCode(Failures.code(failure))))
                .toList();
        return Future.join(topics).map(found -> {
            topics.forEach(topic -> response.topics().add(topic.result()));
            return response;
        });
    }

    private static Future<LogRef> find(Call call, MetadataRequestTopic topic, boolean create) {
        if (!topic.topicId().equals(Uuid.ZERO_UUID) || topic.name() == null) {
            LogRef log = call.log(topic.topicId());
            call.partitions().checkSee(log.name());
            return Future.succeededFuture(log);
        }
        Failures.checkTopicName(topic.name());
        call.partitions().checkSee(topic.name());
        return create
                        && call.partitions().find(topic.name()) == null
                        && !UserAcls.onlyUses(call.session(), Grant.Kind.LOG, topic.name())
                ? call.partitions().ensure(topic.name())
                : Future.succeededFuture(call.log(topic.name()));
    }

    /** Describes a reply token as a topic with one partition. Clients need a topic id, so it is derived from the name. */
    private static MetadataResponseTopic describeToken(Call call, String token) {
        Failures.checkTopicName(token);
        call.session().checkPublish(new Address.Log(token));
        UUID id = UUID.nameUUIDFromBytes(token.getBytes(UTF_8));
        return describe(call, new LogRef(0, LogSpec.named(token), 1), index -> Replicas.Placement.only(call.self(), -1))
                .setTopicId(new Uuid(id.getMostSignificantBits(), id.getLeastSignificantBits()));
    }

    private static MetadataResponseTopic describe(Call call, LogRef log, IntFunction<Replicas.Placement> placements) {
        return new MetadataResponseTopic()
                .setName(log.name())
                .setTopicId(call.server().topicIds().of(log))
                .setPartitions(IntStream.range(0, log.partitions())
                        .mapToObj(index -> {
                            Replicas.Placement at = placements.apply(index);
                            return new MetadataResponsePartition()
                                    .setPartitionIndex(index)
                                    .setLeaderId(at.leader())
                                    .setLeaderEpoch(at.epoch())
                                    .setReplicaNodes(at.all())
                                    .setIsrNodes(at.inSync())
                                    .setOfflineReplicas(at.offline());
                        })
                        .toList());
    }

    /** Answers with a page of partitions in the order of their topics' names, and a cursor if there are more. */
    static Future<DescribeTopicPartitionsResponseData> describePartitions(
            Call call, DescribeTopicPartitionsRequestData request) {
        var from = Objects.requireNonNullElse(request.cursor(), new DescribeTopicPartitionsRequestData.Cursor());
        if (from.partitionIndex() < 0) {
            throw Errors.INVALID_REQUEST.exception("the cursor's partition is negative");
        }
        Stream<String> names = request.topics().isEmpty()
                ? call.session().logs().list().stream().map(LogSpec::name)
                : request.topics().stream().map(topic -> topic.name());
        DescribeTopicPartitionsResponseData response = new DescribeTopicPartitionsResponseData();
        Replicas replicas = new Replicas(call);
        int room = Math.max(1, Math.min(MAX_PARTITIONS_PER_PAGE, request.responsePartitionLimit()));
        for (String name : names.collect(Collectors.toCollection(TreeSet::new)).tailSet(from.topicName())) {
            var topic = new DescribeTopicPartitionsResponseTopic().setName(name);
            short hidden = Failures.codeOf(() -> call.partitions().checkSee(name));
            LogRef log = hidden == Errors.NONE.code() ? call.partitions().find(name) : null;
            int next = name.equals(from.topicName()) ? from.partitionIndex() : 0;
            if (room > 0) {
                response.topics().add(topic);
            }
            if (hidden != Errors.NONE.code()) {
                topic.setErrorCode(hidden);
            } else if (log == null) {
                topic.setErrorCode(
                        (Address.Log.isLegal(name) ? Errors.UNKNOWN_TOPIC_OR_PARTITION : Errors.INVALID_TOPIC_EXCEPTION)
                                .code());
            } else {
                topic.setTopicId(call.server().topicIds().of(log));
                for (; next < log.partitions() && room > 0; next++, room--) {
                    topic.partitions().add(describe(replicas.of(log, next)).setPartitionIndex(next));
                }
            }
            if (log == null ? room == 0 : next < log.partitions()) {
                response.setNextCursor(new DescribeTopicPartitionsResponseData.Cursor()
                        .setTopicName(name)
                        .setPartitionIndex(next));
                break;
            }
        }
        return Future.succeededFuture(response);
    }

    private static DescribeTopicPartitionsResponsePartition describe(Replicas.Placement at) {
        return new DescribeTopicPartitionsResponsePartition()
                .setLeaderId(at.leader())
                .setLeaderEpoch(at.epoch())
                .setReplicaNodes(at.all())
                .setIsrNodes(at.inSync())
                .setOfflineReplicas(at.offline())
                .setEligibleLeaderReplicas(List.of())
                .setLastKnownElr(List.of());
    }

    static Future<DescribeClusterResponseData> describeCluster(Call call, DescribeClusterRequestData request) {
        if (request.endpointType() != BROKER_ENDPOINTS) {
            throw Errors.MISMATCHED_ENDPOINT_TYPE.exception("there are no controller endpoints");
        }
        DescribeClusterResponseData response = new DescribeClusterResponseData()
                .setClusterId(call.server().topicIds().clusterId())
                .setControllerId(call.self());
        var listed = response.brokers();
        Map<Integer, Advertised> brokers = call.brokers();
        brokers.forEach((node, at) -> listed.add(
                new DescribeClusterBroker().setBrokerId(node).setHost(at.host()).setPort(at.port())));
        return Future.succeededFuture(response);
    }

    static Future<FindCoordinatorResponseData> findCoordinator(Call call, FindCoordinatorRequestData request) {
        if (request.keyType() < 0 || request.keyType() > TRANSACTION_KEY) {
            throw Errors.INVALID_REQUEST.exception("only groups and transactions have coordinators");
        }
        Map<Integer, Advertised> brokers = call.brokers();
        List<Coordinator> found = (call.version() < 4 ? List.of(request.key()) : request.coordinatorKeys())
                .stream()
                        .map(key -> {
                            int shard = request.keyType() == TRANSACTION_KEY
                                    ? call.shardOfTransaction(key)
                                    : call.shardOfGroup(key);
                            int owner = call.server().host().cluster().ownerOf(shard);
                            return coordinator(owner, brokers.get(owner)).setKey(key);
                        })
                        .toList();
        FindCoordinatorResponseData response = new FindCoordinatorResponseData();
        return Future.succeededFuture(
                call.version() >= 4
                        ? response.setCoordinators(found)
                        : response.setErrorCode(found.get(0).errorCode())
                                .setNodeId(found.get(0).nodeId())
                                .setHost(found.get(0).host())
                                .setPort(found.get(0).port()));
    }

    private static Coordinator coordinator(int node, @Nullable Advertised address) {
        return address == null
                ? new Coordinator()
                        .setErrorCode(Errors.COORDINATOR_NOT_AVAILABLE.code())
                        .setNodeId(-1)
                        .setPort(-1)
                : new Coordinator().setNodeId(node).setHost(address.host()).setPort(address.port());
    }
}
