package io.crossdock.cli.migrate.kafka;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connector;
import io.crossdock.cli.migrate.plan.RunningSource;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.stream.bridge.BridgeClients;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.jspecify.annotations.Nullable;

/** Asks a Kafka cluster what it has, with Kafka's admin client. It connects when it is asked, also after it was closed. */
public final class RunningKafka implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 20_000;

    /** The offsets of a partition whose records have an outcome. */
    record Range(long start, long end) {}

    final RunningSource source;
    private final Map<String, String> options;
    private @Nullable Admin admin;

    public RunningKafka(@Nullable RunningSource source, String mechanism) {
        if (source == null) {
            throw Failure.usage("Kafka's topics are not in its files, so give a broker in --from");
        } else if (!mechanism.matches("PLAIN|SCRAM-SHA-(256|512)")) {
            throw Failure.usage("--source-mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
        }
        this.source = source;
        options = source.user().isEmpty() ? Map.of() : Map.of("sasl.mechanism", mechanism);
    }

    Map<String, Object> mirror(String topic) {
        Map<String, Object> fields = source.bridge(source.url(), topic);
        fields.putAll(Map.of("mirror", true, "options", options));
        return fields;
    }

    /** By topic, how many partitions it has. */
    Map<String, Integer> topics(Predicate<String> wanted) {
        List<String> names = ask(client -> client.listTopics().names()).stream()
                .filter(wanted)
                .toList();
        Map<String, Integer> topics = new TreeMap<>();
        ask(client -> client.describeTopics(names).allTopicNames())
                .forEach((name, topic) -> topics.put(name, topic.partitions().size()));
        return topics;
    }

    Map<String, Config> configs(Set<String> topics) {
        List<ConfigResource> resources = topics.stream()
                .map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic))
                .toList();
        Map<String, Config> configs = new TreeMap<>();
        ask(client -> client.describeConfigs(resources).all())
                .forEach((topic, config) -> configs.put(topic.name(), config));
        return configs;
    }

    /** By topic, in order of partition. */
    Map<String, List<Range>> ranges(Map<String, Integer> topics) {
        List<TopicPartition> all = topics.entrySet().stream()
                .flatMap(topic ->
                        IntStream.range(0, topic.getValue()).mapToObj(i -> new TopicPartition(topic.getKey(), i)))
                .toList();
        Map<TopicPartition, Long> starts = offsets(all, OffsetSpec.earliest());
        Map<TopicPartition, Long> ends = offsets(all, OffsetSpec.latest());
        return all.stream()
                .collect(Collectors.groupingBy(
                        TopicPartition::topic,
                        Collectors.mapping(
                                each -> new Range(requireNonNull(starts.get(each)), requireNonNull(ends.get(each))),
                                Collectors.toList())));
    }

    private Map<TopicPartition, Long> offsets(List<TopicPartition> partitions, OffsetSpec which) {
        Map<TopicPartition, OffsetSpec> asked =
                partitions.stream().collect(Collectors.toMap(each -> each, each -> which));
        return ask(client -> client.listOffsets(asked, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                        .all())
                .entrySet()
                .stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, found -> found.getValue().offset()));
    }

    /** Empty if the cluster has no authorizer. */
    Optional<Collection<AclBinding>> acls() {
        return askIfServed(client -> client.describeAcls(AclBindingFilter.ANY).values());
    }

    Set<String> scramUsers() {
        return askIfServed(client -> client.describeUserScramCredentials().all())
                .orElse(Map.of())
                .keySet();
    }

    int quotas() {
        return askIfServed(client ->
                        client.describeClientQuotas(ClientQuotaFilter.all()).entities())
                .orElse(Map.of())
                .size();
    }

    private <T> T ask(Function<Admin, KafkaFuture<T>> question) {
        return askIfServed(question).orElseThrow(() -> new Failure(Exit.FAILED, source + " is too old a Kafka"));
    }

    private <T> Optional<T> askIfServed(Function<Admin, KafkaFuture<T>> question) {
        try {
            if (admin == null) {
                Connector.Target target = new Connector.Target(
                        "crossdock-migrate",
                        source.url(),
                        source.user(),
                        source.password(),
                        source.trust(),
                        "",
                        true,
                        1,
                        options);
                admin = Admin.create(BridgeClients.config(
                        target,
                        Map.of("request.timeout.ms", PATIENCE_MILLIS, "default.api.timeout.ms", PATIENCE_MILLIS)));
            }
            return Optional.of(question.apply(admin).get());
        } catch (ExecutionException | InterruptedException | KafkaException failed) {
            Throwable cause = Objects.requireNonNullElse(failed.getCause(), failed);
            if (cause instanceof SecurityDisabledException || cause instanceof UnsupportedVersionException) {
                return Optional.empty();
            } else if (cause instanceof AuthenticationException || cause instanceof AuthorizationException) {
                throw new Failure(
                        Exit.DENIED,
                        source + " refuses: " + cause.getMessage()
                                + "; the login must describe the cluster, and read topics and groups");
            }
            throw source.unreachable(cause);
        }
    }

    @Override
    public void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
            admin = null;
        }
    }
}
