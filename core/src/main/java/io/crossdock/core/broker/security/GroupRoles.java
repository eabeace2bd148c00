package io.crossdock.core.broker.security;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.UserSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Decides what a user of an outside system is in the broker, from the groups that the system gives it. Immutable. */
public final class GroupRoles {
    private static final String ARROW = "->";

    private final Map<String, List<String>> byGroup = new HashMap<>();
    private final String key;
    private final UnaryOperator<String> canonical;

    /** The function gives the one spelling of a group's name, or throws a refusal. */
    public GroupRoles(Settings settings, Setting<String> setting, UnaryOperator<String> canonical) {
        this.key = setting.key();
        this.canonical = canonical;
        try {
            Stream.of(settings.get(setting).split("\\R|(?<!\\\\);", -1))
                    .filter(entry -> !entry.isBlank())
                    .forEach(this::add);
        } catch (Refusal refusal) {
            throw refusal.within(key);
        }
    }

    private void add(String entry) {
        String[] sides = entry.split(ARROW, -1);
        List<String> roles = Stream.of(sides[sides.length - 1].split(",", -1))
                .map(String::strip)
                .toList();
        if (sides.length != 2 || sides[0].isBlank() || !roles.stream().allMatch(UserSpec::isLegalName)) {
            throw Refusal.invalid(Text.quote(entry.strip()) + " must look like 'GROUP -> ROLE, ROLE'");
        }
        byGroup.computeIfAbsent(canonical.apply(sides[0].strip()), group -> new ArrayList<>())
                .addAll(roles);
    }

    public boolean isEmpty() {
        return byGroup.isEmpty();
    }

    /** Throws a refusal if no group gives a role, since being known to the company is no reason to be let in. */
    public String principal(String user, Stream<String> groups) {
        List<String> roles = groups.flatMap(group -> byGroup.getOrDefault(canonical.apply(group), List.of()).stream())
                .distinct()
                .sorted()
                .toList();
        if (roles.isEmpty()) {
            throw Refusal.badLogin("the user " + Text.quote(user) + " is in no group of " + key);
        }
        return Principal.withRoles(user, roles);
    }
}
