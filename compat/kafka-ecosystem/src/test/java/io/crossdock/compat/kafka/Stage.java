package io.crossdock.compat.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/** The broker and other programs, as processes in one folder. Closing it kills them. */
final class Stage implements AutoCloseable {
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    private static final Pattern LISTENER = Pattern.compile("(?m)^  (\\w+) +\\S+:(\\d+)$");

    private final Path folder;
    private final List<Process> processes = new ArrayList<>();
    private final Map<String, String> ports = new HashMap<>();
    private Process broker;
    private final Admin admin;

    Stage(Path folder) throws IOException {
        this.folder = folder;
        startBroker(List.of("--set=freePorts=true"));
        for (MatchResult line : LISTENER.matcher(output("broker")).results().toList()) {
            ports.put(line.group(1), line.group(2));
        }
        admin = Admin.create(Map.of("bootstrap.servers", address("kafka")));
    }

    private void startBroker(List<String> options) throws IOException {
        String launcher = Path.of("../../crossdock").toAbsolutePath().toString();
        broker = start(
                "broker",
                Stream.concat(Stream.of(launcher, "serve"), options.stream()).toList());
        until(() -> !broker.isAlive() || output("broker").contains(" is ready."));
        assertThat(broker.isAlive()).as(output("broker")).isTrue();
    }

    /** As kill -9 does, and on the same ports. */
    void killAndRestartBroker() throws IOException {
        broker.destroyForcibly().onExit().join();
        startBroker(ports.entrySet().stream()
                .map(port -> "--set=" + port.getKey() + ".port=" + port.getValue())
                .toList());
    }

    String address(String listener) {
        return "127.0.0.1:" + ports.get(listener);
    }

    Admin admin() {
        return admin;
    }

    void createTopics(int partitions, String... names) throws Exception {
        admin.createTopics(Stream.of(names)
                        .map(name -> new NewTopic(name, partitions, (short) 1))
                        .toList())
                .all()
                .get();
    }

    /** Runs a main class of the test's class path, with a file of properties as its first argument. */
    Process java(String name, String mainClass, Map<String, String> properties, String... args) throws IOException {
        Path file = Files.write(
                folder.resolve(name + ".properties"),
                properties.entrySet().stream().map(Object::toString).toList());
        List<String> command = new ArrayList<>(List.of(
                JAVA,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                mainClass,
                file.toString()));
        command.addAll(List.of(args));
        return start(name, command);
    }

    /** Waits for a command to succeed, and returns its output. */
    String run(String name, String... command) throws IOException {
        Process process = start(name, List.of(command));
        until(() -> !process.isAlive());
        assertThat(process.exitValue()).as(output(name)).isZero();
        return output(name);
    }

    private Process start(String name, List<String> command) throws IOException {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(name + ".out").toFile())
                .start();
        processes.add(process);
        return process;
    }

    String output(String name) throws IOException {
        return new String(Files.readAllBytes(folder.resolve(name + ".out")), UTF_8);
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(8)).pollInSameThread().until(condition);
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }
}
