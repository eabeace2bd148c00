package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The archive that mvn package makes, unpacked far from the checkout. */
class ArchiveTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void servesItsExampleConfigurationWithOnlyAJava() throws Exception {
        Path archive;
        try (Stream<Path> built = Files.list(Path.of("..", "distribution", "target"))) {
            archive = built.filter(file -> file.toString().endsWith(".tar.gz"))
                    .findAny()
                    .orElse(null);
        }
        Program.assumeInstalled("the archive, which -Dquick leaves out", archive != null);
        Path home = Files.createDirectory(broker.folder().resolve("any where"));
        broker.outside(
                        "tar",
                        "-xzf",
                        archive.toAbsolutePath().toString(),
                        "-C",
                        home.toString(),
                        "--strip-components=1")
                .result();
        assertThat(home.resolve("THIRD-PARTY.txt")).content().contains("vertx-core", "kafka-clients");
        Path link = Files.createSymbolicLink(broker.folder().resolve("crossdock"), home.resolve("bin/crossdock"));
        broker.setVariable("CROSSDOCK_NO_BUILD", "");
        broker.setVariable("CROSSDOCK_ADMIN_PASSWORD", "secret");
        broker.setVariable("CROSSDOCK_PASSWORD", "secret");
        // As on a system for which no native transport is shipped.
        broker.setVariable("JAVA_OPTS", "-Dio.netty.transport.noNative=true");

        Program serve = broker.launch(
                link.toString(),
                "serve",
                "--config",
                home.resolve("deploy/crossdock.yaml").toString(),
                "--data=data",
                "--bind=127.0.0.1",
                "--set=freePorts=true");
        serve.awaitOutput("Try: ");
        String url = "--url="
                + Pattern.compile("http://[\\d.:]+")
                        .matcher(serve.out())
                        .results()
                        .findFirst()
                        .orElseThrow()
                        .group();
        broker.launch(link.toString(), "pub", url, "topic://devices/a", "21.5").result();
        assertThat(broker.launch(link.toString(), "sub", url, "queue://readings", "--count=1")
                        .result())
                .contains("21.5");
    }
}
