package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.LogQuery;
import io.crossdock.api.Settings;
import io.crossdock.api.Values;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.shell.Exit;
import io.crossdock.embed.Crossdock;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class NounsTest {
    private static Crossdock broker;

    @BeforeAll
    static void start() {
        Logging.configure(Settings.NONE);
        broker = Crossdock.start();
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @Test
    void aMistypedTopicIsFoundByFollowingTheHints() {
        run("queue", "create", "heating", "--topic=sensors/+/temp").ok();
        assertThat(run("pub", "topic://sensros/kitchen/temp", "21").ok().err()).contains("crossdock explain");
        assertThat(run("topic", "unmatched").ok().out()).contains("topic://sensros/kitchen/temp", "rest crossdock");
        assertThat(run("explain", "sensros/kitchen/temp").ok().out())
                .contains("would reach nothing", "queue://heating", "Did you mean topic://sensors/kitchen/temp?");
        assertThat(run("explain", "sensors/kitchen/temp", "21", "-p", "unit=C")
                        .ok()
                        .out())
                .contains("1 receiver", "no consumer")
                .containsPattern("mqtt-3 .*DROPS property");
    }

    @Test
    void aQueueIsManagedByItsVerbs() {
        run("queue", "create", "a", "--set=maxDeliveries=3").ok();
        run("queue", "create", "a").fails(Exit.FAILED, "--replace");
        run("queue", "describe", "b").fails(Exit.NOT_FOUND, "crossdock queue list");
        run("queue", "create", "b").ok();
        run("queue", "set", "a", "retryDelay=5s").ok();
        run("queue", "set", "a", "retryDeley=5s").fails(Exit.USAGE, "retryDelay");
        run("pub", "queue://a", "x", "--count=4").ok();
        assertThat(run("queue", "describe", "a", "--settings").ok().out())
                .contains("4 ready", "No consumer is attached.")
                .containsPattern("maxDeliveries +3")
                .containsPattern("retryDelay +5s");
        List<String> ids = run("queue", "browse", "a", "--json")
                .ok()
                .out()
                .lines()
                .map(line -> new JsonObject(line).getString("id"))
                .toList();
        run("queue", "move", "a", ids.get(0), "--to=b").ok();
        run("queue", "resend", "a", ids.get(1), "--to=queue://b").ok();
        run("queue", "remove", "a", ids.get(0), ids.get(1), "--yes").fails(Exit.NOT_FOUND, "1 had left");
        assertThat(run("queue", "list").ok().out())
                .containsPattern("(?m)^a +2 ")
                .containsPattern("(?m)^b +2 ");
        run("queue", "describe", "missing").fails(Exit.NOT_FOUND, "missing");
    }

    @Test
    void deletingAsksFirst() {
        run("pub", "queue://precious", "x").ok();
        run("queue", "purge", "precious").fails(Exit.USAGE, "--yes");
        assertThat(typed("n\n", "queue", "delete", "precious").err()).contains("which holds 1?", "nothing was changed");
        assertThat(broker.messages("precious")).isOne();
        typed("y\n", "queue", "purge", "precious").ok();
        assertThat(broker.messages("precious")).isZero();
        run("queue", "delete", "precious", "--yes").ok();
        assertThat(run("queue", "list", "precious", "--json").ok().out()).isEmpty();
    }

    @Test
    void deadLettersAreRedriven() {
        run(
                        "queue",
                        "create",
                        "tiny",
                        "--set=maxMessages=1",
                        "--set=overflow=dead-letter",
                        "--set=deadLetterQueue=spill")
                .ok();
        run("pub", "queue://tiny", "x", "--count=3").ok();
        await().ignoreExceptions().until(() -> broker.messages("spill") == 2);
        assertThat(run("queue", "redrive", "spill", "--json").ok().out()).isEqualTo("{\"moved\":2}\n");
    }

    @Test
    void aGroupIsRewound() {
        run("log", "create", "sales", "--set=partitions=2").ok();
        run("pub", "log://sales", "x", "--count=5").ok();
        broker.call(session -> AdminSession.of(session).groups().declare(LogQuery.parse("sales;group=report", 0)));
        run("log", "rewind", "sales", "report", "--from=earliest", "--yes").ok();
        await().untilAsserted(() ->
                assertThat(run("log", "describe", "sales").ok().out()).containsPattern("report +shared +5 "));
        assertThat(run("log", "list").ok().out()).containsPattern("sales +2 +5 ");
    }

    @Test
    void aRequestPrintsItsReply() {
        run("request", "topic://nobody", "x").fails(Exit.NO_REPLY, "nothing subscribes");
        run("request", "queue://slow", "x", "--timeout=50ms").fails(Exit.NO_REPLY, "50ms");
        CompletableFuture<Run> asked = inBackground("request", "queue://prices", "bun", "--timeout=1m");
        JsonObject request = new JsonObject(
                run("sub", "queue://prices", "--count=1", "--json").ok().out());
        run("pub", request.getString("replyTo"), "1.20").ok();
        assertThat(asked.join().ok().out()).isEqualTo("1.20\n");
    }

    @Test
    void controlCharactersNeverReachTheOutputRaw() {
        String text = "x\u001b[2J\r\u009b";
        run("queue", "create", text, "--topic=odd/" + text).ok();
        Run.of(
                        environment(),
                        Values.json(Map.of("body", text, "retain", true)),
                        false,
                        "pub",
                        "topic://odd/" + text,
                        "--json-lines")
                .ok();
        CompletableFuture<Run> trace = inBackground("trace", "odd/#", "--count=1");
        await().until(() -> run("pub", "topic://odd/" + text, "y").ok() != null && trace.isDone());
        assertThat(List.of(
                        trace.join(),
                        run("queue", "list"),
                        run("queue", "browse", text),
                        run("queue", "describe", text),
                        run("topic", "retained"),
                        run("explain", "odd/" + text),
                        run("queue", "list", "--json")))
                .allSatisfy(shown -> assertThat(shown.ok().out())
                        .containsIgnoringCase("\\u001b")
                        .doesNotContain("\u001b", "\r", "\u009b"));
    }

    @Test
    void aConnectionIsClosedAndItsReasonKept() throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), broker.port("mqtt"))) {
            socket.getOutputStream().write(HexFormat.of().parseHex("101000044d515454040200000004" + "6c616d70"));
            assertThat(socket.getInputStream().readNBytes(4)).endsWith((byte) 0);
            String id = new JsonObject(
                            run("connection", "list", "lamp", "--json").ok().out())
                    .getJsonObject("client")
                    .getString("connection");
            run("connection", "close", id, "--yes").ok();
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        }
        await().untilAsserted(() -> assertThat(run("connection", "closed").ok().out())
                .containsPattern("mqtt lamp .*closed by the operator"));
    }

    @Test
    void webhooksAndBridgesShareTheirVerbs() {
        run("webhook", "define", "w", "queue=hooked", "url=" + broker.httpUrl() + "/v1/topics/hook", "paused=true")
                .ok();
        assertThat(run("webhook", "list").ok().out()).containsPattern("(?m)^w .*hooked");
        run("webhook", "delete", "w", "--yes").ok();
        run("bridge", "define", "b", "local=queue://a").fails(Exit.USAGE, "url");
        assertThat(run("bridge", "list").ok().err()).contains("bridge define");
    }

    @Test
    void anExchangeIsManagedByItsVerbs() {
        run("queue", "create", "bound").ok();
        run("exchange", "create", "sorter", "--type=round").fails(Exit.USAGE, "unknown exchange type");
        run("exchange", "create", "sorter", "--type=topic", "--argument=alternate-exchange=amq.fanout")
                .ok();
        run("exchange", "bind", "sorter", "queue://absent", "a").fails(Exit.NOT_FOUND, "absent");
        run("exchange", "bind", "sorter", "queue://bound", "a.*").ok();
        run("exchange", "bind", "sorter", "queue://bound", "b.#").ok();
        assertThat(run("exchange", "list").ok().out()).containsPattern("sorter +topic +2 +amq.fanout");
        run("exchange", "unbind", "sorter", "queue://bound").fails(Exit.NOT_FOUND, "0 bindings match");
        run("exchange", "unbind", "sorter", "queue://bound", "b.#").ok();
        assertThat(run("exchange", "describe", "sorter").ok().out())
                .contains("a.*")
                .doesNotContain("b.#");
        broker.publish("space://sorter/a.1", "taken");
        broker.publish("space://sorter/b.1", "not taken");
        assertThat(broker.messages("bound")).isEqualTo(1);
        run("exchange", "delete", "amq.topic", "--yes").fails(Exit.USAGE, "standard");
        run("exchange", "delete", "sorter", "--yes").ok();
        run("exchange", "describe", "sorter").fails(Exit.NOT_FOUND, "crossdock exchange list");
    }

    @Test
    void completionKnowsTheVerbs() {
        assertThat(run("completion").ok().out()).contains("_picocli_crossdock_queue_redrive", "--selector");
    }

    private static Map<String, String> environment() {
        return Map.of("CROSSDOCK_URL", broker.httpUrl());
    }

    private static Run run(String... args) {
        return Run.of(environment(), new byte[0], false, args);
    }

    private static CompletableFuture<Run> inBackground(String... args) {
        return CompletableFuture.supplyAsync(() -> run(args), task -> new Thread(task).start());
    }

    private static Run typed(String answer, String... args) {
        return Run.of(environment(), answer.getBytes(UTF_8), true, args);
    }
}
