package io.crossdock.compat.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectTest {
    private static final int RECORDS = 200;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Test
    void aDistributedWorkerDrainsALogAndCommitsItsPlace(@TempDir Path folder) throws Exception {
        try (Stage stage = new Stage(folder)) {
            stage.createTopics(2, "orders");
            List<String> sent =
                    IntStream.range(0, RECORDS).mapToObj(i -> "order " + i).toList();
            for (String order : sent) {
                assertThat(send("POST", "http://" + stage.address("http") + "/v1/logs/orders/records", order))
                        .isBetween(200, 299);
            }
            String rest = "http://127.0.0.1:" + freePort();
            Process worker =
                    stage.java("worker", "org.apache.kafka.connect.cli.ConnectDistributed", workerConfig(stage, rest));
            String connector = "{\"connector.class\": \"" + LineSink.class.getName() + "\", \"topics\": \"orders\"}";

            Stage.until(() -> !worker.isAlive() || isAccepted(rest + "/connectors/lines/config", connector));
            Stage.until(() -> !worker.isAlive() || committed(stage) == RECORDS);

            assertThat(stage.output("worker").lines().filter(line -> line.startsWith(LineSink.PREFIX)))
                    .as(stage.output("worker"))
                    .map(line -> line.substring(LineSink.PREFIX.length()))
                    .containsExactlyInAnyOrderElementsOf(sent);
        }
    }

    private static Map<String, String> workerConfig(Stage stage, String rest) {
        String strings = "org.apache.kafka.connect.storage.StringConverter";
        return Map.of(
                "bootstrap.servers", stage.address("kafka"),
                "listeners", rest,
                "group.id", "workers",
                "config.storage.topic", "connect-configs",
                "offset.storage.topic", "connect-offsets",
                "status.storage.topic", "connect-status",
                "key.converter", strings,
                "value.converter", strings,
                "offset.flush.interval.ms", "500",
                "plugin.discovery", "service_load");
    }

    private static long committed(Stage stage) throws Exception {
        return stage
                .admin()
                .listConsumerGroupOffsets("connect-lines")
                .partitionsToOffsetAndMetadata()
                .get()
                .values()
                .stream()
                .mapToLong(OffsetAndMetadata::offset)
                .sum();
    }

    private boolean isAccepted(String url, String body) throws InterruptedException {
        try {
            return send("PUT", url, body) / 100 == 2;
        } catch (IOException notListeningYet) {
            return false;
        }
    }

    private int send(String method, String url, String body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        return http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
