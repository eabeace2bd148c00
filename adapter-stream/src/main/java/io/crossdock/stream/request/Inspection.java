package io.crossdock.stream.request;

import io.crossdock.api.Futures;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsPartition;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeProducersResponseData.PartitionResponse;
import org.apache.kafka.common.message.DescribeProducersResponseData.TopicResponse;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.PartitionData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.ReplicaState;
import org.apache.kafka.common.protocol.Errors;

/** What consoles ask of a broker: its log directories, a partition's producers, and the quorum. */
final class Inspection {
    /** A node has one data folder, whose path is no business of a client's. */
    private static final String LOG_DIRECTORY = "data";

    private Inspection() {}

    /** Lists the partitions of which this node has a replica, with their size on the leader. */
    static Future<DescribeLogDirsResponseData> logDirectories(Call call, DescribeLogDirsRequestData request) {
        Replicas replicas = new Replicas(call);
        DescribeLogDirsResult directory = new DescribeLogDirsResult().setLogDir(LOG_DIRECTORY);
        Iterator<LogRef> logs = call.session().logs().list().stream()
                .filter(spec -> request.topics() == null || request.topics().find(spec.name()) != null)
                .flatMap(spec -> Stream.ofNullable(call.partitions().find(spec.name())))
                .iterator();
        // A topic that has gone, or whose shard is away, is left out.
        Future<Void> measured = Futures.inTurn(
                logs,
                log -> call.session().logs().describe(log.name()).onSuccess(status -> {
                    Set<Integer> asked = request.topics() == null
                            ? null
                            : Set.copyOf(request.topics().find(log.name()).partitions());
                    List<DescribeLogDirsPartition> here = status.partitions().stream()
                            .filter(partition -> asked == null || asked.contains(partition.index()))
                            .filter(partition ->
                                    replicas.of(log, partition.index()).all().contains(call.self()))
                            .map(partition -> new DescribeLogDirsPartition()
                                    .setPartitionIndex(partition.index())
                                    .setPartitionSize(partition.sizeBytes()))
                            .toList();
                    if (!here.isEmpty()) {
                        directory
                                .topics()
                                .add(new DescribeLogDirsTopic()
                                        .setName(log.name())
                                        .setPartitions(here));
                    }
                }));
        return measured.map(new DescribeLogDirsResponseData().setResults(List.of(directory)));
    }

    static Future<DescribeProducersResponseData> producers(Call call, DescribeProducersRequestData request) {
        DescribeProducersResponseData response = new DescribeProducersResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            TopicResponse answers = new TopicResponse().setName(topic.name());
            response.topics().add(answers);
            for (int index : new TreeSet<>(topic.partitionIndexes())) {
                PartitionResponse answer = new PartitionResponse().setPartitionIndex(index);
                answers.partitions().add(answer);
                parts.add(Failures.part(
                        () -> call.partitions()
                                .producers(call.log(topic.name()), index)
                                .map(all -> answer.setActiveProducers(
                                        all.stream().map(Inspection::described).toList())),
                        (code, detail) -> answer.setErrorCode(code).setErrorMessage(detail)));
            }
        }
        return Future.join(parts).map(response);
    }

    private static DescribeProducersResponseData.ProducerState described(Partitions.ProducerState producer) {
        return new DescribeProducersResponseData.ProducerState()
                .setProducerId(producer.id())
                .setProducerEpoch(producer.epoch())
                .setLastSequence(producer.lastSequence())
                .setLastTimestamp(producer.lastMillis())
                .setCoordinatorEpoch(-1)
                .setCurrentTxnStartOffset(producer.transactionStartOffset());
    }

    /** The quorum is the Raft group of the definitions. Its offsets count that group's entries. */
    static Future<DescribeQuorumResponseData> quorum(Call call, DescribeQuorumRequestData request) {
        return Authorization.onCluster(AdminSession.of(call.session()).clusterStatus())
                .map(status -> {
                    DescribeQuorumResponseData response = new DescribeQuorumResponseData();
                    for (var topic : request.topics()) {
                        List<PartitionData> partitions = topic.partitions().stream()
                                .map(partition -> new TopicPartition(topic.topicName(), partition.partitionIndex()))
                                .map(asked -> asked.equals(
                                                org.apache.kafka.common.internals.Topic
                                                        .CLUSTER_METADATA_TOPIC_PARTITION)
                                        ? quorum(status.shards().get(0))
                                        : new PartitionData()
                                                .setPartitionIndex(asked.partition())
                                                .setErrorCode(Errors.UNKNOWN_TOPIC_OR_PARTITION.code()))
                                .toList();
                        response.topics()
                                .add(new DescribeQuorumResponseData.TopicData()
                                        .setTopicName(topic.topicName())
                                        .setPartitions(partitions));
                    }
                    return response;
                });
    }

    private static PartitionData quorum(Nodes.Shard definitions) {
        PartitionData quorum = new PartitionData()
                .setLeaderId(definitions.leader() == 0 ? -1 : definitions.leader())
                .setLeaderEpoch(-1)
                .setHighWatermark(definitions.applied());
        for (Nodes.Copy copy : definitions.replicas()) {
            (copy.votes() ? quorum.currentVoters() : quorum.observers())
                    .add(new ReplicaState()
                            .setReplicaId(copy.node())
                            .setLogEndOffset(copy.lag() < 0 ? -1 : definitions.applied() - copy.lag()));
        }
        return quorum;
    }
}
