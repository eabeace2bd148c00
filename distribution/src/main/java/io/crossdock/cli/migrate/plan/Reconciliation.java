package io.crossdock.cli.migrate.plan;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.api.admin.NameExpression;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.migrate.plan.Plan.Entry;
import io.crossdock.core.broker.server.Broker;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes out of a plan what the broker would refuse, and what it has already. So a migration replaces nothing, and can be run again. */
final class Reconciliation {
    private static final Set<String> SECRETS = Set.of("password", "passwordHash", "options");
    private static final Set<String> POLICIES = Set.of("policies", "operatorPolicies");
    private static final Set<String> DROPPING =
            Set.of("max-length", "max-length-bytes", "message-ttl", "expires", "max-age");

    private final Plan plan;
    private final Map<List<String>, Entry> existing = new HashMap<>();
    private final Map<String, Section> sections = new HashMap<>();

    /** The roles that are not what the plan needs them to be, each as its namespace and its name. */
    private final Set<List<String>> unusableRoles = new HashSet<>();

    /** The export is that of the broker here, with every user. */
    Reconciliation(Plan plan, Doc export) {
        this.plan = plan;
        Plan.flatten(Namespace.DEFAULT, export).forEach(entry -> existing.put(key(entry), entry));
        Broker.sections().forEach(section -> sections.put(section.key(), section));
    }

    private static List<String> key(Entry entry) {
        return List.of(entry.namespace(), entry.section(), entry.name());
    }

    void run() {
        if (!plan.target.equals(Namespace.DEFAULT) && !plan.has(Namespace.DEFAULT, Plan.NAMESPACES, plan.target)) {
            plan.entries.add(0, new Entry(Namespace.DEFAULT, Plan.NAMESPACES, plan.target, new HashMap<>()));
        }
        // Users come last, since they depend on what has become of their roles.
        List<Entry> all = plan.entries.stream()
                .sorted(Comparator.comparing(entry -> entry.section().equals(Plan.USERS)))
                .toList();
        plan.entries.clear();
        all.forEach(this::place);
        plan.entries.stream()
                .map(Entry::namespace)
                .filter(namespace -> !namespace.equals(plan.target)
                        && existing.containsKey(List.of(Namespace.DEFAULT, Plan.NAMESPACES, namespace)))
                .distinct()
                .forEach(
                        namespace -> plan.differs(
                                "the namespace " + Text.quote(namespace)
                                        + " exists here already: this adds to it, and the source's users get their rights over all that it holds"));
    }

    private void place(Entry entry) {
        Entry here = existing.get(key(entry));
        try {
            requireNonNull(sections.get(entry.section())).check(entry.name(), entry.fields());
        } catch (Refusal refusal) {
            omit(entry, refusal.detail());
            return;
        }
        if (here == null && entry.section().equals(Plan.USERS) && holdsUnusableRole(new Doc(entry.fields()))) {
            omit(entry, "one of its roles cannot come");
        } else if (here == null && endangered(entry) != null) {
            omit(
                    entry,
                    "it would limit or expire " + endangered(entry)
                            + ", which is here already; move into a namespace of its own, or define the policy yourself");
        } else if (here == null) {
            plan.entries.add(entry);
        } else if (entry.section().equals(Plan.NAMESPACES)) {
            entry.fields().keySet().removeAll(here.fields().keySet());
            (entry.fields().isEmpty() ? plan.present : plan.entries).add(entry);
        } else if (entry.section().equals("bindings")) {
            Set<String> bound = new Doc(here.fields())
                    .list("targets").stream().map(Reconciliation::canonical).collect(Collectors.toSet());
            boolean all = new Doc(entry.fields())
                    .list("targets").stream().map(Reconciliation::canonical).allMatch(bound::contains);
            (all ? plan.present : plan.entries).add(entry);
        } else if (isAlike(entry, here)) {
            plan.present.add(entry);
        } else if (entry.section().equals(Plan.USERS) || entry.section().equals(Plan.ROLES)) {
            omit(entry, "another of that name exists here, and is left alone");
        } else {
            plan.present.add(entry);
            plan.differs(entry.label() + ": it exists here with other settings, which it keeps");
        }
    }

    /** A queue or a log that exists here, and from which this entry, if it is a policy, could drop messages. */
    private @Nullable String endangered(Entry entry) {
        Doc policy = new Doc(entry.fields());
        if (!POLICIES.contains(entry.section())
                || policy.child("definition").fields().keySet().stream().noneMatch(DROPPING::contains)) {
            return null;
        }
        NameExpression pattern = NameExpression.of(policy.text("pattern"));
        return existing.values().stream()
                .filter(other -> other.namespace().equals(entry.namespace())
                        && Set.of("queues", "logs").contains(other.section())
                        && pattern.finds(other.name()))
                .map(other -> Text.quote(other.name()))
                .min(Comparator.naturalOrder())
                .orElse(null);
    }

    private void omit(Entry entry, String why) {
        plan.cannotCome(entry.label() + ": " + why);
        if (entry.section().equals(Plan.ROLES)) {
            unusableRoles.add(List.of(entry.namespace(), entry.name()));
        }
    }

    private boolean holdsUnusableRole(Doc user) {
        Map<String, Object> held = new HashMap<>(user.child("namespaces").fields());
        held.put(user.text("namespace"), user.list("roles"));
        return held.keySet().stream()
                .anyMatch(namespace -> new Doc(held)
                        .list(namespace).stream()
                                .anyMatch(role -> unusableRoles.contains(List.of(namespace, role.toString()))));
    }

    /** A role must also have nothing more here, or its new holders would. */
    private static boolean isAlike(Entry wanted, Entry here) {
        Stream<String> compared = Stream.concat(
                wanted.fields().keySet().stream(),
                wanted.section().equals(Plan.ROLES) ? here.fields().keySet().stream() : Stream.empty());
        return compared.filter(field -> !SECRETS.contains(field))
                .allMatch(field -> canonical(wanted.fields().get(field))
                        .equals(canonical(here.fields().get(field))));
    }

    /** The same text for a value as a plan writes it and as an export does. */
    private static String canonical(@Nullable Object value) {
        if (value instanceof Map<?, ?> fields) {
            return fields.entrySet().stream()
                    .map(field -> field.getKey() + "=" + canonical(field.getValue()) + "\n")
                    .sorted()
                    .collect(Collectors.joining());
        }
        return value instanceof List<?> items
                ? items.stream().map(item -> canonical(item) + "\0").sorted().collect(Collectors.joining())
                : Values.text(value);
    }
}
