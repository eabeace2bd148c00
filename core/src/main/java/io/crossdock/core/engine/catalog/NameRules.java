package io.crossdock.core.engine.catalog;

import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.PolicySpec;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a namespace gives to queues, streams and exchanges by their names. From the weakest: the defaults by pattern, the
 * policy, the operator's policy, and a thing's own settings. Among the last three the lowest limit holds, as in RabbitMQ.
 * The definitions loop changes it, and any thread reads it.
 */
public final class NameRules {
    private static final List<Setting<?>> LIMITS = List.of(
            QueueSettings.MESSAGE_TTL,
            QueueSettings.EXPIRES_AFTER,
            QueueSettings.MAX_MESSAGES,
            QueueSettings.MAX_BYTES,
            QueueSettings.MAX_DELIVERIES,
            LogSettings.RETENTION,
            LogSettings.RETENTION_BYTES);

    private final Map<String, Settings> defaults = new ConcurrentSkipListMap<>(
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));

    /** In order of name, with the operators' last. */
    private volatile List<PolicySpec> policies = List.of();

    Map<String, Settings> defaults() {
        return new LinkedHashMap<>(defaults);
    }

    boolean hasReservedDefaults() {
        return !defaults.isEmpty()
                && defaults.keySet().stream().anyMatch(pattern -> pattern.startsWith(QueueSpec.RESERVED_PREFIX));
    }

    /** Empty settings remove the pattern. */
    void putDefaults(String pattern, Settings given) {
        defaults.compute(pattern, (same, old) -> given.values().isEmpty() ? null : given);
    }

    void readPolicies(ResourceCatalog resources) {
        policies = Stream.of(false, true)
                .flatMap(operator -> resources.all(StoredPolicy.kind(operator)).entrySet().stream()
                        .map(stored -> StoredPolicy.read(stored.getKey(), operator, stored.getValue())))
                .toList();
    }

    public List<PolicySpec> policies(boolean operator) {
        return policies.stream().filter(policy -> policy.operator() == operator).toList();
    }

    /** What the defaults by pattern give to a queue of this name. */
    Settings inherited(String name) {
        Settings inherited = Settings.NONE;
        for (Map.Entry<String, Settings> rule : defaults.entrySet()) {
            // The queues behind sessions and subscriptions take only defaults that name them.
            boolean meant =
                    !name.startsWith(QueueSpec.RESERVED_PREFIX) || rule.getKey().startsWith(QueueSpec.RESERVED_PREFIX);
            if (meant && new NamePattern(rule.getKey()).matches(name)) {
                inherited = rule.getValue().over(inherited);
            }
        }
        return inherited;
    }

    /** A pattern such as {@code .*} is not meant for the queues in which the broker keeps what would otherwise be lost. */
    public List<PolicySpec> actingOn(QueueSpec queue) {
        String name = queue.name();
        boolean brokersOwn = name.startsWith(QueueSpec.RESERVED_PREFIX)
                || (queue.attribute().isEmpty()
                        && (name.startsWith(QueueSpec.ABANDONED_PREFIX)
                                || name.equals(QueueSettings.DEAD_LETTER_QUEUE.defaultValue())));
        return brokersOwn || policies.isEmpty() ? List.of() : actingOn(PolicySpec.Target.of(queue), name);
    }

    /** The policy and then the operator's, if there are such. */
    public List<PolicySpec> actingOn(PolicySpec.Target target, String name) {
        return Stream.of(false, true)
                .flatMap(operator -> policies(operator).stream()
                        .filter(policy -> policy.targets().contains(target)
                                && policy.pattern().finds(name))
                        .max(Comparator.comparingInt(PolicySpec::priority))
                        .stream())
                .toList();
    }

    Settings effective(QueueSpec queue) {
        Settings own = queue.settings();
        List<PolicySpec> acting = actingOn(queue);
        if (acting.isEmpty()) {
            return own.over(inherited(queue.name()));
        }
        Settings given = merged(acting, PolicySpec::queues);
        Settings effective = tightest(own, given).over(inherited(queue.name()));
        if (own.has(QueueSettings.DEAD_LETTER_QUEUE)
                && !own.get(QueueSettings.DEAD_LETTER_QUEUE).isEmpty()
                && !own.has(QueueSettings.DEAD_LETTER_EXCHANGE)) {
            effective = effective.with(QueueSettings.DEAD_LETTER_EXCHANGE, "");
        }
        return withOverflow(effective, own, given);
    }

    /**
     * A policy's limit drops the oldest message unless somebody has chosen otherwise, and what is dropped goes to the
     * dead-letter exchange, wherever each of those settings came from.
     */
    private static Settings withOverflow(Settings effective, Settings own, Settings given) {
        QueueSettings.Overflow overflow = effective.get(QueueSettings.OVERFLOW);
        if (given.has(QueueSettings.OVERFLOW) && overflow != QueueSettings.Overflow.REFUSE) {
            overflow = given.get(QueueSettings.OVERFLOW);
        } else if (!effective.has(QueueSettings.OVERFLOW) && limitsLength(given) && !limitsLength(own)) {
            overflow = QueueSettings.Overflow.DROP_OLDEST;
        }
        boolean routed = overflow == QueueSettings.Overflow.DROP_OLDEST
                && !effective.get(QueueSettings.DEAD_LETTER_EXCHANGE).isEmpty();
        return effective.with(QueueSettings.OVERFLOW, routed ? QueueSettings.Overflow.DEAD_LETTER : overflow);
    }

    private static boolean limitsLength(Settings settings) {
        return settings.has(QueueSettings.MAX_MESSAGES) || settings.has(QueueSettings.MAX_BYTES);
    }

    /** A stream's arguments cannot be changed, so there the policy wins. */
    LogDefinition effective(LogDefinition log) {
        List<PolicySpec> acting = log.isStream() ? actingOn(PolicySpec.Target.STREAM, log.name()) : List.of();
        LogSpec spec = log.spec()
                .withSettings(
                        merged(acting, PolicySpec::streams).over(log.spec().settings()));
        return acting.isEmpty() ? log : log.withSpec(spec);
    }

    ExchangeSpec effective(ExchangeSpec exchange) {
        return exchange.alternate() != null || exchange.matching() == ExchangeSpec.Matching.NAME
                ? exchange
                : actingOn(PolicySpec.Target.EXCHANGE, exchange.name()).stream()
                        .filter(policy -> !policy.alternate().isEmpty())
                        .findFirst()
                        .map(policy -> exchange.withAlternate(policy.alternate()))
                        .orElse(exchange);
    }

    private static Settings merged(List<PolicySpec> acting, Function<PolicySpec, Settings> part) {
        return acting.stream().map(part).reduce(Settings.NONE, (policy, operators) -> tightest(operators, policy));
    }

    /** The stronger settings over the weaker, except that of two limits the lower holds. Zero is no limit. */
    private static Settings tightest(Settings stronger, Settings weaker) {
        Map<String, String> values = new HashMap<>(stronger.over(weaker).values());
        for (Setting<?> limit : LIMITS) {
            if (stronger.has(limit) && weaker.has(limit) && size(weaker, limit) < size(stronger, limit)) {
                values.put(limit.key(), weaker.print(limit));
            }
        }
        return new Settings(values);
    }

    private static long size(Settings settings, Setting<?> limit) {
        Object value = settings.get(limit);
        long size = value instanceof Duration duration ? duration.toMillis() : ((Number) value).longValue();
        return size == 0 ? Long.MAX_VALUE : size;
    }
}
