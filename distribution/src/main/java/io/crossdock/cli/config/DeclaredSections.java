package io.crossdock.cli.config;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.config.Declarations;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.SequenceNode;

/** Reads the sections of the configuration file that declare things by name, and has each checked. */
final class DeclaredSections {
    /** A whole value of this form comes from the environment, which keeps secrets out of the file. */
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{env:(\\w+)}");
    /** Aliases can make a small file deep, endless or huge. */
    private static final int MAX_DEPTH = 32;

    private static final int MAX_VALUES = 1_000_000;

    private final YamlNodes yaml;
    private final Shell shell;
    private final Map<String, Map<String, Map<String, ?>>> sections = new LinkedHashMap<>();
    private final Map<String, Node> roleMentions = new LinkedHashMap<>();
    private int values;

    DeclaredSections(YamlNodes yaml, Shell shell) {
        this.yaml = yaml;
        this.shell = shell;
    }

    void read(Section section, Node node) {
        Map<String, Map<String, ?>> entries = new LinkedHashMap<>();
        sections.put(section.key(), entries);
        entries(node, section.key()).forEach((name, entry) -> {
            String what = section.key() + " " + Text.quote(name);
            Map<String, NodeTuple> places = entries(entry.getValueNode(), what);
            Map<String, Object> fields = fields(places, 0);
            try {
                section.check(name, fields);
            } catch (Refusal refusal) {
                throw yaml.mistake(
                        blame(refusal.detail(), places, entry).getKeyNode(),
                        refusal.within(what).detail());
            }
            entries.put(name, fields);
            Object roles = fields.get("roles");
            if (section.key().equals("users") && roles != null) {
                (roles instanceof List<?> list ? list : List.of(roles))
                        .forEach(role -> roleMentions.putIfAbsent(
                                role.toString(),
                                requireNonNull(places.get("roles")).getKeyNode()));
            }
        });
    }

    Declarations finish() {
        Set<String> known =
                new TreeSet<>(sections.getOrDefault("roles", Map.of()).keySet());
        known.addAll(List.of(RoleSpec.ADMIN, RoleSpec.MONITOR));
        roleMentions.forEach((role, place) -> {
            if (!known.contains(role)) {
                throw yaml.mistake(
                        place, "the file declares no role " + Text.quote(role) + Settings.hint(role, known.stream()));
            }
        });
        return new Declarations(sections, true);
    }

    private static NodeTuple blame(String refusal, Map<String, NodeTuple> places, NodeTuple whole) {
        return Stream.concat(
                        places.keySet().stream()
                                .filter(field -> refusal.startsWith(field + ":") || refusal.startsWith(field + " ")),
                        places.keySet().stream().filter(field -> refusal.contains(Text.quote(field))))
                .findFirst()
                .map(places::get)
                .orElse(whole);
    }

    private Map<String, NodeTuple> entries(Node node, String what) {
        Map<String, NodeTuple> byKey = new LinkedHashMap<>();
        if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                String key = yaml.text(entry.getKeyNode(), "a key");
                NodeTuple earlier = byKey.put(key, entry);
                if (earlier != null) {
                    throw yaml.mistake(
                            entry.getKeyNode(),
                            Text.quote(key) + " is already on line " + YamlNodes.line(earlier.getKeyNode()));
                }
            }
        } else if (!YamlNodes.isNull(node)) {
            throw yaml.mistake(node, what + " must hold lines of the form 'name: value'");
        }
        return byKey;
    }

    private Map<String, Object> fields(Map<String, NodeTuple> places, int depth) {
        Map<String, Object> fields = new LinkedHashMap<>();
        places.forEach((key, entry) -> fields.put(key, value(key, entry.getValueNode(), depth)));
        return fields;
    }

    private Object value(String key, Node node, int depth) {
        if (depth > MAX_DEPTH || ++values > MAX_VALUES) {
            throw yaml.mistake(node, key + " is too deep or too large");
        }
        if (node instanceof SequenceNode items) {
            return items.getValue().stream()
                    .map(item -> value(key, item, depth + 1))
                    .toList();
        }
        if (node instanceof MappingNode) {
            return fields(entries(node, key), depth + 1);
        }
        if (YamlNodes.isNull(node)) {
            throw yaml.noValue(node, key);
        }
        String text = yaml.text(node, key);
        Matcher variable = VARIABLE.matcher(text);
        String value = variable.matches() ? shell.variable(variable.group(1)) : text;
        if (value == null) {
            throw yaml.mistake(node, key + " needs the environment variable " + variable.group(1));
        }
        return value;
    }
}
