package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The console in a browser, on the demo. {@code -Dconsole.screenshots=DIR} keeps a picture of each screen. */
class ConsoleTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void everyScreenDoesItsJob() {
        Program.assumeInstalled("playwright-core", Files.isDirectory(Path.of("node_modules", "playwright-core")));
        String browser = Program.require("chromium");
        List.of("curl", "kcat", "mosquitto_pub").forEach(Program::require);
        broker.assumePythonModule("pika", "python3-pika");
        Program demo = broker.crossdock("demo", "--free-ports");
        demo.awaitOutput("Ctrl-C");
        String port = Pattern.compile(":(\\d+)/")
                .matcher(demo.out())
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        String script = Path.of("src/test/resources/clients/console.js")
                .toAbsolutePath()
                .toString();

        assertThat(broker.outside("node", script, port, browser, System.getProperty("console.screenshots", ""))
                        .result())
                .contains("fail 0");

        demo.terminate();
        assertThat(demo.exitCode()).isZero();
    }
}
