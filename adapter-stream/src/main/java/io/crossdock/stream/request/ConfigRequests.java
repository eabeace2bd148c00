package io.crossdock.stream.request;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Grant;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.KeptSettings;
import io.crossdock.api.log.LogRef;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.config.GroupConfig;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.share.SharedGroup;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListConfigResourcesResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.DescribeConfigsResponse;
import org.jspecify.annotations.Nullable;

/** Describes and alters the configs of topics and groups. A broker's own can only be read. */
final class ConfigRequests {
    private ConfigRequests() {}

    static Future<DescribeConfigsResponseData> describe(Call call, DescribeConfigsRequestData request) {
        DescribeConfigsResponseData response = new DescribeConfigsResponseData();
        List<Future<?>> parts = new ArrayList<>();
        for (var resource : request.resources()) {
            var result = new DescribeConfigsResult()
                    .setResourceType(resource.resourceType())
                    .setResourceName(resource.resourceName());
            response.results().add(result);
            List<String> keys = Objects.requireNonNullElse(resource.configurationKeys(), List.of());
            parts.add(Failures.part(
                    () -> values(call, resource)
                            .map(values -> result.setConfigs(values.stream()
                                    .filter(value -> keys.isEmpty() || keys.contains(value.name()))
                                    .map(value -> described(value, request.includeSynonyms()))
                                    .toList())),
                    (code, detail) -> result.setErrorCode(code).setErrorMessage(detail)));
        }
        return Future.join(parts).map(response);
    }

    private static DescribeConfigsResourceResult described(ConfigValue value, boolean withSynonyms) {
        var itself = new DescribeConfigsResponseData.DescribeConfigsSynonym()
                .setName(value.name())
                .setValue(value.text())
                .setSource(value.source());
        return new DescribeConfigsResourceResult()
                .setName(value.name())
                .setValue(value.text())
                .setReadOnly(value.readOnly())
                .setConfigType(value.type())
                .setConfigSource(value.source())
                .setSynonyms(withSynonyms ? List.of(itself) : List.of());
    }

    private static Future<List<ConfigValue>> values(Call call, DescribeConfigsResource resource) {
        String name = resource.resourceName();
        return switch (ConfigResource.Type.forId(resource.resourceType())) {
            case BROKER -> Future.succeededFuture(ofBroker(call));
            case GROUP -> {
                if (Authorization.visible(call.session(), Grant.Kind.GROUP, List.of(name), id -> id)
                        .isEmpty()) {
                    throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
                }
                yield call.groupConfig(name)
                        .map(config -> config.keys().stream()
                                .map(key -> ConfigValue.of(key, config.given(), ConfigValue.FROM_GROUP))
                                .toList());
            }
            default -> Future.succeededFuture(describe(call, topic(call, resource.resourceType(), name)));
        };
    }

    /** Version 0 lists only subscriptions to clients' metrics, of which there are none. */
    static Future<ListConfigResourcesResponseData> list(Call call, ListConfigResourcesRequestData request) {
        Predicate<ConfigResource.Type> wanted = type -> call.version() > 0
                && (request.resourceTypes().isEmpty() || request.resourceTypes().contains(type.id()));
        Future<List<String>> groups = wanted.test(ConfigResource.Type.GROUP)
                ? call.coordinators().configuredGroups()
                : Future.succeededFuture(List.of());
        return groups.map(configured -> {
            Map<ConfigResource.Type, Stream<String>> names = new EnumMap<>(Map.of(
                    ConfigResource.Type.TOPIC,
                            call.session().logs().list().stream().map(LogSpec::name),
                    ConfigResource.Type.BROKER, call.brokers().keySet().stream().map(String::valueOf),
                    ConfigResource.Type.GROUP,
                            Authorization.visible(call.session(), Grant.Kind.GROUP, configured, id -> id).stream()));
            names.keySet().removeIf(wanted.negate());
            ListConfigResourcesResponseData response = new ListConfigResourcesResponseData();
            names.forEach((type, all) -> all.forEach(name -> response.configResources()
                    .add(new ListConfigResourcesResponseData.ConfigResource()
                            .setResourceType(type.id())
                            .setResourceName(name))));
            return response;
        });
    }

