package io.crossdock.cli.config;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.server.Broker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The broker's settings and the file's declarations. Flags override the environment, which overrides the file. */
public record Configuration(Settings settings, Declarations declarations) {
    private static final String PREFIX = "CROSSDOCK_";
    private static final String FILE_VARIABLE = PREFIX + "CONFIG";
    /** Variables of the launcher and the other commands, and those that Kubernetes makes for a service named crossdock. */
    private static final Pattern NOT_SETTINGS = Pattern.compile(
            PREFIX
                    + "(CONFIG|NO_BUILD|PLUGINS|URL|CA_FILE|NAMESPACE|SOURCE_PASSWORD|USER|PASSWORD|SERVICE_.*|PORT|PORT_\\d.*)");

    public static List<Setting<?>> declared() {
        List<Setting<?>> all = new ArrayList<>(Broker.settings());
        all.addAll(Logging.SETTINGS.all());
        return all;
    }

    public static Configuration load(Map<String, String> flags, Shell shell, @Nullable String givenFile) {
        List<Setting<?>> declared = declared();
        String file = givenFile != null ? givenFile : shell.variable(FILE_VARIABLE);
        Settings given = Settings.parse(flags, declared).over(environment(shell, declared));
        Configuration read = file == null
                ? new Configuration(Settings.NONE, Declarations.NONE)
                : ConfigFile.read(Path.of(file), declared, shell);
        return new Configuration(given.over(read.settings), read.declarations);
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
