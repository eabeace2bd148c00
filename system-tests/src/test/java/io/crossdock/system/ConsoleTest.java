package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The console in a browser. {@code -Dconsole.screenshots=DIR} keeps a picture of each screen in both themes. */
class ConsoleTest {
    private static final String LOGIN = "admin.password=pass word";

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private String browser;

    @BeforeEach
    void findTheTools() {
        Program.assumeInstalled("playwright-core", Files.isDirectory(Path.of("node_modules", "playwright-core")));
        browser = Program.require("chromium");
        List.of("curl", "kcat", "mosquitto_pub").forEach(Program::require);
        broker.assumePythonModule("pika", "python3-pika");
        broker.setVariable("JMS_CLASS_PATH", System.getProperty("java.class.path"));
    }

    @Test
    void everyScreenDoesItsJobOnTheDemo() {
        Program demo = broker.crossdock("demo", "--free-ports");
        demo.awaitOutput("Ctrl-C");
        String port = Pattern.compile(":(\\d+)/")
                .matcher(demo.out())
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);

        browse("console.js", "127.0.0.1:" + port);

        demo.terminate();
        assertThat(demo.exitCode()).isZero();
    }

    @Test
    void itIsExactForEveryUserOnOneNode() {
        broker.start("--set=" + LOGIN, "--set=" + store());
        browse("console-cases.js", "127.0.0.1:" + broker.port("http"));
    }

    @Test
    @Tag("load")
    void itIsExactForEveryUserOnThreeNodesWithAStandby() throws Exception {
        broker.crossdock("cluster", "certificates", "sites").result();
        try (NodeProcesses nodes = new NodeProcesses(
                broker, store(), "standby.certificates=sites", "cluster.electionTimeout=2s", "cluster.lease=15s")) {
            nodes.startThree();
            nodes.rest(0, "PUT", "/v1/users/admin", "{'password': 'pass word', 'roles': ['admin']}");
            broker.crossdock(
                    "serve",
                    "--data=standby",
                    "--bind=" + nodes.host(9),
                    "--set=storage.reserve=0",
                    "--set=" + store(),
                    "--set=standby.certificates=sites",
                    "--set=standby.of=" + nodes.host(1) + ":7805");
            broker.setVariable("STANDBY", "1");
            browse("console-cases.js", nodes.host(0) + ":8080");
        }
    }

    private String store() {
        return "objectStore.url=" + broker.folder().resolve("store").toUri();
    }

    private void browse(String script, String address) {
        String path =
                Path.of("src/test/resources/clients", script).toAbsolutePath().toString();
        Program run = broker.outside("node", path, address, browser, System.getProperty("console.screenshots", ""));
        // On a busy machine a whole script can take longer than one wait is given.
        await().atMost(Duration.ofMinutes(8)).until(() -> !run.handle().isAlive());
        System.out.print(run.out());
        assertThat(run.result()).contains("fail 0");
    }
}
