package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/** REST: single sends to a queue, and a worker that polls it and settles what it gets. */
final class RestLoad {
    private static final String QUEUE = "/v1/queues/rest";

    private final Clients clients;
    private final History.Trail trail;

    RestLoad(Clients clients) throws Exception {
        this.clients = clients;
        trail = clients.queueTrail("rest");
        clients.rest("PUT", QUEUE, "{'maxDeliveries': 0}");
        clients.sender("rest-sender", this::send);
        clients.receiver("rest-worker", this::work);
    }

    private void send(String host) throws Exception {
        while (clients.sending.get()) {
            String id = trail.next();
            assertThat(post(host, "/messages", id).statusCode()).isBetween(200, 299);
            trail.acknowledged.add(id);
            clients.pause(150);
        }
    }

    private void work(String host) throws Exception {
        while (clients.receiving.get()) {
            HttpResponse<String> answer = post(host, "/receive?max=100&wait=1s&lease=5s", "");
            assertThat(answer.statusCode()).as(answer.body()).isIn(200, 204);
            if (answer.statusCode() == 200) {
                for (JsonObject message :
                        NodeProcesses.objects(new JsonObject(answer.body()).getJsonArray("messages"))) {
                    clients.history.received(message.getString("body"));
                    // A change of leader ends the lease.
                    String receipt = "/receipts/" + message.getString("receipt") + "/ack";
                    assertThat(post(host, receipt, "").statusCode()).isIn(204, 410);
                }
            }
        }
    }

    /** Fails if the node is unavailable, so that the client moves to another. */
    private static HttpResponse<String> post(String host, String path, String body)
            throws IOException, InterruptedException {
        HttpResponse<String> answer = Nodes.HTTP.send(
                HttpRequest.newBuilder(URI.create("http://" + host + ":8080" + QUEUE + path))
                        .header("Content-Type", "text/plain")
                        .POST(HttpRequest.BodyPublishers.ofString(body))
                        .timeout(Duration.ofSeconds(6))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        if (answer.statusCode() == 503) {
            throw new IOException(answer.body().strip());
        }
        return answer;
    }
}
