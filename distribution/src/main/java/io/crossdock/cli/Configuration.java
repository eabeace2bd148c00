package io.crossdock.cli;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.core.Broker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gathers the broker's settings: flags over environment variables over the file. */
final class Configuration {
    private static final String PREFIX = "CROSSDOCK_";
    private static final String FILE_VARIABLE = PREFIX + "CONFIG";
    /** Those of the launcher and the other commands, and those that Kubernetes makes for a service named crossdock. */
    private static final Pattern NOT_SETTINGS =
            Pattern.compile(PREFIX + "(CONFIG|NO_BUILD|URL|USER|PASSWORD|SERVICE_.*|PORT|PORT_\\d.*)");

    private Configuration() {}

    static List<Setting<?>> declared() {
        List<Setting<?>> all = new ArrayList<>(Broker.settings());
        all.add(Logging.LEVEL);
        return all;
    }

    static Settings load(Map<String, String> flags, Shell shell, @Nullable String givenFile) {
        List<Setting<?>> declared = declared();
        String file = givenFile != null ? givenFile : shell.variable(FILE_VARIABLE);
        return Settings.parse(flags, declared)
                .over(environment(shell, declared))
                .over(file == null ? Settings.NONE : ConfigFile.read(Path.of(file), declared));
    }

    private static Settings environment(Shell shell, List<Setting<?>> declared) {
        Set<String> unused = new TreeSet<>(shell.environment().keySet());
        Settings settings = Settings.NONE;
        for (Setting<?> setting : declared) {
            String name = setting.environmentVariable();
            String value = shell.variable(name);
            unused.remove(name);
            if (value != null) {
                try {
                    settings = Settings.parse(Map.of(setting.key(), value), declared)
                            .over(settings);
                } catch (Refusal refusal) {
                    throw Failure.usage(name + ": " + refusal.detail());
                }
            }
        }
        unused.stream()
                .filter(name ->
                        name.startsWith(PREFIX) && !NOT_SETTINGS.matcher(name).matches())
                .forEach(
                        name -> shell.note("ignoring " + name + ", which is not a setting; see docs/configuration.md"));
        return settings;
    }
}
