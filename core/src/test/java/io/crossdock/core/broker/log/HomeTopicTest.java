package io.crossdock.core.broker.log;

import static io.crossdock.core.sim.SimulatedNode.message;
import static io.crossdock.core.sim.SimulatedNode.numbers;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HomeTopicTest {
    private final SimulatedNode node = new SimulatedNode();

    private static List<Subscription> on(String filter) {
        return List.of(Subscription.of(TopicFilter.parse(filter)));
    }

    private List<String> recordsIn(String log) {
        return node.follower(log + ";from=earliest", 10_000).received();
    }

    @Test
    void bothDirectionsWorkWithNoConfigurationAndNothingLoops() {
        node.define(LogSpec.named("sales.eu"));
        node.define(LogSpec.named("sales.eu.dlq"));
        node.define(QueueSpec.named("q").withSubscriptions(on("sales/eu")));
        List<String> live = new ArrayList<>();
        node.session
                .live((message, matched) -> live.add(message.address() + " " + SimulatedNode.body(message)))
                .subscribe(on("sales/#").get(0));
        node.publish("log://sales.eu", "appended");
        node.publish("topic://sales/eu", "published");
        assertThat(recordsIn("sales.eu")).containsExactly("appended", "published");
        assertThat(recordsIn("sales.eu.dlq")).isEmpty();
        assertThat(node.bodiesIn("q")).containsExactly("appended", "published");
        assertThat(live).containsExactly("topic://sales/eu appended", "topic://sales/eu published");
    }

    @Test
    void aLogCapturesAnothersRecordsOnlyIfItOptsIn() {
        node.define(LogSpec.named("plain").withSubscriptions(on("#")));
        node.define(
                LogSpec.named("archive").with(LogSettings.CAPTURE_LOGS, true).withSubscriptions(on("#")));
        node.define(LogSpec.named("mirror").with(LogSettings.CAPTURE_LOGS, true).withSubscriptions(on("#")));
        node.publish("log://archive", "once");
        assertThat(Stream.of("plain", "archive", "mirror").map(this::recordsIn))
                .containsExactly(List.of(), List.of("once"), List.of("once"));
    }

    @ParameterizedTest
    @CsvSource({
        "l,IN,2,1",
        "l,OUT,1,2",
        "l,OFF,1,1",
        "app-changelog,AUTO,1,1",
        "__l,AUTO,1,1",
        "app-repartition,BOTH,2,2"
    })
    void eachDirectionCanBeOff(String name, HomeTopic way, int inLog, int inQueue) {
        node.define(LogSpec.named(name).with(LogSettings.HOME_TOPIC, way));
        node.define(QueueSpec.named("q").withSubscriptions(on(name)));
        node.publish("log://" + name, "appended");
        node.publish("topic://" + name, "published");
        assertThat(recordsIn(name)).hasSize(inLog);
        assertThat(node.bodiesIn("q")).hasSize(inQueue);
    }

    @Test
    void withNoSubscriberNothingIsReadAndALaterOneGetsOnlyLaterRecords() {
        node.define(LogSpec.named("l"));
        long before = node.disk.bytesRead;
        node.publish("log://l", numbers(1_000));
        assertThat(node.disk.bytesRead).isEqualTo(before);
        node.restart();
        node.define(QueueSpec.named("q").withSubscriptions(on("l")));
        node.publish("log://l", "later");
        assertThat(node.bodiesIn("q")).containsExactly("later");
    }

    @Test
    void retentionWaitsWhileAFullQueueHoldsTheCursorUp() {
        node.define(LogSpec.named("l").with(LogSettings.RETENTION, ofSeconds(1)));
        node.define(QueueSpec.named("q").with(QueueSettings.MAX_MESSAGES, 2L).withSubscriptions(on("l")));
        node.publish("log://l", numbers(7));
        node.advance(ofSeconds(10));
        assertThat(node.bodiesIn("q")).hasSizeLessThan(3);
        Worker worker = node.consumer("q", 0).always(Settlement.ACCEPT).grant(1);
        node.advance(ofSeconds(30));
        assertThat(worker.received()).containsExactly(numbers(7));
        assertThat(recordsIn("l")).isEmpty();
    }

    @Test
    void aCrashAtAnyPointNeitherLosesNorRepeatsARecord() {
        for (int seed = 0; seed < 100; seed++) {
            SimulatedNode crashing = new SimulatedNode(seed, new SimulatedNode.Setup());
            crashing.define(LogSpec.named("l").with(LogSettings.PARTITIONS, 2));
            crashing.define(QueueSpec.named("q").withSubscriptions(on("l")));
            crashing.await(AdminSession.of(crashing.session).groups().declare(LogQuery.parse("l;group=g", 0)));
            for (int i = 0; i < 12; i++) {
                crashing.publishing(message("log://l", "" + i));
                IntStream.range(0, crashing.random.nextInt(40)).forEach(step -> crashing.scheduler.step());
                if (crashing.random.nextInt(4) == 0) {
                    crashing.losePower();
                }
            }
            crashing.advance(ofSeconds(1));
            List<String> logged = crashing.follower("l;from=0", 100).received();
            assertThat(crashing.bodiesIn("q"))
                    .as("home topic, seed %d", seed)
                    .containsExactlyInAnyOrderElementsOf(logged);
            assertThat(crashing.follower("l;group=g", 100).received())
                    .as("group, seed %d", seed)
                    .containsExactlyInAnyOrderElementsOf(logged);
        }
    }
}
