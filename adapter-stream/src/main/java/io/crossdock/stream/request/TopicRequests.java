package io.crossdock.stream.request;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Logs;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreatePartitionsResponseData.CreatePartitionsTopicResult;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicConfigs;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Creates, grows, trims and deletes topics.  */
final class TopicRequests {
    private static final long TO_THE_END = -1;

    private TopicRequests() {}

    static Future<CreateTopicsResponseData> create(Call call, CreateTopicsRequestData request) {
        CreateTopicsResponseData response = new CreateTopicsResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            var result = new CreatableTopicResult().setName(topic.name());
            response.topics().add(result);
            parts.add(Failures.part(
                    () -> declare(call, spec(call, topic), request.validateOnly(), result),
                    (code, detail) -> result.setErrorCode(code).setErrorMessage(detail)));
        }
        return Future.join(parts).map(response);
    }

    private static LogSpec spec(Call call, CreatableTopic topic) {
        Failures.checkTopicName(topic.name());
        call.partitions().checkSee(topic.name());
        if (topic.replicationFactor() == 0 || topic.replicationFactor() < -1) {
            throw Errors.INVALID_REPLICATION_FACTOR.exception("the replication factor must be positive, or -1");
        }
        checkReplicas(call, topic.replicationFactor(), !topic.assignments().isEmpty());
        int partitions = topic.assignments().isEmpty()
                ? topic.numPartitions()
                : topic.assignments().size();
        Settings settings = partitions == -1 ? Settings.NONE : withPartitions(Settings.NONE, partitions);
        Map<String, @Nullable String> configs = new LinkedHashMap<>();
        topic.configs().forEach(config -> configs.put(config.name(), config.value()));
        return new LogSpec(topic.name(), TopicConfigs.withAll(call, topic.name(), settings, configs), List.of());
    }

    /** A single node takes any wish, so that an application which is written for a cluster runs against it. */
    private static void checkReplicas(Call call, int factor, boolean assigned) {
        if (call.server().host().cluster().members() == 1) {
            return;
        }
        int given = new Replicas(call).factor();
        if (factor > given) {
            throw Errors.INVALID_REPLICATION_FACTOR.exception(
                    "each partition has " + given + " replicas in this cluster");
        } else if (assigned) {
            throw Errors.INVALID_REPLICA_ASSIGNMENT.exception(
                    "the cluster places replicas itself; give only the number of partitions");
        }
    }

    private static Settings withPartitions(Settings settings, int count) {
        try {
            return settings.with(LogSettings.PARTITIONS, LogSettings.PARTITIONS.parse(Integer.toString(count)));
        } catch (Refusal outOfRange) {
            throw Errors.INVALID_PARTITIONS.exception(outOfRange.detail());
        }
    }

    private static Future<CreatableTopicResult> declare(
            Call call, LogSpec spec, boolean validateOnly, CreatableTopicResult result) {
        Logs logs = call.session().logs();
        Future<Boolean> declared =
                validateOnly ? Future.succeededFuture(logs.find(spec.name()) == null) : logs.declare(spec);
        return declared.map(isNew -> {
            if (!isNew) {
                throw Errors.TOPIC_ALREADY_EXISTS.exception("Topic '" + spec.name() + "' already exists.");
            }
            if (!validateOnly) {
                TopicConfigs.logIfUnsynced(spec.name(), Settings.NONE, spec.settings());
            }
            LogSpec made = spec.withSettings(spec.settings().over(logs.inherited(spec.name())));
            for (ConfigValue value : TopicConfigs.describe(spec.settings(), made.settings())) {
                var config = new CreatableTopicConfigs().setName(value.name()).setValue(value.text());
                result.configs().add(config.setReadOnly(value.readOnly()).setConfigSource(value.source()));
            }
            Uuid id = validateOnly ? Uuid.ZERO_UUID : call.server().topicIds().of(call.log(spec.name()));
            return result.setTopicId(id)
                    .setNumPartitions(made.partitions())
                    .setReplicationFactor((short) new Replicas(call).factor())
                    .setErrorMessage(null);
        });
    }

    static Future<DeleteTopicsResponseData> delete(Call call, DeleteTopicsRequestData request) {
        DeleteTopicsResponseData response = new DeleteTopicsResponseData();
        List<DeleteTopicState> topics = new ArrayList<>(request.topics());
        request.topicNames().forEach(name -> topics.add(new DeleteTopicState().setName(name)));
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : topics) {
            var result = new DeletableTopicResult().setName(topic.name()).setTopicId(topic.topicId());
            response.responses().add(result);
            parts.add(Failures.part(
                    () -> {
                        LogRef log = topic.name() == null ? call.log(topic.topicId()) : call.log(topic.name());
                        return call.session().logs().delete(unlessStream(log).name());
                    },
                    (code, detail) -> result.setErrorCode(code).setErrorMessage(detail)));
        }
        return Future.join(parts).map(response);
    }

    /** A Kafka client may read and write an AMQP stream, but may not change one, since it takes it for its own topic. */
    static void refuseStream(LogSpec log) {
        if (log.isStream()) {
            throw Errors.POLICY_VIOLATION.exception(
                    Text.quote(log.name()) + " is an AMQP stream; change or delete it over AMQP or REST");
        }
    }

    private static LogRef unlessStream(LogRef log) {
        refuseStream(log.spec());
        return log;
    }

    static Future<CreatePartitionsResponseData> addPartitions(Call call, CreatePartitionsRequestData request) {
        CreatePartitionsResponseData response = new CreatePartitionsResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            var result = new CreatePartitionsTopicResult().setName(topic.name());
            response.results().add(result);
            parts.add(Failures.part(
                    () -> {
                        checkReplicas(
                                call,
                                -1,
                                topic.assignments() != null
                                        && !topic.assignments().isEmpty());
                        return grow(call, call.log(topic.name()), topic.count(), request.validateOnly());
                    },
                    (code, detail) -> result.setErrorCode(code).setErrorMessage(detail)));
        }
        return Future.join(parts).map(response);
    }

    private static Future<Boolean> grow(Call call, LogRef log, int count, boolean validateOnly) {
        if (count <= log.partitions()) {
            throw Errors.INVALID_PARTITIONS.exception("the topic already has " + log.partitions() + " partitions");
        }
        LogSpec stated = ConfigRequests.stated(call, log);
        return ConfigRequests.redefine(call, stated, withPartitions(stated.settings(), count), validateOnly);
    }

    static Future<DeleteRecordsResponseData> deleteRecords(Call call, DeleteRecordsRequestData request) {
        DeleteRecordsResponseData response = new DeleteRecordsResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var topic : request.topics()) {
            var results = new DeleteRecordsTopicResult().setName(topic.name());
            response.topics().add(results);
            for (var partition : topic.partitions()) {
                var result = new DeleteRecordsPartitionResult()
                        .setPartitionIndex(partition.partitionIndex())
                        .setLowWatermark(-1);
                results.partitions().add(result);
                parts.add(Failures.part(
                        () -> trim(call.partitions(), unlessStream(call.log(topic.name())), partition)
                                .map(result::setLowWatermark),
                        (code, detail) -> result.setErrorCode(code)));
            }
        }
        return Future.join(parts).map(response);
    }

    private static Future<Long> trim(Partitions partitions, LogRef log, DeleteRecordsPartition asked) {
        if (TopicConfigs.cleanupPolicy(log.spec().settings()).equals("compact")) {
            throw Errors.POLICY_VIOLATION.exception();
        }
        int index = asked.partitionIndex();
        return asked.offset() == TO_THE_END
                ? partitions
                        .bounds(log, index)
                        .compose(bounds -> partitions.deleteBefore(log, index, bounds.endOffset()))
                : partitions.deleteBefore(log, index, asked.offset());
    }
}
