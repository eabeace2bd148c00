package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs a copy of the launcher in a small checkout, with scripts in place of Maven and Java. */
class LauncherTest {
    @RegisterExtension
    final BrokerProcess shell = new BrokerProcess();

    private Path checkout;
    private Path source;
    private Path link;

    @BeforeEach
    void makeCheckout() throws IOException {
        checkout = shell.folder().resolve("a checkout");
        source = write(checkout.resolve("core/src/main/A.java"), "");
        write(checkout.resolve("pom.xml"), "");
        write(checkout.resolve("core/pom.xml"), "");
        write(checkout.resolve("crossdock"), Files.readString(BrokerProcess.LAUNCHER));
        Path tools = shell.folder().resolve("tools");
        write(tools.resolve("release"), "JAVA_VERSION=\"17.0.1\"\n");
        write(tools.resolve("bin/java"), "#!/bin/sh\nprintf '[%s]' \"$@\"\n");
        write(tools.resolve("bin/mvn"), """
                #!/bin/sh
                echo "$*" >>builds
                echo '[INFO] Building Crossdock core 1 [2/4]'
                if [ -f broken ]; then echo '[ERROR] it is broken'; exit 1; fi
                touch distribution/target/crossdock.jar
                """);
        link = Files.createSymbolicLink(tools.resolve("link"), Path.of("../a checkout/crossdock"));
        shell.setVariable("CROSSDOCK_NO_BUILD", "");
        shell.setVariable("JAVA_HOME", tools.toString());
        shell.setVariable("PATH", tools.resolve("bin") + ":" + System.getenv("PATH"));
    }

    @Test
    void buildsOnceAndPassesArgumentsUntouched() throws IOException {
        shell.setVariable("JAVA_OPTS", "-Xmx1g *");
        Program first = launch("pub", "two words", "");
        assertThat(first.result())
                .startsWith("[-")
                .contains("[-Xmx1g][*][-jar]")
                .endsWith("[pub][two words][]");
        assertThat(first.err()).contains("Crossdock core");

        Program second = launch("serve");
        second.result();
        assertThat(second.err()).isEmpty();
        assertThat(builds()).singleElement().asString().contains("-Dquick", "-Dmaven.test.skip=true");
    }

    @Test
    void buildsAgainWhenASourceChangesOrGoes() throws IOException {
        launch().result();
        age();
        Files.writeString(source, "changed");
        launch().result();
        age();
        Files.delete(source);
        launch().result();
        assertThat(builds()).hasSize(3);
    }

    @Test
    void aFailedBuildRunsNothing() throws IOException {
        write(checkout.resolve("broken"), "");
        Program failed = launch("serve");
        assertThat(failed.exitCode()).isEqualTo(1);
        assertThat(failed.out()).isEmpty();
        assertThat(failed.err()).contains("it is broken", "build.log");
    }

    @Test
    void anOldJavaIsRefused() throws IOException {
        write(shell.folder().resolve("tools/release"), "JAVA_VERSION=\"1.8.0_402\"\n");
        Program refused = launch("serve");
        assertThat(refused.exitCode()).isEqualTo(1);
        assertThat(refused.err()).hasLineCount(1).contains("1.8.0_402", "17 or later");
    }

    private Program launch(String... args) {
        return shell.launch(link.toString(), args);
    }

    private List<String> builds() throws IOException {
        return Files.readAllLines(checkout.resolve("builds"));
    }

    /** File times are coarse, so an edit right after a build might otherwise not look newer. */
    private void age() throws IOException {
        FileTime earlier = FileTime.from(Instant.now().minusSeconds(60));
        try (Stream<Path> files = Files.walk(checkout)) {
            for (Path file : files.toList()) {
                Files.setLastModifiedTime(file, earlier);
            }
        }
    }

    private static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        assertThat(Files.writeString(file, text).toFile().setExecutable(true)).isTrue();
        return file;
    }

    @Test
    void sizesTheHeapUnlessTheUserDoes() throws IOException {
        shell.setVariable("JAVA_OPTS", "-Dother=1");
        for (String unlimited : List.of("max", "9223372036854771712")) {
            limitMemory(unlimited);
            assertThat(launch("serve").result())
                    .contains("[-XX:+UseG1GC][-XX:MaxNewSize=")
                    .doesNotContain("MaxRAM");
        }
        limitMemory("1073741824");
        assertThat(launch("serve").result()).contains("[-XX:MaxRAMPercentage=50]");
        for (String own : List.of("-Xmx2g", "-XX:+UseZGC", "-XX:MaxRAMPercentage=70")) {
            shell.setVariable("JAVA_OPTS", own);
            assertThat(launch("serve").result()).contains(own).doesNotContain("G1", "=50");
        }
    }

    /** The launcher reads the container's limit with cat. */
    private void limitMemory(String limit) throws IOException {
        write(shell.folder().resolve("tools/bin/cat"), "#!/bin/sh\necho " + limit + "\n");
    }
}
