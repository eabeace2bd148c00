package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A running program whose output goes to files. Closing it kills it. */
final class Program implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    /** Debian's Python, which is the one that sees Debian's packages. */
    static final String PYTHON = "/usr/bin/python3";

    private final Process process;
    private final Path out;
    private final Path err;

    private Program(ProcessBuilder builder) throws IOException {
        out = Files.createTempFile("crossdock-test", ".out");
        err = Files.createTempFile("crossdock-test", ".err");
        process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    }

    /** The developer's own Crossdock variables and proxies are left out. */
    static Program start(Path folder, Map<String, String> variables, List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().keySet().removeIf(name -> name.matches("CROSSDOCK_.*|(?i:.*_proxy)"));
        builder.environment().putAll(variables);
        try {
            return new Program(builder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The path of an outside program. Without it the test is skipped, or fails if CI is true. */
    static String require(String name) {
        Optional<Path> found = Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder).resolve(name))
                .filter(Files::isExecutable)
                .findFirst();
        assumeInstalled(name, found.isPresent());
        return found.orElseThrow().toString();
    }

    /** Skips the test if something outside is missing, or fails it if CI is true. */
    static void assumeInstalled(String name, boolean installed) {
        String missing = name + " is not installed; .ci/run installs it";
        if (!installed && "true".equals(System.getenv("CI"))) {
            fail(missing);
        } else if (!installed) {
            abort(missing);
        }
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    OutputStream in() {
        return process.getOutputStream();
    }

    String out() {
        return read(out);
    }

    String err() {
        return read(err);
    }

    /** Fails as soon as the program has ended without printing it. */
    void awaitOutput(String text) {
        awaitUntil(() -> !process.isAlive() || out().contains(text));
        assertThat(out()).as(err()).contains(text);
    }

    int exitCode() {
        awaitUntil(() -> !process.isAlive());
        return process.exitValue();
    }

    /** Waits for it to succeed, and returns its output. */
    String result() {
        assertThat(exitCode()).as("%s%s", out(), err()).isZero();
        return out();
    }

    void terminate() {
        process.destroy();
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() throws IOException {
        kill();
        Files.deleteIfExists(out);
        Files.deleteIfExists(err);
    }

    /** It asks less often as the wait goes on, since many conditions take CPU from the brokers that they wait for. */
    static void awaitUntil(Callable<Boolean> condition) {
        await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval((polls, last) -> Duration.ofMillis(Math.min(100, 10 + 2L * polls)))
                .until(condition);
    }

    /** For a condition that is dear to ask about. */
    static void awaitUntil(Duration interval, Callable<Boolean> condition) {
        await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(interval).until(condition);
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
