package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Settings;
import io.crossdock.cli.server.Serve;
import io.crossdock.cli.shell.Shell;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class ConfigurationTest {
    @TempDir
    Path folder;

    private final ByteArrayOutputStream notes = new ByteArrayOutputStream();

    @Test
    void flagsWinOverTheEnvironmentWhichWinsOverTheFile() throws IOException {
        Path file = write("data: file\nportOffset: 1\nloops: 1\nlimits:\n  messageSize: 1MiB\n", UTF_8);
        Settings settings = settings(
                Map.of(
                        "CROSSDOCK_CONFIG",
                        file.toString(),
                        "CROSSDOCK_DATA",
                        "variable",
                        "CROSSDOCK_PORT_OFFSET",
                        "2",
                        "CROSSDOCK_LOOPS",
                        "2"),
                "--data=flag",
                "--set",
                "loops=3",
                "--allow-anonymous");
        assertThat(settings.values())
                .isEqualTo(Map.of(
                        "data",
                        "flag",
                        "loops",
                        "3",
                        "allowAnonymous",
                        "true",
                        "portOffset",
                        "2",
                        "limits.messageSize",
                        "1MiB"));
        assertThat(notes.size()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void readsAFileFromWindowsWithItsValuesAsTyped(String charset) throws IOException {
        Path file = write(
                "\ufeffdata: caf\u00e9\r\nadmin.password: 0123\r\nlimits:\r\nhttp:\r\n  allowedHosts: [a, no]\r\n",
                Charset.forName(charset));
        assertThat(settings(Map.of(), "--config", file.toString()).values())
                .isEqualTo(Map.of("data", "caf\u00e9", "admin.password", "0123", "http.allowedHosts", "a,no"));
    }

    @Test
    void aFileOfCommentsSetsNothing() throws IOException {
        assertThat(settings(
                        Map.of(), "--config", write("---\n# nothing\n", UTF_8).toString()))
                .isEqualTo(Settings.NONE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            data: a~limits:~  mesageSize: 1MiB  | :3: unknown setting 'limits.mesageSize'; the nearest is limits.messageSize
            limit:~  messageSize: 1MiB          | :1: unknown setting 'limit.messageSize'; the nearest is limits.messageSize
            ~limits.messageSize: big            | :2: limits.messageSize: 'big' must be a size
            http.port: 1~http:~  port: 2        | :3: http.port is already set on line 1
            admin:~  password: #hunter2         | :2: admin.password has no value
            data: [a, b]                        | :1: data must be a single value
            http.allowedHosts: ['a,b']          | :1: an item of http.allowedHosts cannot hold a comma
            data: a~admin.password: hunter2: x  | :2: mapping values are not allowed here
            - data                              | :1: expected settings
            data: a~---~data: b                 | :2: expected a single document
            """)
    void aMistakeIsOneLineWithFileAndLine(String yaml, String expected) throws IOException {
        Path file = write(yaml.replace('~', '\n'), UTF_8);
        assertThatThrownBy(() -> settings(Map.of(), "--config", file.toString()))
                .hasMessageStartingWith(file + expected)
                .hasMessageNotContaining("\n")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void otherMistakesNameTheirSource() {
        assertThatThrownBy(() -> settings(Map.of("CROSSDOCK_HTTP_PORT", "x")))
                .hasMessageStartingWith("CROSSDOCK_HTTP_PORT: ");
        assertThatThrownBy(() -> settings(Map.of(), "--set=htp.port=1"))
                .hasMessageContaining("the nearest is http.port");
        assertThatThrownBy(() ->
                        settings(Map.of(), "--config", folder.resolve("absent").toString()))
                .hasMessageContaining("no such file");
        settings(Map.of("CROSSDOCK_ADMIN_PASWORD", "hunter2", "CROSSDOCK_URL", "x"));
        assertThat(notes.toString(UTF_8))
                .hasLineCount(1)
                .contains("CROSSDOCK_ADMIN_PASWORD")
                .doesNotContain("hunter2");
    }

    private Settings settings(Map<String, String> environment, String... args) {
        PrintStream err = new PrintStream(notes, true, UTF_8);
        return CommandLine.populateCommand(
                        new Serve(new Shell(InputStream.nullInputStream(), err, err, environment, false)), args)
                .configuration()
                .settings();
    }

    private Path write(String yaml, Charset charset) throws IOException {
        return Files.writeString(folder.resolve("crossdock.yaml"), yaml, charset);
    }
}
