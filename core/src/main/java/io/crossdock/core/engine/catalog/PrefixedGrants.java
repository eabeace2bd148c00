package io.crossdock.core.engine.catalog;

import io.crossdock.api.admin.Denial;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** For {@link VirtualHostMigration}: what a pattern over prefixed names says about the names after the prefix. */
final class PrefixedGrants {
    private PrefixedGrants() {}

    /** The part of a role that reached into a virtual host. The configuration file has never stated it. */
    static RoleSpec within(String host, RoleSpec role) {
        List<String> denied = role.deny().stream()
                .map(Denial::parse)
                .flatMap(rule -> within(host, List.of(rule.pattern())).stream().map(rest -> rule.action() + " " + rest))
                .toList();
        return new RoleSpec(
                role.name(),
                within(host, role.send()),
                within(host, role.receive()),
                within(host, role.manage()),
                denied,
                UserSpec.Source.API);
    }

    private static List<String> within(String host, List<String> patterns) {
        return patterns.stream()
                .flatMap(pattern -> {
                    String[] parts = pattern.split("://", 2);
                    List<String> rests = switch (parts[0]) {
                        case "topic" -> topicsBelow(host, parts[1]);
                        case "queue", "log", "exchange" -> namesAfter(host + ".", parts[1]);
                        default -> List.of();
                    };
                    return rests.stream().map(rest -> parts[0] + "://" + rest);
                })
                .distinct()
                .toList();
    }

    private static List<String> topicsBelow(String level, String pattern) {
        String[] parts = pattern.split("/", 2);
        if (Set.of("#", ">").contains(parts[0])) {
            return List.of("#");
        }
        return Set.of(level, "+", "*").contains(parts[0]) && parts.length > 1 && !parts[1].isEmpty()
                ? List.of(parts[1])
                : List.of();
    }

    /** The patterns that match a name exactly if this pattern matches the prefix followed by that name. */
    static List<String> namesAfter(String prefix, String pattern) {
        Set<String> rests = new TreeSet<>(Set.of(pattern));
        for (int i = 0; i < prefix.length(); i++) {
            Set<String> after = new TreeSet<>();
            for (String rest : rests) {
                String literal = rest.replaceFirst("^\\*+", "");
                if (!literal.equals(rest)) {
                    after.add(rest);
                }
                if (literal.indexOf(prefix.charAt(i)) == 0) {
                    after.add(literal.substring(1));
                }
            }
            rests = after;
        }
        return rests.stream().filter(rest -> !rest.isEmpty()).toList();
    }
}
