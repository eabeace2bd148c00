package io.crossdock.cli.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.server.Broker;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * The YAML file of settings. Keys nest or have dots. Values are read as text, without YAML's type resolution, so a
 * password such as {@code no} or {@code 0123} stays as it is. No error quotes a line, which might hold a password.
 */
public final class ConfigFile {

    private final YamlNodes yaml;
    private final DeclaredSections named;
    private final List<Section> sections = Broker.sections();
    private final List<Setting<?>> declared;
    private final Map<String, Integer> linesByKey = new HashMap<>();
    private Settings settings = Settings.NONE;

    private ConfigFile(Path file, List<Setting<?>> declared, Shell shell) {
        yaml = new YamlNodes(file);
        named = new DeclaredSections(yaml, shell);

        this.declared = declared;
    }

    public static Configuration read(Path file, List<Setting<?>> declared, Shell shell) {
        ConfigFile reader = new ConfigFile(file, declared, shell);
        Node root = compose(file);
        if (root instanceof MappingNode mapping) {
            reader.readSection("", mapping);
        } else if (root != null && !YamlNodes.isNull(root)) {
            throw reader.yaml.mistake(root, "expected settings, as in 'bind: 127.0.0.1'");
        }
        return new Configuration(reader.settings, reader.named.finish());
    }

    private static @Nullable Node compose(Path file) {
        try {
            return new Yaml().compose(new UnicodeReader(new ByteArrayInputStream(Files.readAllBytes(file))));
        } catch (IOException e) {
            throw Failure.unreadable(file, e);
        } catch (MarkedYAMLException e) {
            refuseOddSpace(file, e.getProblemMark().getLine() + 1);
            String context = e.getContext() == null ? "" : e.getContext() + ", ";
            throw Failure.usage(file + ":" + (e.getProblemMark().getLine() + 1) + ": " + context + e.getProblem());
        } catch (YAMLException e) {
            boolean encoding = e.getCause() instanceof CharacterCodingException;
            throw Failure.usage(file + ": " + (encoding ? "it is not valid UTF-8; save it as UTF-8" : e.getMessage()));
        }
    }

    /** Text that is pasted from a web page has spaces that YAML takes for letters, and the parser fails only further on. */
    private static void refuseOddSpace(Path file, int lastLine) {
        try {
            List<String> lines = new String(Files.readAllBytes(file), UTF_8)
                    .lines()
                    .limit(lastLine)
                    .toList();
            for (int i = 0; i < lines.size(); i++) {
                if (lines.get(i).matches("( *|[^#\"']*[:-])[\\p{Zs}&&[^ ]].*")) {
                    throw Failure.usage(
                            file + ":" + (i + 1) + ": a no-break space stands where YAML needs a plain one");
                }
            }
        } catch (IOException e) {
            throw Failure.unreadable(file, e);
        }
    }

    private void readSection(String prefix, MappingNode section) {
        for (NodeTuple entry : section.getValue()) {
            String key = prefix + yaml.text(entry.getKeyNode(), "a key");
            Node value = entry.getValueNode();
            boolean isSection =
                    declared.stream().anyMatch(setting -> setting.key().startsWith(key + "."));
            Optional<Section> declaring =
                    sections.stream().filter(known -> known.key().equals(key)).findAny();
            if (declaring.isPresent() && !holdsSettings(key, value)) {
                requireFirst(key, entry.getKeyNode());
                named.read(declaring.get(), value);
            } else if (isSection && value instanceof MappingNode mapping) {
                readSection(key + ".", mapping);
            } else if (!isSection || find(key) != null) {
                readSetting(key, entry.getKeyNode(), value);
            } else if (!YamlNodes.isNull(value)) {
                throw yaml.mistake(
                        entry.getKeyNode(),
                        key + " takes no value of its own; put its settings on indented lines below it");
            }
        }
    }

    private void readSetting(String key, Node place, Node value) {
        Setting<?> setting = find(key);
        // Under a misspelt section, the full name of its first key gives the best hint.
        String shown = setting == null
                        && value instanceof MappingNode mapping
                        && !mapping.getValue().isEmpty()
                ? key + "." + yaml.text(mapping.getValue().get(0).getKeyNode(), "a key")
                : key;
        requireFirst(key, place);
        Stream<String> groups = declared.stream().map(known -> known.key().split("\\.", -1)[0]);
        String hint = Settings.hint(key, Stream.concat(sections.stream().map(Section::key), groups));
        if (setting == null
                && !key.contains(".")
                && sections.stream().anyMatch(section -> hint.endsWith(" " + section.key()))) {
            throw yaml.mistake(place, "unknown section " + Text.quote(key) + hint);
        }
        try {
            settings = Settings.parse(Map.of(shown, setting == null ? "" : value(setting, value)), declared)
                    .over(settings);
        } catch (Refusal refusal) {
            throw yaml.mistake(place, refusal.detail());
        }
    }

    /** A section may share its name with the start of some settings' keys. */
    private boolean holdsSettings(String key, Node value) {
        return value instanceof MappingNode mapping
                && mapping.getValue().stream()
                        .anyMatch(entry -> find(key + "." + yaml.text(entry.getKeyNode(), "a key")) != null);
    }

    private @Nullable Setting<?> find(String key) {
        return declared.stream()
                .filter(known -> known.key().equals(key))
                .findFirst()
                .orElse(null);
    }

    private void requireFirst(String key, Node place) {
        Integer earlier = linesByKey.put(key, YamlNodes.line(place));
        if (earlier != null) {
            throw yaml.mistake(place, key + " is already set on line " + earlier);
        }
    }

    private String value(Setting<?> setting, Node node) {
        if (setting.type() == Setting.Type.LIST && node instanceof SequenceNode items) {
            return items.getValue().stream().map(item -> item(setting, item)).collect(Collectors.joining(","));
        }
        if (YamlNodes.isNull(node) && setting.type() != Setting.Type.LIST) {
            throw yaml.noValue(node, setting.key());
        }
        return YamlNodes.isNull(node) ? "" : yaml.text(node, setting.key());
    }

    private String item(Setting<?> setting, Node node) {
        String text = yaml.text(node, "an item of " + setting.key());
        if (text.contains(",")) {
            throw yaml.mistake(node, "an item of " + setting.key() + " cannot hold a comma");
        }
        return text;
    }
}
