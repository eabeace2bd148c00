package io.crossdock.core.engine.shard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settlement;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.sim.SimulatedNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a shard makes of commands that were meant for an earlier leader. */
class NewLeaderTest {
    private final SimulatedNode node = new SimulatedNode();

    @Test
    void aMoveThatAnotherLeaderBeganIsRefusedAndStoresNothing() {
        node.define(QueueSpec.named("q"));
        Op move = new Op.Move(new Removal(1, 0, new Extent(0, 0)), 7);
        Op copy = new Op.Enqueue(SimulatedNode.message("queue://q", "twice").build(), new long[] {1});
        assertThatThrownBy(() -> node.run("q", new StoreCommand.Commit(List.of(move, copy))))
                .hasMessageContaining("new leader");
        assertThat(node.bodiesIn("q")).isEmpty();
    }

    @Test
    void aSettlementThatIsSentAgainPassesOnlyIfTheMessageIsGone() {
        node.define(QueueSpec.named("q"));
        node.publish("queue://q", "a");
        long id = node.await(node.session.queues().browse("q", -1, 1, null))
                .get(0)
                .id();
        Command<Void> again = new QueueCommand.SettleAndConfirm(1, id, 0, Settlement.ACCEPT).again();
        assertThatThrownBy(() -> node.run("q", again)).hasMessageContaining("lease");
        node.await(node.session.queues().purge("q"));
        assertThat(node.run("q", again)).isNull();
    }

    @Test
    void aReplayThatAnotherLeaderBeganIsRefused() {
        node.define(QueueSpec.named("q"));
        Command<Void> replay = new QueueCommand.Replay(
                1, 5, List.of(SimulatedNode.message("topic://t", "stale").build()));
        assertThatThrownBy(() -> node.run("q", replay)).hasMessageContaining("subscribe again");
        assertThat(node.bodiesIn("q")).isEmpty();
    }
}
