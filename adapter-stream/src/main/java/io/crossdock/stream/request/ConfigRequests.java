package io.crossdock.stream.request;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.KeptSettings;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.config.StreamSettings;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Describes and alters configs. A broker's own can only be read. */
final class ConfigRequests {
    private ConfigRequests() {}

    static Future<DescribeConfigsResponseData> describe(Call call, DescribeConfigsRequestData request) {
        DescribeConfigsResponseData response = new DescribeConfigsResponseData();
        for (var resource : request.resources()) {
            var result = new DescribeConfigsResult()
                    .setResourceType(resource.resourceType())
                    .setResourceName(resource.resourceName());
            response.results().add(result);
            List<String> keys = Objects.requireNonNullElse(resource.configurationKeys(), List.of());
            try {
                values(call, resource).stream()
                        .filter(value -> keys.isEmpty() || keys.contains(value.name()))
                        .forEach(value -> result.configs()
                                .add(new DescribeConfigsResourceResult()
                                        .setName(value.name())
                                        .setValue(value.text())
                                        .setReadOnly(value.readOnly())
                                        .setConfigType(value.type())
                                        .setConfigSource(value.source())));
            } catch (ApiException refused) {
                result.setErrorCode(Failures.code(refused)).setErrorMessage(refused.getMessage());
            }
        }
        return Future.succeededFuture(response);
    }

    private static List<TopicConfigs.Value> values(Call call, DescribeConfigsResource resource) {
        if (resource.resourceType() != ConfigResource.Type.BROKER.id()) {
            return TopicConfigs.describe(topic(call, resource.resourceType(), resource.resourceName())
                    .settings());
        }
        AdapterHost host = call.server().host();
        Duration transactionTimeout = host.settings().get(StreamSettings.MAX_TRANSACTION_TIMEOUT);
        Map<String, Object> facts = new TreeMap<>(Map.of(
                "broker.id", call.self(),
                "default.replication.factor", 1,
                "log.cleanup.policy", TopicConfigs.cleanupPolicy(Settings.NONE),
                "log.retention.ms", LogSettings.RETENTION.defaultValue().toMillis(),
                "message.max.bytes", host.limits().messageBytes(),
                "num.partitions", LogSettings.PARTITIONS.defaultValue(),
                "transaction.max.timeout.ms", transactionTimeout.toMillis()));
        return facts.entrySet().stream()
                .map(fact -> new TopicConfigs.Value(
                        fact.getKey(), fact.getValue().toString(), (byte) 0, TopicConfigs.FROM_DEFAULT, true))
                .toList();
    }

    private static LogSpec topic(Call call, byte type, String name) {
        if (type != ConfigResource.Type.TOPIC.id()) {
            throw Errors.INVALID_REQUEST.exception("only a topic has configs that Kafka clients can change");
        }
        return call.log(name).spec();
    }

    static Future<AlterConfigsResponseData> replace(Call call, AlterConfigsRequestData request) {
        AlterConfigsResponseData response = new AlterConfigsResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var resource : request.resources()) {
            var answer = new AlterConfigsResponseData.AlterConfigsResourceResponse()
                    .setResourceType(resource.resourceType())
                    .setResourceName(resource.resourceName());
            response.responses().add(answer);
            parts.add(Failures.part(
                    () -> {
                        LogSpec log = topic(call, resource.resourceType(), resource.resourceName());
                        Map<String, @Nullable String> configs = new LinkedHashMap<>();
                        resource.configs().forEach(config -> configs.put(config.name(), config.value()));
                        Settings given = TopicConfigs.withAll(call, TopicConfigs.withDefaults(log.settings()), configs);
                        LogSpec next = KeptSettings.of(
                                new LogSpec(log.name(), given, log.subscriptions()),
                                call.session().logs(),
                                key -> TopicConfigs.states(configs.keySet(), key));
                        return redefine(call, log, next.settings(), request.validateOnly());
                    },
                    (code, detail) -> answer.setErrorCode(code).setErrorMessage(detail)));
        }
        return Future.join(parts).map(response);
    }

    static Future<IncrementalAlterConfigsResponseData> alter(Call call, IncrementalAlterConfigsRequestData request) {
        IncrementalAlterConfigsResponseData response = new IncrementalAlterConfigsResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var changes : request.resources()) {
            var answer = new IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse();
            response.responses()
                    .add(answer.setResourceName(changes.resourceName()).setResourceType(changes.resourceType()));
            parts.add(Failures.part(
                    () -> {
                        LogSpec log = topic(call, changes.resourceType(), changes.resourceName());
                        return redefine(call, log, altered(call, log.settings(), changes), request.validateOnly());
                    },
                    (code, detail) -> answer.setErrorCode(code).setErrorMessage(detail)));
        }
        return Future.join(parts).map(response);
    }

    private static Settings altered(
            Call call, Settings before, IncrementalAlterConfigsRequestData.AlterConfigsResource changes) {
        Map<String, @Nullable String> configs = new LinkedHashMap<>();
        for (var change : changes.configs()) {
            OpType operation = OpType.forId(change.configOperation());
            String value = operation == OpType.DELETE ? null : change.value();
            if (operation == null || (operation != OpType.DELETE && value == null)) {
                throw Errors.INVALID_REQUEST.exception("a change needs a known operation, and a value");
            } else if (value != null && operation != OpType.SET) {
                if (!change.name().equals(TopicConfigs.CLEANUP_POLICY)) {
                    throw Errors.INVALID_CONFIG.exception(Text.quote(change.name()) + " is not a list");
                }
                Set<String> policies = new TreeSet<>(TopicConfigs.items(TopicConfigs.cleanupPolicy(before)));
                TopicConfigs.items(value).forEach(operation == OpType.APPEND ? policies::add : policies::remove);
                value = String.join(",", policies);
            }
            configs.put(change.name(), value);
        }
        return TopicConfigs.withAll(call, before, configs);
    }

    static Future<Boolean> redefine(Call call, LogSpec log, Settings settings, boolean validateOnly) {
        TopicRequests.refuseStream(log);
        return validateOnly
                ? Future.succeededFuture(false)
                : call.session()
                        .logs()
                        .define(new LogSpec(log.name(), settings, log.subscriptions()))
                        .onSuccess(defined -> TopicConfigs.logIfUnsynced(log.name(), log.settings(), settings));
    }
}
