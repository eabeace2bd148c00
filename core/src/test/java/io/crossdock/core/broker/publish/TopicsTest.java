package io.crossdock.core.broker.publish;

import static io.crossdock.core.sim.SimulatedNode.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Content;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.sim.SimulatedNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicsTest {
    private final SimulatedNode node = new SimulatedNode();

    private static Subscription on(String filter) {
        return Subscription.of(TopicFilter.parse(filter));
    }

    private static List<String> subscribe(Session session, Subscription... subscriptions) {
        List<String> got = new ArrayList<>();
        LiveSubscriber live = session.live((message, matched) -> got.add(SimulatedNode.body(message)));
        for (Subscription subscription : subscriptions) {
            live.subscribe(subscription);
            live.replayRetained(subscription);
        }
        return got;
    }

    @ParameterizedTest
    @CsvSource({
        "EQ/>, AAPL FB",
        "*/*/NYSE/>, AAPL",
        "*/*/*/FB, FB",
        "#/AAPL, AAPL",
        "EQ/US/NYSE/AAPL/#, AAPL",
        "EQ/US/NYSE/AAPL/>, ''"
    })
    void wildcardsSelectTheRightTopics(String filter, String expected) {
        List<String> got = subscribe(node.newSession(), on(filter));
        node.publish("topic://EQ/US/NYSE/AAPL", "AAPL");
        node.publish("topic://EQ/US/NASDAQ/FB", "FB");
        assertThat(String.join(" ", got)).isEqualTo(expected);
    }

    @Test
    void overlappingFiltersGiveOneCopyAndAPublishSaysWhetherAnythingMatched() {
        List<String> got = subscribe(node.session, on("a/#"), on("a/+"));
        node.define(QueueSpec.named("q").withSubscriptions(List.of(on("a/#"), on("+/b"))));
        assertThat(node.publish(message("topic://a/b", "once")).routed()).isTrue();
        assertThat(node.publish(message("topic://$a/b", "hidden")).routed()).isFalse();
        assertThat(got).containsExactly("once");
        assertThat(node.bodiesIn("q")).containsExactly("once");
    }

    @Test
    void noLocalLeavesOutOnlyTheSubscribersOwn() {
        List<String> got = subscribe(
                node.session,
                new Subscription(
                        "s", TopicFilter.parse("t"), null, node.session.client().id(), 0));
        node.publish("topic://t", "own");
        node.session = node.newSession();
        node.publish("topic://t", "other");
        assertThat(got).containsExactly("other");
    }

    @Test
    void retainedMessagesAreReplacedClearedExpiredAndSurviveACrash() {
        node.publish(message("topic://r/a", "old").retain(true));
        node.publish(message("topic://r/a", "new").retain(true));
        node.publish(message("topic://r/b", "cleared").retain(true));
        node.publish(message("topic://r/b", "").retain(true));
        node.publish(message("topic://r/c", "expires").retain(true).expiresAtMillis(node.nowMillis() + 1_000));
        node.publish(message("topic://r", "parent").retain(true));
        node.advance(Duration.ofSeconds(10));
        node.losePower();
        List<String> got = subscribe(node.session, on("r/#"));
        node.settle();
        assertThat(got).containsExactlyInAnyOrder("new", "parent");
    }

    @Test
    void manyRetainedMessagesAreReadInPages() {
        IntStream.range(0, 10_000)
                .forEach(i -> node.publishing(message("topic://r/" + i, "" + i).retain(true)));
        List<String> got = subscribe(node.session, on("r/+"));
        node.settle();
        assertThat(new TreeSet<>(got)).hasSize(10_000).hasSameSizeAs(got);
    }

    @Test
    void aNewSubscriberNeverGetsAStaleRetainedMessageAfterANewerOne() {
        for (int seed = 0; seed < 200; seed++) {
            SimulatedNode racing = new SimulatedNode(seed, new SimulatedNode.Setup());
            racing.define(QueueSpec.named("q"));
            List<String> got = List.of();
            for (int value = 0; value < 9; value++) {
                racing.publishing(message("topic://t", "" + value).retain(true));
                if (value == 3) {
                    got = subscribe(racing.newSession(), on("t"));
                    racing.newSession().queues().subscribe("q", on("t"), true);
                }
                IntStream.range(0, racing.random.nextInt(10)).forEach(i -> racing.scheduler.step());
            }
            racing.settle();
            assertThat(got).as("live, seed %d", seed).isSorted().endsWith("8");
            assertThat(racing.bodiesIn("q"))
                    .as("queued, seed %d", seed)
                    .isSorted()
                    .endsWith("8");
        }
    }

    @Test
    void confirmationsKeepTheOrderOfPublishing() {
        List<Integer> confirmed = new ArrayList<>();
        List<String> addresses =
                List.of("queue://a", "topic://nowhere", "log://l", "queue://$refused", "queue://b", "queue://c");
        IntStream.range(0, 60)
                .forEach(i -> node.publishing(message(addresses.get(i % 6), "")).onComplete(done -> confirmed.add(i)));
        node.settle();
        assertThat(confirmed).hasSize(60).isSorted();
    }

    @Test
    void aWildcardIsNoWayRoundADenial() {
        node.setup.settings =
                Settings.NONE.with(BrokerSettings.DENY, List.of("receive topic://secret/#", "send queue://audit*"));
        node.restart();
        assertThatThrownBy(() -> subscribe(node.session, on("secret/a")))
                .hasFieldOrPropertyWithValue("reason", Reason.FORBIDDEN);
        assertThatThrownBy(() -> node.publish("queue://audit.eu", "x"))
                .hasFieldOrPropertyWithValue("reason", Reason.FORBIDDEN);
        node.publish(message("topic://secret/a", "retained").retain(true));
        List<String> got = subscribe(node.session, on("#"));
        node.publish("topic://secret/a", "live");
        node.publish("topic://open", "open");
        assertThat(got).containsExactly("open");
    }

    @Test
    void eachLimitIsRefusedByName() {
        node.setup.settings =
                Settings.NONE.with(BrokerSettings.MESSAGE_SIZE, 10L).with(BrokerSettings.AUTO_CREATE, false);
        node.restart();
        node.publish("topic://t", "0123456789");
        assertThatThrownBy(() -> node.publish("topic://t", "0123456789a")).hasMessageContaining("limits.messageSize");
        assertThatThrownBy(() -> node.publish("topic://" + "/".repeat(256), ""))
                .hasMessageContaining("limits.topicLevels");
        assertThatThrownBy(() -> node.publish("topic://" + "é".repeat(40_000), ""))
                .hasMessageContaining("limits.topicSize");
        Content heavy = Content.text("").withProperties(List.of(new Property("p", new byte[300_000])));
        assertThatThrownBy(() -> node.publish(Message.to(Topic.of("t"), heavy)))
                .hasMessageContaining("limits.propertiesSize");
        assertThatThrownBy(() -> node.publish("queue://new", "")).hasMessageContaining("autoCreate is off");
    }

    @Test
    void aNameIsTakenOverOnlyOnceItsHolderHasLetGo() {
        Session first = node.newSession();
        List<String> events = new ArrayList<>();
        node.await(first.lock("id", false, () -> events.add("displaced")));
        assertThatThrownBy(() -> node.await(node.session.lock("id", false, () -> {})))
                .hasFieldOrPropertyWithValue("reason", Reason.CONFLICT);
        node.session.lock("id", true, () -> {}).onSuccess(lock -> events.add("granted"));
        node.settle();
        assertThat(events).containsExactly("displaced");
        node.await(first.close());
        assertThat(events).containsExactly("displaced", "granted");
    }

    @Test
    void aMessageWhoseConfirmationThrowsIsNotDeliveredAgainWhenItsSessionCloses() {
        Session sender = node.newSession();
        List<String> got = subscribe(sender, on("a"));
        node.settle();
        assertThatThrownBy(() -> sender.publish(message("topic://a", "once").build(), outcome -> {
                    throw new IllegalStateException("a bug in the adapter");
                }))
                .hasMessage("a bug in the adapter");
        node.await(sender.close());
        assertThat(got).containsExactly("once");
    }
}
