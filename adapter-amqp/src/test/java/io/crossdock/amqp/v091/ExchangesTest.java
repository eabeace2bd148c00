package io.crossdock.amqp.v091;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.GetResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExchangesTest extends RabbitFixture {
    @Test
    void directAndFanoutExchangesCopyOncePerQueue() throws Exception {
        channel.exchangeDeclare("levels", "direct");
        boundQueue("errors", "levels", "error");
        boundQueue("all", "amq.fanout", "one");
        channel.queueBind("all", "amq.fanout", "two");
        publish("levels", "error", "a");
        publish("levels", "info", "b");
        publish("amq.fanout", "any", "c");
        channel.queueUnbind("errors", "levels", "error");
        publish("levels", "error", "d");
        assertThat(drain("errors")).containsExactly("a");
        assertThat(drain("all")).containsExactly("c");
    }

    @ParameterizedTest
    @ValueSource(strings = {"amq.topic", "own"})
    void wildcardsMatchInAnyPosition(String exchange) throws Exception {
        channel.exchangeDeclare(exchange, "topic", true);
        List<String> keys = List.of("", "a", "a.z", "a.b.z", "a/b.z", "$sys.z", "a.+");
        Map<String, List<String>> expected = Map.of(
                "#", keys,
                "a.#.z", List.of("a.z", "a.b.z"),
                "*.z", List.of("a.z", "a/b.z", "$sys.z"),
                "a.#", List.of("a", "a.z", "a.b.z", "a.+"),
                "a.+", List.of("a.+"));
        for (String pattern : expected.keySet()) {
            boundQueue("q" + pattern, exchange, pattern);
        }
        for (String key : keys) {
            publish(exchange, key, key);
        }
        for (Map.Entry<String, List<String>> pattern : expected.entrySet()) {
            assertThat(drain("q" + pattern.getKey())).as(pattern.getKey()).isEqualTo(pattern.getValue());
        }
    }

    @Test
    void aHeadersExchangeMatchesAllOrAny() throws Exception {
        for (String match : List.of("all", "any")) {
            queue(match);
            channel.queueBind(match, "amq.headers", "", Map.of("x-match", match, "kind", "pdf", "pages", 2));
        }
        publish("amq.headers", "", properties().headers(Map.of("kind", "pdf", "pages", 2L)), "both");
        publish("amq.headers", "", properties().headers(Map.of("kind", "pdf")), "one");
        publish("amq.headers", "", "none");
        assertThat(drain("all")).containsExactly("both");
        assertThat(drain("any")).containsExactly("both", "one");
        assertCloses(406, "x-match", () -> channel.queueBind("all", "amq.headers", "", Map.of("x-match", "most")));
    }

    @Test
    void exchangesBindInCirclesAndFallBackOnTheirAlternate() throws Exception {
        channel.exchangeDeclare("front", "direct", false, false, Map.of("alternate-exchange", "amq.fanout"));
        channel.exchangeDeclare("back", "fanout", false, false, true, null);
        channel.exchangeBind("back", "front", "k");
        channel.exchangeBind("front", "back", "");
        boundQueue("matched", "back", "");
        boundQueue("rest", "amq.fanout", "");
        publish("front", "k", "a");
        publish("front", "other", "b");
        GetResponse got = channel.basicGet("matched", true);
        assertThat(got.getEnvelope().getExchange()).isEqualTo("front");
        assertThat(got.getMessageCount()).isZero();
        assertThat(drain("rest")).containsExactly("b");
        assertCloses(403, "internal", () -> publish("back", "", "c"));
    }

    @Test
    void blindCopiesAreRoutedAndHidden() throws Exception {
        for (String name : List.of("to", "cc", "bcc")) {
            queue(name);
        }
        publish("", "to", properties().headers(Map.of("CC", List.of("cc"), "BCC", List.of("bcc"))), "a");
        for (String name : List.of("to", "cc", "bcc")) {
            assertThat(channel.basicGet(name, true).getProps().getHeaders()).containsOnlyKeys("CC");
        }
    }

    @Test
    void anAutoDeleteExchangeGoesWithItsLastBinding() throws Exception {
        channel.exchangeDeclare("brief", "direct", false, true, null);
        boundQueue("q", "brief", "k");
        assertCloses(406, "in use", () -> channel.exchangeDelete("brief", true));
        channel.queueDelete("q");
        assertCloses(404, "no exchange 'brief'", () -> channel.exchangeDeclarePassive("brief"));
    }

    @Test
    void onlyDurableDefinitionsSurviveARestart() throws Exception {
        channel.exchangeDeclare("kept", "topic", true);
        channel.exchangeDeclare("lost", "topic", false);
        boundQueue("q", "kept", "a.*");
        channel.queueDeclare("transient", false, false, false, null);
        broker.restart();
        reconnect();
        publish("kept", "a.b", "a");
        assertThat(drain("q")).containsExactly("a");
        assertCloses(404, "'lost'", () -> channel.exchangeDeclarePassive("lost"));
        assertCloses(404, "'transient'", () -> channel.queueDeclarePassive("transient"));
    }

    @Test
    void theDelayedTypeHoldsEachMessageForItsOwnTime() throws Exception {
        channel.exchangeDeclare("later", "x-delayed-message", true, false, Map.of("x-delayed-type", "direct"));
        boundQueue("q", "later", "k");
        channel.queueBind("q", "amq.direct", "k");
        publish("later", "k", properties().headers(Map.of("x-delay", 3_600_000)), "in an hour");
        publish("amq.direct", "k", properties().headers(Map.of("x-delay", 3_600_000)), "now");
        publish("later", "k", properties().headers(Map.of("x-delay", 50)), "soon");
        assertThat(consume("q").texts(2)).containsExactly("now", "soon");
        assertThat(broker.status("q").delayed()).isOne();
    }

    @Test
    void mistakesCloseWithRabbitMqsCodes() throws Exception {
        channel.exchangeDeclare("x", "direct");
        queue("q");
        assertCloses(406, "inequivalent arg 'type'", () -> channel.exchangeDeclare("x", "fanout"));
        assertCloses(406, "inequivalent arg 'durable'", () -> channel.exchangeDeclare("x", "direct", true));
        assertCloses(403, "reserved prefix", () -> channel.exchangeDeclare("amq.mine", "direct"));
        assertCloses(403, "default exchange", () -> channel.queueBind("q", "", "k"));
        assertCloses(404, "no exchange 'y'", () -> publish("y", "k", "a"));
        assertCloses(404, "no queue 'r'", () -> channel.queueBind("r", "x", "k"));
        assertCloses(503, "use direct, fanout", () -> channel.exchangeDeclare("y", "x-random"));
    }
}
