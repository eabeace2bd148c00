package io.crossdock.core.engine.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.LocalHandle;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A transaction that sends to a queue on each of two shards, where shard 0 decides. */
class TwoPhaseCommitTest {
    private final SimulatedNode node = new SimulatedNode();
    private final String deciding = queueOn(0);
    private final String preparing = queueOn(1);
    private final Work work = new Work();

    @BeforeEach
    void sendToBoth() {
        node.define(QueueSpec.named(deciding));
        node.define(QueueSpec.named(preparing).with(QueueSettings.MAX_MESSAGES, 1L));
        Message message = SimulatedNode.message("topic://t", "sent").build();
        work.add(0, new Op.Enqueue(message, new long[] {1}));
        work.add(1, new Op.Enqueue(message, new long[] {2}));
    }

    private static String queueOn(int shard) {
        return Stream.of("a", "b", "c", "d")
                .filter(name -> new Placement(2, 0).of(name) == shard)
                .findFirst()
                .orElseThrow();
    }

    private Loop loop() {
        return node.host(0).loop;
    }

    private Coordinator coordinator(ShardHandle decider) {
        return new Coordinator(List.of(decider, new LocalHandle(node.host(1))), "run");
    }

    private Coordinator coordinator() {
        return coordinator(new LocalHandle(node.host(0)));
    }

    /** Commits through a decider that never answers, whether or not it got the command. */
    private void commitInDoubt(boolean reached) {
        ShardHandle decider = (ShardHandle) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {ShardHandle.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("isAway")) {
                        return false;
                    }
                    if (reached) {
                        method.invoke(new LocalHandle(node.host(0)), arguments);
                    }
                    return Future.failedFuture(new Refusal(Reason.UNAVAILABLE, "no answer"));
                });
        assertThatThrownBy(() -> node.await(coordinator(decider).commit(loop(), work.byShard())))
                .hasMessageContaining("no answer");
    }

    private StoreCommand.Unfinished unfinished(String queue) {
        return node.run(queue, new StoreCommand.Survey("core/transactions"));
    }

    private void assertEnded(boolean committed) {
        node.advance(Duration.ofMillis(200));
        for (String queue : List.of(deciding, preparing)) {
            assertThat(node.bodiesIn(queue)).hasSize(committed ? 1 : 0);
            assertThat(unfinished(queue).prepared()).isEmpty();
            assertThat(unfinished(queue).decisions()).isEmpty();
        }
    }

    @Test
    void aCommitLeavesNeitherPreparedStateNorItsDecision() {
        node.await(coordinator().commit(loop(), work.byShard()));
        assertEnded(true);
    }

    @Test
    void aRefusalByTheDeciderRollsTheOthersBackAtOnce() {
        node.define(QueueSpec.named(deciding).with(QueueSettings.MAX_BYTES, 1L));
        assertThatThrownBy(() -> node.await(coordinator().commit(loop(), work.byShard())))
                .hasFieldOrPropertyWithValue("reason", Reason.FULL);
        assertEnded(false);
        node.publish("queue://" + preparing, "there is room again");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTransactionInDoubtWaitsForRecoveryWhichFollowsTheDecision(boolean decided) {
        commitInDoubt(decided);
        node.await(coordinator().recover(loop(), 0, run -> false));
        node.await(coordinator().recover(loop(), 1, run -> false));
        assertThat(unfinished(preparing).prepared()).hasSize(1);
        assertThat(node.bodiesIn(preparing)).isEmpty();
        node.losePower();
        assertEnded(decided);
    }

    @Test
    void aPreparedSendKeepsItsRoomThroughACrash() {
        node.await(coordinator().prepareBranch(loop(), 0, "branch", "user", work.byShard()));
        for (int run = 0; run < 2; run++) {
            assertThatThrownBy(() -> node.publish("queue://" + preparing, "other"))
                    .hasFieldOrPropertyWithValue("reason", Reason.FULL);
            node.losePower();
        }
        node.await(coordinator().resolveBranch(loop(), 0, "branch", false, user -> true));
        assertEnded(false);
        node.publish("queue://" + preparing, "there is room again");
    }

    @Test
    void aCommitThatArrivesTwiceStoresOnce() {
        node.run(preparing, new StoreCommand.Prepare("run.1", work.byShard().get(1)));
        ShardHandle shard = new LocalHandle(node.host(1));
        Command<List<Message>> commit = new StoreCommand.Resolve("run.1", true, false);
        node.await(Future.all(shard.ask(loop(), commit), shard.ask(loop(), commit)));
        node.run(preparing, commit);
        assertThat(node.bodiesIn(preparing)).containsExactly("sent");
    }
}
