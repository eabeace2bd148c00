package io.crossdock.cli;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * The YAML file of settings. Keys nest or have dots. Values are read as they were typed, never by YAML's guesses, so a
 * password such as {@code no} or {@code 0123} stays what it is. No error shows a line of the file, which may hold one.
 */
final class ConfigFile {
    private final Path file;
    private final List<Setting<?>> declared;
    private final Map<String, Integer> linesByKey = new HashMap<>();
    private Settings settings = Settings.NONE;

    private ConfigFile(Path file, List<Setting<?>> declared) {
        this.file = file;
        this.declared = declared;
    }

    static Settings read(Path file, List<Setting<?>> declared) {
        ConfigFile reader = new ConfigFile(file, declared);
        Node root = reader.compose();
        if (root instanceof MappingNode mapping) {
            reader.readSection("", mapping);
        } else if (root != null && !isNull(root)) {
            throw reader.mistake(root, "expected settings, as in 'bind: 127.0.0.1'");
        }
        return reader.settings;
    }

    private @Nullable Node compose() {
        try {
            return new Yaml().compose(new UnicodeReader(new ByteArrayInputStream(Files.readAllBytes(file))));
        } catch (IOException e) {
            throw Failure.unreadable(file, e);
        } catch (MarkedYAMLException e) {
            String context = e.getContext() == null ? "" : e.getContext() + ", ";
            throw Failure.usage(file + ":" + (e.getProblemMark().getLine() + 1) + ": " + context + e.getProblem());
        } catch (YAMLException e) {
            boolean encoding = e.getCause() instanceof CharacterCodingException;
            throw Failure.usage(file + ": " + (encoding ? "it is not valid UTF-8; save it as UTF-8" : e.getMessage()));
        }
    }

    private void readSection(String prefix, MappingNode section) {
        for (NodeTuple entry : section.getValue()) {
            String key = prefix + text(entry.getKeyNode(), "a key");
            Node value = entry.getValueNode();
            boolean isSection =
                    declared.stream().anyMatch(setting -> setting.key().startsWith(key + "."));
            if (isSection && value instanceof MappingNode mapping) {
                readSection(key + ".", mapping);
            } else if (!isSection || !isNull(value)) {
                readSetting(key, entry.getKeyNode(), value);
            }
        }
    }

    private void readSetting(String key, Node place, Node value) {
        Setting<?> setting = declared.stream()
                .filter(known -> known.key().equals(key))
                .findFirst()
                .orElse(null);
        // Under a misspelt section, the whole of the first key gives the best hint.
        String shown = setting == null
                        && value instanceof MappingNode mapping
                        && !mapping.getValue().isEmpty()
                ? key + "." + text(mapping.getValue().get(0).getKeyNode(), "a key")
                : key;
        Integer earlier = linesByKey.put(key, line(place));
        if (earlier != null) {
            throw mistake(place, key + " is already set on line " + earlier);
        }
        try {
            settings = Settings.parse(Map.of(shown, setting == null ? "" : value(setting, value)), declared)
                    .over(settings);
        } catch (Refusal refusal) {
            throw mistake(place, refusal.detail());
        }
    }

    private String value(Setting<?> setting, Node node) {
        if (setting.type() == Setting.Type.LIST && node instanceof SequenceNode items) {
            return items.getValue().stream().map(item -> item(setting, item)).collect(Collectors.joining(","));
        }
        if (isNull(node) && setting.type() != Setting.Type.LIST) {
            throw mistake(
                    node, setting.key() + " has no value; give one, in quotes if it starts with #, or remove the line");
        }
        return isNull(node) ? "" : text(node, setting.key());
    }

    private String item(Setting<?> setting, Node node) {
        String text = text(node, "an item of " + setting.key());
        if (text.contains(",")) {
            throw mistake(node, "an item of " + setting.key() + " cannot hold a comma");
        }
        return text;
    }

    private String text(Node node, String what) {
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        }
        throw mistake(node, what + " must be a single value");
    }

    private Failure mistake(Node at, String what) {
        return Failure.usage(file + ":" + line(at) + ": " + what);
    }

    private static boolean isNull(Node node) {
        return node.getTag().equals(Tag.NULL);
    }

    private static int line(Node node) {
        return node.getStartMark().getLine() + 1;
    }
}
