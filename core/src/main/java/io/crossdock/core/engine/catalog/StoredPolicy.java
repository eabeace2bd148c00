package io.crossdock.core.engine.catalog;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Settings;
import io.crossdock.api.admin.NameExpression;
import io.crossdock.api.admin.PolicySpec;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A policy as the resource that stores it. */
public final class StoredPolicy {
    private static final String QUEUE = "queue.";
    private static final String STREAM = "stream.";

    private StoredPolicy() {}

    public static String kind(boolean operator) {
        return operator ? "operator-policies" : "policies";
    }

    static boolean isKind(String kind) {
        return kind.equals(kind(true)) || kind.equals(kind(false));
    }

    public static Settings write(PolicySpec policy) {
        Map<String, String> values = new HashMap<>();
        values.put("pattern", policy.pattern().toString());
        values.put("targets", policy.targets().stream().map(Enum::name).sorted().collect(Collectors.joining(",")));
        values.put("priority", String.valueOf(policy.priority()));
        values.put("alternate", policy.alternate());
        values.put("attribute", policy.attribute());
        policy.queues().values().forEach((key, value) -> values.put(QUEUE + key, value));
        policy.streams().values().forEach((key, value) -> values.put(STREAM + key, value));
        return new Settings(values);
    }

    static PolicySpec read(String name, boolean operator, Settings stored) {
        UnaryOperator<String> field = key -> requireNonNull(stored.values().get(key));
        return new PolicySpec(
                name,
                operator,
                NameExpression.of(field.apply("pattern")),
                Stream.of(field.apply("targets").split(",", -1))
                        .filter(target -> !target.isEmpty())
                        .map(PolicySpec.Target::valueOf)
                        .collect(Collectors.toSet()),
                Integer.parseInt(field.apply("priority")),
                under(QUEUE, stored),
                under(STREAM, stored),
                field.apply("alternate"),
                field.apply("attribute"));
    }

    private static Settings under(String prefix, Settings stored) {
        return new Settings(stored.values().entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .collect(Collectors.toMap(entry -> entry.getKey().substring(prefix.length()), Map.Entry::getValue)));
    }
}
