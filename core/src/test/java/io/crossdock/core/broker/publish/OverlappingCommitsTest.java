package io.crossdock.core.broker.publish;

import static io.crossdock.core.sim.SimulatedNode.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OverlappingCommitsTest {
    private final OverlappingCommits commits = new OverlappingCommits();

    private static Work sendAndNote(int sendShard, int noteShard, String key) {
        Work work = new Work();
        work.add(sendShard, new Op.Enqueue(message("queue://q", "m").build(), new long[] {1}));
        work.add(noteShard, new Op.Change(StateChange.put("group", key, new byte[0])));
        return work;
    }

    private boolean joins(Work work) {
        return commits.tryToJoin(work, () -> Promise.promise().future()) != null;
    }

    @Test
    void onlyCommitsOnTheSameShardsAndWithOtherKeysOverlap() {
        assertThat(joins(sendAndNote(0, 1, "a"))).isTrue();
        assertThat(joins(sendAndNote(0, 1, "b"))).isTrue();
        assertThat(joins(sendAndNote(0, 1, "a"))).isFalse();
        assertThat(joins(sendAndNote(1, 0, "c"))).isFalse();
    }

    @Test
    void aPreparedMessageNeverOverlapsSinceRecoveryKeepsNoOrder() {
        Work work = sendAndNote(0, 1, "a");
        work.add(1, new Op.Enqueue(message("queue://r", "m").build(), new long[] {2}));
        assertThat(joins(work)).isFalse();
    }

    @Test
    void aSessionsCommitsAndPublishesKeepTheirOrderWhateverTheirShards() {
        List<String> sent = IntStream.range(0, 60).mapToObj(String::valueOf).toList();
        for (int seed = 0; seed < 10; seed++) {
            SimulatedNode node = new SimulatedNode(seed, new SimulatedNode.Setup());
            List<String> live = new ArrayList<>();
            Subscription topic = Subscription.of(TopicFilter.parse("t"));
            node.session
                    .live((message, matched) -> live.add(SimulatedNode.body(message)))
                    .subscribe(topic);
            node.define(QueueSpec.named("q").withSubscriptions(List.of(topic)));
            List<Future<?>> outcomes = new ArrayList<>();
            for (int number = 0; number < sent.size(); number++) {
                if (node.random.nextInt(8) == 0) {
                    outcomes.add(node.session.publish(
                            message("topic://t", sent.get(number)).build()));
                } else {
                    Transaction transaction = node.session.begin();
                    transaction.publish(message("topic://t", sent.get(number)).build());
                    transaction.change(
                            StateChange.put("group-" + number / 10, "key-" + node.random.nextInt(20), new byte[0]));
                    outcomes.add(node.random.nextInt(10) < seed ? transaction.commitInGroup() : transaction.commit());
                }
            }
            node.await(Future.all(outcomes));
            assertThat(node.bodiesIn("q")).isEqualTo(sent);
            assertThat(live).isEqualTo(sent);
        }
    }
}
