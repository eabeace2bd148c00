package io.crossdock.stream.acl;

import io.crossdock.api.Grant;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Denial;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** One entry of a role: a right that it grants or denies on a pattern. */
record Rule(boolean allows, Right right, String pattern) {
    /** A role's three rights. */
    enum Right {
        SEND,
        RECEIVE,
        MANAGE;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }

        /** The operations that the right is the same as. It may be granted only for all of them together. */
        Set<AclOperation> operations(ResourceType type) {
            return switch (this) {
                case SEND -> type == ResourceType.GROUP ? Set.of() : Set.of(AclOperation.WRITE);
                case RECEIVE -> type == ResourceType.TRANSACTIONAL_ID ? Set.of() : Set.of(AclOperation.READ);
                case MANAGE ->
                    type != ResourceType.TOPIC
                            ? Set.of()
                            : EnumSet.of(
                                    AclOperation.CREATE,
                                    AclOperation.DELETE,
                                    AclOperation.ALTER,
                                    AclOperation.ALTER_CONFIGS);
            };
        }
    }

    private static final Map<ResourceType, Grant.Kind> KINDS = Map.of(
            ResourceType.TOPIC,
            Grant.Kind.LOG,
            ResourceType.GROUP,
            Grant.Kind.GROUP,
            ResourceType.TRANSACTIONAL_ID,
            Grant.Kind.TRANSACTION);

    static List<Rule> of(RoleSpec role) {
        List<Rule> rules = new ArrayList<>();
        role.send().forEach(pattern -> rules.add(new Rule(true, Right.SEND, pattern)));
        role.receive().forEach(pattern -> rules.add(new Rule(true, Right.RECEIVE, pattern)));
        role.manage().forEach(pattern -> rules.add(new Rule(true, Right.MANAGE, pattern)));
        role.deny().stream()
                .map(Denial::parse)
                .forEach(denial -> rules.add(
                        new Rule(false, Right.valueOf(denial.action().toUpperCase(Locale.ROOT)), denial.pattern())));
        return rules;
    }

    static RoleSpec role(String name, Collection<Rule> rules) {
        Function<Right, List<String>> granted = right -> rules.stream()
                .filter(rule -> rule.allows && rule.right == right)
                .map(Rule::pattern)
                .toList();
        List<String> denied = rules.stream()
                .filter(rule -> !rule.allows)
                .map(rule -> rule.right.word() + " " + rule.pattern)
                .toList();
        return new RoleSpec(
                name,
                granted.apply(Right.SEND),
                granted.apply(Right.RECEIVE),
                granted.apply(Right.MANAGE),
                denied,
                UserSpec.Source.API);
    }

    /** Throws Kafka's error if a role cannot say exactly this. */
    static String patternOf(ResourcePattern resource) {
        Grant.Kind kind = KINDS.get(resource.resourceType());
        String name = resource.name();
        boolean prefixed = resource.patternType() == PatternType.PREFIXED;
        if (kind == null) {
            throw Errors.INVALID_REQUEST.exception(
                    "ACLs here are on topics, groups and transactional ids; for the cluster, give the role admin or monitor");
        } else if (name.isEmpty()
                || name.contains("${")
                || (name.contains("*") && (prefixed || !name.equals(ResourcePattern.WILDCARD_RESOURCE)))) {
            throw Errors.INVALID_REQUEST.exception("a role would not take the name " + Text.quote(name) + " literally");
        }
        return kind.spell(prefixed ? name + "*" : name);
    }

    /** Empty if it names nothing of Kafka's, or in a way that Kafka cannot. */
    Optional<ResourcePattern> resource(String user) {
        String[] parts = pattern.split("://", 2);
        boolean prefixed = parts[1].length() > 1 && parts[1].endsWith("*");
        String stem = prefixed ? parts[1].substring(0, parts[1].length() - 1) : parts[1];
        if (stem.contains("${clientId}") || (stem.contains("*") && (prefixed || stem.length() > 1))) {
            return Optional.empty();
        }
        return KINDS.entrySet().stream()
                .filter(known -> known.getValue().spell(parts[1]).equals(pattern))
                .findAny()
                .map(known -> new ResourcePattern(
                        known.getKey(),
                        stem.replace("${user}", user),
                        prefixed ? PatternType.PREFIXED : PatternType.LITERAL));
    }
}
