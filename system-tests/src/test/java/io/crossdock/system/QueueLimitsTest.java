package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Queues at their limits and at their share of the disk, in the packaged broker. Each request goes to the next node. */
class QueueLimitsTest {
    private static final String SHARE = "limits.queueDiskBytes=256KiB";
    private static final String OVER_THE_SHARE = "x".repeat(300 << 10);
    private static final int SESSIONS = 300;

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private Nodes nodes;
    private Supplier<String> log;
    private int turn;

    @BeforeEach
    void declare() throws IOException {
        Path file = Files.writeString(
                broker.folder().resolve("crossdock.yaml"), "queues: {dead-letters: {topics: [dead]}}");
        broker.setVariable("CROSSDOCK_CONFIG", file.toString());
    }

    @Test
    void onOneNode() throws Exception {
        String host = Nodes.newSubnet() + 10;
        Program single =
                broker.start("--bind", host, "--set=freePorts=false", "--set=storage.shards=3", "--set=" + SHARE);
        nodes = node -> host;
        log = single::err;
        run();
    }

    @Test
    @Tag("load")
    void onThreeNodes() throws Exception {
        // No node dies here, and a short lease could lapse on a busy machine.
        try (NodeProcesses cluster =
                new NodeProcesses(broker, SHARE, "cluster.lease=15s", "cluster.electionTimeout=2s")) {
            cluster.startThree();
            nodes = cluster;
            log = () -> IntStream.range(0, 3)
                    .mapToObj(node -> cluster.program(node).err())
                    .collect(Collectors.joining());
            run();
            cluster.stop(2);
            Program.awaitUntil(() -> metrics().contains("crossdock_nodes 2.0"));
            assertThat(metrics()).contains("crossdock_nodes_expected 3.0");
        }
    }

    private void run() throws Exception {
        // These end five seconds after their clients have left, which passes during the other cases.
        abandonASessionAndAGroup();
        aQueueIsChargedOnlyForItsMessage();
        deadLettersWaitInTheirOwnQueues();
        theAbandonedEndAndPublishersGoOn();
    }

    private void aQueueIsChargedOnlyForItsMessage() throws Exception {
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < SESSIONS; i++) {
            clients.add(connect("offline-" + i, "fan/#"));
        }
        for (Socket client : clients) {
            leaveOnceSubscribed(client);
        }
        rest("PUT", "queues/small", "{'topics': ['fan/#'], 'maxBytes': '32KiB', 'overflow': 'drop-oldest'}");
        rest("PUT", "queues/alone", "{'topics': ['one/#']}");
        for (int i = 0; i < 100; i++) {
            rest("POST", "topics/fan/a", "x".repeat(200));
        }
        rest("POST", "topics/one/a", "x".repeat(200));

