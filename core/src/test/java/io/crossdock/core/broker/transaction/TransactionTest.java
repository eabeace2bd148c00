package io.crossdock.core.broker.transaction;

import static io.crossdock.core.sim.SimulatedNode.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.memory.MemorySettings;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionTest {
    private static final List<String> QUEUES = List.of("a", "b", "c", "d");
    private final SimulatedNode node = new SimulatedNode();
    private final List<String> live = new ArrayList<>();
    private Worker worker;
    private Transaction transaction;

    @BeforeEach
    void takeOneAndSendToBothShards() {
        assertThat(QUEUES.stream().map(new Placement(2, 0)::of).distinct()).hasSize(2);
        listen();
        node.publish("queue://in", "taken");
        worker = node.consumer("in", 5);
        transaction = node.session.begin();
        transaction.settle(worker.delivery("taken"), Settlement.ACCEPT);
        QUEUES.forEach(
                queue -> transaction.publish(message("queue://" + queue, "sent").build()));
        transaction.publish(message("topic://t", "announced").build());
        transaction.change(StateChange.put("group", "key", new byte[] {1}));
    }

    private void listen() {
        node.session
                .live((message, matched) -> live.add(SimulatedNode.body(message)))
                .subscribe(Subscription.of(TopicFilter.parse("t")));
    }

    private void assertTookEffect(boolean took) {
        assertThat(QUEUES).allSatisfy(queue -> assertThat(node.bodiesIn(queue)).hasSize(took ? 1 : 0));
        assertThat(node.bodiesIn("in")).hasSize(took ? 0 : 1);
        assertThat(node.await(node.session.state().read("group"))).hasSize(took ? 1 : 0);
        assertThat(live).hasSize(took ? 1 : 0);
    }

    @Test
    void nothingShowsBeforeTheCommitAndEverythingAfterACrash() {
        assertTookEffect(false);
        node.await(transaction.commit());
        node.losePower();
        assertTookEffect(true);
    }

    @Test
    void aSessionsOpenTransactionsShareABoundAndGiveItBack() {
        node.setup.settings = Settings.NONE.with(BrokerSettings.TRANSACTION_SIZE, 10_000L);
        node.restart();
        Message large = message("queue://a", "x".repeat(9_000)).build();
        Transaction committed = node.session.begin();
        Transaction rolledBack = node.session.begin();
        Transaction third = node.session.begin();
        committed.publish(large);
        rolledBack.publish(large);
        assertThatThrownBy(() -> third.publish(large)).hasMessageContaining("twice limits.transactionSize");

        node.await(committed.commit());
        node.await(rolledBack.rollback(null));
        third.publish(large);
        node.session.begin().publish(large);
        node.await(third.commit());
        assertThat(node.bodiesIn("a")).hasSize(2);
    }

    @Test
    void allSessionsShareABoundThatSmallTransactionsPass() {
        node.setup.settings = Settings.NONE.with(MemorySettings.TRANSACTIONS, 200_000L);
        node.restart();
        Message large = message("queue://a", "x".repeat(200_000)).build();
        Session other = node.newSession();
        other.begin().publish(large);
        Transaction late = node.session.begin();
        late.publish(message("queue://a", "small").build());
        assertThatThrownBy(() -> late.publish(large))
                .hasFieldOrPropertyWithValue("reason", Reason.BUSY)
                .hasMessageContaining("limits.transactionMemory");

        node.await(other.close());
        late.publish(large);
        node.await(late.commit());
        node.newSession().begin().publish(large);
        assertThat(node.bodiesIn("a")).hasSize(2);
    }

    @Test
    void oneFullQueueRefusesAllOfIt() {
        node.define(QueueSpec.named("d").with(QueueSettings.MAX_BYTES, 1L));
        assertThatThrownBy(() -> node.await(transaction.commit())).hasFieldOrPropertyWithValue("reason", Reason.FULL);
        assertTookEffect(false);
        assertThat(worker.delivery("taken").failures()).isOne();
    }

    @Test
    void itsDeliveriesOutliveTheirConsumer() {
        worker.close(Settlement.FAIL);
        node.await(transaction.commit());
        assertTookEffect(true);
    }

    @Test
    void aRollbackCanHandDeliveriesBackUnsettled() {
        node.await(transaction.rollback(null));
        assertThat(worker.received()).hasSize(1);
        worker.close(Settlement.FAIL);
        assertThat(node.consumer("in", 1).delivery("taken").failures()).isOne();
        assertTookEffect(false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPreparedBranchWaitsThroughCrashesUntilItIsResolved(boolean commit) {
        node.await(transaction.prepare("xid"));
        node.losePower();
        node.advance(Duration.ofHours(1));
        node.losePower();
        listen();
        Worker next = node.consumer("in", 1);
        assertThat(next.received()).isEmpty();
        assertThat(node.await(node.session.preparedBranches())).containsExactly("xid");
        node.await(node.session.resolve("xid", commit));
        assertTookEffect(commit);
        assertThat(next.received()).hasSize(commit ? 0 : 1);
        assertThatThrownBy(() -> node.await(node.session.resolve("xid", commit)))
                .hasFieldOrPropertyWithValue("reason", Reason.NOT_FOUND);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRolledBackBranchLeavesKeptDeliveriesWithAConsumerThatIsStillThere(boolean stays) {
        node.publish("queue://other", "kept");
        Worker keeper = node.consumer("other", 1);
        Transaction keeping = node.session.begin();
        keeping.keepDeliveriesOnFailure();
        keeping.settle(keeper.delivery("kept"), Settlement.ACCEPT);
        node.await(keeping.prepare("branch"));
        if (!stays) {
            keeper.close(Settlement.RELEASE);
        }
        Worker rival = node.consumer("other", 1);

        node.await(node.session.resolve("branch", false));
        node.settle();

        assertThat(rival.received()).hasSize(stays ? 0 : 1);
        (stays ? keeper : rival).settle("kept", Settlement.ACCEPT);
        assertThat(node.bodiesIn("other")).isEmpty();
    }
}
