package io.crossdock.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Another broker, run by {@code benchmarks/peer} on free ports and in a folder of its own. */
final class PeerBroker implements AutoCloseable {
    private static final Path SCRIPT =
            Path.of("..", "benchmarks", "peer").toAbsolutePath().normalize();

    private final String name;
    private final Path folder;
    private final Map<String, String> variables;
    private final Program starting;
    private String addresses;

    /** Starts it without waiting. */
    PeerBroker(String name, Path folder, String configuration, String javaOptions) {
        this.name = name;
        this.folder = folder;
        variables = Map.of(
                "PEER_RUN",
                folder.toString(),
                "PEER_PORT_BASE",
                String.valueOf(freePortBase()),
                "PEER_EXTRA_CONF",
                configuration,
                "PEER_JAVA_OPTS",
                "-XX:TieredStopAtLevel=1 " + javaOptions);
        starting = Program.start(folder, variables, List.of(SCRIPT.toString(), "start", name));
    }

    /** Below the ports that the kernel gives out, so that nothing takes one while the broker is down. */
    private static int freePortBase() {
        int first = (int) (ProcessHandle.current().pid() % 80);
        return IntStream.range(0, 80)
                .map(step -> 22_000 + (first + step) % 80 * 100)
                .filter(base -> IntStream.range(base, base + 100).allMatch(PeerBroker::isFree))
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }

    /** Waits until it is ready, and returns HOST:PORT. */
    String address(String protocol) {
        if (addresses == null) {
            addresses = starting.result();
        }
        return addresses
                .lines()
                .filter(line -> line.startsWith(protocol + " "))
                .findFirst()
                .orElseThrow()
                .substring(protocol.length() + 1);
    }

    /** As kill -9 does. */
    void kill() throws IOException {
        peer("kill");
    }

    void restart() throws IOException {
        peer("restart");
    }

    /** A frozen broker keeps its connections, and answers nothing. */
    void freeze(boolean frozen) throws IOException {
        run("bash", "-c", "kill -s $0 $1", frozen ? "STOP" : "CONT", peer("pid").strip());
    }

    private String peer(String verb) throws IOException {
        return run(SCRIPT.toString(), verb, name);
    }

    private String run(String... command) throws IOException {
        try (Program program = Program.start(folder, variables, List.of(command))) {
            return program.result();
        }
    }

    @Override
    public void close() throws IOException {
        starting.close();
        kill();
    }
}