        assertThat(status("small", "messages")).isEqualTo(100);
        assertThat(status("small", "sizeBytes") / 100).isCloseTo(status("alone", "sizeBytes"), within(8L));
    }

    private void deadLettersWaitInTheirOwnQueues() throws Exception {

        rest("PUT", "queues/by-exchange", "{'deadLetterExchange': 'amq.topic', 'deadLetterKey': 'dead'}");
        rest(
                "PUT",
                "schemas/objects",
                "{'address': 'queue://checked', 'schema': {'type': 'object'}, 'onFailure': 'dead-letter'}");
        rest("POST", "queues/dead-letters/messages", OVER_THE_SHARE);
        for (int node = 0; node < 3; node++) {
            int asked = node;
            Program.awaitUntil(() -> nodes.request(asked, "POST", "/v1/queues/dead-letters/messages", "")
                            .statusCode()
                    == 429);
        }
        long full = status("dead-letters", "messages");
        HttpResponse<String> held = request("POST", "queues/checked/messages", "no object");
        assertThat(held.statusCode()).isEqualTo(429);
        assertThat(held.body()).contains("dead-letters", "limits.queueDiskPercent");
        assertThat(log.get()).containsPattern("queue .dead-letters. is at its share of the disk");

        List<String> sources = List.of("by-name", "by-exchange");
        for (String queue : sources) {
            rest("POST", "queues/" + queue + "/messages", "rejected");
            String receipt = request("POST", "queues/" + queue + "/receive?wait=20s", "")
                    .headers()
                    .firstValue("Crossdock-Receipt")
                    .orElseThrow();
            rest("POST", "queues/" + queue + "/receipts/" + receipt + "/reject", "");
            assertThat(status(queue, "messages")).isOne();
        }
        assertThat(status("dead-letters", "messages")).isEqualTo(full);

        rest("DELETE", "queues/dead-letters/messages", "");
        Program.awaitUntil(() -> status("dead-letters", "messages") == sources.size());
    }

    private void abandonASessionAndAGroup() throws Exception {
        leaveOnceSubscribed(connect("gone", "sensors/#"));
        leaveOnceSubscribed(connect("member", "$share/g/meters/#"));
        rest("POST", "topics/sensors/a", OVER_THE_SHARE);
        rest("POST", "topics/meters/a", OVER_THE_SHARE);
    }

    private void theAbandonedEndAndPublishersGoOn() throws Exception {
        Program.awaitUntil(
                () -> queues("abandoned.").size() == 2 && queues("mqtt/member").isEmpty());
        for (String topic : List.of("sensors/a", "meters/a")) {
            rest("POST", "topics/" + topic, "goes on");
        }
        assertThat(metrics()).contains("crossdock_abandoned_messages 2.0");
        for (String kept : queues("abandoned.")) {
            Program.awaitUntil(() -> log.get().contains(kept));
            assertThat(request("POST", "queues/" + kept + "/receive?wait=20s", "")
                            .body()
                            .equals(OVER_THE_SHARE))
                    .isTrue();
        }
        for (String clientId : List.of("gone", "member")) {
            leaveOnceSubscribed(connect(clientId, "other"));
        }
    }

    /** Asks for a persistent session and one subscription at QoS 1, without waiting. */
    private Socket connect(String clientId, String filter) throws IOException {
        ByteBuf out = Unpooled.buffer();
        out.writeByte(0x10)
                .writeByte(12 + clientId.length())
                .writeBytes(ByteBufUtil.decodeHexDump("00044d51545404000000"));
        out.writeShort(clientId.length()).writeCharSequence(clientId, UTF_8);
        out.writeByte(0x82).writeByte(5 + filter.length()).writeShort(1);
        out.writeShort(filter.length()).writeCharSequence(filter, UTF_8);
        Socket socket = new Socket(nodes.host(turn++ % 3), 1883);
        socket.setSoTimeout((int) Program.PATIENCE.toMillis());
        socket.getOutputStream().write(ByteBufUtil.getBytes(out.writeByte(1)));
        return socket;
    }

    private static void leaveOnceSubscribed(Socket client) throws IOException {
        try (client) {
            assertThat(client.getInputStream().readNBytes(9))
                    .as("a CONNACK without Session Present, and a SUBACK")
                    .asHexString()
                    .isEqualTo("200200009003000101");
        }
    }

    private String metrics() throws Exception {
        return nodes.request(0, "GET", "/metrics", "").body();
    }

    private List<String> queues(String match) throws Exception {
        return NodeProcesses.objects(rest("GET", "queues?match=" + match, "").getJsonArray("queues")).stream()
                .map(queue -> queue.getString("name"))
                .toList();
    }

    private long status(String queue, String figure) throws Exception {
        return rest("GET", "queues/" + queue, "").getJsonObject("status").getLong(figure);
    }

    private JsonObject rest(String method, String path, String body) throws Exception {
        return nodes.rest(turn++ % 3, method, "/v1/" + path, body);
    }

    private HttpResponse<String> request(String method, String path, String body) throws Exception {
        return nodes.request(turn++ % 3, method, "/v1/" + path, body);
    }
}
