package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the gateway does across a kill, and under programs outside the JVM. */
class GatewayTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void curlIsAnsweredByAJmsServiceAcrossKills() throws Exception {
        broker.start();
        String url = new JsonObject(broker.outside(
                                "curl",
                                "-sS",
                                "--fail",
                                "-d",
                                "render",
                                broker.url("/v1/queues/jobs/messages?reply=async"))
                        .result())
                .getString("url");
        assertThat(broker.request("GET", url, "").statusCode()).isEqualTo(202);

        broker.kill();
        broker.start();
        try (JMSContext service =
                new ActiveMQConnectionFactory("tcp://127.0.0.1:" + broker.port("openwire")).createContext()) {
            Message job = service.createConsumer(service.createQueue("jobs")).receive(Program.PATIENCE.toMillis());
            service.createProducer().send(job.getJMSReplyTo(), job.getBody(String.class) + "ed");
        }
        broker.kill();
        broker.start();

        assertThat(broker.outside("curl", "-sS", "--fail", broker.url(url)).result())
                .isEqualTo("rendered");
    }

    @Test
    void aKeyCrossesBetweenAmqpAndKcatAndPicksTheSamePartition() throws Exception {
        broker.start();
        broker.rest("PUT", "/v1/logs/keyed", "{\"partitions\": 7}");
        List<String> keys = List.of("alpha", "beta", "gamma", "delta", "epsilon");
        String kafka = "127.0.0.1:" + broker.port("kafka");
        Files.write(
                broker.folder().resolve("records"),
                keys.stream().map(key -> key + ":kcat").toList());
        Set<String> byAmqp = new HashSet<>();

        broker.outside(
                        "kcat",
                        "-P",
                        "-b",
                        kafka,
                        "-t",
                        "keyed",
                        "-K:",
                        "-X",
                        "partitioner=murmur2_random",
                        "-l",
                        "records")
                .result();
        try (JMSContext amqp = new JmsConnectionFactory("amqp://127.0.0.1:" + broker.port("amqp")).createContext();
                var reader = amqp.createConsumer(amqp.createTopic("$log/keyed;from=earliest"))) {
            while (byAmqp.size() < keys.size()) {
                Message record = reader.receive(Program.PATIENCE.toMillis());
                byAmqp.add(record.getStringProperty("JMSXGroupID") + " " + record.getIntProperty("logPartition"));
            }
            keys.forEach(key ->
                    amqp.createProducer().setProperty("JMSXGroupID", key).send(amqp.createTopic("$log/keyed"), "amqp"));
        }

        String read = broker.outside("kcat", "-C", "-b", kafka, "-t", "keyed", "-c", "10", "-f", "%k %p %s\\n")
                .result();
        assertThat(byAmqp).extracting(line -> line.split(" ", -1)[0]).containsExactlyInAnyOrderElementsOf(keys);
        assertThat(read.lines())
                .containsExactlyInAnyOrderElementsOf(byAmqp.stream()
                        .flatMap(line -> Stream.of(line + " kcat", line + " amqp"))
                        .toList());
    }

    @Test
    void theFileDeclaresBridgesWebhooksAndSchemas() throws Exception {
        Path file = Files.writeString(broker.folder().resolve("gateway.yaml"), """
                bridges:
                  out:
                    url: mqtt://127.0.0.1:1
                    local: topic://plant/#
                    remote: site/#
                    password: hunter2
                    paused: true
                    options: {version: 3.1.1}
                webhooks:
                  hook: {queue: pushed, url: "http://127.0.0.1:1/", paused: true, headers: {X-Token: hunter2}}
                schemas:
                  numbers: {address: "topic://plant/#", schema: '{"type": "integer"}'}
                """);
        broker.start("--config", file.toString());

        assertThat(broker.request("POST", "/v1/topics/plant/a", "x").statusCode())
                .isEqualTo(400);
        broker.rest("POST", "/v1/topics/plant/a", "7");

        assertThat(broker.rest("GET", "/v1/queues/%24bridge%2Fout", "")
                        .getJsonObject("status")
                        .getLong("ready"))
                .isEqualTo(1);
        assertThat(broker.rest("GET", "/v1/bridges", "").encode()
                        + broker.rest("GET", "/v1/webhooks", "").encode())
                .contains("\"password\"", "options.version", "headers.X-Token", "idle")
                .doesNotContain("hunter2");
    }
}
