package io.crossdock.compat.activemq;

import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One broker for all of this module's tests, in its own process, since it needs a newer jar than these clients. */
final class PackagedBroker {
    static final Path PLUGINS = Path.of("target", "plugins");

    private static final Pattern LISTENER = Pattern.compile(" +(\\w+) +(\\S+:\\d+)");
    private static final Map<String, String> ADDRESSES = start();

    private PackagedBroker() {}

    static String url() {
        return "tcp://" + ADDRESSES.get("openwire");
    }

    static URI rest(String path) {
        return URI.create("http://" + ADDRESSES.get("http") + path);
    }

    private static Map<String, String> start() {
        try {
            Path data = Files.createTempDirectory(Path.of("target"), "data");
            ProcessBuilder launcher = new ProcessBuilder(
                            "../../crossdock",
                            "serve",
                            "--data=" + data,
                            "--set=freePorts=true",
                            "--set=storage.reserve=0")
                    .redirectError(Path.of("target", "broker.log").toFile());
            launcher.environment()
                    .putAll(Map.of("CROSSDOCK_NO_BUILD", "1", "JAVA_HOME", System.getProperty("java.home")));
            launcher.environment().put("CROSSDOCK_PLUGINS", PLUGINS.toString());
            Process broker = launcher.start();
            Runtime.getRuntime().addShutdownHook(new Thread(broker::destroyForcibly));
            Map<String, String> addresses = new HashMap<>();
            BufferedReader greeting = broker.inputReader();
            while (!addresses.keySet().containsAll(List.of("openwire", "http"))) {
                Matcher line = LISTENER.matcher(requireNonNull(greeting.readLine(), "see target/broker.log"));
                if (line.matches()) {
                    addresses.put(line.group(1), line.group(2));
                }
            }
            return addresses;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
