package io.crossdock.core.engine.shard;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.core.sim.SimulatedNode;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class OwnLoopTest {
    private final SimulatedNode node = new SimulatedNode();

    @Test
    void aShardFailsOffItsLoop() {
        failsOnlyOffItsLoop("a shard", shard -> shard.run(new StoreCommand.Depths(1, 0), consumer -> null));
        failsOnlyOffItsLoop("a shard", shard -> shard.writes.publish(List.of(), outcome -> {}));
    }

    @Test
    void aQueueFailsOffItsLoop() {
        failsOnlyOffItsLoop("a queue", shard -> shard.queues.find(1));
    }

    @Test
    void aLogFailsOffItsLoop() {
        failsOnlyOffItsLoop("a log", shard -> shard.logs.isDefined(1));
    }

    @Test
    void aJournalFailsOffItsLoop() {
        failsOnlyOffItsLoop("a journal", shard -> shard.accumulator.requireSync());
    }

    private void failsOnlyOffItsLoop(String what, Consumer<ShardLeader> use) {
        Runnable task = () -> use.accept(node.host(0).leader());
        node.host(0).loop.execute(task);
        node.settle();
        node.scheduler.newLoop().execute(task);
        assertThatThrownBy(node::settle).isInstanceOf(AssertionError.class).hasMessage(what + " is used off its loop");
    }
}
