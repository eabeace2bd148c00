package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The packaged broker, run through the launcher on free ports and a data folder of its own. Register it as an extension.
 * After the test it ends every program that it started, and fails the test if a broker logged an unexpected error.
 */
final class BrokerProcess implements BeforeEachCallback, AfterEachCallback {
    static final Path LAUNCHER = Path.of("..", "crossdock").toAbsolutePath().normalize();

    private static final Pattern ERROR = Pattern.compile("(?m)^(\\S+ +ERROR |Exception in thread).*");

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Map<String, String> variables = new HashMap<>();
    private final List<Program> programs = new ArrayList<>();
    private final List<String> expectedErrors = new ArrayList<>();
    private List<String> wrapper = List.of();
    private Path launcher = LAUNCHER;
    private Path folder;
    private Program running;
    private String greeting;

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        folder = Files.createTempDirectory("crossdock-test");
        variables.put("CROSSDOCK_NO_BUILD", "1");
        // Most of these JVMs end before the optimizing compiler would pay.
        variables.put("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        variables.put("JAVA_HOME", System.getProperty("java.home"));
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        programs.forEach(Program::kill);
        String logs = programs.stream().map(Program::err).collect(Collectors.joining());
        System.err.print(logs);
        for (Program program : programs) {
            program.close();
        }
        try (Stream<Path> files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        }
        assertThat(ERROR.matcher(logs).results().map(error -> error.group()))
                .as("unexpected errors in:%n%s", logs)
                .allMatch(error -> expectedErrors.stream().anyMatch(error::contains));
    }

    /** The working folder of every program. */
    Path folder() {
        return folder;
    }

    Path data() {
        return folder.resolve("data");
    }

    /** For the programs that start from now on. */
    void setVariable(String name, String value) {
        variables.put(name, value);
    }

    /** Runs the launcher as the last arguments of this command, from now on. */
    void runUnder(String... command) {
        wrapper = List.of(command);
    }

    /** Runs another build, such as an earlier release, from now on. */
    void useLauncher(Path other) {
        launcher = other;
    }

    void expectError(String part) {
        expectedErrors.add(part);
    }

    /** Starts it, or starts it again on the same data, and waits until it is ready. Its ports are new each time. */
    Program start(String... options) {
        running = serve(options);
        running.awaitOutput(" is ready.");
        greeting = running.out();
        if (greeting.contains("  http ")) {
            variables.put("CROSSDOCK_URL", url(""));
        }
        return running;
    }

    /** As {@link #start}, with these listeners on ports that stay the same. */
    Program startOnPorts(Map<String, Integer> ports) {
        return start(Stream.concat(
                        Stream.of("--set=freePorts=false"),
                        Stream.of("mqtt", "amqp", "openwire", "stomp", "kafka", "http")
                                .map(name -> "--set=" + name + ".port=" + ports.getOrDefault(name, 0)))
                .toArray(String[]::new));
    }

    /** Starts it without waiting. */
    Program serve(String... options) {
        return crossdock(
                Stream.concat(Stream.of("serve", "--set=freePorts=true", "--set=storage.reserve=0"), Stream.of(options))
                        .toArray(String[]::new));
    }

    /** As kill -9 does. */
    void kill() {
        running.kill();
    }

    int port(String listener) {
        Matcher line = Pattern.compile("(?m)^  " + listener + " +\\S+:(\\d+)$").matcher(greeting);
        assertThat(line.find()).as("%s in %s", listener, greeting).isTrue();
        return Integer.parseInt(line.group(1));
    }

    String url(String path) {
        return "http://127.0.0.1:" + port("http") + path;
    }

    Program crossdock(String... args) {
        return launch(Stream.of(wrapper, List.of(launcher.toString()), List.of(args))
                .flatMap(List::stream)
                .toList());
    }

    /** Starts an outside program; see {@link Program#require}. */
    Program outside(String name, String... args) {
        return launch(Program.require(name), args);
    }

    /** Starts one of the client scripts, whose first argument is a listener's port. */
    Program client(String interpreter, String file, String listener, String... args) {
        Stream<String> first = Stream.of(
                Path.of("src/test/resources/clients", file).toAbsolutePath().toString(),
                String.valueOf(port(listener)));
        return outside(interpreter, Stream.concat(first, Stream.of(args)).toArray(String[]::new));
    }

    /** Starts Java on a class path that {@code benchmarks/peer} installs under this name. */
    Program javaWith(String installed, String... args) {
        String classPath = launch(LAUNCHER.resolveSibling("benchmarks/peer").toString(), "install", installed)
                .result()
                .strip();
        Stream<String> options = Stream.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
                "-cp",
                classPath);
        return launch(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                Stream.concat(options, Stream.of(args)).toArray(String[]::new));
    }

    void assumePythonModule(String module, String debianPackage) {
        Program.assumeInstalled(
                debianPackage, outside(Program.PYTHON, "-c", "import " + module).exitCode() == 0);
    }

    Program launch(String executable, String... args) {
        return launch(Stream.concat(Stream.of(executable), Stream.of(args)).toList());
    }

    private Program launch(List<String> command) {
        Program program = Program.start(folder, variables, command);
        programs.add(program);
        return program;
    }

    HttpResponse<String> request(String method, String path, String body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url(path)))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .timeout(Program.PATIENCE)
                .build();
        return http.send(request, HttpResponse.BodyHandlers.ofString());
    }

    /** Sends a batch in the JSON form, and expects success. */
    void post(String path, JsonArray batch) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url(path)))
                .header("Content-Type", "application/vnd.crossdock+json")
                .POST(HttpRequest.BodyPublishers.ofString(batch.encode()))
                .build();
        assertThat(http.send(request, HttpResponse.BodyHandlers.ofString()).statusCode())
                .isEqualTo(200);
    }

    /** Expects success. An answer without a body is an empty object. */
    JsonObject rest(String method, String path, String body) throws IOException, InterruptedException {
        HttpResponse<String> answer = request(method, path, body);
        assertThat(answer.statusCode()).as(answer.body()).isBetween(200, 299);
        return answer.body().isEmpty() ? new JsonObject() : new JsonObject(answer.body());
    }
}
