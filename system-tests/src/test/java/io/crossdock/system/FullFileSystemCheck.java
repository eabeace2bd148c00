package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.OutputStream;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fills the small file system that {@code -Dsmall.folder} is on. Somebody has to mount that, so its name keeps it out of
 * the usual run. It takes up to 256 MiB, and empties the folder afterwards.
 */
class FullFileSystemCheck {
    private static final String PADDING = " " + "x".repeat(20_000);
    private static final List<String> TARGETS = List.of("queues/a/messages", "queues/b/messages", "logs/l/records");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final Map<String, List<Integer>> acknowledged = new HashMap<>();
    private Path folder;
    private int lastNumber;

    @BeforeEach
    void makeFolder() throws IOException {
        Path small = Path.of(Objects.requireNonNull(System.getProperty("small.folder"), "give -Dsmall.folder"));
        assertThat(Files.getFileStore(small).getTotalSpace())
                .as("the size of the file system")
                .isLessThanOrEqualTo(256L << 20);
        folder = Files.createTempDirectory(small, "crossdock");
        TARGETS.forEach(target -> acknowledged.put(target, new ArrayList<>()));
    }

    @AfterEach
    void emptyFolder() throws IOException {
        if (folder != null) {
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        }
    }

    /** With no margin the broker's own writes fail; with one it stops in time. */
    @ParameterizedTest
    @ValueSource(strings = {"0", "4MiB"})
    void publishesAreRefusedNothingIsLostAndDrainingMakesRoom(String margin) throws Exception {
        start(margin);
        sendUntilRefused();
        broker.kill();
        start(margin);
        drainAndCheck();
        sendOneToEach();
        drainAndCheck();
    }

    @Test
    void itOutlivesAnotherProgramThatTakesEveryByte() throws Exception {
        start("0");
        for (int i = 0; i < 100; i++) {
            sendOneToEach();
        }
        Path ballast = folder.resolve("ballast");
        for (boolean killed : new boolean[] {false, true}) {
            fill(ballast);
            sendUntilRefused();
            // That takes the reserve too, which the broker has just given up.
            fill(ballast);
            if (killed) {
                broker.kill();
                start("0");
            }
            sendUntilRefused();
            Files.delete(ballast);
            sendOneToEach();
        }
        drainAndCheck();
    }

    private void start(String margin) {
        broker.start(
                "--data",
                folder.resolve("data").toString(),
                "--set=limits.minFreeDisk=" + margin,
                "--set=storage.reserve=4MiB",
                "--set=limits.queueDiskPercent=100");
    }

    private static void fill(Path ballast) {
        assertThatThrownBy(() -> {
                    try (OutputStream out =
                            Files.newOutputStream(ballast, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                        for (int page = 0; page <= 1 << 16; page++) {
                            out.write(new byte[4_096]);
                        }
                    }
                })
                .isInstanceOf(IOException.class);
    }

    private boolean send(String target) throws Exception {
        HttpResponse<String> answer = broker.request("POST", "/v1/" + target, ++lastNumber + PADDING);
        if (answer.statusCode() < 300) {
            return acknowledged.get(target).add(lastNumber);
        }
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(429);
        assertThat(answer.body()).contains("disk");
        return false;
    }

    private void sendUntilRefused() throws Exception {
        for (int refused = 0; refused < 30; ) {
            assertThat(lastNumber).as("more was taken than fits").isLessThan(20_000);
            refused += send(TARGETS.get(lastNumber % TARGETS.size())) ? 0 : 1;
        }
        System.out.printf(
                "Refused after %d sends, with %d bytes free%n",
                lastNumber, Files.getFileStore(folder).getUsableSpace());
    }

    private void sendOneToEach() {
        TARGETS.forEach(target -> Program.awaitUntil(() -> send(target)));
    }

    /** Exactly what was acknowledged is there, in order. */
    private void drainAndCheck() throws Exception {
        for (String queue : List.of("a", "b")) {
            List<Integer> received = new ArrayList<>();
            for (HttpResponse<String> answer = receive(queue); answer.statusCode() != 204; answer = receive(queue)) {
                assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
                received.add(number(answer.body()));
            }
            assertThat(received).isEqualTo(acknowledged.put("queues/" + queue + "/messages", new ArrayList<>()));
        }
        List<Integer> expected = acknowledged.get("logs/l/records");
        List<Integer> read = new ArrayList<>();
        List<JsonObject> page;
        do {
            page = NodeProcesses.objects(broker.rest("GET", "/v1/logs/l/records?from=" + read.size(), "")
                    .getJsonArray("records"));
            page.forEach(record -> read.add(number(record.getString("body"))));
        } while (!page.isEmpty());
        assertThat(read).isEqualTo(expected);
    }

    private HttpResponse<String> receive(String queue) throws Exception {
        return broker.request("POST", "/v1/queues/" + queue + "/receive?ack=auto", "");
    }

    private static int number(String body) {
        assertThat(body.endsWith(PADDING)).as("the body is whole").isTrue();
        return Integer.parseInt(body.substring(0, body.indexOf(' ')));
    }
}
