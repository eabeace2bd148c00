package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Content;
import io.crossdock.rest.codec.JsonForm;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SendTest extends RestFixture {
    @Test
    void anyBytesAndTheEnvelopeComeBack() {
        byte[] body = new byte[300_000];
        new Random(1).nextBytes(body);
        String[] headers = {
            "Content-Type", "image/png", "Crossdock-Key", "k", "Crossdock-Message-Id", "m",
            "Crossdock-Correlation-Id", "c", "Crossdock-Reply-To", "queue://replies", "Crossdock-Type", "photo",
            "Crossdock-Timestamp", "2020-01-02T03:04:05Z", "Crossdock-Property-region", "eu"
        };
        start("POST", "/v1/queues/raw/messages", body, headers).join().is(200);
        Answer back = post("/v1/queues/raw/receive", "").is(200);
        assertThat(back.response().body()).isEqualTo(body);
        for (int i = 0; i < headers.length; i += 2) {
            assertThat(back.header(headers[i])).as(headers[i]).isEqualTo(headers[i + 1]);
        }
    }

    @Test
    void aFormOrMultipartBodyIsNotInterpreted() {
        post("/v1/queues/form/messages", "a=%zz&b", "Content-Type", "application/x-www-form-urlencoded")
                .is(200);
        post("/v1/queues/form/messages", "--x", "Content-Type", "multipart/form-data; boundary=x")
                .is(200);
        assertThat(post("/v1/queues/form/receive", "").text()).isEqualTo("a=%zz&b");
        assertThat(post("/v1/queues/form/receive", "").text()).isEqualTo("--x");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2020-01-02 04:04:05+01:00", "2020-01-02T04:04:05+0100", "2020-01-02 04:04:05.000+01"})
    void aTimeMayBeSpeltAsDatabasesAndStrftimeDo(String time) {
        post("/v1/queues/times/messages", "", "Crossdock-Timestamp", time).is(200);
        assertThat(post("/v1/queues/times/receive", "").header("Crossdock-Timestamp"))
                .isEqualTo("2020-01-02T03:04:05Z");
        post("/v1/queues/times/messages", "", "Crossdock-Timestamp", time.substring(0, 19))
                .isProblem(400, "timestamp");
    }

    @Test
    void headersAreUtf8() throws IOException {
        assertThat(
                        raw(
                                "POST /v1/queues/caf\u00e9/messages HTTP/1.1\nHost: localhost\nCrossdock-Property-City: K\u00f6ln\n\n"))
                .contains(" 200 ");
        assertThat(get("/v1/queues/caf%C3%A9/messages")
                        .items("messages")
                        .get(0)
                        .getJsonObject("properties")
                        .getString("city"))
                .isEqualTo("K\u00f6ln");
        try (Socket socket = open("POST /v1/queues/caf%C3%A9/receive HTTP/1.1\nHost: localhost\n\n")) {
            assertThat(readUntil(socket, "\r\n\r\n")).contains("Crossdock-Property-city: K\u00f6ln\r\n");
        }
    }

    @Test
    void theJsonFormKeepsCaseAndTypes() {
        JsonObject sent = new JsonObject(json("""
                {'bodyBase64':'AP8=','keyBase64':'/w==','messageId':7,'messageIdType':'long',
                 'correlationId':'00000000-0000-0000-0000-000000000001','correlationIdType':'uuid',
                 'properties':{'orderId':5,'OrderId':'5','big':5,'ok':true,'ratio':0.5,'none':null,'raw':'AP8=',
                   'at':'2020-01-02T03:04:05Z','tags':['a','b'],'nested':{'x':[1]},'small':3,'loose':'12'},
                 'propertyTypes':{'big':'long','raw':'bytes','at':'timestamp','tags':'repeated','small':'byte','loose':'untyped'}}
                """));
        post("/v1/queues/typed/messages", sent.encode(), JSON_FORM).is(200);

        JsonObject back = get("/v1/queues/typed/messages").items("messages").get(0);
        sent.forEach(field ->
                assertThat(back.getValue(field.getKey())).as(field.getKey()).isEqualTo(field.getValue()));
        Content stored = broker.call(session -> session.queues().browse("typed", -1, 1, null))
                .get(0)
                .message()
                .content();
        assertThat(Stream.of("orderId", "OrderId", "big", "ratio", "small").map(stored::property))
                .containsExactly(5, "5", 5L, 0.5, (byte) 3);
        post("/v1/queues/typed.copy/messages", back.encode(), JSON_FORM).is(200);
    }

    @Test
    void noBodyIsNotAnEmptyBodyAndJsonKeepsItsDigits() {
        post(
                        "/v1/queues/bodies/messages",
                        json("[{},{'body':''},{'body':{'price':1.10,'n':12345678901234567890}}]"),
                        JSON_FORM)
                .is(200);
        assertThat(get("/v1/queues/bodies/messages").bodies("messages"))
                .containsExactly(null, "", json("{'price':1.10,'n':12345678901234567890}"));
        assertThat(post("/v1/queues/bodies/receive", "").header("Crossdock-Body"))
                .isEqualTo("none");
        assertThat(post("/v1/queues/bodies/receive", "").header("Crossdock-Body"))
                .isNull();
        assertThat(post("/v1/queues/bodies/receive", "").header("Content-Type")).isEqualTo("application/json");
    }

    @Test
    void aPropertyNeverBecomesASecondHeader() {
        String forged = "x\r\nSet-Cookie: a=b";
        JsonObject message = JsonObject.of(
                "body",
                "b",
                "contentType",
                forged,
                "key",
                forged,
                "properties",
                JsonObject.of("note", forged, forged, "v"));
        post("/v1/queues/forged/messages", message.encode(), JSON_FORM).is(200);

        Answer back = post("/v1/queues/forged/receive", "").is(200);
        assertThat(back.header("Set-Cookie")).isNull();
        assertThat(back.header("Content-Type")).startsWith("text/plain");
        assertThat(back.header("Crossdock-Property-note")).isEqualTo("%\"x%0d%0aSet-Cookie: a=b\"");
        assertThat(back.header("Crossdock-Property-x%0d%0aSet-Cookie%3a%20a%3db"))
                .isEqualTo("v");

        post("/v1/queues/forged.copy/messages", "", "Crossdock-Key", back.header("Crossdock-Key"));
        assertThat(get("/v1/queues/forged.copy/messages")
                        .items("messages")
                        .get(0)
                        .getString("key"))
                .isEqualTo(forged);
    }

    @Test
    void propertiesThatDoNotFitInHeadersAreCounted() {
        JsonObject properties = JsonObject.of("huge", "x".repeat(100_000), "small", "y");
        post("/v1/queues/wide/messages", JsonObject.of("properties", properties).encode(), JSON_FORM)
                .is(200);
        Answer back = post("/v1/queues/wide/receive", "").is(200);
        assertThat(back.header("Crossdock-Omitted")).isEqualTo("1");
        assertThat(back.header("Crossdock-Property-small")).isEqualTo("y");
    }

    @Test
    void aBodyCannotRunAsAPage() {
        post("/v1/queues/page/messages", "<script>alert(1)</script>", "Content-Type", "text/html");
        Answer back = post("/v1/queues/page/receive", "").is(200);
        assertThat(back.header("X-Content-Type-Options")).isEqualTo("nosniff");
        assertThat(back.header("Content-Security-Policy")).isEqualTo("sandbox; default-src 'none'");
    }

    @Test
    void aRepeatWithTheSameIdempotencyKeyIsNotStored() {
        put("/v1/queues/once", json("{'duplicateWindow':'1h'}"));
        for (boolean repeat : List.of(false, true)) {
            assertThat(post("/v1/queues/once/messages", "a", "Idempotency-Key", "1")
                            .json()
                            .getBoolean("duplicate"))
                    .isEqualTo(repeat);
            post(
                            "/v1/queues/once/messages",
                            json("[{'body':'b'},{'body':'c'}]"),
                            "Content-Type",
                            JsonForm.MEDIA_TYPE,
                            "Idempotency-Key",
                            "2")
                    .is(200);
        }
        assertThat(get("/v1/queues/once/messages").bodies("messages")).containsExactly("a", "b", "c");
    }

    @Test
    void aBatchSaysWhichMessagesWereRefused() {
        put("/v1/queues/small", json("{'maxMessages':2}"));
        Answer answer =
                post("/v1/queues/small/messages", "[{},{},{}]", JSON_FORM).isProblem(429, "small");
        assertThat(answer.header("Retry-After")).isEqualTo("1");
        assertThat(answer.json().getJsonArray("results").stream()
                        .map(result -> ((JsonObject) result).getString("reason")))
                .containsExactly(null, null, "full");
        assertThat(status("small", "messages")).isEqualTo(2);
    }

    @Test
    void anAtomicBatchIsStoredWholeOrNotAtAll() {
        put("/v1/queues/whole", json("{'maxMessages':2}"));
        post("/v1/queues/whole/messages?atomic=true", "[{},{},{}]", JSON_FORM).isProblem(429, "whole");
        assertThat(status("whole", "messages")).isZero();
        post("/v1/queues/whole/messages?atomic=true", "[{},{}]", JSON_FORM).is(200);
        assertThat(status("whole", "messages")).isEqualTo(2);
    }

    @Test
    void theLargestBatchKeepsItsOrder() {
        Function<Integer, String> batch = size -> IntStream.range(0, size)
                .mapToObj(i -> json("{'body':'" + i + "','type':'padding-padding-padding'}"))
                .collect(Collectors.joining(",", "[", "]"));
        post("/v1/logs/bulk/records", batch.apply(10_001), JSON_FORM).isProblem(413, "10000");
        assertThat(post("/v1/logs/bulk/records", batch.apply(10_000), JSON_FORM)
                        .items("results")
                        .get(9_999)
                        .getLong("offset"))
                .isEqualTo(9_999);
        assertThat(get("/v1/logs/bulk/records?from=9998").bodies("records")).containsExactly("9998", "9999");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [{'body':'a'},{'bdy':'b'}]                            | message 2: unknown field 'bdy'
            [{'body':'a'},3]                                      | message 2: a message must be a JSON object
            {'body':'a','body':'b'}                               | Duplicate field
            {'body':'a'} {}                                       | more after
            [{'body':'a'}                                         | ends too soon
            {'body':'a','bodyBase64':'YQ=='}                      | not both
            {'bodyBase64':'!'}                                    | Base64
            {'priority':256}                                      | priority
            {'ttl':5}                                             | ttl
            {'ttl':'1s','delay':'2s'}                             | expire before
            {'retain':true}                                       | only a topic
            {'replyTo':'replies'}                                 | replyTo
            {'messageId':true}                                    | messageId
            {'properties':{'n':300},'propertyTypes':{'n':'byte'}} | the property 'n'
            {'properties':{'n':1},'propertyTypes':{'n':'huge'}}   | unknown type 'huge'
            {'propertyTypes':{'n':'int'}}                         | not in properties
            """)
    void aMalformedRequestSendsNothing(String body, String detail) {
        post("/v1/queues/never/messages", json(body), JSON_FORM).isProblem(400, detail);
        get("/v1/queues/never").isProblem(404, "never");
    }

    @Test
    void refusesWhatItDoesNotUnderstandByName() {
        post("/v1/topics/a?answer=5s", "").isProblem(400, "'answer'");
        post("/v1/topics/a", "", "Crossdock-Prio", "1").isProblem(400, "Crossdock-Prio'", "Crossdock-Priority");
        post("/v1/topics/a", "", "Crossdock-Key", "1", "Crossdock-Key", "2").isProblem(400, "twice");
        post("/v1/topics/a", "{}", "Content-Type", JsonForm.MEDIA_TYPE, "Crossdock-Key", "1")
                .isProblem(400, "Crossdock-Key");
        post("/v1/topics/a", "", "Content-Encoding", "gzip").isProblem(415, "Content-Encoding");
        post("/v1/topics/a/+", "").isProblem(400, "filter");
        post("/v1/topics/", "").isProblem(400, "empty");
    }
}
