package io.crossdock.core.broker.security;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Grant;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.core.engine.catalog.Accounts;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** What a list of roles adds up to. Users with the same roles share one. */
record Grants(List<String> roles, boolean admin, boolean monitor, Map<Action, List<Grant>> byAction) {
    static final Grants ALL = of(List.of(RoleSpec.ADMIN), new Accounts());
    static final Grants NONE = of(List.of(), new Accounts());

    /** A role that does not exist grants nothing. */
    static Grants of(List<String> names, Accounts accounts) {
        List<RoleSpec> roles = names.stream()
                .flatMap(name -> Stream.ofNullable(accounts.role(name)))
                .toList();
        Map<Action, List<Grant>> byAction = new EnumMap<>(Action.class);
        byAction.put(Action.SEND, parse(roles, RoleSpec::send));
        byAction.put(Action.RECEIVE, parse(roles, RoleSpec::receive));
        byAction.put(Action.MANAGE, parse(roles, RoleSpec::manage));
        boolean admin = names.contains(RoleSpec.ADMIN);
        return new Grants(names, admin, admin || names.contains(RoleSpec.MONITOR), byAction);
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

    boolean includes(Grants other) {
        return admin
                || (!other.admin
                        && (monitor || !other.monitor)
                        && Stream.of(Action.values())
                                .allMatch(action -> other.to(action).stream()
                                        .allMatch(
                                                theirs -> to(action).stream().anyMatch(own -> own.includes(theirs)))));
    }
}
