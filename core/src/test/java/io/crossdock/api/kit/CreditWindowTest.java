package io.crossdock.api.kit;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Reason;
import io.crossdock.api.Settlement;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import io.vertx.core.Future;
import org.junit.jupiter.api.Test;

class CreditWindowTest {
    private static final ConsumerSource QUEUE = ConsumerSource.queue("q", ConsumerOptions.DEFAULT);

    private final SimulatedNode node = new SimulatedNode();
    private final Worker worker = new Worker(node);
    private boolean full;
    private final CreditWindow window = new CreditWindow(node.session, worker, () -> full);

    private void openQueueOf(String... bodies) {
        node.publish("queue://q", bodies);
        node.await(window.open(QUEUE));
    }

    @Test
    void aPrefetchCountsDeliveriesUntilTheyAreReleased() {
        openQueueOf("a", "b", "c", "d");
        window.fill(2);
        node.settle();
        window.fill(2);
        assertThat(worker.received()).containsExactly("a", "b");

        window.release();
        window.fill(2);
        assertThat(worker.received()).containsExactly("a", "b", "c");
    }

    @Test
    void aBatchThatIsTooSmallIsNotGranted() {
        openQueueOf("a", "b");
        window.fill(4, 2);
        node.settle();

        window.release();
        window.fill(4, 2);
        assertThat(window.credit()).isEqualTo(2);
        window.release();
        window.fill(4, 2);
        assertThat(window.credit()).isEqualTo(4);
    }

    @Test
    void aStreamIsToppedUpAtHalfItsCredit() {
        openQueueOf("a");
        window.stream(4);
        node.settle();
        window.stream(4);
        assertThat(window.credit()).isEqualTo(3);

        node.publish("queue://q", "b");
        node.settle();
        window.stream(4);
        assertThat(window.credit()).isEqualTo(4);
    }

    @Test
    void aDrainTakesWhatIsThereAndNothingIsGrantedMeanwhile() {
        openQueueOf("a");
        window.allow(3);
        Future<Void> drained = window.drain();
        assertThat(window.isDroppingCredit()).isTrue();
        window.allow(10);
        node.await(drained);
        node.publish("queue://q", "b");

        assertThat(worker.received()).containsExactly("a");
        assertThat(window.credit()).isZero();
        window.allow(1);
        assertThat(worker.received()).containsExactly("a", "b");
    }

    @Test
    void aDeliveryToAFullOutputPausesUntilThereIsRoom() {
        node.publish("log://l", "a");
        node.await(window.open(ConsumerSource.log(LogQuery.of("l", LogStart.EARLIEST), false)));
        full = true;
        window.allow(10);
        node.settle();
        node.publish("log://l", "b");
        window.updatePause();
        assertThat(worker.received()).containsExactly("a");

        full = false;
        window.updatePause();
        assertThat(worker.received()).containsExactly("a", "b");
    }

    @Test
    void finishingLeavesWhatIsHeldWithTheClient() {
        openQueueOf("a");
        window.fill(5);
        node.settle();
        node.await(window.finish());
        node.publish("queue://q", "b");
        window.fill(5);
        Worker other = node.consumer("q", 5);
        assertThat(worker.received()).containsExactly("a");
        assertThat(other.received()).containsExactly("b");

        // The last release closes the consumer, which returns what was left unsettled.
        window.release();
        assertThat(other.received()).containsExactly("b", "a");
    }

    @Test
    void aWindowThatIsClosedWhileItOpensLeavesNothingBehind() {
        Future<Void> opened = window.open(QUEUE);
        window.close(Settlement.RELEASE);
        node.await(opened);

        assertThat(node.status("q").consumers()).isZero();
    }

    @Test
    void nothingIsGrantedOnceTheQueueIsDeleted() {
        openQueueOf("a");
        node.await(node.session.queues().delete("q"));
        node.settle();
        window.allow(1);

        assertThat(worker.ended.reason()).isEqualTo(Reason.GONE);
        assertThat(window.credit()).isZero();
    }
}
