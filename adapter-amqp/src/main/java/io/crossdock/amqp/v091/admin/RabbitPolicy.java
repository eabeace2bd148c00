package io.crossdock.amqp.v091.admin;

import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.topology.QueueArguments;
import io.crossdock.amqp.v091.topology.Streams;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.api.admin.NameExpression;
import io.crossdock.api.admin.PolicySpec;
import io.crossdock.api.admin.PolicySpec.Target;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A policy in RabbitMQ's words. Core keeps those words as the policy's attribute. */
public record RabbitPolicy(String applyTo, Map<String, @Nullable Object> definition) {
    private static final Set<Target> QUEUES = Set.of(Target.CLASSIC_QUEUE, Target.OTHER_QUEUE);
    private static final Set<Target> QUORUM = Set.of(Target.OTHER_QUEUE);
    private static final Set<Target> STREAMS = Set.of(Target.STREAM);
    private static final Set<Target> STORES = Set.of(Target.CLASSIC_QUEUE, Target.OTHER_QUEUE, Target.STREAM);
    private static final Map<String, Set<Target>> APPLY_TO = Map.of(
            "all",
            Set.of(Target.values()),
            "queues",
            STORES,
            "classic_queues",
            Set.of(Target.CLASSIC_QUEUE),
            "quorum_queues",
            QUORUM,
            "streams",
            STREAMS,
            "exchanges",
            Set.of(Target.EXCHANGE));

    /** The keys that have an effect. A policy passes over a queue whose type does not take one of its keys. */
    private static final Map<String, Set<Target>> KEYS = Map.ofEntries(
            Map.entry("message-ttl", QUEUES),
            Map.entry("expires", QUEUES),
            Map.entry("max-length", QUEUES),
            Map.entry("max-length-bytes", STORES),
            Map.entry("overflow", QUEUES),
            Map.entry("dead-letter-exchange", QUEUES),
            Map.entry("dead-letter-routing-key", QUEUES),
            Map.entry("delivery-limit", QUORUM),
            Map.entry("max-age", STREAMS),
            Map.entry("stream-max-segment-size-bytes", STREAMS),
            Map.entry("alternate-exchange", STORES));

    private static final Pattern WITHOUT_EFFECT = Pattern.compile(
            "ha-.*|federation-upstream.*|queue-(mode|version|(master|leader)-locator)|max-in-memory-.*|dead-letter-strategy"
                    + "|consumer-timeout|target-group-size|initial-cluster-size|stream-filter-size-bytes");
    private static final Pattern NUMERIC =
            Pattern.compile("message-ttl|expires|max-length.*|delivery-limit|stream-max-.*");
    private static final Pattern ROUTES = Pattern.compile("dead-letter-(exchange|routing-key)|alternate-exchange");

    /** Throws a refusal for a mistake. */
    public static PolicySpec parse(String name, boolean operator, Document fields) {
        if (fields.fields().get("pattern") == null || fields.table("definition").isEmpty()) {
            throw Refusal.invalid("a policy needs a pattern and a definition");
        }
        Map<String, @Nullable Object> definition = fields.table("definition");
        definition.replaceAll((key, value) -> checked(key, value, operator));
        RabbitPolicy policy = new RabbitPolicy(fields.text("apply-to", "all"), definition);
        int priority = new SettingGroup()
                .integer("priority", 0, Integer.MIN_VALUE, Integer.MAX_VALUE, "")
                .parse(fields.text("priority", "0"));
        return ExchangeSections.refusing(() -> new PolicySpec(
                name,
                operator,
                NameExpression.of(fields.text("pattern", "")),
                policy.targets(),
                priority,
                policy.queueSettings(),
                Streams.limits(policy.asArguments()),
                Objects.requireNonNullElse(new Arguments(definition).text("alternate-exchange"), ""),
                Values.text(Map.of("apply-to", policy.applyTo, "definition", definition))));
    }

    /** The configuration file gives numbers as text. */
    private static @Nullable Object checked(String key, @Nullable Object value, boolean operator) {
        if (!KEYS.containsKey(key) && !WITHOUT_EFFECT.matcher(key).matches()) {
            throw Refusal.invalid(
                    "definition: unknown key " + Text.quote(key) + Settings.hint(key, KEYS.keySet().stream()));
        } else if (operator && ROUTES.matcher(key).matches()) {
            throw Refusal.invalid("definition: an operator policy only sets limits, so it takes no " + key);
        }
        return NUMERIC.matcher(key).matches() && value instanceof String text && text.matches("-?\\d{1,18}")
                ? Long.valueOf(text)
                : value;
    }

    public static RabbitPolicy of(PolicySpec spec) {
        Document written = new Document(new JsonObject(spec.attribute()).getMap());
        return new RabbitPolicy(written.text("apply-to", "all"), written.table("definition"));
    }

    /** As {@link #parse} reads them. */
    public static Map<String, Object> fields(PolicySpec spec) {
        RabbitPolicy policy = of(spec);
        return new TreeMap<>(Map.of(
                "pattern",
                spec.pattern().toString(),
                "apply-to",
                policy.applyTo,
                "priority",
                spec.priority(),
                "definition",
                policy.definition));
    }

    /** What a policy and an operator's add up to. */
    public static Map<String, @Nullable Object> merge(List<PolicySpec> acting) {
        Map<String, @Nullable Object> merged = new TreeMap<>();
        for (PolicySpec policy : acting) {
            of(policy).definition.forEach((key, value) -> {
                if (!(value instanceof Number next
                        && merged.get(key) instanceof Number old
                        && old.longValue() >= 0
                        && (next.longValue() < 0 || old.longValue() < next.longValue()))) {
                    merged.put(key, value);
                }
            });
        }
        return merged;
    }

    public List<String> keysWithoutEffect() {
        return definition.keySet().stream()
                .filter(key -> !KEYS.containsKey(key))
                .toList();
    }

    private Set<Target> targets() {
        Set<Target> named = APPLY_TO.get(applyTo);
        if (named == null) {
            throw Refusal.invalid("apply-to: must be one of " + String.join(", ", new TreeSet<>(APPLY_TO.keySet())));
        }
        return named.stream()
                .filter(target -> target == Target.EXCHANGE
                        || definition.keySet().stream()
                                .allMatch(key -> KEYS.getOrDefault(key, STORES).contains(target)))
                .collect(Collectors.toSet());
    }

    private Arguments asArguments() {
        Map<String, @Nullable Object> arguments = new HashMap<>();
        definition.forEach((key, value) -> arguments.put("x-" + key, value));
        return new Arguments(arguments);
    }

    /** Unlike a declare, a policy may give a key without an exchange, and leaves the overflow open unless it states one. */
    private Settings queueSettings() {
        Arguments arguments = asArguments();
        String key = arguments.text("x-dead-letter-routing-key");
        arguments.values().remove("x-dead-letter-routing-key");
        Map<String, String> values =
                new HashMap<>(new QueueArguments(arguments).asked().values());
        if (!definition.containsKey("overflow")) {
            values.remove(QueueSettings.OVERFLOW.key());
        }
        return key == null ? new Settings(values) : new Settings(values).with(QueueSettings.DEAD_LETTER_KEY, key);
    }
}
