package io.crossdock.cli.migrate.mosquitto;

import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.TypedNames;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.TextFile;
import io.crossdock.cli.migrate.plan.TextFile.Line;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Violation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Mosquitto's ACL file as roles. Where a role cannot say the same, it allows less, and the plan says so. */
final class AclFile {
    /** Mosquitto has no such topics, and here they tell each client's user and address. */
    static final String NO_EVENTS = "receive topic://$SYS/events/#";

    private static final Set<String> ACCESS = Set.of("read", "write", "readwrite", "deny");

    /** One {@code topic} or {@code pattern}, with its filter as a role writes it. */
    private record Rule(String access, String filter) {}

    private final Plan plan;
    private final String clientId;
    private final List<Rule> anonymous = new ArrayList<>();
    private final List<Rule> patterns = new ArrayList<>();
    private final Map<String, List<Rule>> byUser = new LinkedHashMap<>();

    /** The client id is the user's name where Mosquitto makes it so, since here a client could pick another's. */
    AclFile(Plan plan, Path path, boolean userIsClientId) {
        this.plan = plan;
        clientId = userIsClientId ? "${user}" : "${clientId}";
        List<Rule> current = anonymous;
        for (Line line : TextFile.read(path).significant()) {
            if (!List.of("user", "topic", "pattern").contains(line.key())) {
                throw line.mistake("a line must start with user, topic or pattern");
            } else if (line.value().isEmpty()) {
                throw line.mistake(line.key() + " has no value");
            } else if (line.key().equals("user")) {
                current = byUser.computeIfAbsent(line.value(), unused -> new ArrayList<>());
            } else {
                (line.key().equals("pattern") ? patterns : current).addAll(rule(line));
            }
        }
        if (patterns.stream().anyMatch(rule -> rule.access().equals("deny")) && !byUser.isEmpty()) {
            plan.differs(path + ": here a pattern that denies also outweighs a user's own topic lines");
        }
    }

    private List<Rule> rule(Line line) {
        String[] words = line.value().split("[ \t]+", 2);
        String access = words.length == 1 ? "readwrite" : words[0];
        String topic = words[words.length - 1];
        if (!ACCESS.contains(access)) {
            throw line.mistake(Text.quote(access) + " must be read, write, readwrite or deny");
        }
        TopicFilter filter;
        try {
            filter = TopicNames.filter(topic);
        } catch (Violation malformed) {
            throw line.mistake(String.valueOf(malformed.getMessage()));
        }
        // A denial cannot go by a client's id, and no pattern can hold the text that starts a placeholder.
        boolean isPattern = line.key().equals("pattern");
        Predicate<TopicFilter.Level> unsayable = level -> level.text().contains("${")
                || (isPattern && access.equals("deny") && level.text().contains("%c"));
        if (filter.levels().stream().anyMatch(unsayable)) {
            if (!access.equals("deny")) {
                plan.cannotCome(line.place() + ": a topic with ${ cannot be granted");
                return List.of();
            }
            plan.differs(line.place() + ": here it denies that level whatever it holds");
            filter = TopicFilter.of(filter.levels().stream()
                    .map(level -> unsayable.test(level) ? TopicFilter.Level.ONE : level)
                    .toList());
        }
        String spelt = "topic://" + TypedNames.spell(filter);
        return List.of(
                new Rule(access, isPattern ? spelt.replace("%u", "${user}").replace("%c", clientId) : spelt));
    }

    Set<String> users() {
        return byUser.keySet();
    }

    boolean hasPatterns() {
        return !patterns.isEmpty();
    }

    Map<String, List<String>> ofPatterns() {
        return role(patterns.stream());
    }

    Map<String, List<String>> ofUser(String user) {
        return role(byUser.getOrDefault(user, List.of()).stream());
    }

    /** A pattern with the user's name does nothing for a client that has none. */
    Map<String, List<String>> ofAnonymous() {
        return role(Stream.concat(
                anonymous.stream(),
                patterns.stream().filter(rule -> !rule.filter().contains("${user}"))));
    }

    private static Map<String, List<String>> role(Stream<Rule> rules) {
        Map<String, Set<String>> fields = new TreeMap<>();
        BiConsumer<String, String> add = (field, text) ->
                fields.computeIfAbsent(field, unused -> new LinkedHashSet<>()).add(text);
        rules.forEach(rule -> {
            if (rule.access().equals("deny")) {
                Stream.of("send ", "receive ").forEach(action -> add.accept("deny", action + rule.filter()));
            }
            if (rule.access().startsWith("read")) {
                add.accept("receive", rule.filter());
                if (rule.filter().matches("topic://\\$SYS/[#+].*")) {
                    add.accept("deny", NO_EVENTS);
                }
            }
            if (rule.access().endsWith("write")) {
                add.accept("send", rule.filter());
            }
        });
        Map<String, List<String>> role = new TreeMap<>();
        fields.forEach((field, texts) -> role.put(field, List.copyOf(texts)));
        return role;
    }
}
