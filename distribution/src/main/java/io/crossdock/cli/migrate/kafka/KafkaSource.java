package io.crossdock.cli.migrate.kafka;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.LogSettings;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.stream.request.TopicConfigs;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.errors.ApiException;

/** Reads a running Kafka's topics and ACLs, and the passwords in its files. */
public record KafkaSource(Plan plan, RunningKafka running) {
    public void read(List<Path> files, Pattern wanted, boolean promote) {
        KafkaUsers users = new KafkaUsers(plan);
        files.forEach(users::readFile);
        Map<String, Integer> topics =
                running.topics(name -> wanted.matcher(name).matches());
        running.configs(topics.keySet())
                .forEach((topic, config) -> define(topic, requireNonNull(topics.get(topic)), config));
        users.define(running);
        int quotas = running.quotas();
        if (quotas > 0) {
            plan.cannotCome(quotas + " quotas: set those of users again with kafka-configs.sh");
        }
        plan.cannotCome("the positions of share groups, and producers' ids: a producer starts anew here");
        plan.differs(
                "aborted records do not come, every batch is synced, and a log has this broker's number of replicas");
        plan.differs(
                promote
                        ? "each log becomes writable, unless its topic still grows or is read there; then its mirror ends"
                        : "the logs are read-only, and follow Kafka; move the consumers, stop the producers, and run this again with --promote");
        if (!topics.isEmpty()) {
            plan.transfer(
                    "the records of " + topics.size()
                            + " topics with their offsets, and their groups' positions; Kafka keeps all of them",
                    new MirrorTransfer(running, plan.target, topics, promote));
        }
    }

    /** The retention is that in effect, since the broker's default there is not the one here. */
    private void define(String topic, int partitions, Config config) {
        List<ConfigEntry> entries = config.entries().stream()
                .filter(entry -> entry.value() != null)
                .sorted(Comparator.comparing(ConfigEntry::name))
                .toList();
        Settings settings = TopicConfigs.retentionOf(
                entries.stream().collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value)));
        for (ConfigEntry entry : entries) {
            try {
                if (entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG) {
                    settings = TopicConfigs.withImported(settings, entry.name(), entry.value());
                }
            } catch (ApiException refused) {
                plan.cannotCome(entry.name() + " of " + Text.quote(topic) + ": " + refused.getMessage());
            }
        }
        plan.define(
                "logs", topic, settings.with(LogSettings.PARTITIONS, partitions).values());
    }
}
