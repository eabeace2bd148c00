package io.crossdock.core.broker.security;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Grant;
import io.crossdock.api.admin.Denial;
import io.crossdock.api.admin.RoleSpec;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a list of roles adds up to. Users with the same roles share one. */
record Grants(
        List<String> roles,
        boolean admin,
        boolean monitor,
        Map<Action, List<Grant>> byAction,
        List<NameGrants> byName,
        List<Denied> denied) {
    /** A role's denial, ready for matching. */
    record Denied(Denial rule, Action action, Grant pattern) {
        static Denied of(Denial rule) {
            Action action = Action.valueOf(rule.action().toUpperCase(Locale.ROOT));
            return new Denied(rule, action, Grant.parse(rule.pattern()).withReservedNames());
        }
    }

    static final Grants ALL = of(List.of(RoleSpec.ADMIN), name -> null);
    static final Grants MONITOR = of(List.of(RoleSpec.MONITOR), name -> null);
    static final Grants NONE = of(List.of(), name -> null);

    /** A role that does not exist grants nothing. */
    static Grants of(List<String> names, Function<String, @Nullable RoleSpec> defined) {
        List<RoleSpec> roles = names.stream()
                .flatMap(name -> Stream.ofNullable(defined.apply(name)))
                .toList();
        Map<Action, List<Grant>> byAction = new EnumMap<>(Action.class);
        byAction.put(Action.SEND, parse(roles, RoleSpec::send));
        byAction.put(Action.RECEIVE, parse(roles, RoleSpec::receive));
        byAction.put(Action.MANAGE, parse(roles, RoleSpec::manage));
        boolean admin = names.contains(RoleSpec.ADMIN);
        // An administrator could delete the role that denies, so a denial would only seem to bind one.
        List<Denied> denied = admin
                ? List.of()
                : roles.stream()
                        .flatMap(role -> role.deny().stream())
                        .map(Denial::parse)
                        .distinct()
                        .map(Denied::of)
                        .toList();
        List<NameGrants> byName = roles.stream()
                .flatMap(role -> Stream.ofNullable(role.names()))
                .map(NameGrants::new)
                .toList();
        return new Grants(names, admin, admin || names.contains(RoleSpec.MONITOR), byAction, byName, denied);
    }

    private static List<Grant> parse(List<RoleSpec> roles, Function<RoleSpec, List<String>> patterns) {
        return roles.stream()
                .flatMap(role -> patterns.apply(role).stream())
                .distinct()
                .map(Grant::parse)
                .toList();
    }

    List<Grant> to(Action action) {
        return requireNonNull(byAction.get(action));
    }

    boolean has(Denial rule) {
        return denied.stream().anyMatch(own -> own.rule().equals(rule));
    }

    boolean includes(Grants other) {
        return admin
                || (!other.admin
                        && (monitor || !other.monitor)
                        && other.byName.stream()
                                .allMatch(theirs -> byName.stream()
                                        .anyMatch(own -> own.rights().includes(theirs.rights())))
                        && denied.stream().allMatch(own -> other.has(own.rule()))
                        && Stream.of(Action.values())
                                .allMatch(action -> other.to(action).stream()
                                        .allMatch(
                                                theirs -> to(action).stream().anyMatch(own -> own.includes(theirs)))));
    }
}
