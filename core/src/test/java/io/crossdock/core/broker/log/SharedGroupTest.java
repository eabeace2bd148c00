package io.crossdock.core.broker.log;

import static io.crossdock.core.sim.SimulatedNode.message;
import static io.crossdock.core.sim.SimulatedNode.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Reason;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedGroupTest {
    private static final String L = "log://l";
    private final SimulatedNode node = new SimulatedNode();

    private GroupStatus status() {
        return node.await(AdminSession.of(node.session).groups().list("l")).get(0);
    }

    @Test
    void readersShareOnePartitionPastARecordThatAlwaysFails() {
        node.publish(L, numbers(10_000));
        List<Worker> readers = Stream.generate(() -> node.follower("l;from=earliest;group=g", 0))
                .limit(20)
                .toList();
        for (Worker reader : readers) {
            reader.automatic = body -> body.equals("17") ? Settlement.FAIL : Settlement.ACCEPT;
            reader.consumer.grant(1);
        }
        assertThat(readers).allSatisfy(reader -> assertThat(reader.received()).isNotEmpty());
        assertThat(readers.stream()
                        .flatMap(reader -> reader.received().stream())
                        .filter(body -> !body.equals("17"))
                        .sorted()
                        .toList())
                .isEqualTo(Stream.of(numbers(10_000))
                        .filter(body -> !body.equals("17"))
                        .sorted()
                        .toList());
        assertThat(node.messagesIn("dead-letters"))
                .singleElement()
                .satisfies(letter ->
                        assertThat(letter.content().property("logOffset")).isEqualTo(17L));
        assertThat(status().lag()).isZero();
    }

    @Test
    void aGroupKeepsItsPlaceShowsItsLagAndTakesOnlyAWindow() {
        node.publish(L, numbers(10_000));
        Worker reader = node.follower("l;from=earliest;group=g", 2);
        node.await(reader.delivery("0").settleAndConfirm(Settlement.ACCEPT));
        node.losePower();
        assertThat(status().lag()).isEqualTo(9_999);
        assertThat(status().unsettled()).isLessThan(4_000);
        assertThat(node.follower("l;from=latest;group=g", 2).received()).containsExactly("1", "2");
    }

    @Test
    void aGroupCanBeRewoundAndDeleted() {
        node.publish(L, numbers(5));
        Worker reader = node.follower("l;group=g", 10).always(Settlement.ACCEPT);
        node.await(AdminSession.of(node.session).groups().rewind("l", "g", new LogStart.Offset(3)));
        assertThat(reader.received()).containsExactly("3", "4");
        node.await(AdminSession.of(node.session).groups().delete("l", "g"));
        assertThat(reader.ended.reason()).isEqualTo(Reason.GONE);
        assertThat(node.follower("l;from=4;group=g", 10).received()).containsExactly("4");
        node.await(node.session.logs().delete("l"));
        assertThat(node.session.queues().list()).isEmpty();
    }

    @Test
    void orderByKeyIsAnOptionThatReadersMustAgreeOn() {
        Stream.of("a1", "a2", "b1")
                .forEach(body -> node.publish(message(L, body).key(new byte[] {(byte) body.charAt(0)})));
        node.follower("l;from=0;group=ordered;order=key", 1);
        assertThat(node.follower("l;group=ordered", 5).received()).containsExactly("b1");
        node.follower("l;from=0;group=loose", 1);
        assertThat(node.follower("l;group=loose", 5).received()).containsExactly("a2", "b1");
        assertThatThrownBy(() -> node.follower("l;group=loose;order=key", 1))
                .hasFieldOrPropertyWithValue("reason", Reason.CONFLICT);
    }

    @Test
    void aGroupsQueueIsNoWayRoundADeniedLog() {
        node.publish(L, "secret");
        node.follower("l;from=0;group=g", 0);
        node.setup.settings = Settings.NONE.with(BrokerSettings.DENY, List.of("receive log://l"));
        node.restart();
        assertThatThrownBy(() -> node.consumer("$log/l/g", 1)).hasFieldOrPropertyWithValue("reason", Reason.FORBIDDEN);
        assertThatThrownBy(() -> node.bodiesIn("$log/l/g")).hasFieldOrPropertyWithValue("reason", Reason.FORBIDDEN);
    }

    @Test
    void rewindingOnePartitionLosesNothingThatWaitsOfAnother() {
        node.define(LogSpec.named("l").with(LogSettings.PARTITIONS, 2));
        for (String body : List.of("0a", "0b", "1a", "1b")) {
            node.publish(SimulatedNode.message(L, body).partition(body.charAt(0) - '0'));
        }
        Worker reader = node.follower("l;from=earliest;group=g", 0);
        node.await(AdminSession.of(node.session).groups().rewind("l", "g", 1, new LogStart.Offset(1)));
        assertThat(reader.always(Settlement.ACCEPT).grant(10).received()).containsExactlyInAnyOrder("0a", "0b", "1b");
    }
}
