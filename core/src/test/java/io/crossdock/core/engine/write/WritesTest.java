package io.crossdock.core.engine.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.engine.retained.RetainedPage;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.LocalHandle;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardLeader;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.transaction.Coordinator;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WritesTest {
    private static final byte[] VALUE = {1};

    private static void commit(SimulatedNode node, StateChange... changes) {
        node.run(
                "q",
                new StoreCommand.Commit(
                        Arrays.stream(changes).<Op>map(Op.Change::new).toList()));
    }

    /** A power cut keeps some unsynced writes by chance, so it takes several seeds. */
    @Test
    void aCommitThatOnlyAcceptsIsSyncedBeforeItIsConfirmed() {
        for (int seed = 0; seed < 20; seed++) {
            SimulatedNode node = new SimulatedNode(seed, new SimulatedNode.Setup());
            node.publish("queue://q", "taken");
            Transaction transaction = node.session.begin();
            transaction.settle(node.consumer("q", 1).delivery("taken"), Settlement.ACCEPT);
            node.await(transaction.commit());
            node.losePower();
            assertThat(node.bodiesIn("q")).as("seed %d", seed).isEmpty();
        }
    }

    @Test
    void clearingAGroupRemovesAllItsKeysAndNoOtherGroup() {
        SimulatedNode node = new SimulatedNode();
        for (String group : List.of("a", "s/cleared", "s/kept", "t")) {
            commit(node, StateChange.put(group, "one", VALUE), StateChange.put(group, "two", VALUE));
        }
        commit(node, StateChange.clear("s/cleared"), StateChange.remove("s/kept", "one"));
        node.losePower();
        Map<String, Map<String, byte[]>> groups = node.run("q", new StoreCommand.ReadAllState("s/", null, 10));
        assertThat(groups).containsOnlyKeys("kept");
        assertThat(groups.get("kept")).containsOnlyKeys("two");
    }

    @Test
    void aPreparedRetainedMessageIsKeptThroughACrashAndShowsAtTheCommit() {
        SimulatedNode node = new SimulatedNode();
        Transaction transaction = node.session.begin();
        transaction.publish(
                SimulatedNode.message("topic://q", "kept").retain(true).build());
        node.await(transaction.prepare("branch"));
        node.losePower();
        Command<RetainedPage> read = new StoreCommand.ReadRetained(TopicFilter.parse("q"), "", 1 << 20, 0);
        assertThat(node.run("q", read).messages()).isEmpty();
        List<ShardHandle> shards = List.of(new LocalHandle(node.host(0)), new LocalHandle(node.host(1)));
        node.await(new Coordinator(shards, "run").resolveBranch(node.host(0).loop, 0, "branch", true, user -> true));
        assertThat(node.run("q", read).messages()).map(SimulatedNode::body).containsExactly("kept");
    }

    /** De-duplication records only a refusal that is known at once. A later one would be repeated as a success. */
    @Test
    void aPublishThatIsRefusedFailsBeforeItsBatchIsWritten() {
        SimulatedNode node = new SimulatedNode();
        node.define(QueueSpec.named("q").with(QueueSettings.MAX_MESSAGES, 1L));
        Op send = new Op.Enqueue(SimulatedNode.message("queue://q", "a").build(), new long[] {1});
        Command<Outcome.Accepted> publish = new StoreCommand.Publish(List.of(send));
        ShardLeader shard = node.host(node.session.queues().shardOf("q")).leader();
        Future<?> first = shard.run(publish, consumer -> null);
        assertThat(shard.run(publish, consumer -> null).failed()).isTrue();
        node.await(first);
    }
}
