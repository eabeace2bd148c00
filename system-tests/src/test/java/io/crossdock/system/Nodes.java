package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Random;

/** Where the clients of a fault test find brokers: on the usual ports of loopback addresses, which outlast a restart. */
interface Nodes {
    /** JVM options for brokers that live only seconds. */
    String QUICK_START =
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx512m -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings";

    HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    String host(int node);

    /** Holds a client back while it is certain to fail. */
    default void awaitWorthTrying() {}

    /** The first three numbers of an address, with their dots. */
    static String newSubnet() {
        return usable("127.%d.%d.".formatted(1 + new Random().nextInt(250), new Random().nextInt(250)));
    }

    /** Returns the subnet, or skips the test on a machine that lacks it. */
    static String usable(String subnet) {
        Program.assumeInstalled("a loopback network beyond 127.0.0.1", canBind(subnet + 10));
        return subnet;
    }

    private static boolean canBind(String host) {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(host))) {
            return socket.isBound();
        } catch (IOException missing) {
            return false;
        }
    }

    default HttpResponse<String> request(int node, String method, String path, String body)
            throws IOException, InterruptedException {
        return HTTP.send(
                HttpRequest.newBuilder(URI.create("http://" + host(node) + ":8080" + path))
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .timeout(Duration.ofSeconds(30))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** Expects success. The JSON has single quotes for double ones. */
    default JsonObject rest(int node, String method, String path, String body)
            throws IOException, InterruptedException {
        HttpResponse<String> answer = request(node, method, path, body.replace('\'', '"'));
        assertThat(answer.statusCode()).as(answer.body()).isBetween(200, 299);
        return answer.body().isEmpty() ? new JsonObject() : new JsonObject(answer.body());
    }
}
