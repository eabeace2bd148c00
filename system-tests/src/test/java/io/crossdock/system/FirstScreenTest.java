package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a new user does first, with the programs that they would use. */
class FirstScreenTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void aMessageFromMqttSurvivesAKillInAQueueAndALog() {
        broker.start();
        curl("-X", "PUT", broker.url("/v1/queues/work"), "-d", "{\"topics\": [\"sensors/#\"]}");
        curl("-X", "PUT", broker.url("/v1/logs/history"), "-d", "{\"topics\": [\"sensors/#\"]}");
        mosquittoPub("sensors/kitchen", "21.5");

        broker.kill();
        broker.start();

        assertThat(curl("-X", "POST", broker.url("/v1/queues/work/receive?ack=auto")))
                .isEqualTo("21.5");
        assertThat(curl(broker.url("/v1/logs/history/records")))
                .contains("\"body\":\"21.5\"", "topic://sensors/kitchen");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void subIntoHeadTakesOnlyWhatHeadPrints() throws Exception {
        broker.start();
        JsonArray batch = new JsonArray();
        IntStream.range(0, 150).forEach(n -> batch.add(new JsonObject().put("body", "m" + n)));
        broker.post("/v1/queues/work/messages", batch);

        String pipeline = "\"$0\" sub queue://work --url \"$1\" | head -3";
        assertThat(broker.outside("sh", "-c", pipeline, BrokerProcess.LAUNCHER.toString(), broker.url(""))
                        .result()
                        .lines())
                .containsExactly("m0", "m1", "m2");

        assertThat(broker.rest("GET", "/v1/queues/work", "")
                        .getJsonObject("status")
                        .getLong("ready"))
                .isEqualTo(147);
    }

    @Test
    void theSuggestedCommandWorks() {
        Program.require("curl");
        String greeting = broker.start().out();
        broker.outside("sh", "-c", greeting.substring(greeting.indexOf("Try: ") + "Try: ".length()))
                .result();
        assertThat(broker.crossdock("sub", "queue://demo", "--count", "1").result())
                .isEqualTo("hello\n");
    }

    @Test
    void stockFiltersAreMatchedInTheBrokerAndPushed() {
        broker.start();
        Map<String, List<String>> expected = Map.of(
                "EQ/>", List.of("AAPL", "FB", "end"),
                "*/*/NYSE/>", List.of("AAPL", "end"),
                "*/*/*/FB", List.of("FB", "end"));
        Map<String, Program> readers = new HashMap<>();
        expected.keySet()
                .forEach(filter ->
                        readers.put(filter, broker.outside("curl", "-sSN", broker.url("/v1/topics/" + filter))));
        readers.values().forEach(reader -> reader.awaitOutput(": subscribed"));

        mosquittoPub("EQ/US/NYSE/AAPL", "AAPL");
        mosquittoPub("EQ/US/NASDAQ/FB", "FB");
        mosquittoPub("EQ/END/NYSE/FB", "end");

        readers.forEach((filter, reader) -> {
            reader.awaitOutput("\"end\"}");
            assertThat(reader.out()
                            .lines()
                            .filter(line -> line.startsWith("data: "))
                            .map(line -> new JsonObject(line.substring(6)).getString("body")))
                    .as(filter)
                    .containsExactlyInAnyOrderElementsOf(expected.get(filter));
        });
    }

    @Test
    void pubSendsEachLineAsItComesAndSubPrintsItAtOnce() throws IOException {
        broker.start();
        broker.crossdock("pub", "topic://chat/motd", "welcome", "--retain").result();
        Program sub = broker.crossdock("sub", "topic://chat/#", "--count", "3");
        sub.awaitOutput("welcome\n");

        Program pub = broker.crossdock("pub", "topic://chat/room", "--lines");
        pub.in().write("first\n".getBytes(UTF_8));
        pub.in().flush();
        sub.awaitOutput("first\n");
        pub.in().write("\u001b[1msecond\n".getBytes(UTF_8));
        pub.in().close();

        assertThat(pub.result()).isEmpty();
        assertThat(sub.result()).isEqualTo("welcome\nfirst\n\u001b[1msecond\n");
    }

    @Test
    void argumentsAreUtf8InTheCLocale() {
        broker.start();
        broker.setVariable("LC_ALL", "C");
        String pub = "exec \"$0\" pub queue://a \"$(printf \"$1\")\"";
        broker.outside("sh", "-c", pub, BrokerProcess.LAUNCHER.toString(), "caf\\303\\251")
                .result();
        assertThat(broker.crossdock("sub", "queue://a", "--count", "1").result())
                .isEqualTo("caf\u00e9\n");
        assertThat(broker.outside("sh", "-c", pub, BrokerProcess.LAUNCHER.toString(), "caf\\351")
                        .exitCode())
                .isEqualTo(2);
    }

    private String curl(String... args) {
        return broker.outside(
                        "curl",
                        Stream.concat(Stream.of("-sS", "--fail-with-body"), Stream.of(args))
                                .toArray(String[]::new))
                .result();
    }

    private void mosquittoPub(String topic, String message) {
        broker.outside(
                        "mosquitto_pub",
                        "-h",
                        "127.0.0.1",
                        "-p",
                        String.valueOf(broker.port("mqtt")),
                        "-q",
                        "1",
                        "-t",
                        topic,
                        "-m",
                        message)
                .result();
    }
}
