package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExplainTest extends RestFixture {
    @Test
    void namesWhoWouldGetItAndSendsNothing() throws IOException {
        put("/v1/queues/work", json("{'topics': ['farm/+/cows'], 'paused': true}"));
        put("/v1/logs/kept", json("{'topics': ['farm/#']}"));
        try (Events live = events("/v1/topics/farm/north/cows", "User-Agent", "dairy/1")) {
            Answer answer = explain("farm/north/cows", "{'body': 'moo', 'properties': {'n': 1}}");
            assertThat(answer.items("targets"))
                    .extracting(
                            ExplainTest::who, target -> target.getString("via"), target -> target.getString("warning"))
                    .containsExactly(
                            tuple("log://kept", "farm/#", null),
                            tuple("queue://work", "farm/+/cows", "it is paused"),
                            tuple("dairy", "farm/north/cows", null));
            assertThat(answer.items("views"))
                    .extracting(view -> view.getString("protocol"))
                    .containsExactly("kafka", "rest");
            post("/v1/topics/farm/north/cows", "real");
            assertThat(live.bodies(1)).containsExactly("real");
        }
        assertThat(status("work", "messages")).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "home/kitchn/temp, 'level 2 is ''kitchn''', topic://home/kitchen/temp",
        "home/kitchen/tmep, 'level 3 is ''tmep''', topic://home/kitchen/temp",
        "Home/kitchen/temp, 'level 1 is ''Home''', topic://home/kitchen/temp",
        "home.kitchen.temp, dots, topic://home/kitchen/temp",
        "/home/kitchen/temp, a slash too many, topic://home/kitchen/temp",
        "home/kitchen/temp/c, 'no level for ''c''', ",
        "home/kitchen, 'no level for ''temp''', ",
        "home/garage/temp, 'level 2 is ''garage''', "
    })
    void findsTheFilterThatWasMeant(String topic, String why, String suggestion) {
        put("/v1/queues/heating", json("{'topics': ['home/kitchen/temp']}"));
        Answer answer = explain("topic://" + topic, "{}");
        assertThat(answer.items("targets")).isEmpty();
        JsonObject miss = only(answer, "queue://heating", "filter");
        assertThat(miss.getString("why")).contains(why);
        assertThat(miss.getString("suggestion")).isEqualTo(suggestion);
        assertThat(explain("office/hall/light", "{}").items("nearMisses")).isEmpty();
    }

    @Test
    void tellsASelectorAndASchemaFromAFilter() {
        put("/v1/queues/large", json("{'topics': [{'filter': 'pay/#', 'selector': 'sum > 9'}]}"));
        put("/v1/queues/strict", json("{'topics': ['pay/#']}"));
        put("/v1/schemas/objects", json("{'address': 'queue://strict', 'schema': {'type': 'object'}}"))
                .is(201);
        Answer bad = explain("pay/eu", "{'body': '[]', 'properties': {'sum': 1}}");
        only(bad, "queue://large", "selector");
        assertThat(only(bad, "queue://strict", "schema").getString("why"))
                .isEqualTo(bad.json().getString("refusal"));
        assertThat(explain("pay/eu", "{'body': '{}', 'properties': {'sum': 10}}")
                        .items("targets"))
                .extracting(ExplainTest::who)
                .containsExactly("queue://large", "queue://strict");
        send("DELETE", "/v1/schemas/objects", "").is(204);
    }

    @Test
    void aMistypedQueueIsNotCreated() {
        put("/v1/queues/invoices", "");
        assertThat(only(explain("queue://invocies", "{}"), "queue://invoices", "name")
                        .getString("suggestion"))
                .isEqualTo("queue://invoices");
        only(explain("topic://invoices", "{}"), "queue://invoices", "name");
        get("/v1/queues/invocies").is(404);
    }

    @Test
    void anExchangesKeyIsShownAsTheTopicThatItNames() {
        put("/v1/queues/bound", "");
        broker.call(session -> session.exchanges()
                .declare(ExchangeSpec.of("ex", ExchangeSpec.Matching.TOPIC).withPrefix("up"))
                .compose(made ->
                        session.exchanges().bind(ExchangeBinding.of("ex", new Address.Queue("bound"), "rain.*"))));
        Answer answer = explain("space://ex/rain.today", "{}");
        assertThat(answer.items("targets")).extracting(ExplainTest::who).containsExactly("queue://bound");
        assertThat(answer.items("views").get(1).getJsonObject("fields").getString("Crossdock-Address"))
                .isEqualTo("topic://up/rain/today");
        only(explain("up/rian/today", "{}"), "queue://bound", "filter");
    }

    @Test
    void followsALogToItsHomeTopic() {
        put("/v1/logs/ships.in", "");
        put("/v1/queues/pilots", json("{'topics': ['ships/+']}"));
        assertThat(explain("log://ships.in", "{}").items("targets"))
                .extracting(ExplainTest::who)
                .containsExactly("log://ships.in", "queue://pilots");
    }

    @Test
    void refusesWhatNamesNoOneAddress() {
        post("/v1/explain", "").isProblem(400, "address");
        explain("a/#", "{}").isProblem(400, "filter");
        explain("smtp://a", "{}").isProblem(400, "topic://");
        post("/v1/explain?address=a&user=nobody", "").isProblem(404, "nobody");
    }

    private Answer explain(String address, String message) {
        return post("/v1/explain?address=" + encode(address), json(message));
    }

    private static String who(JsonObject receiver) {
        return receiver.containsKey("address")
                ? receiver.getString("address")
                : receiver.getJsonObject("client").getString("name");
    }

    private static JsonObject only(Answer answer, String address, String obstacle) {
        List<JsonObject> misses = answer.items("nearMisses").stream()
                .filter(miss -> who(miss).equals(address))
                .toList();
        assertThat(misses)
                .as(answer.text())
                .extracting(miss -> miss.getString("obstacle"))
                .containsExactly(obstacle);
        return misses.get(0);
    }
}
