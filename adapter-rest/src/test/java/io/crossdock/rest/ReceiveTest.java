package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.rest.codec.JsonForm;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReceiveTest extends RestFixture {
    @Test
    void leasesOneMessageAndSettlesItByReceipt() {
        assertThat(post("/v1/queues/plain/messages", "one").is(200).json().getBoolean("routed"))
                .isTrue();
        Answer leased = post("/v1/queues/plain/receive", "").is(200);
        assertThat(leased.text()).isEqualTo("one");
        assertThat(leased.header("Crossdock-Address")).isEqualTo("queue://plain");
        assertThat(status("plain", "inFlight")).isEqualTo(1);
        post("/v1/queues/plain/receive", "").is(204);

        settle("plain", leased, "ack").is(204);
        assertThat(status("plain", "messages")).isZero();
        settle("plain", leased, "ack").isProblem(410, "");
    }

    @Test
    void autoAckLeavesNothingToSettle() {
        post("/v1/queues/auto/messages", "one");
        assertThat(post("/v1/queues/auto/receive?ack=auto", "").is(200).header("Crossdock-Receipt"))
                .isNull();
        assertThat(status("auto", "messages")).isZero();
    }

    @Test
    void aLongPollGetsAMessageThatComesLater() {
        put("/v1/queues/late", "").is(201);
        post("/v1/queues/late/receive?wait=50ms", "").is(204);
        awaitStatus("late", "consumers", 0);
        CompletableFuture<Answer> poll = start("POST", "/v1/queues/late/receive?wait=50s", new byte[0]);
        awaitStatus("late", "consumers", 1);
        post("/v1/queues/late/messages", "at last");
        assertThat(poll.join().is(200).text()).isEqualTo("at last");
    }

    @Test
    void anAbandonedPollTakesNothing() throws IOException {
        put("/v1/queues/left", "");
        Socket poll = open("POST /v1/queues/left/receive?wait=5m&ack=auto HTTP/1.1\nHost: localhost\n\n");
        awaitStatus("left", "consumers", 1);
        poll.close();
        awaitStatus("left", "consumers", 0);
        post("/v1/queues/left/messages", "kept");
        assertThat(post("/v1/queues/left/receive", "").is(200).header("Crossdock-Redelivered"))
                .isEqualTo("false");
    }

    @Test
    void anExpiredLeaseIsAFailedDelivery() {
        post("/v1/queues/slow/messages", "work");
        Answer first = post("/v1/queues/slow/receive?lease=50ms", "").is(200);
        Answer second = post("/v1/queues/slow/receive?wait=30s", "").is(200);
        assertThat(second.header("Crossdock-Failures")).isEqualTo("1");
        settle("slow", first, "ack").isProblem(410, "");
        settle("slow", second, "ack").is(204);
    }

    @Test
    void releaseIsFreeAndFailCountsAndRejectDeadLetters() {
        put("/v1/queues/picky", json("{'deadLetterQueue':'picky.dead'}"));
        post("/v1/queues/picky/messages", "work");
        settle("picky", receive("picky"), "release").is(204);
        Answer released = receive("picky");
        assertThat(released.header("Crossdock-Failures")).isEqualTo("0");
        assertThat(released.header("Crossdock-Redelivered")).isEqualTo("true");
        settle("picky", released, "fail").is(204);
        Answer failed = receive("picky");
        assertThat(failed.header("Crossdock-Failures")).isEqualTo("1");
        settle("picky", failed, "nack").isProblem(400, "'nack'", "release");
        settle("picky", failed, "reject?reason=no+such+order").is(204);

        settle("picky.dead", receive("picky.dead"), "release").is(204);
        assertThat(get("/v1/queues/picky.dead/messages").text()).contains("no such order");
        assertThat(post("/v1/queues/picky.dead/redrive", "").is(200).json().getLong("moved"))
                .isEqualTo(1);
        assertThat(receive("picky").text()).isEqualTo("work");
    }

    @Test
    void receivesAndSettlesInBatches() {
        post("/v1/queues/many/messages", json("[{'body':'a'},{'body':'b'},{'body':'c'}]"), JSON_FORM)
                .is(200);
        Answer two = post("/v1/queues/many/receive?max=2", "");
        assertThat(two.bodies("messages")).containsExactly("a", "b");
        List<String> receipts = two.items("messages").stream()
                .map(each -> each.getString("receipt"))
                .toList();
        String settle = JsonObject.of("receipts", receipts, "outcome", "ack").encode();
        assertThat(post("/v1/queues/many/settle", settle).items("results")).hasSize(2);
        assertThat(post("/v1/queues/many/settle", settle)
                        .isProblem(410, "")
                        .json()
                        .getJsonArray("results"))
                .hasSize(2);
        assertThat(post("/v1/queues/many/receive", "", "Accept", JsonForm.MEDIA_TYPE)
                        .bodies("messages"))
                .containsExactly("c");
    }

    @Test
    void aBatchOfLargeMessagesStopsEarlyAndReleasesTheRest() {
        IntStream.range(0, 8)
                .forEach(i ->
                        post("/v1/queues/heavy/messages", "x".repeat(2 << 20)).is(200));
        assertThat(post("/v1/queues/heavy/receive?max=8&ack=auto", "").items("messages"))
                .hasSize(2);
        awaitStatus("heavy", "ready", 6);
        assertThat(receive("heavy").header("Crossdock-Failures")).isEqualTo("0");
    }

    @Test
    void competingPollsGetEachMessageOnce() {
        put("/v1/queues/shared", "");
        List<CompletableFuture<Answer>> polls = IntStream.range(0, 20)
                .mapToObj(i -> start("POST", "/v1/queues/shared/receive?wait=50s&ack=auto", new byte[0]))
                .toList();
        List<String> sent = IntStream.range(0, 20).mapToObj(String::valueOf).toList();
        sent.forEach(body -> post("/v1/queues/shared/messages", body));
        assertThat(polls.stream().map(poll -> poll.join().is(200).text())).containsExactlyInAnyOrderElementsOf(sent);
    }

    @Test
    void selectsByHeaderPropertyAndByJsonBody() {
        post("/v1/queues/picked/messages", json("{'total':5}"), "Crossdock-Property-Size", "3");
        post("/v1/queues/picked/messages", json("{'total':500}"), "Crossdock-Property-Size", "3");
        post("/v1/queues/picked/messages", "large", "Crossdock-Property-Size", "30");
        assertThat(post("/v1/queues/picked/receive?selector=" + encode("size > 10"), "")
                        .text())
                .isEqualTo("large");
        assertThat(post("/v1/queues/picked/receive?selector=" + encode("\"$.total\" > 100"), "")
                        .text())
                .contains("500");
        post("/v1/queues/picked/receive?selector=" + encode("size >"), "").isProblem(400, "selector");
    }

    @Test
    void deletingTheQueueEndsAPoll() {
        put("/v1/queues/doomed", "");
        CompletableFuture<Answer> poll = start("POST", "/v1/queues/doomed/receive?wait=50s", new byte[0]);
        awaitStatus("doomed", "consumers", 1);
        send("DELETE", "/v1/queues/doomed", "").is(204);
        poll.join().isProblem(410, "doomed");
    }

    @Test
    void priorityDelayAndTimeToLiveTakeEffect() {
        post("/v1/queues/timed/messages", "later", "Crossdock-Delay", "1h").is(200);
        post("/v1/queues/timed/messages", "stale", "Crossdock-Expires-At", "2001-01-01T00:00:00Z")
                .is(200);
        post("/v1/queues/timed/messages", "normal", "Crossdock-Ttl", "1h").is(200);
        post("/v1/queues/timed/messages", "urgent", "Crossdock-Priority", "9").is(200);
        assertThat(post("/v1/queues/timed/receive?max=9", "").bodies("messages"))
                .containsExactly("urgent", "normal");
        assertThat(status("timed", "delayed")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"wait=5", "wait=6m", "lease=0s", "max=0", "max=1001", "ack=yes"})
    void refusesABadOptionByName(String option) {
        post("/v1/queues/any/receive?" + option, "").isProblem(400, option.substring(0, option.indexOf('=')));
    }

    private Answer receive(String queue) {
        return post("/v1/queues/" + queue + "/receive?wait=30s", "").is(200);
    }

    private Answer settle(String queue, Answer leased, String outcome) {
        return post("/v1/queues/" + queue + "/receipts/" + leased.header("Crossdock-Receipt") + "/" + outcome, "");
    }
}
