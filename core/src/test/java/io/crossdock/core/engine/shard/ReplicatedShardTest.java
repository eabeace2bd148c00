package io.crossdock.core.engine.shard;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Outcome;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What keeps a change of leader from losing or doubling a message. */
class ReplicatedShardTest {
    private static final long INCARNATION = 3;
    private static final long CALLER = INCARNATION << LiveIncarnations.ID_BITS;
    private static final Op STALE_MOVE = new Op.Move(new Removal(9, 0, new Extent(0, 0)), 77);

    private final SimulatedReplicas replicas = new SimulatedReplicas();
    private final ShardLeader leader = replicas.first.lead();

    private static Op append(String body) {
        return new Op.Append(SimulatedNode.message("log://l", body).build(), SimulatedReplicas.PARTITION);
    }

    private static Future<Outcome.Accepted> commit(ShardLeader shard, long sequence, Op... ops) {
        return shard.run(CALLER, sequence, 0, new StoreCommand.Commit(List.of(ops)), consumer -> null);
    }

    @Test
    void aWriteIsConfirmedOnlyOnceItHasCommittedAndKeepsItsOrder() {
        Future<Outcome.Accepted> one = commit(leader, 1, append("a"));
        replicas.scheduler.runUntilIdle();
        Future<Outcome.Accepted> two = commit(leader, 2, append("b"));
        assertThat(one.isComplete()).isFalse();
        replicas.commitOne();
        assertThat(one.result().offset()).isZero();
        assertThat(two.isComplete()).isFalse();
        replicas.commitOne();
        assertThat(two.result().offset()).isOne();
        assertThat(replicas.second.records()).isEqualTo(2);
        assertThat(replicas.second.shard.replica().stamp())
                .isEqualTo(replicas.first.shard.replica().stamp());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theNextLeaderAnswersRepeatsAsTheLastDidAndCarriesOutOnlyWhatIsNew(boolean fromCheckpoint) {
        commit(leader, 1, STALE_MOVE);
        commit(leader, 2, append("a"));
        replicas.commitAll();
        commit(leader, 3, append("b"));
        replicas.commitAll();
        if (fromCheckpoint) {
            replicas.second.restart();
        }
        ShardLeader next = replicas.second.lead();
        assertThat(commit(next, 1, append("refused at first")).cause()).hasMessageContaining("new leader");
        assertThat(commit(next, 2, append("a")).succeeded()).isTrue();
        assertThat(commit(next, 3, append("b")).succeeded()).isTrue();
        Future<Outcome.Accepted> fresh = commit(next, 4, append("c"));
        replicas.commitAll();
        assertThat(fresh.result().offset()).isEqualTo(2);
        assertThat(replicas.first.records()).isEqualTo(3);
    }

    @Test
    void aWriteThatNeverCommittedFailsWithItsLeaderAndIsStoredByTheNext() {
        Future<Outcome.Accepted> lost = commit(leader, 1, append("lost"), append("lost too"));
        replicas.loseProposals();
        Future<Outcome.Accepted> again = commit(replicas.second.lead(), 1, append("a"));
        replicas.commitAll();
        assertThat(lost.cause()).hasMessageContaining("no longer leads");
        assertThat(commit(leader, 2, append("late")).failed()).isTrue();
        assertThat(again.succeeded()).isTrue();
        assertThat(replicas.first.records()).isOne();
    }

    @Test
    void leadingAgainStopsTheEarlierLeader() {
        Future<Outcome.Accepted> pending = commit(leader, 1, append("a"));
        replicas.first.lead();
        assertThat(pending.cause()).hasMessageContaining("no longer leads");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRetiredIncarnationCanStoreNothingUnderAnyLeader(boolean fromCheckpoint) {
        leader.run(new StoreCommand.Retire(new LiveIncarnations(INCARNATION, Set.of(2L))), consumer -> null);
        leader.run(
                new StoreCommand.Retire(new LiveIncarnations(INCARNATION, Set.of(2L, INCARNATION))), consumer -> null);
        assertThat(commit(leader, 1, append("a")).cause()).hasMessageContaining("given up");
        replicas.commitAll();
        if (fromCheckpoint) {
            replicas.second.restart();
        }
        ShardLeader next = replicas.second.lead();
        assertThat(commit(next, 1, append("a")).cause()).hasMessageContaining("given up");
        for (long live : List.of(2L, INCARNATION + 1)) {
            next.run(
                    live << LiveIncarnations.ID_BITS,
                    1,
                    0,
                    new StoreCommand.Commit(List.of(append("b"))),
                    consumer -> null);
        }
        replicas.commitAll();
        assertThat(replicas.second.records()).isEqualTo(2);
    }

    @Test
    void aLargeWriteSharesItsBatchWithTheRecordThatItWasDone() {
        commit(leader, 1, append("x".repeat(20_000)));
        commit(leader, 2, append("y".repeat(20_000)));
        replicas.commitOne();
        assertThat(replicas.second.records()).isOne();
        replicas.loseProposals();
        ShardLeader next = replicas.second.lead();
        commit(next, 1, append("x"));
        commit(next, 2, append("y"));
        replicas.commitAll();
        assertThat(replicas.second.records()).isEqualTo(2);
    }

    @Test
    void aNodeLeadsOnlyOnceItHasTheDefinitionsThatTheShardReliesOn() {
        replicas.first.host.reach(2, 1);
        replicas.scheduler.runUntilIdle();
        commit(leader, 1, append("a"));
        replicas.commitAll();
        assertThat(replicas.second.host.canLead(replicas.second.shard)).isFalse();
        replicas.second.host.reach(2, 1);
        replicas.scheduler.runUntilIdle();
        assertThat(replicas.second.host.canLead(replicas.second.shard)).isTrue();
    }

    @Test
    void aReadOfStateWaitsForProofThatNoOtherNodeLeads() {
        Future<?> read = leader.run(new StoreCommand.ReadState("group"), consumer -> null);
        replicas.scheduler.runUntilIdle();
        assertThat(read.isComplete()).isFalse();
        replicas.commitAll();
        assertThat(read.succeeded()).isTrue();
    }

    @Test
    void aHeldReplicaWritesNothingUntilItIsReleased() {
        Future<Void> held = replicas.second.shard.replica().hold();
        commit(leader, 1, append("a"));
        replicas.commitAll();
        assertThat(held.succeeded()).isTrue();
        assertThat(replicas.second.records()).isZero();
        replicas.second.shard.replica().release();
        replicas.scheduler.runUntilIdle();
        assertThat(replicas.second.records()).isOne();
    }

    @Test
    void severalBatchesAreOnTheirWayAtOnceAndEachIsConfirmedByItsOwnCommit() {
        List<Future<Outcome.Accepted>> writes = new ArrayList<>();
        for (int sequence = 1; sequence <= 3; sequence++) {
            writes.add(commit(leader, sequence, append("a")));
            replicas.scheduler.advance(20);
        }
        assertThat(replicas.proposedBatches()).isEqualTo(3);
        replicas.commitOne();
        assertThat(writes).map(Future::isComplete).containsExactly(true, false, false);
        replicas.commitAll();
        assertThat(writes).map(write -> write.result().offset()).containsExactly(0L, 1L, 2L);
        assertThat(replicas.second.records()).isEqualTo(3);
    }

    @Test
    void aRetirementThatIsAskedForTwiceIsStoredOnceAndBothWaitForIt() {
        StoreCommand.Retire retire = new StoreCommand.Retire(new LiveIncarnations(INCARNATION, Set.of(2L)));
        leader.run(retire, consumer -> null);
        replicas.scheduler.runUntilIdle();

        Future<Void> again = leader.run(retire, consumer -> null);
        replicas.scheduler.advance(100);

        assertThat(replicas.proposedBatches()).isOne();
        assertThat(again.isComplete()).isFalse();
        replicas.commitAll();
        assertThat(again.succeeded()).isTrue();
    }
}
