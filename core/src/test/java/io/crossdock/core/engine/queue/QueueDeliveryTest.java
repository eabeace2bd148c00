package io.crossdock.core.engine.queue;

import static io.crossdock.core.sim.SimulatedNode.message;
import static io.crossdock.core.sim.SimulatedNode.numbers;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Reason;
import io.crossdock.api.Settlement;
import io.crossdock.core.sim.SimulatedDisk;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueueDeliveryTest {
    private static final String Q = "queue://q";
    private final SimulatedNode node = new SimulatedNode();

    @Test
    void competingConsumersTakeTurnsWithinTheirCredit() {
        Worker first = node.consumer("q", 2);
        Worker second = node.consumer("q", 2);
        node.publish(Q, numbers(5));
        assertThat(List.of(first.received(), second.received()))
                .containsExactlyInAnyOrder(List.of("0", "2"), List.of("1", "3"));
        assertThat(node.status("q"))
                .extracting(QueueStatus::ready, QueueStatus::inFlight)
                .containsExactly(1L, 4L);
    }

    @Test
    void eachSettlementCountsAsItSays() {
        node.publish(Q, "released", "requeued", "failed", "accepted");
        Worker worker = node.consumer("q", 10);
        worker.settle("released", Settlement.RELEASE);
        worker.settle("requeued", Settlement.REQUEUE);
        worker.settle("failed", Settlement.FAIL);
        worker.settle("accepted", Settlement.ACCEPT);
        assertThat(worker.received().subList(4, 7)).containsExactly("released", "requeued", "failed");
        assertThat(worker.deliveries.subList(4, 7))
                .map(again -> again.redelivered() + " " + again.failures())
                .containsExactly("false 0", "true 0", "true 1");
    }

    @Test
    void failureCountsSurviveARestartAndUntouchedMessagesStayFresh() {
        node.publish(Q, "tried", "fresh");
        node.consumer("q", 1).close(Settlement.FAIL);
        node.restart();
        assertThat(node.consumer("q", 2).deliveries)
                .map(again -> again.redelivered() + " " + again.failures())
                .containsExactly("true 1", "false 0");
    }

    @Test
    void whatAConsumerMayHaveSeenBeforeACrashIsFlagged() {
        node.publish(Q, "held");
        node.consumer("q", 1);
        node.losePower();
        node.restart();
        node.publish(Q, "later");
        assertThat(node.consumer("q", 2).deliveries).map(Delivery::redelivered).containsExactly(true, false);
    }

    @Test
    void higherPrioritiesGoFirstAlsoAfterARestart() {
        IntStream.of(1, 9, 4, 200, 4)
                .forEach(priority -> node.publish(message(Q, "p" + priority).priority(priority)));
        node.losePower();
        assertThat(node.consumer("q", 10).received()).containsExactly("p9", "p200", "p4", "p4", "p1");
    }

    @Test
    void lifoDeliversTheNewestFirstAcrossPagesAndPriorities() {
        node.define(QueueSpec.named("q").with(QueueSettings.ORDER, QueueSettings.Order.LIFO));
        node.publish(message(Q, "low").priority(0));
        node.publish(Q, numbers(5_000));
        Worker worker = node.consumer("q", 1);
        node.publish(Q, "newest");
        List<String> expected = new ArrayList<>(List.of("4999", "newest"));
        IntStream.range(0, 4_999).forEach(i -> expected.add(String.valueOf(4_998 - i)));
        expected.add("low");
        assertThat(worker.grant(10_000).received()).isEqualTo(expected);
    }

    @Test
    void aBacklogOfStoredPagesComesBackInOrder() {
        node.publish(Q, numbers(20_000));
        node.advance(ofSeconds(6));
        node.losePower();
        assertThat(node.consumer("q", 0).always(Settlement.ACCEPT).grant(100).received())
                .isEqualTo(List.of(numbers(20_000)));
    }

    @Test
    void delaysArriveOnTimeAndNeverEarlyOverAMillionWaiting() {
        node.setup.regionBits = 20;
        node.disk = new SimulatedDisk();
        node.kill();
        long start = node.nowMillis();
        for (int i = 0; i < 1_000_000; i++) {
            node.session.publish(
                    message(Q, "")
                            .deliverAtMillis(start + 3_600_000 + i * 7_919L % 1_000_000)
                            .build(),
                    outcome -> {});
            if (i % 5_000 == 0) {
                node.settle();
            }
        }
        IntStream.of(10, 1, 5)
                .forEach(seconds -> node.publish(message(Q, seconds + "s").deliverAtMillis(start + seconds * 1_000L)));
        node.losePower();
        Worker worker = node.consumer("q", 10);
        assertThat(node.status("q").delayed()).isEqualTo(1_000_003);
        for (int seconds : new int[] {1, 5, 10}) {
            node.advance(ofMillis(start + seconds * 1_000L - 1 - node.nowMillis()));
            assertThat(worker.received()).doesNotContain(seconds + "s");
            node.advance(ofMillis(1));
            assertThat(worker.received()).endsWith(seconds + "s");
        }
    }

    @Test
    void retriesBackOffAndKeepWaitingThroughARestart() {
        node.define(QueueSpec.named("q")
                .with(QueueSettings.RETRY_DELAY, ofSeconds(1))
                .with(QueueSettings.MAX_RETRY_DELAY, ofSeconds(3)));
        node.publish(Q, "a");
        Worker worker = node.consumer("q", 0).always(Settlement.FAIL).grant(1);
        for (int waitMillis : new int[] {1_000, 2_000, 3_000, 3_000}) {
            int before = worker.received().size();
            node.advance(ofMillis(waitMillis - 1));
            assertThat(worker.received()).hasSize(before);
            node.advance(ofMillis(1));
            assertThat(worker.received()).hasSize(before + 1);
        }
        node.restart();
        Worker later = node.consumer("q", 1);
        assertThat(later.received()).isEmpty();
        node.advance(ofSeconds(3));
        assertThat(later.delivery("a").failures()).isEqualTo(5);
    }

    @Test
    void aDeliveryThatTimesOutComesAgainAndItsOldLeaseIsGone() {
        node.define(QueueSpec.named("q").with(QueueSettings.ACK_TIMEOUT, ofSeconds(30)));
        node.publish(Q, "a");
        Worker worker = node.consumer("q", 2);
        node.advance(ofSeconds(30));
        assertThat(worker.received()).containsExactly("a", "a");
        assertThatThrownBy(() -> node.await(worker.deliveries.get(0).settleAndConfirm(Settlement.ACCEPT)))
                .hasFieldOrPropertyWithValue("reason", Reason.GONE);
    }

    @Test
    void aLeaseOutlivesItsConsumerAndIsSettledByReceipt() {
        node.publish(Q, "a");
        Worker worker = node.consumer("q", ConsumerOptions.DEFAULT.withLeaseMillis(5_000), 1);
        worker.close(Settlement.FAIL);
        assertThat(node.status("q").inFlight()).isOne();
        node.await(node.newSession().queues().settle("q", worker.delivery("a").receipt(), Settlement.ACCEPT));
        node.losePower();
        assertThat(node.bodiesIn("q")).isEmpty();
    }

    @Test
    void aStuckKeyStallsNoOtherAndKeepsItsOrder() {
        Stream.of("a1", "a2", "b1", "a3", "b2", "c1")
                .forEach(body -> node.publish(message(Q, body).key(new byte[] {(byte) body.charAt(0)})));
        Worker stuck = node.consumer("q", 1);
        Worker busy = node.consumer("q", 0).always(Settlement.ACCEPT).grant(1);
        assertThat(stuck.received()).containsExactly("a1");
        assertThat(busy.received()).containsExactly("b1", "b2", "c1");
        stuck.close(Settlement.FAIL);
        assertThat(busy.received()).endsWith("a1", "a2", "a3");
    }

    @Test
    void keysKeepTheirOrderThroughFailuresAndBackOff() {
        node.define(QueueSpec.named("q")
                .with(QueueSettings.RETRY_DELAY, ofMillis(10))
                .with(QueueSettings.MAX_DELIVERIES, 0));
        Random random = new Random(7);
        Map<Integer, List<Integer>> done = new TreeMap<>();
        for (int i = 0; i < 5; i++) {
            Worker worker = node.consumer("q", 1);
            worker.automatic = body -> {
                if (random.nextInt(4) == 0) {
                    return random.nextBoolean() ? Settlement.FAIL : Settlement.RELEASE;
                }
                done.computeIfAbsent(Integer.parseInt(body) % 7, key -> new ArrayList<>())
                        .add(Integer.valueOf(body));
                return Settlement.ACCEPT;
            };
        }
        IntStream.range(0, 4_200)
                .forEach(i -> node.publishing(message(Q, "" + i).key(new byte[] {(byte) (i % 7)})));
        node.advance(ofSeconds(60));
        assertThat(done.values())
                .hasSize(7)
                .allSatisfy(ofKey -> assertThat(ofKey).hasSize(600).isSorted());
    }

    @Test
    void anIdleKeyGoesBackToItsConsumer() {
        Worker first = node.consumer("q", 10).always(Settlement.ACCEPT);
        Worker second = node.consumer("q", 10).always(Settlement.ACCEPT);
        IntStream.range(0, 4).forEach(i -> node.publish(message(Q, "" + i).key(new byte[] {1})));
        assertThat(List.of(first.received().size(), second.received().size())).containsExactlyInAnyOrder(0, 4);
    }

    @Test
    void anExclusiveConsumerKeepsOthersOut() {
        ConsumerOptions exclusive = ConsumerOptions.DEFAULT.withMode(ConsumerOptions.Mode.EXCLUSIVE);
        Worker only = node.consumer("q", exclusive, 1);
        assertThatThrownBy(() -> node.consumer("q", 1)).hasFieldOrPropertyWithValue("reason", Reason.CONFLICT);
        only.close(Settlement.RELEASE);
        node.consumer("q", 1);
        assertThatThrownBy(() -> node.consumer("q", exclusive, 1))
                .hasFieldOrPropertyWithValue("reason", Reason.CONFLICT);
    }

    @Test
    void aStandbyTakesOverFromTheSingleActiveConsumer() {
        node.define(QueueSpec.named("q").with(QueueSettings.SINGLE_ACTIVE_CONSUMER, true));
        Worker active = node.consumer("q", 1);
        Worker standby = node.consumer("q", 10);
        node.publish(Q, "a", "b");
        assertThat(standby.received()).isEmpty();
        active.close(Settlement.FAIL);
        assertThat(standby.received()).containsExactly("a", "b");
    }

    @Test
    void aConsumerOfHigherPriorityIsServedWhileItHasCredit() {
        Worker low = node.consumer("q", 10);
        Worker high = node.consumer("q", ConsumerOptions.DEFAULT.withPriority(5), 2);
        node.publish(Q, "a", "b", "c");
        assertThat(high.received()).containsExactly("a", "b");
        assertThat(low.received()).containsExactly("c");
    }

    @Test
    void aSelectorReadsTheBacklogOnce() {
        node.publish(Q, numbers(10_000));
        Worker worker = node.consumer("q", ConsumerOptions.DEFAULT.withSelector("\"$.wanted\" = TRUE"), 100);
        long afterScan = node.disk.bytesRead;
        node.publish(message(Q, "{\"wanted\":true}").priority(9));
        node.publish(Q, "{\"wanted\":false}", "{\"wanted\":true}");
        worker.settle("{\"wanted\":true}", Settlement.ACCEPT);
        assertThat(worker.received()).containsExactly("{\"wanted\":true}", "{\"wanted\":true}");
        assertThat(node.disk.bytesRead).isEqualTo(afterScan);
    }

    @Test
    void aMessageThatFailedHereGoesOnlyToOthers() {
        node.publish(Q, "a");
        Worker picky = node.consumer("q", 10);
        picky.settle("a", new Settlement(Settlement.Kind.FAIL_HERE, ""));
        assertThat(picky.received()).hasSize(1);
        assertThat(node.consumer("q", 1).received()).containsExactly("a");
    }

    @Test
    void aDrainDeliversWhatIsOnDiskAndDropsTheRestOfTheCredit() {
        node.publish(Q, "a", "b");
        Worker worker = node.consumer("q", 0);
        worker.consumer.grant(10);
        Future<Integer> seenAtTheEnd = worker.consumer.drain().map(done -> worker.messages.size());
        assertThat(node.await(seenAtTheEnd)).isEqualTo(2);
        node.publish(Q, "c");
        assertThat(worker.received()).containsExactly("a", "b");
    }

    @Test
    void aPausedConsumerIsSentOnlyAFewMebibytes() {
        Worker worker = node.consumer("q", 100);
        worker.consumer.pause(true);
        IntStream.range(0, 10).forEach(i -> node.publish(Q, "x".repeat(1_000_000)));
        assertThat(worker.received()).hasSize(2);
        worker.consumer.pause(false);
        assertThat(worker.received()).hasSize(10);
    }

    @Test
    void aBrowserSeesWaitingMessagesAndTakesNone() {
        node.publish(Q, "held", "a", "b");
        node.consumer("q", 1);
        Worker browser = node.consumer("q", ConsumerOptions.DEFAULT.withMode(ConsumerOptions.Mode.BROWSE), 10);
        assertThat(browser.received()).containsExactly("a", "b");
        assertThat(browser.browsed).isTrue();
        assertThat(node.status("q").ready()).isEqualTo(2);
    }

    /** The seeds vary whether the credit reaches the queue before the failure is stored. */
    @Test
    void aFailureThatIsBeingStoredHoldsUpOnlyItsOwnKey() {
        Set<List<String>> orders = new HashSet<>();
        for (int seed = 0; seed < 20; seed++) {
            SimulatedNode seeded = new SimulatedNode(seed, new SimulatedNode.Setup());
            Stream.of("a1", "a2", "b1")
                    .forEach(body -> seeded.publish(message(Q, body).key(new byte[] {(byte) body.charAt(0)})));
            orders.add(receivedAfterFailing(seeded, "a1"));
        }
        assertThat(orders)
                .contains(List.of("a1", "b1", "a1", "a2"))
                .isSubsetOf(List.of(List.of("a1", "b1", "a1", "a2"), List.of("a1", "a1", "a2", "b1")));
    }

    @Test
    void aConsumerThatGivesBackAllItHoldsGetsThatFirst() {
        for (int seed = 0; seed < 20; seed++) {
            SimulatedNode seeded = new SimulatedNode(seed, new SimulatedNode.Setup());
            seeded.publish(Q, "first", "second");
            assertThat(receivedAfterFailing(seeded, "first")).containsExactly("first", "first", "second");
        }
    }

    private static List<String> receivedAfterFailing(SimulatedNode node, String body) {
        Worker worker = node.consumer("q", 1);
        worker.delivery(body).settle(Settlement.FAIL);
        return worker.grant(5).received();
    }
}
