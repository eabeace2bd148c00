package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Settings;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.server.Broker;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PubSubTest {
    private static Broker broker;
    private static Map<String, String> environment;

    @BeforeAll
    static void start(@TempDir Path data) {
        Settings settings = Settings.NONE
                .with(BrokerSettings.DATA, data.toString())
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L)
                .with(BrokerSettings.ADMIN_PASSWORD, "secret");
        Logging.configure(settings);
        broker = Broker.start(settings);
        environment = Map.of("CROSSDOCK_URL", "127.0.0.1:" + broker.port("http"), "CROSSDOCK_PASSWORD", "secret");
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @Test
    void linesPassThroughAQueueAndSubTakesNoMoreThanItsCount() {
        String lines = IntStream.range(0, 2_500).mapToObj(i -> i + "\n").collect(Collectors.joining());
        assertThat(pipe(lines + "windows\r\n\nlast", "pub", "queue://a/b c", "--lines")
                        .ok()
                        .err())
                .isEmpty();
        assertThat(run("sub", "queue://a/b c", "--count=2500").ok().out()).isEqualTo(lines);
        assertThat(queue("a/b c").ready()).isEqualTo(3);
        assertThat(run("sub", "queue://a/b c", "--count=3").ok().out()).isEqualTo("windows\n\nlast\n");
        assertThat(queue("a/b c").messages()).isZero();
    }

    @Test
    void exportWritesATimeRangeAsJsonLines() {
        String records = IntStream.range(0, 2_500)
                .mapToObj(i -> "{\"body\":\"r" + i + "\",\"timestamp\":\"" + java.time.Instant.ofEpochSecond(1_000 + i)
                        + "\"}\n")
                .collect(Collectors.joining());
        pipe(records, "pub", "log://history", "--json-lines").ok();
        String range = run("log", "export", "history", "--from=1970-01-01T00:16:50Z", "--to=1970-01-01T00:50:00Z")
                .ok()
                .out();
        assertThat(range.lines().toList())
                .hasSize(1_990)
                .first()
                .asString()
                .contains("\"body\":\"r10\"", "\"offset\":10");
        assertThat(run("log", "export", "history").ok().out().lines()).hasSize(2_500);
    }

    @Test
    void aPipeGetsTheExactBytes() {
        byte[] file = new byte[2 << 20];
        new Random(1).nextBytes(file);
        Run.of(environment, file, false, "pub", "queue://files").ok();
        assertThat(run("sub", "queue://files", "--count=1", "--no-newline").ok().outBytes())
                .isEqualTo(file);
    }

    @Test
    void aTerminalGetsNoControlCharacters() {
        run("pub", "topic://esc/\u001b[2J", "--retain", "--content-type=text/plain", "\u001ba\u009b31m\nb\u202e")
                .ok();
        Run shown = Run.of(environment, new byte[0], true, "sub", "topic://esc/#", "--count=1")
                .ok();
        assertThat(shown.out()).isEqualTo("topic://esc/\\u001b[2J  \\u001ba\\u009b31m\\u000ab\\u202e\n");
        assertThat(run("sub", "topic://esc/#", "--count=1", "--json").ok().out())
                .matches("[ -~]+\n");
    }

    @Test
    void aLogIsReplayedWithASelectorAndCopiedAsJson() {
        run("pub", "log://sales", "small", "-p", "totalCents=5").ok();
        assertThat(run("pub", "log://sales", "@large", "-p", "totalCents=500", "--key=k", "--json")
                        .ok()
                        .out())
                .contains("\"offset\":1");
        String found = run(
                        "sub", "log://sales", "--from=earliest", "--selector=totalCents > 100", "--count=1", "--json")
                .ok()
                .out();
        pipe(found, "pub", "queue://copy", "--json-lines", "--count=2").ok();
        assertThat(run("sub", "queue://copy", "--count=2", "--json").ok().out().lines())
                .hasSize(2)
                .allSatisfy(line ->
                        assertThat(line).contains("\"body\":\"@large\"", "\"key\":\"k\"", "\"totalCents\":\"500\""));
    }

    @Test
    void whatCannotBeWrittenGoesBackToTheQueue() throws IOException {
        run("pub", "queue://kept", "one").ok();
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        Shell shell = new Shell(
                InputStream.nullInputStream(), new PrintStream(closed, false, UTF_8), System.err, environment, false);
        assertThat(Main.run(shell, "sub", "queue://kept")).isEqualTo(Exit.FAILED.code());
        assertThat(queue("kept").ready()).isEqualTo(1);
    }

    @Test
    void saysWhenNothingTookAMessage() {
        assertThat(run("pub", "topic://nobody", "x").ok().err())
                .contains("no subscriber, queue or log", "topic://nobody");
    }

    @Test
    void eachKindOfFailureHasItsOwnExitCode() throws IOException {
        run("pub", "orders", "x").fails(Exit.USAGE, "must start with topic://");
        run("pub", "queue://a", "x", "--ttl=5").fails(Exit.USAGE, "such as 250ms");
        run("sub", "queue://a", "--from=earliest").fails(Exit.USAGE, "needs a log");
        run("sub", "queue://a", "--coutn=1").fails(Exit.USAGE, "--count");
        run("sub", "queue://a", "--url=ftp://localhost").fails(Exit.USAGE, "must be a URL");
        pipe("{}\nnonsense\n", "pub", "queue://a", "--json-lines").fails(Exit.USAGE, "line 2");
        run("pub", "queue://a", "x", "--user=nobody").fails(Exit.DENIED, "CROSSDOCK_PASSWORD");
        run("sub", "log://absent").fails(Exit.NOT_FOUND, "absent");
        broker.call(session -> session.queues().define(QueueSpec.named("tiny").with(QueueSettings.MAX_MESSAGES, 2L)));
        run("pub", "queue://tiny", "x", "--count=3").fails(Exit.BUSY, "2 of the last 3 were accepted");
        int freePort;
        try (ServerSocket unused = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            freePort = unused.getLocalPort();
        }
        run("pub", "queue://a", "x", "--url=127.0.0.1:" + freePort).fails(Exit.UNREACHABLE, "crossdock serve");
    }

    @Test
    void readsThePasswordFromAFile(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("password"), "\ufeffsecret\r\n");
        Run.of(
                        Map.of(),
                        new byte[0],
                        false,
                        "pub",
                        "queue://b",
                        "x",
                        "--url",
                        environment.get("CROSSDOCK_URL"),
                        "--password-file",
                        file.toString())
                .ok();
    }

    private static QueueStatus queue(String name) {
        return broker.call(session -> session.queues().describe(name));
    }

    private static Run run(String... args) {
        return pipe("", args);
    }

    private static Run pipe(String in, String... args) {
        return Run.of(environment, in.getBytes(UTF_8), false, args);
    }
}
