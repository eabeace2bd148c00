package io.crossdock.core.engine.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.StateChange;
import io.crossdock.api.Transaction;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.shard.LocalHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Transactions that each send to a queue on one shard, and note their number in stored state on the other. */
class GroupCommitTest {
    private static final String QUEUE = nameOn(0);
    private static final String NOTES = nameOn(1);

    private SimulatedNode node = new SimulatedNode();

    private static String nameOn(int shard) {
        return Stream.of("a", "b", "c", "d")
                .filter(name -> new Placement(2, 0).of(name) == shard)
                .findFirst()
                .orElseThrow();
    }

    private Future<Outcome.Accepted> send(int number, String body) {
        Transaction transaction = node.session.begin();
        transaction.publish(
                SimulatedNode.message("queue://" + QUEUE, body).qos(1).build());
        transaction.change(StateChange.put(NOTES, String.valueOf(number), new byte[0]));
        return transaction.commitInGroup();
    }

    private List<Future<Outcome.Accepted>> send(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(number -> send(number, String.valueOf(number)))
                .toList();
    }

    private Set<String> notes() {
        return node.await(node.session.state().read(NOTES)).keySet();
    }

    private StoreCommand.Unfinished unfinished(int shard) {
        return node.await(new LocalHandle(node.host(shard))
                .ask(node.session.loop(), new StoreCommand.Survey("core/transactions")));
    }

    @Test
    void aWindowIsOneTransactionWhichIsAnsweredAtItsDecisionAndThenLeavesNothing() {
        node.define(QueueSpec.named(QUEUE));

        node.await(Future.all(send(0, 20)));

        assertThat(unfinished(1).prepared()).hasSize(1);
        assertThat(node.bodiesIn(QUEUE)).containsExactly(SimulatedNode.numbers(20));
        node.advance(Duration.ofMillis(200));
        assertThat(unfinished(1).prepared()).isEmpty();
        assertThat(unfinished(0).decisions()).isEmpty();
        assertThat(notes()).containsExactlyInAnyOrder(SimulatedNode.numbers(20));
    }

    @Test
    void whatTheSessionStoresAfterAnAnswerComesAfterTheTransactionEvenThroughAPowerCut() {
        node.define(QueueSpec.named(QUEUE));
        node.await(Future.all(send(0, 2)));

        node.await(node.session.state().write(List.of(StateChange.remove(NOTES, "0"))));
        node.losePower();

        assertThat(notes()).containsExactly("1");
    }

    @Test
    void aSessionClosesOnlyOnceItsStateIsStored() {
        node.define(QueueSpec.named(QUEUE));
        node.await(Future.all(send(0, 2)));

        Future<Void> closed = node.session.close();
        node.settle();
        assertThat(closed.isComplete()).isFalse();
        node.advance(Duration.ofMillis(200));

        assertThat(closed.succeeded()).isTrue();
    }

    @Test
    void aMemberThatIsRefusedTakesNoOtherWithItAndNoneOvertakes() {
        for (int seed = 0; seed < 20; seed++) {
            node = new SimulatedNode(seed, new SimulatedNode.Setup());
            node.define(QueueSpec.named(QUEUE).with(QueueSettings.MAX_BYTES, 5_000L));
            send(0, 3);
            Future<?> tooLarge = send(99, "x".repeat(6_000));
            for (int number = 3; number < 10; number++) {
                IntStream.range(0, node.random.nextInt(8)).forEach(step -> node.scheduler.step());
                send(number, number + 1);
            }

            node.advance(Duration.ofMillis(200));

            assertThat(tooLarge.cause()).hasFieldOrPropertyWithValue("reason", Reason.FULL);
            assertThat(node.bodiesIn(QUEUE)).containsExactly(SimulatedNode.numbers(10));
            assertThat(notes()).containsExactlyInAnyOrder(SimulatedNode.numbers(10));
        }
    }

    @Test
    void aPowerCutAtAnyStepKeepsEachMessageWithItsNoteAndAllThatWasAnswered() {
        for (int steps = 0; steps < 80; steps++) {
            node = new SimulatedNode(steps, new SimulatedNode.Setup());
            node.define(QueueSpec.named(QUEUE));
            int[] answered = {0};
            for (int step = 0; step < steps; step++) {
                send(step, String.valueOf(step)).onSuccess(stored -> answered[0]++);
                node.scheduler.step();
            }

            int promised = answered[0];
            node.losePower();

            List<String> bodies = node.bodiesIn(QUEUE);
            assertThat(bodies)
                    .hasSizeGreaterThanOrEqualTo(promised)
                    .containsExactly(SimulatedNode.numbers(bodies.size()));
            assertThat(notes()).containsExactlyInAnyOrderElementsOf(bodies);
        }
    }
}
