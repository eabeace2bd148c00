package io.crossdock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.LogSettings;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.cli.config.Configuration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Holds the tables of docs/configuration.md against the declarations, and rewrites them with -Dregenerate. */
class ConfigurationPageTest {
    private static final Path PAGE = Path.of("..", "docs", "configuration.md");

    @Test
    void listsEverySettingAsItIsDeclared() throws IOException {
        String page = Files.readString(PAGE).replace("\r\n", "\n");
        String current = replace(page, "broker", table(Configuration.declared(), true));
        current = replace(current, "queue", table(QueueSettings.all(), false));
        current = replace(current, "log", table(LogSettings.all(), false));
        if (System.getProperty("regenerate") != null) {
            Files.writeString(PAGE, current);
            page = Files.readString(PAGE);
        }
        assertThat(page)
                .as("to update it: mvn -q -Dquick -pl distribution -am test -Dtest=ConfigurationPageTest -Dregenerate")
                .isEqualTo(current);
    }

    @Test
    void noTwoSettingsShareAVariable() {
        assertThat(Configuration.declared())
                .extracting(Setting::environmentVariable)
                .doesNotHaveDuplicates();
    }

    private static String replace(String page, String name, String table) {
        String start = "<!-- " + name + " settings -->\n";
        assertThat(page).contains(start);
        int from = page.indexOf(start) + start.length();
        return page.substring(0, from) + table + page.substring(page.indexOf("<!-- end -->", from));
    }

    private static String table(List<Setting<?>> settings, boolean variables) {
        StringBuilder table = new StringBuilder(
                variables
                        ? "| Key | Variable | Default | Meaning |\n|---|---|---|---|\n"
                        : "| Key | Default | Meaning |\n|---|---|---|\n");
        for (Setting<?> setting : settings) {
            String value = Settings.NONE.print(setting);
            table.append("| `" + setting.key() + "` | ")
                    .append(variables ? "`" + setting.environmentVariable() + "` | " : "")
                    .append(value.isEmpty() ? "" : "`" + value + "`")
                    .append(" | " + setting.help().replace("|", "\\|").replace("*", "\\*") + " |\n");
        }
        return table.toString();
    }
}