    private static List<ConfigValue> ofBroker(Call call) {
        AdapterHost host = call.server().host();
        Duration transactionTimeout = host.settings().get(StreamSettings.MAX_TRANSACTION_TIMEOUT);
        Map<String, Object> facts = new TreeMap<>(Map.of(
                "broker.id", call.self(),
                "default.replication.factor", new Replicas(call).factor(),
                "log.cleanup.policy", TopicConfigs.cleanupPolicy(Settings.NONE),
                "log.retention.ms", LogSettings.RETENTION.defaultValue().toMillis(),
                "message.max.bytes", host.limits().messageBytes(),
                "num.partitions", LogSettings.PARTITIONS.defaultValue(),
                "transaction.max.timeout.ms", transactionTimeout.toMillis()));
        return facts.entrySet().stream()
                .map(fact -> new ConfigValue(
                        fact.getKey(), fact.getValue().toString(), (byte) 0, ConfigValue.FROM_DEFAULT, true))
                .toList();
    }

    private static LogSpec topic(Call call, byte type, String name) {
        if (type != ConfigResource.Type.TOPIC.id()) {
            throw Errors.INVALID_REQUEST.exception("only topics and groups have configs that Kafka clients can change");
        }
        call.partitions().checkSee(name);
        return stated(call, call.log(name));
    }

    /** The log without its defaults by pattern, which a change must not turn into settings of its own. */
    static LogSpec stated(Call call, LogRef log) {
        return Objects.requireNonNullElse(call.session().logs().find(log.name()), log.spec());
    }

    private static List<ConfigValue> describe(Call call, LogSpec stated) {
        return TopicConfigs.describe(
                stated.settings(), call.log(stated.name()).spec().settings());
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
                        Map<String, @Nullable String> configs = new LinkedHashMap<>();
                        resource.configs().forEach(config -> configs.put(config.name(), config.value()));
                        if (resource.resourceType() == ConfigResource.Type.GROUP.id()) {
                            return alterGroup(call, resource.resourceName(), configs, true, request.validateOnly());
                        }
                        LogSpec log = topic(call, resource.resourceType(), resource.resourceName());
                        Settings given = TopicConfigs.withAll(
                                call, log.name(), TopicConfigs.withDefaults(log.settings()), configs);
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
                        if (changes.resourceType() == ConfigResource.Type.GROUP.id()) {
                            return alterGroup(
                                    call,
                                    changes.resourceName(),
                                    altered(List.of(), changes),
                                    false,
                                    request.validateOnly());
                        }
                        LogSpec log = topic(call, changes.resourceType(), changes.resourceName());
                        Settings next = TopicConfigs.withAll(
                                call, log.name(), log.settings(), altered(describe(call, log), changes));
                        return redefine(call, log, next, request.validateOnly());
                    },
                    (code, detail) -> answer.setErrorCode(code).setErrorMessage(detail)));
        }
        return Future.join(parts).map(response);
    }

    private static Future<Boolean> alterGroup(
            Call call, String id, Map<String, @Nullable String> changes, boolean replace, boolean validateOnly) {
        Authorization.checkManagesGroup(call.session(), id);
        Future<Boolean> altered = call.coordinators()
                .alterConfig(id, changes, replace, validateOnly)
                .compose(given -> validateOnly || !(replace || changes.containsKey(GroupConfig.DELIVERY_LIMIT))
                        ? Futures.done()
                        : Futures.forEach(
                                SharedGroup.all(call.session(), call.partitions(), id).stream(),
                                shared -> shared.limitDeliveries(call.groupConfig(given))))
                .map(true);
        return validateOnly
                ? altered
                : AdminSession.of(call.session()).users().audited("group-configured", id, altered);
    }

    /** The new value of each config that the request names, or null for its default. */
    private static Map<String, @Nullable String> altered(
            List<ConfigValue> before, IncrementalAlterConfigsRequestData.AlterConfigsResource changes) {
        Map<String, @Nullable String> configs = new LinkedHashMap<>();
        for (var change : changes.configs()) {
            OpType operation = OpType.forId(change.configOperation());
            String value = operation == OpType.DELETE ? null : change.value();
            if (operation == null || (operation != OpType.DELETE && value == null)) {
                throw Errors.INVALID_REQUEST.exception("a change needs a known operation, and a value");
            } else if (value != null && operation != OpType.SET) {
                ConfigValue list = before.stream()
                        .filter(known -> known.name().equals(change.name())
                                && known.type() == DescribeConfigsResponse.ConfigType.LIST.id())
                        .findAny()
                        .orElseThrow(
                                () -> Errors.INVALID_CONFIG.exception(Text.quote(change.name()) + " is not a list"));
                Set<String> items = new LinkedHashSet<>(TopicConfigs.items(list.text()));
                TopicConfigs.items(value).forEach(operation == OpType.APPEND ? items::add : items::remove);
                value = String.join(",", items);
            }
            configs.put(change.name(), value);
        }
        return configs;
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
