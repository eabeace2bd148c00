package io.crossdock.cli.migrate.plan;

import io.crossdock.api.Namespace;
import io.crossdock.api.Text;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.shell.Shell;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a migration would define and move, and what it has to say about the rest. */
public final class Plan {
    public static final String USERS = "users";
    public static final String ROLES = "roles";
    static final String NAMESPACES = "namespaces";
    private static final int MAX_NAMED = 12;

    /** One definition. Users and namespaces stand in {@code default}. */
    record Entry(String namespace, String section, String name, Map<String, Object> fields) {
        String label() {
            return section + " " + Text.quote(name) + where(namespace);
        }
    }

    /** The namespace that is moved into. */
    public final String target;

    /** Whether the broker here asks for logins already. */
    public final boolean loginsOn;

    final List<Entry> entries = new ArrayList<>();
    final List<Entry> present = new ArrayList<>();
    final List<Transfer> transfers = new ArrayList<>();
    private final List<String> messages = new ArrayList<>();
    private final Set<String> differences = new LinkedHashSet<>();
    private final Set<String> omissions = new LinkedHashSet<>();

    Plan(String target, boolean loginsOn) {
        this.target = target;
        this.loginsOn = loginsOn;
    }

    public static String where(String namespace) {
        return namespace.equals(Namespace.DEFAULT) ? "" : " in " + namespace;
    }

    /** Defines something in the target. */
    public void define(String section, String name, Map<String, ?> fields) {
        entries.add(new Entry(target, section, name, new LinkedHashMap<>(fields)));
    }

    /** Defines a user of the target, so that its clients arrive there with no change. */
    public void user(String name, List<String> roles, Map<String, ?> password) {
        Map<String, Object> fields = new LinkedHashMap<>(password);
        fields.putAll(Map.of("roles", roles, "namespace", target));
        entries.add(new Entry(Namespace.DEFAULT, USERS, name, fields));
    }

    /** Defines all of a document that is written for an import into {@code default}. */
    public void defineAll(Map<String, ?> document) {
        entries.addAll(flatten(Namespace.DEFAULT, new Doc(document)));
    }

    static List<Entry> flatten(String namespace, Doc document) {
        List<Entry> all = new ArrayList<>();
        document.fields().forEach((section, value) -> {
            for (String name :
                    value instanceof Map ? document.child(section).fields().keySet() : Set.<String>of()) {
                Doc item = document.child(section).child(name);
                Map<String, Object> fields = new LinkedHashMap<>(item.fields());
                if (section.equals(NAMESPACES)) {
                    fields.values().removeIf(Map.class::isInstance);
                    all.addAll(flatten(name, item));
                }
                all.add(new Entry(namespace, section, name, fields));
            }
        });
        return all;
    }

    /** The entries that pass the test, as a document for an import into {@code default}. */
    Map<String, Object> document(Predicate<Entry> wanted) {
        Map<String, Object> document = new LinkedHashMap<>();
        for (Entry entry : entries.stream().filter(wanted).toList()) {
            Map<String, Object> within = entry.namespace().equals(Namespace.DEFAULT)
                    ? document
                    : child(child(document, NAMESPACES), entry.namespace());
            child(child(within, entry.section()), entry.name()).putAll(entry.fields());
        }
        return document;
    }

    @SuppressWarnings("unchecked") // Only this method puts anything under these names.
    private static Map<String, Object> child(Map<String, Object> parent, String name) {
        return (Map<String, Object>) parent.computeIfAbsent(name, unused -> new LinkedHashMap<String, Object>());
    }

    /** Whether it defines this, or finds it here. */
    public boolean has(String namespace, String section, String name) {
        return Stream.concat(entries.stream(), present.stream())
                .anyMatch(entry -> entry.namespace().equals(namespace)
                        && entry.section().equals(section)
                        && entry.name().equals(name));
    }

    public void transfer(String description, Transfer transfer) {
        messages.add(description);
        transfers.add(transfer);
    }

    public void differs(String note) {
        differences.add(note);
    }

    public void cannotCome(String note) {
        omissions.add(note);
    }

    void print(Shell shell, boolean json) {
        if (json) {
            shell.printJson(new TreeMap<>(Map.of(
                    "carried",
                            Stream.concat(entries.stream().map(Entry::label), messages.stream())
                                    .toList(),
                    "present", present.stream().map(Entry::label).toList(),
                    "different", List.copyOf(differences),
                    "omitted", List.copyOf(omissions))));
        } else {
            part(
                    shell,
                    "Carried",
                    Stream.concat(summary(entries), messages.stream()).toList());
            if (!present.isEmpty()) {
                part(shell, "Here already, and left as it is", summary(present).toList());
            }
            part(shell, "Will behave differently", differences);
            part(shell, "Cannot come", omissions);
        }
        shell.flushOrFail();
    }

    private static Stream<String> summary(List<Entry> some) {
        return some.stream()
                .collect(Collectors.groupingBy(
                        entry -> (entry.section().equals("bindings") ? "bindings of exchanges" : entry.section())
                                + where(entry.namespace()),
                        LinkedHashMap::new,
                        Collectors.mapping(Entry::name, Collectors.toList())))
                .entrySet()
                .stream()
                .map(group -> group.getKey() + ": "
                        + group.getValue().stream().limit(MAX_NAMED).collect(Collectors.joining(", "))
                        + (group.getValue().size() > MAX_NAMED
                                ? " and " + (group.getValue().size() - MAX_NAMED) + " more"
                                : ""));
    }

    private static void part(Shell shell, String heading, Collection<String> lines) {
        shell.line(heading);
        (lines.isEmpty() ? List.of("nothing") : lines).forEach(line -> shell.line("  " + line));
        shell.line("");
    }
}
