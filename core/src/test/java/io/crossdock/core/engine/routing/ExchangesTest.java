package io.crossdock.core.engine.routing;

import static io.crossdock.core.sim.SimulatedNode.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.DeadLetterHistory;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.ExchangeSpec.Matching;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.sim.SimulatedNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExchangesTest {
    private final SimulatedNode node = new SimulatedNode();

    private void exchange(ExchangeSpec spec) {
        node.await(node.session.exchanges().define(spec));
    }

    private void bind(String exchange, String destination, String key) {
        Address address = Address.parse(destination);
        if (address instanceof Address.Queue) {
            node.await(node.session.queues().declare(QueueSpec.named(address.name())));
        }
        node.await(node.session.exchanges().bind(ExchangeBinding.of(exchange, address, key)));
    }

    @ParameterizedTest
    @CsvSource({
        "EXACT, a.b, a.b, true", "EXACT, a.*, a.b, false", "ALL, x, y, true", "TOPIC, a.*, a.b, true",
        "TOPIC, #.c, a.b.c, true", "TOPIC, #, '', true", "TOPIC, *, '', false", "TOPIC, '', '', true",
        "TOPIC, a.+, a.b, false", "TOPIC, *, a/b, true"
    })
    void matchesKeys(Matching matching, String bound, String sent, boolean routed) {
        exchange(ExchangeSpec.of("x", matching));
        bind("x", "queue://q", bound);
        assertThat(node.publish(message("space://x/" + sent, "m")).routed()).isEqualTo(routed);
        assertThat(node.bodiesIn("q")).hasSize(routed ? 1 : 0);
    }

    @Test
    void visitsEachExchangeOnceAndSurvivesAPowerCut() {
        exchange(ExchangeSpec.of("a", Matching.ALL));
        exchange(ExchangeSpec.of("b", Matching.ALL));
        node.define(LogSpec.named("l"));
        bind("a", "space://b", "");
        bind("b", "space://a", "");
        bind("a", "queue://q", "");
        bind("b", "queue://q", "");
        bind("b", "log://l", "");
        node.losePower();
        node.publish("space://a/k", "replayed");
        node.restart();
        node.publish("space://b/k", "restored");
        assertThat(node.bodiesIn("q")).containsExactly("replayed", "restored");
        assertThat(node.messagesIn("q").get(0).address()).isEqualTo(new Address.Exchange("a", "k"));
        assertThat(node.await(node.session.logs().locate("l", LogStart.LATEST))).containsExactly(2L);
    }

    @Test
    void matchesHeadersForEachMessageAndFallsBackToTheAlternate() {
        exchange(new ExchangeSpec("h", Matching.HEADERS, "in", "rest", false, false, ""));
        exchange(ExchangeSpec.of("rest", Matching.ALL));
        bind("rest", "queue://others", "");
        node.define(QueueSpec.named("q"));
        node.await(node.session
                .exchanges()
                .bind(new ExchangeBinding("h", new Address.Queue("q"), "", Map.of("n", 7), false, "")));
        for (Object value : List.of(7L, 8, new Property.Untyped("7"))) {
            node.publish(Message.to(
                    Topic.of("in/k"),
                    Content.text(value.toString()).withProperties(List.of(new Property("n", value)))));
        }
        assertThat(node.bodiesIn("q")).containsExactly("7", "7");
        assertThat(node.bodiesIn("others")).containsExactly("8");
    }

    @Test
    void aMountLeadsBothWays() {
        exchange(ExchangeSpec.of("events", Matching.TOPIC).withPrefix("app/events"));
        bind("events", "queue://q", "order.*");
        List<Address> live = new ArrayList<>();
        node.session
                .live((message, matched) -> live.add(message.address()))
                .subscribe(Subscription.of(TopicFilter.parse("app/#")));
        node.publish("space://events/order.new", "out");
        node.publish("topic://app/events/order/paid", "in");
        node.publish("topic://app/eventsorder/paid", "elsewhere");
        assertThat(node.bodiesIn("q")).containsExactly("out", "in");
        assertThat(live).hasSize(3).startsWith(Topic.of("app/events/order/new"));
    }

    @Test
    void sendingByNameCreatesNothing() {
        exchange(ExchangeSpec.of("names", Matching.NAME).withPrefix("v."));
        assertThat(node.publish(message("space://names/q", "early")).routed()).isFalse();
        node.define(QueueSpec.named("v.q"));
        node.publish("space://names/q", "late");
        assertThat(node.messagesIn("v.q")).extracting(Message::address).containsExactly(new Address.Queue("v.q"));
        assertThatThrownBy(() -> node.publish("space://none/q", "m")).hasMessageContaining("no exchange 'none'");
    }

    @Test
    void aExchangeIsNoWayRoundADenial() {
        node.setup.settings =
                Settings.NONE.with(BrokerSettings.DENY, List.of("send topic://shut/#", "receive topic://secret"));
        node.restart();
        exchange(ExchangeSpec.of("all", Matching.TOPIC).withPrefix(""));
        bind("all", "queue://q", "#");
        assertThatThrownBy(() -> node.publish("space://all/shut.x", "m")).hasMessageContaining("may not send");
        node.publish("space://all/secret", "m");
        node.publish("topic://secret", "m");
        assertThat(node.bodiesIn("q")).isEmpty();
    }

    @Test
    void autoDeleteExchangesGoWithTheirLastBinding() {
        exchange(new ExchangeSpec("a", Matching.ALL, null, null, false, true, ""));
        exchange(new ExchangeSpec("b", Matching.ALL, null, null, false, true, ""));
        bind("a", "space://b", "");
        bind("b", "queue://q", "");
        node.await(node.session.queues().delete("q"));
        node.losePower();
        assertThat(node.session.exchanges().list()).isEmpty();
    }

    @Test
    void deadLettersAreRoutedWithTheirHistoryAndDoNotCircle() {
        exchange(ExchangeSpec.of("dead", Matching.ALL));
        node.define(QueueSpec.named("q")
                .with(QueueSettings.MESSAGE_TTL, Duration.ofSeconds(1))
                .with(QueueSettings.DEAD_LETTER_EXPIRED, true)
                .with(QueueSettings.DEAD_LETTER_EXCHANGE, "dead")
                .with(QueueSettings.DEAD_LETTER_KEY, "late"));
        bind("dead", "queue://q", "");
        bind("dead", "queue://kept", "");
        node.publish("queue://q", "m");
        node.advance(Duration.ofSeconds(10));
        node.losePower();
        assertThat(node.bodiesIn("q")).isEmpty();
        assertThat(node.messagesIn("kept")).singleElement().satisfies(letter -> {
            assertThat(letter.address()).isEqualTo(new Address.Exchange("dead", "late"));
            assertThat(DeadLetterHistory.of(letter))
                    .extracting(DeadLetterHistory.Entry::reason)
                    .containsExactly("expired");
        });
    }

    @Test
    void aQueueKeepsItsAttributeWhenItIsRedefined() {
        node.define(QueueSpec.named("q").withAttribute("declared"));
        node.define(QueueSpec.named("q").with(QueueSettings.PAUSED, true));
        node.restart();
        assertThat(node.session.queues().find("q").attribute()).isEqualTo("declared");
    }
}
